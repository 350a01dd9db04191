#include "libs/planner/actions/evict.h"

#include <cmath>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/free_on_node.h"
#include "libs/planner/bounds/headroom.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/bounds/qos.h"
#include "libs/planner/bounds/quota.h"
#include "libs/planner/evidence.h"
#include "libs/planner/gates/canary.h"
#include "libs/planner/gates/eviction_requirements.h"
#include "libs/planner/gates/refused_replacement.h"
#include "libs/planner/gates/thresholds.h"
#include "libs/planner/gates/windows.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/targets/advice.h"
#include "libs/planner/targets/hpa_load.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/update_mode.h"
#include "libs/workloads/kinds.h"

namespace snug::planner {
namespace {

bool WantsNewPod(const PlanContext& context, bool rescue_failed, const Draft& draft) {
  const auto& [pod, inputs, now] = context;
  if (!rescue_failed && IsResizing(pod) && !WaitedTooLong(pod, context.settings(), now) &&
      !IsStuck(pod, context.settings(), now))
    return false;
  if (WhyNeverEvicted(pod) ||
      absl::c_any_of(pod.containers(), std::mem_fn(&v1::Container::boosted)))
    return false;
  const v1::UpdateMode mode = context.policy().mode();
  return mode == v1::UPDATE_MODE_RECREATE ||
         (mode == v1::UPDATE_MODE_IN_PLACE_OR_RECREATE &&
          (draft.facts.awaits.Has(Awaited::kNewPod) ||
           (draft.facts.awaits.Has(Awaited::kRoom) && HasWaitedForRoom(context))));
}

// One that dies within a second of each start is never resized while it runs, so its pod's cgroup
// keeps the old limit. Only a new pod mends that.
std::optional<Remark> FindFailedRescue(const PlanContext& context) {
  const auto& [pod, inputs, now] = context;
  for (const v1::Container& container : pod.containers()) {
    const v1::Rescue* rescue =
        FindRaise(container.name(), Resource::kMemory, pod.meta().uid(), inputs, now);
    if (rescue != nullptr && FailsInPlace(*rescue) && WasJustKilled(container, now) &&
        !pod.ready()) {
      return Remark{Reason::kCannotResize, container.name(),
                    "is OOM-killed before a higher limit can take effect, and so needs a new pod"};
    }
  }
  return std::nullopt;
}

// Its replacement would lose the raise, and fail in the same way.
bool HasRaiseOfItsOwn(const PlanContext& context) {
  return absl::c_any_of(kResources, [&](Resource resource) {
    return absl::c_any_of(RaisesOf(context.inputs.Record(), resource),
                          [&](const v1::Rescue& raise) {
                            return raise.pod_uid() == context.pod.meta().uid() &&
                                   !raise.for_new_pods() && raise.gave_up_unix_seconds() == 0 &&
                                   IsCurrent(raise, context.settings(), context.now);
                          });
  });
}

// What the mutator would know when the replacement is admitted.
PlanInputs AtAdmission(PlanInputs inputs) {
  inputs.trigger = Trigger::kAdmission;
  inputs.stale = false;
  return inputs;
}

// A boost passes, so it has no part in the size that a new pod settles at.
Draft SizedAtAdmission(const v1::Pod& pod, const PlanContext& admission, bool with_advice) {
  Holds holds;
  holds.Add({.scope = Scope::kBoost});
  if (!with_advice) holds.Add({.scope = Scope::kAdvice});
  Draft draft = WantedSizes(pod, admission.inputs, admission.now, holds);
  // As in the mutator, a pod that is no longer Guaranteed may then part its requests from its
  // limits.
  if (QosClassOf(pod) == QosClass::kGuaranteed && QosClassOf(draft.pod) != QosClass::kGuaranteed)
    draft.Append(WantedSizes(draft.pod, admission.inputs, admission.now, std::move(holds)));
  return draft;
}

// The pod as its controller would ask for it again.
v1::Pod AsRequested(v1::Pod pod, const LimitRanges& limit_ranges) {
  pod.clear_node_name();
  // Quotas still count the old pod while its replacement is admitted.
  pod.mutable_meta()->clear_uid();
  pod.mutable_meta()->clear_created_unix_seconds();
  for (v1::Container& container : *pod.mutable_containers()) {
    container.clear_in_force();
    container.clear_allocated();
    container.clear_activity();
    container.clear_boosted();
    if (!container.has_original()) continue;
    for (const Resource resource : kResources)
      SetSize(*container.mutable_resources(), resource, SizeOf(container.original(), resource));
    container.clear_original();
  }
  return WithDefaults(std::move(pod), limit_ranges);
}

// A container that admission did not see would come back as it is.
void KeepUnobserved(const v1::Pod& pod, v1::Pod& replacement) {
  if (pod.observed_containers().empty()) return;
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& container = pod.containers(i);
    if (IsRegular(container) && !absl::c_linear_search(pod.observed_containers(), container.name()))
      *replacement.mutable_containers(i) = container;
  }
}

// A cap or a stop on shrinking can leave a new pod farther from the target than the old one is.
// That is no reason to evict, so such requests count as unchanged. But growth passes a freeze or a
// window, even if the new pod then gets more than it needs.
v1::Pod OnlyGains(const v1::Pod& pod, v1::Pod replacement, const PlanContext& admission) {
  const v1::SizingPolicy& policy = admission.policy();
  const bool may_overshoot = ShrinksMustWait(admission).has_value();
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& container = pod.containers(i);
    v1::Requirements& after = *replacement.mutable_containers(i)->mutable_resources();
    for (const Resource resource : kResources) {
      const std::optional<Quantity> target = TargetFor(policy, container, resource);
      const auto miss = [&](const Size& size) {
        return std::abs(
            (size.request.value_or(Quantity()) - target.value_or(Quantity())).ToDouble());
      };
      const Size before = SizeOf(container.resources(), resource);
      if (may_overshoot && before.request < target && SizeOf(after, resource).request > target) {
        SetSize(after, resource, {target, SizeOf(after, resource).limit});
      } else if (before.request && miss(SizeOf(after, resource)) >= miss(before)) {
        SetSize(after, resource, before);
      }
    }
  }
  return replacement;
}

