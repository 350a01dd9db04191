#include "libs/planner/conclude.h"

#include <absl/algorithm/container.h>

#include "libs/planner/actions/resize.h"

namespace snug::planner {
namespace {

bool SameAnnotations(const v1::Pod& pod, const v1::Pod& planned) {
  const auto same = [](const v1::Container& a, const v1::Container& b) {
    return a.has_wanted() == b.has_wanted() && SameSizes(a.wanted(), b.wanted()) &&
           a.wants_restart() == b.wants_restart() && a.boosted() == b.boosted() &&
           FromProto(a.awake_requests()) == FromProto(b.awake_requests()) &&
           FromProto(a.raised_floor()) == FromProto(b.raised_floor()) &&
           (a.has_original() == b.has_original() || a.activity() != v1::ACTIVITY_ASLEEP);
  };
  return absl::c_equal(pod.containers(), planned.containers(), same) &&
         absl::c_equal(pod.observed_containers(), planned.observed_containers());
}

Reason Headline(const Decision& decision) {
  if (decision.evicts) return Reason::kEvicted;
  Reason headline = decision.resizes ? Reason::kAdvised : Reason::kNearAdvice;
  bool at_own_limit = false;
  for (const Remark& remark : decision.remarks) {
    // Many a pod is there for good, which must not hide another obstacle.
    at_own_limit |= remark.reason == Reason::kOwnLimit;
    if (!decision.resizes && IsObstacle(remark.reason) && remark.reason != Reason::kOwnLimit)
      return remark.reason;
    if (IsChange(remark.reason) == decision.resizes) headline = Foremost(headline, remark.reason);
  }
  return at_own_limit && !decision.resizes ? Reason::kOwnLimit : headline;
}

}  // namespace

Decision Conclude(const PlanContext& context, Draft draft) {
  const v1::Pod& pod = context.pod;
  const bool resizes = Resizes(pod, draft.pod);
  Decision decision{.resizes = resizes,
                    // What is taken back was never applied.
                    .restarts = context.running() && !draft.facts.takes_back &&
                                Restarts(pod, draft.pod, context.now),
                    .evicts = !resizes && draft.facts.evicts,
                    .urgent = resizes && draft.facts.urgent,
                    .awaits = draft.facts.awaits,
                    .held_until = draft.facts.held_until,
                    .invalid = std::move(draft.facts.invalid),
                    .remarks = std::move(draft.remarks)};
  decision.reason = Headline(decision);
  decision.blocked = IsObstacle(decision.reason);
  if (resizes || decision.blocked)
    std::erase_if(decision.remarks,
                  [](const Remark& each) { return GoesWithoutSaying(each.reason); });
  if (resizes || decision.evicts) decision.canary = std::move(draft.canary);
  decision.pod_group = context.inputs.GroupName();
  if (resizes || !SameAnnotations(pod, draft.pod)) decision.pod = std::move(draft.pod);
  return decision;
}

}  // namespace snug::planner
