#include "libs/planner/driver.h"

#include <algorithm>

#include "libs/planner/actions/resize.h"
#include "libs/planner/gates/canary.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/qos.h"

namespace snug::planner {
namespace {

using Steps = std::span<const Step>;

constexpr int kMostRounds = 8;

struct Phases {
  Steps before;
  Steps drafting;
  Steps after;
};

Phases Split(Steps steps) {
  const auto first = std::ranges::find(steps, Step::Kind::kTarget, &Step::kind);
  auto end = steps.end();
  while (end != first && std::prev(end)->kind == Step::Kind::kAction) --end;
  return {.before = {steps.begin(), first}, .drafting = {first, end}, .after = {end, steps.end()}};
}

// Runs each step once. A gate's hold applies to the steps after it.
void RunOnce(Steps steps, const PlanContext& context, Draft& draft) {
  for (const Step& step : steps) {
    if (draft.holds.Has(Scope::kPod)) return;
    if (!step.applies(context, draft)) continue;
    if (step.kind != Step::Kind::kGate) {
      step.edit(context, draft);
    } else if (Verdict hold = step.ask(context, draft)) {
      draft.holds.Add(*std::move(hold));
    }
  }
}

// The widest hold opens the explanation. Narrower ones are explained where they bite.
Draft StartDraft(const v1::Pod& pod, Holds holds) {
  Draft draft{.pod = pod, .holds = std::move(holds)};
  draft.targets.resize(static_cast<size_t>(pod.containers_size()));
  for (const Scope scope : {Scope::kPod, Scope::kTargets, Scope::kPolicy, Scope::kAdvisedSizes}) {
    if (const Hold* hold = draft.holds.On(scope)) {
      draft.Note(hold->why);
      break;
    }
  }
  return draft;
}

// Such a hold takes away what earlier gates have judged, so they are asked afresh.
bool VoidsEarlierVerdicts(Scope scope) {
  return scope != Scope::kShrinks && scope != Scope::kBoost && scope != Scope::kAdvice;
}

// It ends, as each new start adds a hold on a scope that had none.
Draft DraftUnderGates(Steps steps, const PlanContext& context, Holds lasting) {
  Draft draft = StartDraft(context.pod, lasting);
  size_t judged = 0;
  for (size_t next = 0; next < steps.size();) {
    if (draft.holds.Has(Scope::kTargets) || draft.holds.Has(Scope::kPod)) break;
    const Step& step = steps[next++];
    if (!step.applies(context, draft)) continue;
    if (step.kind != Step::Kind::kGate) {
      step.edit(context, draft);
      continue;
    }
    const Verdict hold = next > judged ? step.ask(context, draft) : kGo;
    if (!hold || draft.holds.Has(hold->scope)) continue;
    const bool afresh = VoidsEarlierVerdicts(hold->scope);
    Holds& holds = afresh ? lasting : draft.holds;
    holds.Add(*hold);
    draft = StartDraft(context.pod, holds);
    judged = afresh ? 0 : next;
    next = 0;
  }
  draft.facts.held_until = std::min(draft.facts.held_until, draft.holds.FirstEnd());
  return draft;
}

// A new pod that got its advice with nothing in the way has nowhere further to go.
bool IsPlainAdmission(const PlanContext& context, const Draft& draft) {
  return !context.running() && context.inputs.limit_ranges.empty() &&
         QosClassOf(context.pod) == QosClassOf(draft.pod) && draft.facts.awaits.empty() &&
         !draft.facts.urgent && !draft.facts.boosts;
}

Draft DraftToFixedPoint(Steps steps, const PlanContext& context, const Holds& holds) {
  const auto& [pod, inputs, now] = context;
  Draft draft = DraftUnderGates(steps, context, holds);
  if (IsPlainAdmission(context, draft)) return draft;
  for (int round = 0; round < kMostRounds && Resizes(pod, draft.pod); ++round) {
    Draft next = DraftUnderGates(steps, {draft.pod, inputs, now}, holds);
    const bool must_wait = !next.canary.empty() || Restarts(draft.pod, next.pod, now);
    if (!Resizes(draft.pod, next.pod) || (must_wait && IsWaking(pod))) break;
    if (!draft.canary.empty() || !next.canary.empty())
      draft.canary = ShrinksOf(WithWakingSizes(pod), WithWakingSizes(next.pod));
    // A boost's annotation must outlast the resize that ends it.
    for (int i = 0; i < pod.containers_size(); ++i) {
      if (draft.pod.containers(i).boosted()) next.pod.mutable_containers(i)->set_boosted(true);
    }
    draft.Append(std::move(next));
  }
  return draft;
}

}  // namespace

Draft RunSteps(Steps steps, const PlanContext& context) {
  const auto [before, drafting, after] = Split(steps);
  Draft start{.pod = context.pod};
  RunOnce(before, context, start);
  Draft draft = DraftToFixedPoint(drafting, {start.pod, context.inputs, context.now}, start.holds);
  // A size that was refused in place may still be had in a new pod.
  if (!draft.holds.Has(Scope::kPod)) draft.holds = std::move(start.holds);
  RunOnce(after, context, draft);
  return draft;
}

Draft RunUntilJudged(Steps steps, const PlanContext& context, Holds holds) {
  const auto [before, drafting, after] = Split(steps);
  Draft start{.pod = context.pod, .holds = std::move(holds)};
  RunOnce(before, context, start);
  const Steps wanted(drafting.begin(), std::ranges::find(drafting, Step::Kind::kGate, &Step::kind));
  return DraftUnderGates(wanted, {start.pod, context.inputs, context.now}, std::move(start.holds));
}

}  // namespace snug::planner