bool GrowsBy(double fraction, const v1::Pod& from, const v1::Pod& to) {
  const ResourceList before = TotalRequests(from);
  return absl::c_any_of(TotalRequests(to), [&](const auto& after) {
    return after.second.ToDouble() > FindOrZero(before, after.first).ToDouble() * (1 + fraction);
  });
}

bool IsWorthAnEviction(const v1::Pod& pod, const v1::Pod& replacement, const PlanContext& admission,
                       const Holds& holds) {
  const v1::Pod better = OnlyGains(pod, replacement, admission);
  const double least = admission.settings().pod_update_threshold();
  // Bounds that were drawn for resizing in place leave no slack.
  const bool far = !ResizesInPlace(admission.policy()) || GrowsBy(least, pod, better) ||
                   GrowsBy(least, better, pod);
  const bool advised = !holds.Has(Scope::kAdvice) && !holds.Has(Scope::kAdvisedSizes);
  if (advised && far && IsDue(pod, better, admission, least)) return true;
  // Or it is below the least size of a rescue or rollback, and its replacement would not be.
  const auto below_least = [&](const v1::Pod& each) {
    return Grows(each, SizedAtAdmission(each, admission, /*with_advice=*/false).pod);
  };
  return below_least(pod) && !below_least(replacement);
}

// What keeps a new pod from the advice also keeps this one. In a mode that resizes in place, the
// draft has its own word on the obstacles.
void ExplainWhyNoBetter(const v1::Pod& pod, const Draft& next, const v1::SizingPolicy& policy,
                        Draft& draft) {
  if (draft.holds.Has(Scope::kAdvice) || !IsOffTarget(pod, policy)) return;
  for (const Remark& remark : next.remarks) {
    if (!IsChange(remark.reason) && !GoesWithoutSaying(remark.reason) &&
        !(ResizesInPlace(policy) && IsObstacle(remark.reason)))
      draft.Note(remark);
  }
}

