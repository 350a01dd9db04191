#include "libs/planner/previous/actions/evict.h"

#include <cmath>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/previous/actions/resize.h"
#include "libs/planner/previous/bounds/ceilings.h"
#include "libs/planner/previous/bounds/headroom.h"
#include "libs/planner/previous/bounds/limit_range.h"
#include "libs/planner/previous/bounds/limits.h"
#include "libs/planner/previous/gates/canary.h"
#include "libs/planner/previous/gates/thresholds.h"
#include "libs/planner/previous/targets/advice.h"
#include "libs/planner/previous/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/update_mode.h"

namespace snug::previous {
namespace {

bool WantsNewPod(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now,
                 const Remarks& remarks) {
  if (IsResizing(pod) && !WaitedTooLong(pod, *inputs.settings, now) &&
      !IsStuck(pod, *inputs.settings, now))
    return false;
  if (inputs.policy->mode() == v1::UPDATE_MODE_RECREATE) return true;
  const std::array blocks{Reason::kCannotResize, Reason::kQosClass, Reason::kOwnScheduler,
                          Reason::kNodeSize,     Reason::kNodeFull, Reason::kInfeasible};
  return inputs.policy->mode() == v1::UPDATE_MODE_IN_PLACE_OR_RECREATE &&
         absl::c_any_of(blocks, [&](Reason block) { return Took(remarks, block); });
}

// One that dies within a second of each start is never resized while it runs, so its pod's cgroup
// may still have the old limit. Only a new pod mends that.
std::optional<Remark> RescueFailed(const v1::Pod& pod, const v1::SizingPolicy& policy,
                                   absl::Time now) {
  for (const v1::Container& container : pod.containers()) {
    const std::optional<Quantity> limit = SizeOf(container.resources(), Resource::kMemory).limit;
    const std::optional<Quantity> most = MostForRescue(container);
    if (container.crashed_unix_seconds() == 0 || !WasJustKilled(container, now) || !most ||
        limit < most)
      continue;
    const bool evicts = policy.mode() == v1::UPDATE_MODE_RECREATE ||
                        policy.mode() == v1::UPDATE_MODE_IN_PLACE_OR_RECREATE;
    const std::string why =
        absl::StrCat("is still OOM-killed at ", limit.value().ToString(), ", where rescues end; ");
    if (evicts && pod.meta().generation() > 1 && !WhyNeverEvicted(pod))
      return Remark{Reason::kEvicted, container.name(), why + "a new pod gets that from its start"};
    return Remark{Reason::kCannotResize, container.name(), why + "it leaks, or needs a new pod"};
  }
  return std::nullopt;
}

// The pod as its controller would ask for it again.
v1::Pod AsRequested(v1::Pod pod, const LimitRanges& limit_ranges) {
  pod.clear_node_name();
  // Quotas still count the old pod while its replacement is admitted.
  pod.mutable_meta()->clear_uid();
  for (v1::Container& container : *pod.mutable_containers()) {
    container.clear_in_force();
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
// That is no reason to evict, so such requests count as unchanged.
v1::Pod OnlyGains(const v1::Pod& pod, v1::Pod replacement, const v1::SizingPolicy& policy) {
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
      if (before.request && miss(SizeOf(after, resource)) >= miss(before))
        SetSize(after, resource, before);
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

bool IsWorthAnEviction(const v1::Pod& pod, const v1::Pod& replacement, const PlanInputs& inputs,
                       absl::Time now) {
  const v1::Pod better = OnlyGains(pod, replacement, *inputs.policy);
  const double least = inputs.settings->pod_update_threshold();
  // Bounds that were drawn for resizing in place leave no slack.
  const bool far =
      !ResizesInPlace(*inputs.policy) || GrowsBy(least, pod, better) || GrowsBy(least, better, pod);
  if (far && IsDue(pod, better, *inputs.policy, *inputs.settings, least, now)) return true;
  // Or it is below a floor that its replacement would not be below.
  const auto below_floor = [&](const v1::Pod& each) {
    return Grows(each, FitTargets(each, {.floors = true}, inputs, now).pod);
  };
  return below_floor(pod) && !below_floor(replacement);
}

}  // namespace

std::optional<std::string> WhyNeverEvicted(const v1::Pod& pod) {
  if (pod.meta().controller().kind() == "Job") return "a Job's run is not interrupted";
  if (HasSleeper(pod)) return "a sleeping container is not evicted";
  return std::nullopt;
}

void ConsiderReplacing(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now, Draft& draft) {
  if (std::optional<Remark> failed = RescueFailed(pod, *inputs.policy, now))
    return draft.remarks.push_back(*std::move(failed));
  const bool boosted = absl::c_any_of(pod.containers(), std::mem_fn(&v1::Container::boosted));
  if (!WantsNewPod(pod, inputs, now, draft.remarks) || WhyNeverEvicted(pod) || boosted) return;
  const v1::Pod actual = IsResizing(pod) ? AsItRuns(pod) : pod;
  const v1::Pod requested = AsRequested(actual, inputs.limit_ranges);
  PlanInputs then = inputs;
  then.trigger = Trigger::kAdmission;
  then.stale = false;
  const EnabledTargets enabled = TargetsAtCreation(requested, then, now);
  Draft next = FitTargets(requested, enabled, then, now);
  KeepUnobserved(actual, next.pod);
  if (!IsWorthAnEviction(actual, next.pod, then, now)) return;

  if (Grows(requested, next.pod))
    StayWithin(inputs.headroom({&next.pod, Trigger::kAdmission}), inputs.limit_ranges, requested,
               next);
  std::erase_if(next.remarks, [](const Remark& remark) { return !IsObstacle(remark.reason); });
  // The replacement must be possible to create.
  std::optional<Remark> refusal = FindViolation(next.pod, inputs.limit_ranges);
  if (!refusal) refusal = FindUnstated(inputs.resource_quotas, next.pod);
  if (refusal) return draft.remarks.push_back(*std::move(refusal));
  absl::c_move(next.remarks, std::back_inserter(draft.remarks));
  if (!IsWorthAnEviction(actual, next.pod, then, now)) return;

  std::optional<Remark> wait = UnmetRequirement(actual, next.pod, *inputs.policy);
  if (inputs.stale)
    wait = Remark{Reason::kStaleView, "", "nothing is evicted while Snug is out of sync"};
  if (!wait) {
    const std::optional<Remark> no_shrink =
        enabled.no_shrink ? enabled.no_shrink : AwaitCanary(actual, inputs, now, next);
    // Real growth waits for nothing, even if something else shrinks with it.
    if (!GrowsBy(inputs.settings->pod_update_threshold(), actual, next.pod) &&
        !ShrinksOf(actual, next.pod).empty())
      wait = no_shrink;
  }
  if (wait) return draft.remarks.push_back(*std::move(wait));

  draft.canary = std::move(next.canary);
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Requirements& from = actual.containers(i).resources();
    const v1::Requirements& to = next.pod.containers(i).resources();
    if (SameSizes(from, to)) continue;
    draft.remarks.push_back(
        {Reason::kEvicted, pod.containers(i).name(),
         absl::StrCat("from ", Describe(from), " to ", Describe(to), " in a new pod, as ",
                      inputs.policy->meta().name(), " advises")});
  }
}

}  // namespace snug::previous
