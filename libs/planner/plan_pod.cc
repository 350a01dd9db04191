#include "libs/planner/plan_pod.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/actions/evict.h"
#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/ceilings.h"
#include "libs/planner/bounds/headroom.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/bounds/limits.h"
#include "libs/planner/gates/canary.h"
#include "libs/planner/targets/advice.h"
#include "libs/planner/targets/katalyst.h"
#include "libs/planner/targets/revert.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"
#include "libs/resources/update_mode.h"

namespace snug::sizing {
namespace {

Plan Hold(Step why) { return {.reason = why.reason, .steps = {std::move(why)}}; }

// Why the pod may not change at all.
std::optional<Step> Untouchable(const v1::Pod& pod) {
  if (pod.meta().deleting() || pod.phase() == v1::POD_PHASE_FINISHED)
    return Step{Reason::kNotRunning, "", "the pod is ending"};
  if (pod.has_pod_resources())
    return Step{Reason::kCannotResize, "", "the pod sets pod-level resources"};
  return std::nullopt;
}

// Why no policy applies to the pod now.
std::optional<Step> PolicyWithheld(const v1::Pod& pod, const Surroundings& around, absl::Time now) {
  if (!around.paused.empty()) return Step{Reason::kPaused, "", around.paused + " is paused"};
  if (!around.policy) return Step{Reason::kNoPolicy, "", "no autoscaler targets the pod"};
  return around.policy->has_exact() ? ExactSizesWithheld(pod, around)
                                    : AdviceWithheld(pod, around, now);
}

// A request that reaches its limit can make a Burstable pod Guaranteed. One step less does not.
void StayBurstable(const v1::Pod& pod, v1::Pod& planned) {
  if (QosClassOf(pod) != QosClass::kBurstable || QosClassOf(planned) != QosClass::kGuaranteed)
    return;
  for (int i = 0; i < pod.containers_size(); ++i) {
    v1::Requirements& resources = *planned.mutable_containers(i)->mutable_resources();
    for (const Resource resource : kResources) {
      Size size = SizeOf(resources, resource);
      if (!size.request || size == SizeOf(pod.containers(i).resources(), resource)) continue;
      const Quantity less = *size.request - FromAmount(resource, 1);
      if (!less.IsPositive()) continue;
      size.request = less;
      SetSize(resources, resource, size);
      return;
    }
  }
}

// Why the API server would refuse `planned`.
std::optional<Step> Refusal(const v1::Pod& pod, const v1::Pod& planned,
                            const Surroundings& around) {
  if (!Resizes(pod, planned)) return std::nullopt;
  if (around.stage == Stage::kRunning) {
    if (!around.cluster_resizes || pod.fixed_size()) return WhyNotInPlace(pod, around);
    // A container at the floor has more to lose than a default could cost it.
    if (std::optional<Step> missing = FindMissingDefault(pod, around.limit_ranges);
        missing && !IsWaking(pod))
      return missing;
    if (QosClassOf(planned) != QosClassOf(pod))
      return Step{Reason::kQosClass, "",
                  absl::StrCat("a resize must keep the pod ", NameOf(QosClassOf(pod)))};
  }
  if (std::optional<Step> unstated = FindUnstated(around.resource_quotas, planned)) return unstated;
  return FindViolation(planned, around.limit_ranges);
}

// A kubelet grants a resize whole or not at all. A container that has woken or been killed is
// better off with a part.
void TakeWhatIsLeftOnNode(const v1::Pod& pod, const Surroundings& around, Draft& draft) {
  if (!around.left_on_node) return;
  Ceilings ceilings;
  for (const Resource resource : kResources) {
    ceilings.push_back({.resource = resource,
                        .most = FindOrZero(*around.left_on_node, NameOf(resource)),
                        .reason = Reason::kNodeFull,
                        .source = "node " + pod.node_name()});
  }
  const v1::Pod actual = AsItRuns(pod);
  Draft part = draft;
  StayWithin(ceilings, around.limit_ranges, actual, part);
  // With nothing to gain, the whole request stays with the kubelet, which keeps trying.
  if (!Grows(actual, part.pod) || !Resizes(draft.pod, part.pod)) return;
  RememberShortfall(actual, draft.pod, part.pod);
  part.steps.push_back({ReportsActivity(pod) ? Reason::kWokeUp : Reason::kRescued, "",
                        "the pod takes as much as fits"});
  // The kubelet has yet to look at the part that was asked for.
  if (!Resizes(pod, part.pod)) part.steps = {{Reason::kNotRunning, "", "a resize is under way"}};
  draft = std::move(part);
}

// Where requests have no room, a higher limit alone can still end the kills.
void RaiseMemoryLimitsAlone(const v1::Pod& wanted, const Ceilings& ceilings,
                            const Surroundings& around, Draft& draft) {
  const v1::Pod reached = draft.pod;
  const Range range = ContainerRange(around.limit_ranges, Resource::kMemory);
  for (int i = 0; i < wanted.containers_size(); ++i) {
    v1::Requirements& resources = *draft.pod.mutable_containers(i)->mutable_resources();
    const auto [request, limit] = SizeOf(resources, Resource::kMemory);
    const std::optional<Quantity> aim =
        SizeOf(wanted.containers(i).resources(), Resource::kMemory).limit;
    if (!request || !aim || aim <= limit) continue;
    SetSize(
        resources, Resource::kMemory,
        {request,
         std::max(limit, std::min(aim, std::optional(range.LargestLimit(Resource::kMemory, *request)
                                                         .value_or(*aim))))});
  }
  StayWithin(ceilings, around.limit_ranges, reached, draft);
}

void MakeRoom(const v1::Pod& pod, const Surroundings& around, Draft& draft) {
  if (Grows(pod, draft.pod)) {
    const bool urgent = absl::c_any_of(
        std::array{Reason::kReverted, Reason::kWokeUp, Reason::kRescued, Reason::kUndone},
        [&](Reason each) { return Took(draft.steps, each); });
    const v1::Pod wanted = draft.pod;
    Ceilings ceilings = around.room({&wanted, around.stage, urgent});
    // The API server enforces the other ceilings, but nobody else does this one.
    for (Ceiling& ceiling : ceilings) {
      if (around.stale && !urgent && ceiling.reason == Reason::kElasticQuota)
        ceiling = {
            .resource = ceiling.resource, .reason = Reason::kStaleView, .source = "a stale view"};
    }
    StayWithin(ceilings, around.limit_ranges, pod, draft);
    if (Took(draft.steps, Reason::kRescued) && QosClassOf(pod) != QosClass::kGuaranteed)
      RaiseMemoryLimitsAlone(wanted, ceilings, around, draft);
    RememberShortfall(pod, wanted, draft.pod);
  }
  if (pod.resize_deferred_unix_seconds() != 0) TakeWhatIsLeftOnNode(pod, around, draft);
}

// A revert that the API server would refuse must not keep a container at the floor.
void Revert(const v1::Pod& pod, const Surroundings& around, Draft& draft) {
  Draft reverted = draft;
  RevertSizes(around, reverted);
  std::optional<Step> refusal = Refusal(draft.pod, reverted.pod, around);
  if (!refusal && Resizes(draft.pod, reverted.pod)) refusal = WhyNotInPlace(pod, around);
  if (refusal) return draft.steps.push_back(*std::move(refusal));
  draft = std::move(reverted);
}

// With `withheld` set, drafts sleep, wake-up and revert alone.
Draft MakeDraft(const v1::Pod& pod, const Surroundings& around, absl::Time now,
                const std::optional<Step>& withheld) {
  const bool running = around.stage == Stage::kRunning;
  Draft draft{.pod = running ? WithWakingSizes(pod, around.limit_ranges) : pod};
  // The kubelet judges a new size afresh, and quotas charge for it.
  draft.pod.set_resize_infeasible(false);
  if (withheld) {
    draft.steps.push_back(*withheld);
    if (running && around.restore == v1::RESTORE_ORIGINAL) Revert(pod, around, draft);
  } else if (around.policy->has_exact()) {
    FollowExactSizes(pod, around, now, draft.pod, draft.steps);
  } else {
    draft = FollowAdvice(pod, draft.pod, around, now);
  }
  if (running) ApplySleep(pod, around, draft.pod, draft.steps);
  MakeRoom(pod, around, draft);
  if (running) StayBurstable(pod, draft.pod);
  return draft;
}

// The refusal is recorded first, or the next plan would ask for the same size again.
Draft TakeBack(const v1::Pod& pod, const Surroundings& around) {
  const Step stuck{Reason::kInfeasible, "", "the node cannot give the pod its new size"};
  const v1::RefusedSize* refusal = RefusalOf(pod, around.Record());
  Draft draft{.pod = AsItRuns(pod)};
  if (refusal == nullptr || FromProto(refusal->requests()) != TotalRequests(pod))
    return {.pod = pod, .steps = {stuck}};
  for (int i = 0; i < pod.containers_size(); ++i) {
    v1::Requirements& after = *draft.pod.mutable_containers(i)->mutable_resources();
    const v1::Requirements& before = pod.containers(i).resources();
    if (!around.cluster_lowers_memory_limits)
      Set(*after.mutable_limits(), "memory",
          std::max(Find(after.limits(), "memory"), Find(before.limits(), "memory")));
    if (!SameSizes(before, after))
      draft.steps.push_back(
          {Reason::kTakenBack, pod.containers(i).name(),
           absl::StrCat("from ", Describe(before), " back to ", Describe(after))});
  }
  draft.steps.push_back(stuck);
  return Refusal(pod, draft.pod, around) ? Draft{.pod = pod, .steps = {stuck}} : draft;
}

// Advice that cannot be followed must not keep a container from being rescued, and neither must
// keep it from waking.
Draft ValidDraft(const v1::Pod& pod, const Surroundings& around, absl::Time now,
                 const std::optional<Step>& withheld) {
  const auto fault = [&](const Draft& draft) {
    const std::optional<Step> refusal = Refusal(pod, draft.pod, around);
    return refusal || withheld || !Resizes(pod, draft.pod)
               ? refusal
               : RepeatsRefusal(pod, draft.pod, around.Record());
  };
  Draft draft = MakeDraft(pod, around, now, withheld);
  const std::optional<Step> first_fault = fault(draft);
  if (!first_fault) return draft;
  if (!withheld && !around.policy->has_exact()) {
    Surroundings unadvised = around;
    auto policy = std::make_shared<v1::SizingPolicy>(*around.policy);
    policy->mutable_status()->clear_advice();
    unadvised.policy = std::move(policy);
    draft = MakeDraft(pod, unadvised, now, std::nullopt);
    draft.steps.insert(draft.steps.begin(), *first_fault);
    if (!fault(draft)) return draft;
  }
  if (!withheld) draft = MakeDraft(pod, around, now, first_fault);
  const std::optional<Step> refusal = Refusal(pod, draft.pod, around);
  return refusal ? Draft{.pod = pod, .steps = {*refusal}} : draft;
}

bool SameNotes(const v1::Pod& pod, const v1::Pod& planned) {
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

bool Restarts(const v1::Pod& pod, const v1::Pod& planned, absl::Time now) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& container = pod.containers(i);
    for (const Resource resource : kResources) {
      if (RestartsFor(container, resource) && !WasJustKilled(container, now) &&
          SizeOf(container.resources(), resource) !=
              SizeOf(planned.containers(i).resources(), resource))
        return true;
    }
  }
  return false;
}

// A new pod that got its advice with nothing in the way has nowhere further to go.
bool IsPlainAdmission(const v1::Pod& pod, const Draft& draft, const Surroundings& around) {
  return around.stage == Stage::kAdmission && around.limit_ranges.empty() &&
         QosClassOf(pod) == QosClassOf(draft.pod) &&
         absl::c_all_of(draft.steps,
                        [](const Step& step) { return step.reason == Reason::kAdvised; });
}

// One change can open the way for another, as when a sleeper makes room under a LimitRange. This
// follows them all, so that they take one resize.
Draft SettledDraft(const v1::Pod& pod, const Surroundings& around, absl::Time now,
                   const std::optional<Step>& withheld) {
  constexpr int kMostRounds = 8;
  Draft draft = ValidDraft(pod, around, now, withheld);
  if (IsPlainAdmission(pod, draft, around)) return draft;
  for (int round = 0; round < kMostRounds && Resizes(pod, draft.pod); ++round) {
    Draft next = ValidDraft(draft.pod, around, now, withheld);
    const bool must_wait = !next.trial.empty() || Restarts(draft.pod, next.pod, now);
    if (!Resizes(draft.pod, next.pod) || (must_wait && IsWaking(pod))) break;
    if (!draft.trial.empty() || !next.trial.empty())
      draft.trial = ShrinksOf(WithWakingSizes(pod), WithWakingSizes(next.pod));
    // A boost's note must outlast the resize that ends it.
    for (int i = 0; i < pod.containers_size(); ++i) {
      if (draft.pod.containers(i).boosted()) next.pod.mutable_containers(i)->set_boosted(true);
    }
    draft.pod = std::move(next.pod);
    absl::c_move(next.steps, std::back_inserter(draft.steps));
  }
  return draft;
}

bool NeedsTakingBack(const v1::Pod& pod, const Surroundings& around, absl::Time now) {
  return IsStuck(pod, around.pace, now) && ResizesInPlace(*around.policy) && !HasSleeper(pod) &&
         !IsWaking(AsItRuns(pod));
}

Reason Headline(const Plan& plan) {
  if (!plan.resizes && plan.Took(Reason::kEvicted)) return Reason::kEvicted;
  Reason first = plan.resizes ? Reason::kAdvised : Reason::kNearAdvice;
  for (const Step& step : plan.steps) {
    if (!plan.resizes && IsObstacle(step.reason)) return step.reason;
    if (IsChange(step.reason) == plan.resizes) first = std::min(first, step.reason);
  }
  return first;
}

Plan Finish(const v1::Pod& pod, Draft draft, Stage stage, absl::Time now) {
  Plan plan{.resizes = Resizes(pod, draft.pod), .steps = std::move(draft.steps)};
  plan.reason = Headline(plan);
  if (plan.resizes || IsObstacle(plan.reason)) {
    // Beside a change or an obstacle, these go without saying.
    std::erase_if(plan.steps, [](const Step& step) {
      return step.reason >= Reason::kNoPolicy && step.reason <= Reason::kStartingUp;
    });
  }
  // What is taken back was never applied.
  plan.restarts = stage == Stage::kRunning && plan.reason != Reason::kTakenBack &&
                  Restarts(pod, draft.pod, now);
  if (plan.resizes || plan.Evicts()) plan.trial = std::move(draft.trial);
  if (plan.resizes || !SameNotes(pod, draft.pod)) plan.pod = std::move(draft.pod);
  return plan;
}

}  // namespace