// A ceiling takes a new pod back toward its template, which may be less than the old one has.
bool LosesWhatItNeeds(const v1::Pod& pod, const v1::Pod& wanted, const v1::Pod& replacement) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    for (const Resource resource : kResources) {
      const auto size = [&](const v1::Pod& each) {
        return SizeOf(each.containers(i).resources(), resource);
      };
      const Size kept{std::min(size(pod).request, size(wanted).request),
                      std::min(size(pod).limit, size(wanted).limit)};
      if (IsSmaller(size(replacement), kept)) return true;
    }
  }
  return false;
}

// Admission bounds nothing below the template's size, so by an eviction a pod could grow further
// than it may in place.
std::optional<Remark> FindExcessOverQuota(const v1::Pod& pod, const Draft& next,
                                          const PlanInputs& inputs) {
  if (inputs.resource_quotas.empty() || !Grows(pod, next.pod)) return std::nullopt;
  v1::Pod grown = pod;
  for (int i = 0; i < pod.containers_size(); ++i)
    *grown.mutable_containers(i)->mutable_resources() = next.pod.containers(i).resources();
  Ceilings ceilings = inputs.headroom({.wanted = &grown,
                                       .trigger = Trigger::kRunning,
                                       .urgent = next.facts.urgent,
                                       .rescues = next.facts.rescues});
  std::erase_if(ceilings,
                [](const Ceiling& each) { return each.reason != Reason::kResourceQuota; });
  return FindExcess(ceilings, pod, grown);
}

// Nothing unless the pod is worth evicting for it. `draft` hears of what stands in its way.
std::optional<Draft> DraftReplacement(const v1::Pod& actual, bool rescue_failed,
                                      const PlanContext& context, Draft& draft) {
  const PlanInputs inputs = AtAdmission(context.inputs);
  const v1::Pod requested = AsRequested(actual, inputs.limit_ranges);
  const PlanContext admission{requested, inputs, context.now};
  Draft next = SizedAtAdmission(requested, admission, /*with_advice=*/true);
  KeepUnobserved(actual, next.pod);
  const auto is_worth_it = [&] {
    return (rescue_failed && next.facts.rescues) ||
           IsWorthAnEviction(actual, next.pod, admission, draft.holds);
  };
  if (!is_worth_it()) {
    ExplainWhyNoBetter(actual, next, context.policy(), draft);
    return std::nullopt;
  }
  const v1::Pod wanted = next.pod;
  FitHeadroomOfReplacement(admission, next);
  StayBurstable(admission, next);
  // The replacement must be possible to create.
  std::optional<Remark> refusal = FindViolation(next.pod, inputs.limit_ranges);
  if (!refusal) refusal = FindUnstated(inputs.resource_quotas, next.pod);
  if (!refusal) refusal = FindExcessOverQuota(actual, next, context.inputs);
  if (refusal) {
    draft.Note(*std::move(refusal));
    return std::nullopt;
  }
  for (const Remark& remark : next.remarks) {
    if (IsObstacle(remark.reason)) draft.Note(remark);
  }
  if (!is_worth_it() || LosesWhatItNeeds(actual, wanted, next.pod)) return std::nullopt;
  return next;
}

