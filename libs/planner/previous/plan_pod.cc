#include "libs/planner/previous/plan_pod.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/previous/actions/evict.h"
#include "libs/planner/previous/actions/resize.h"
#include "libs/planner/previous/bounds/ceilings.h"
#include "libs/planner/previous/bounds/headroom.h"
#include "libs/planner/previous/bounds/limit_range.h"
#include "libs/planner/previous/bounds/limits.h"
#include "libs/planner/previous/gates/canary.h"
#include "libs/planner/previous/targets/advice.h"
#include "libs/planner/previous/targets/katalyst.h"
#include "libs/planner/previous/targets/revert.h"
#include "libs/planner/previous/targets/zeropod.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"
#include "libs/resources/update_mode.h"

namespace snug::previous {
namespace {

Decision Hold(Remark why) { return {.reason = why.reason, .remarks = {std::move(why)}}; }

// Why the pod may not change at all.
std::optional<Remark> Untouchable(const v1::Pod& pod) {
  if (pod.meta().deleting() || pod.phase() == v1::POD_PHASE_FINISHED)
    return Remark{Reason::kNotRunning, "", "the pod is ending"};
  if (pod.has_pod_resources())
    return Remark{Reason::kCannotResize, "", "the pod sets pod-level resources"};
  return std::nullopt;
}

// Why no policy applies to the pod now.
std::optional<Remark> PolicyWithheld(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now) {
  if (!inputs.paused.empty()) return Remark{Reason::kPaused, "", inputs.paused + " is paused"};
  if (!inputs.policy) return Remark{Reason::kNoPolicy, "", "no autoscaler targets the pod"};
  return inputs.policy->has_katalyst() ? KatalystWithheld(pod, inputs)
                                       : AdviceWithheld(pod, inputs, now);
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
std::optional<Remark> Refusal(const v1::Pod& pod, const v1::Pod& planned,
                              const PlanInputs& inputs) {
  if (!Resizes(pod, planned)) return std::nullopt;
  if (inputs.trigger == Trigger::kRunning) {
    if (!inputs.cluster_resizes || pod.fixed_size()) return WhyNotInPlace(pod, inputs);
    // A container at the floor has more to lose than a default could cost it.
    if (std::optional<Remark> missing = FindMissingDefault(pod, inputs.limit_ranges);
        missing && !IsWaking(pod))
      return missing;
    if (QosClassOf(planned) != QosClassOf(pod))
      return Remark{Reason::kQosClass, "",
                    absl::StrCat("a resize must keep the pod ", NameOf(QosClassOf(pod)))};
  }
  if (std::optional<Remark> unstated = FindUnstated(inputs.resource_quotas, planned))
    return unstated;
  return FindViolation(planned, inputs.limit_ranges);
}

// A kubelet grants a resize whole or not at all. A container that has woken or been killed is
// better off with a part.
void TakeWhatIsLeftOnNode(const v1::Pod& pod, const PlanInputs& inputs, Draft& draft) {
  if (!inputs.left_on_node) return;
  Ceilings ceilings;
  for (const Resource resource : kResources) {
    ceilings.push_back({.resource = resource,
                        .most = FindOrZero(*inputs.left_on_node, NameOf(resource)),
                        .reason = Reason::kNodeFull,
                        .source = "node " + pod.node_name()});
  }
  const v1::Pod actual = AsItRuns(pod);
  Draft part = draft;
  StayWithin(ceilings, inputs.limit_ranges, actual, part);
  // With nothing to gain, the whole request stays with the kubelet, which keeps trying.
  if (!Grows(actual, part.pod) || !Resizes(draft.pod, part.pod)) return;
  RememberShortfall(actual, draft.pod, part.pod);
  part.remarks.push_back({ReportsActivity(pod) ? Reason::kWokeUp : Reason::kRescued, "",
                          "the pod takes as much as fits"});
  // The kubelet has yet to look at the part that was asked for.
  if (!Resizes(pod, part.pod)) part.remarks = {{Reason::kNotRunning, "", "a resize is under way"}};
  draft = std::move(part);
}

// Where requests have no room, a higher limit alone can still end the kills.
void RaiseMemoryLimitsAlone(const v1::Pod& wanted, const Ceilings& ceilings,
                            const PlanInputs& inputs, Draft& draft) {
  const v1::Pod reached = draft.pod;
  const Range range = ContainerRange(inputs.limit_ranges, Resource::kMemory);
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
  StayWithin(ceilings, inputs.limit_ranges, reached, draft);
}

void MakeRoom(const v1::Pod& pod, const PlanInputs& inputs, Draft& draft) {
  if (Grows(pod, draft.pod)) {
    const bool urgent = absl::c_any_of(
        std::array{Reason::kReverted, Reason::kWokeUp, Reason::kRescued, Reason::kUndone},
        [&](Reason each) { return Took(draft.remarks, each); });
    const v1::Pod wanted = draft.pod;
    Ceilings ceilings = inputs.headroom({&wanted, inputs.trigger, urgent});
    // The API server enforces the other ceilings, but nobody else does this one.
    for (Ceiling& ceiling : ceilings) {
      if (inputs.stale && !urgent && ceiling.reason == Reason::kElasticQuota)
        ceiling = {
            .resource = ceiling.resource, .reason = Reason::kStaleView, .source = "a stale view"};
    }
    StayWithin(ceilings, inputs.limit_ranges, pod, draft);
    if (Took(draft.remarks, Reason::kRescued) && QosClassOf(pod) != QosClass::kGuaranteed)
      RaiseMemoryLimitsAlone(wanted, ceilings, inputs, draft);
    RememberShortfall(pod, wanted, draft.pod);
  }
  if (pod.resize_deferred_unix_seconds() != 0) TakeWhatIsLeftOnNode(pod, inputs, draft);
}

// A revert that the API server would refuse must not keep a container at the floor.
void Revert(const v1::Pod& pod, const PlanInputs& inputs, Draft& draft) {
  Draft reverted = draft;
  RevertSizes(inputs, reverted);
  std::optional<Remark> refusal = Refusal(draft.pod, reverted.pod, inputs);
  if (!refusal && Resizes(draft.pod, reverted.pod)) refusal = WhyNotInPlace(pod, inputs);
  if (refusal) return draft.remarks.push_back(*std::move(refusal));
  draft = std::move(reverted);
}

// With `withheld` set, drafts sleep, wake-up and revert alone.
Draft MakeDraft(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now,
                const std::optional<Remark>& withheld) {
  const bool running = inputs.trigger == Trigger::kRunning;
  Draft draft{.pod = running ? WithWakingSizes(pod, inputs.limit_ranges) : pod};
  // The kubelet judges a new size afresh, and quotas charge for it.
  draft.pod.set_resize_infeasible(false);
  if (withheld) {
    draft.remarks.push_back(*withheld);
    if (running && inputs.restore == v1::RESTORE_ORIGINAL) Revert(pod, inputs, draft);
  } else if (inputs.policy->has_katalyst()) {
    FollowKatalyst(pod, inputs, now, draft.pod, draft.remarks);
  } else {
    draft = FollowAdvice(pod, draft.pod, inputs, now);
  }
  if (running) ApplySleep(pod, inputs, draft.pod, draft.remarks);
  MakeRoom(pod, inputs, draft);
  if (running) StayBurstable(pod, draft.pod);
  return draft;
}

// The refusal is recorded first, or the next plan would ask for the same size again.
Draft TakeBack(const v1::Pod& pod, const PlanInputs& inputs) {
  const Remark stuck{Reason::kInfeasible, "", "the node cannot give the pod its new size"};
  const v1::RefusedSize* refusal = RefusalOf(pod, inputs.Record());
  Draft draft{.pod = AsItRuns(pod)};
  if (refusal == nullptr || FromProto(refusal->requests()) != TotalRequests(pod))
    return {.pod = pod, .remarks = {stuck}};
  for (int i = 0; i < pod.containers_size(); ++i) {
    v1::Requirements& after = *draft.pod.mutable_containers(i)->mutable_resources();
    const v1::Requirements& before = pod.containers(i).resources();
    if (!inputs.cluster_lowers_memory_limits)
      Set(*after.mutable_limits(), "memory",
          std::max(Find(after.limits(), "memory"), Find(before.limits(), "memory")));
    if (!SameSizes(before, after))
      draft.remarks.push_back(
          {Reason::kTakenBack, pod.containers(i).name(),
           absl::StrCat("from ", Describe(before), " back to ", Describe(after))});
  }
  draft.remarks.push_back(stuck);
  return Refusal(pod, draft.pod, inputs) ? Draft{.pod = pod, .remarks = {stuck}} : draft;
}

// Advice that cannot be followed must not keep a container from being rescued, and neither must
// keep it from waking.
Draft ValidDraft(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now,
                 const std::optional<Remark>& withheld) {
  const auto fault = [&](const Draft& draft) {
    const std::optional<Remark> refusal = Refusal(pod, draft.pod, inputs);
    return refusal || withheld || !Resizes(pod, draft.pod)
               ? refusal
               : RepeatsRefusal(pod, draft.pod, inputs.Record());
  };
  Draft draft = MakeDraft(pod, inputs, now, withheld);
  const std::optional<Remark> first_fault = fault(draft);
  if (!first_fault) return draft;
  if (!withheld && !inputs.policy->has_katalyst()) {
    PlanInputs unadvised = inputs;
    auto policy = std::make_shared<v1::SizingPolicy>(*inputs.policy);
    policy->mutable_status()->clear_advice();
    unadvised.policy = std::move(policy);
    draft = MakeDraft(pod, unadvised, now, std::nullopt);
    draft.remarks.insert(draft.remarks.begin(), *first_fault);
    if (!fault(draft)) return draft;
  }
  if (!withheld) draft = MakeDraft(pod, inputs, now, first_fault);
  const std::optional<Remark> refusal = Refusal(pod, draft.pod, inputs);
  return refusal ? Draft{.pod = pod, .remarks = {*refusal}} : draft;
}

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
bool IsPlainAdmission(const v1::Pod& pod, const Draft& draft, const PlanInputs& inputs) {
  return inputs.trigger == Trigger::kAdmission && inputs.limit_ranges.empty() &&
         QosClassOf(pod) == QosClassOf(draft.pod) &&
         absl::c_all_of(draft.remarks,
                        [](const Remark& remark) { return remark.reason == Reason::kAdvised; });
}

// One change can open the way for another, as when a sleeper makes room under a LimitRange. This
// follows them all, so that they take one resize.
Draft SettledDraft(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now,
                   const std::optional<Remark>& withheld) {
  constexpr int kMostRounds = 8;
  Draft draft = ValidDraft(pod, inputs, now, withheld);
  if (IsPlainAdmission(pod, draft, inputs)) return draft;
  for (int round = 0; round < kMostRounds && Resizes(pod, draft.pod); ++round) {
    Draft next = ValidDraft(draft.pod, inputs, now, withheld);
    const bool must_wait = !next.canary.empty() || Restarts(draft.pod, next.pod, now);
    if (!Resizes(draft.pod, next.pod) || (must_wait && IsWaking(pod))) break;
    if (!draft.canary.empty() || !next.canary.empty())
      draft.canary = ShrinksOf(WithWakingSizes(pod), WithWakingSizes(next.pod));
    // A boost's note must outlast the resize that ends it.
    for (int i = 0; i < pod.containers_size(); ++i) {
      if (draft.pod.containers(i).boosted()) next.pod.mutable_containers(i)->set_boosted(true);
    }
    draft.pod = std::move(next.pod);
    absl::c_move(next.remarks, std::back_inserter(draft.remarks));
  }
  return draft;
}

bool NeedsTakingBack(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now) {
  return IsStuck(pod, *inputs.settings, now) && ResizesInPlace(*inputs.policy) &&
         !HasSleeper(pod) && !IsWaking(AsItRuns(pod));
}

Reason Headline(const Decision& decision) {
  if (!decision.resizes && decision.Took(Reason::kEvicted)) return Reason::kEvicted;
  Reason first = decision.resizes ? Reason::kAdvised : Reason::kNearAdvice;
  for (const Remark& remark : decision.remarks) {
    if (!decision.resizes && IsObstacle(remark.reason)) return remark.reason;
    if (IsChange(remark.reason) == decision.resizes) first = std::min(first, remark.reason);
  }
  return first;
}

Decision Finish(const v1::Pod& pod, Draft draft, Trigger trigger, absl::Time now) {
  Decision decision{.resizes = Resizes(pod, draft.pod), .remarks = std::move(draft.remarks)};
  decision.reason = Headline(decision);
  if (decision.resizes || IsObstacle(decision.reason)) {
    // Beside a change or an obstacle, these go without saying.
    std::erase_if(decision.remarks, [](const Remark& remark) {
      return remark.reason >= Reason::kNoPolicy && remark.reason <= Reason::kStartingUp;
    });
  }
  // What is taken back was never applied.
  decision.restarts = trigger == Trigger::kRunning && decision.reason != Reason::kTakenBack &&
                      Restarts(pod, draft.pod, now);
  if (decision.resizes || decision.Evicts()) decision.canary = std::move(draft.canary);
  if (decision.resizes || !SameAnnotations(pod, draft.pod)) decision.pod = std::move(draft.pod);
  return decision;
}

}  // namespace

Decision PlanPod(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now) {
  const bool running = inputs.trigger == Trigger::kRunning;
  const std::optional<Remark> withheld = PolicyWithheld(pod, inputs, now);
  const bool restores = running && withheld && !IsRestored(pod, inputs.restore);
  if (withheld && !restores && !(running && ReportsActivity(pod))) return Hold(*withheld);
  if (std::optional<Remark> why = Untouchable(pod)) {
    if (withheld || IsOn(*inputs.policy)) return Hold(*std::move(why));
    return Hold({Reason::kUpdateMode, "", inputs.policy->meta().name() + " is off"});
  }

  const bool vpa = !withheld && !inputs.policy->has_katalyst();
  Draft draft = vpa && NeedsTakingBack(pod, inputs, now)
                    ? TakeBack(pod, inputs)
                    : SettledDraft(restores ? AsAwake(pod) : pod, inputs, now, withheld);
  if (restores) KeepAsleep(pod, draft);
  if (vpa) NoteAsUpstream(pod, inputs, draft);
  if (running && !Resizes(pod, draft.pod)) {
    if (std::optional<Remark> waiting = WaitsForHeadroom(pod, *inputs.settings, now);
        waiting && !Took(draft.remarks, Reason::kNotRunning))
      draft.remarks.push_back(*std::move(waiting));
    if (vpa) ConsiderReplacing(pod, inputs, now, draft);
  }
  return Finish(pod, std::move(draft), inputs.trigger, now);
}

}  // namespace snug::previous