Plan PlanPod(const v1::Pod& pod, const Surroundings& around, absl::Time now) {
  const bool running = around.stage == Stage::kRunning;
  const std::optional<Step> withheld = PolicyWithheld(pod, around, now);
  const bool restores = running && withheld && !IsRestored(pod, around.restore);
  if (withheld && !restores && !(running && ReportsActivity(pod))) return Hold(*withheld);
  if (std::optional<Step> why = Untouchable(pod)) {
    if (withheld || IsOn(*around.policy)) return Hold(*std::move(why));
    return Hold({Reason::kUpdateMode, "", around.policy->meta().name() + " is off"});
  }

  const bool vpa = !withheld && !around.policy->has_exact();
  Draft draft = vpa && NeedsTakingBack(pod, around, now)
                    ? TakeBack(pod, around)
                    : SettledDraft(restores ? AsAwake(pod) : pod, around, now, withheld);
  if (restores) KeepAsleep(pod, draft);
  if (vpa) NoteAsUpstream(pod, around, draft);
  if (running && !Resizes(pod, draft.pod)) {
    if (std::optional<Step> waiting = WaitsForRoom(pod, around.pace, now);
        waiting && !Took(draft.steps, Reason::kNotRunning))
      draft.steps.push_back(*std::move(waiting));
    if (vpa) ConsiderReplacing(pod, around, now, draft);
  }
  return Finish(pod, std::move(draft), around.stage, now);
}

}  // namespace snug::sizing