Verdict EvictionVerdict(const v1::Pod& actual, const Draft& next, bool rescue_failed,
                        const PlanContext& context, const Holds& holds) {
  if (const std::optional<std::string> why = WhyNotReplaced(actual, next.pod, context.inputs))
    return HoldBack(Scope::kAdvice, Reason::kCannotEvict, *why);
  if (!rescue_failed && HasRaiseOfItsOwn(context))
    return HoldBack(Scope::kAdvice, Reason::kOnTrial, "the pod is trying a higher limit");
  if (context.inputs.stale)
    return HoldBack(Scope::kAdvice, Reason::kStaleView,
                    "nothing is evicted while Snug is out of sync");
  if (rescue_failed) return kGo;
  if (const auto& group = context.inputs.group; group && !group->known_at_creation)
    return HoldBack(Scope::kAdvice, Reason::kCannotEvict,
                    "a new pod may not be in the group " + group->name + " when it is sized");
  if (const std::optional<Remark> unmet = UnmetRequirement(actual, next.pod, context.policy()))
    return Hold{.scope = Scope::kAdvice, .why = {*unmet}};
  // Real growth waits for nothing, even if something else shrinks with it.
  if (GrowsBy(context.settings().pod_update_threshold(),
              WithoutFollowingLoad(actual, context.inputs), next.pod) ||
      ShrinksOf(actual, next.pod).empty())
    return kGo;
  for (const Scope scope : {Scope::kShrinks, Scope::kDisruptiveShrinks}) {
    if (const Hold* hold = holds.On(scope)) return *hold;
  }
  if (Verdict late = CanaryWindowVerdict(actual, next.pod, /*disrupts=*/true, context)) return late;
  return CanaryVerdict(actual, next.pod, context.inputs, context.now);
}

}  // namespace

std::optional<std::string> WhyNeverEvicted(const v1::Pod& pod) {
  if (IsOrIsNamedAfter(pod.meta().controller(), workloads::kJob))
    return "a Job's run is not interrupted";
  if (HasSleeper(pod)) return "a sleeping container is not evicted";
  return std::nullopt;
}

std::optional<std::string> WhyNotReplaced(const v1::Pod& pod, const v1::Pod& replacement,
                                          const PlanInputs& inputs) {
  if (!pod.do_not_disrupt().empty())
    return absl::StrCat("the pod is marked ", pod.do_not_disrupt(), ", and so is not evicted");
  if (const auto refusal = FindOverdrawn(inputs.resource_quotas, pod, replacement))
    return refusal->detail;
  if (inputs.can_be_placed(replacement)) return std::nullopt;
  return absl::StrCat("no node is known to have room for a new pod of ",
                      Describe(TotalRequests(replacement)));
}

void Evict(const PlanContext& context, Draft& draft) {
  const auto& [pod, inputs, now] = context;
  if (Resizes(pod, draft.pod)) return;
  const std::optional<Remark> failed = FindFailedRescue(context);
  if (failed) draft.Note(*failed);
  if (!WantsNewPod(context, failed.has_value(), draft)) return;
  if (const Verdict refused = ReplacementWasRefused(context, draft))
    return draft.Note({Reason::kCannotEvict, "", refused->why.front().detail});
  const v1::Pod actual = IsResizing(pod) ? AsItRuns(pod) : pod;
  const std::optional<Draft> next = DraftReplacement(actual, failed.has_value(), context, draft);
  if (!next) return;
  if (const Verdict hold =
          EvictionVerdict(actual, *next, failed.has_value(), context, draft.holds)) {
    draft.facts.held_until = std::min(draft.facts.held_until, hold->until);
    return draft.Note(hold->why);
  }

  if (failed) {
    draft.facts.evicts = true;
    return draft.Note(
        {Reason::kEvicted, failed->container, "a new pod gets that limit from its start"});
  }
  // The pod may be growing with a shrink that could not have gone alone, and is then no canary.
  if (!draft.holds.Has(Scope::kShrinks) && !CanaryVerdict(actual, next->pod, inputs, now))
    draft.canary = UntriedShrinks(actual, next->pod, inputs, now);
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Requirements& from = actual.containers(i).resources();
    const v1::Requirements& to = next->pod.containers(i).resources();
    if (SameSizes(from, to)) continue;
    draft.facts.evicts = true;
    draft.Note({Reason::kEvicted, pod.containers(i).name(),
                absl::StrCat("from ", Describe(from), " to ", Describe(to), " in a new pod, as ",
                             inputs.policy->meta().name(), " advises")});
  }
}

}  // namespace snug::planner
