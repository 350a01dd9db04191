#include "libs/planner/draft.h"

#include <algorithm>

namespace snug::planner {

void Draft::Note(Remark remark) {
  const std::optional<Awaited> awaited = AwaitedFor(remark.reason);
  if (awaited) facts.awaits.Add(*awaited);
  if (awaited == Awaited::kCorrection && !facts.invalid) facts.invalid = remark;
  remarks.push_back(std::move(remark));
}

void Draft::Note(const Remarks& several) {
  for (const Remark& remark : several) Note(remark);
}

void Draft::StartOver(v1::Pod from) {
  pod = std::move(from);
  canary.Clear();
  facts = {};
  remarks.clear();
}

void Draft::Append(Draft next) {
  pod = std::move(next.pod);
  facts.urgent |= next.facts.urgent;
  facts.rescues |= next.facts.rescues;
  facts.follows_advice |= next.facts.follows_advice;
  facts.boosts |= next.facts.boosts;
  facts.held_until = std::min(facts.held_until, next.facts.held_until);
  Note(next.remarks);
}

}  // namespace snug::planner
