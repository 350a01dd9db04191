#include "libs/planner/previous/bounds/limits.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "libs/planner/previous/bounds/headroom.h"
#include "libs/planner/previous/bounds/limit_range.h"
#include "libs/planner/previous/targets/zeropod.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"

namespace snug::previous {
namespace {

constexpr int64_t kMemoryHeadroomPercent = 15;
// A limit that follows use would otherwise creep down with every sample.
constexpr double kLeastLowering = 0.05;

// The limit that stands to `request` as the base's limit stands to its request.
Quantity ProportionalLimit(Resource resource, const Quantity& base_limit,
                           const std::optional<Quantity>& base_request, const Quantity& request) {
  if (!base_request || !base_request->IsPositive() || *base_request >= base_limit) return request;
  return std::max(request, Proportion(resource, base_limit, request, *base_request));
}

Size FirstSize(const v1::Container& container, Resource resource) {
  if (container.has_original()) return SizeOf(container.original(), resource);
  if (IsLeftBySleep(container, resource)) return {};
  // Upstream VPA may have boosted it.
  return SizeOf(container.boosted() && resource == Resource::kCpu ? container.before_boost()
                                                                  : container.resources(),
                resource);
}

// Fits one resource of one container.
class Fitter {
 public:
  Fitter(const v1::Container& container, Resource resource, const EnabledTargets& enabled,
         const PlanInputs& inputs, Remarks& remarks)
      : container_(container),
        resource_(resource),
        enabled_(enabled),
        inputs_(inputs),
        policy_(PolicyFor(*inputs.policy, container.name())),
        present_(SizeOf(container.resources(), resource)),
        range_(ContainerRange(inputs.limit_ranges, resource)),
        running_(inputs.trigger == Trigger::kRunning),
        guaranteed_(enabled.keep_guaranteed && (running_ || !policy_.leaves_limits())),
        remarks_(remarks) {}

  Size Fit(const TargetSize& target_size, absl::Time now) {
    const Quantity request = WithinRange("request", target_size.request);
    Size size = present_.limit && present_.limit->IsPositive()
                    ? WithLimit(target_size, request, *present_.limit)
                    : Size{.request = request, .limit = present_.limit};
    if (MustNotShrink(target_size) && IsSmaller(size, present_)) {
      // Use is no obstacle to a shrink that is not going to happen.
      std::erase_if(remarks_, [this](const Remark& remark) {
        return remark.reason == Reason::kMemoryInUse && remark.container == container_.name();
      });
      Note(enabled_.no_shrink.value().reason,
           absl::StrCat("does not shrink to ", request.ToString(), ", as ",
                        enabled_.no_shrink.value().detail));
      size = {.request = std::max(size.request, present_.request),
              .limit = std::max(size.limit, present_.limit)};
    }
    if (size != present_ && running_ && !inputs_.may_restart &&
        RestartsFor(container_, resource_) && !WasJustKilled(container_, now)) {
      return Keep(Reason::kWouldRestart, "its resizePolicy would restart the container");
    }
    return target_size.reason == Reason::kRescued && running_ && WasJustKilled(container_, now)
               ? InTwoSteps(size)
               : size;
  }

 private:
  // A kubelet raises the pod's own cgroup only when it resizes a container that is running. So the
  // first step restarts the killed container, and the last MiB reaches it while it runs.
  Size InTwoSteps(const Size& size) const {
    const std::optional<Quantity> in_force = SizeOf(container_.in_force(), resource_).limit;
    if (resource_ != Resource::kMemory || !size.limit || !in_force) return size;
    const Quantity first = *size.limit - FromAmount(resource_, int64_t{1} << 20);
    if (first <= *in_force || first < present_.limit) return size;
    return {.request = std::min(size.request.value_or(first), first), .limit = first};
  }

  // What a sleeper remembers harms nobody, and the end of a boost is no shrink.
  bool MustNotShrink(const TargetSize& target_size) const {
    if (!enabled_.no_shrink || target_size.reason == Reason::kBoostEnded) return false;
    return enabled_.no_shrink->reason != Reason::kOnTrial ||
           container_.activity() != v1::ACTIVITY_ASLEEP;
  }

  bool KeepsLimit(const TargetSize& target_size) const {
    return inputs_.policy->only_raises_limits() && target_size.reason != Reason::kBoostEnded;
  }

  Size WithLimit(const TargetSize& target_size, Quantity request, const Quantity& present_limit) {
    if (guaranteed_ && KeepsLimit(target_size) && request < present_limit &&
        target_size.least_limit <= present_limit) {
      return Keep(Reason::kOwnLimit,
                  "the pod is Guaranteed, and snug.dev/limits lets no limit be lowered");
    }
    if (policy_.leaves_limits() && guaranteed_) {
      if (request == present_limit) return present_;
      return Keep(Reason::kQosClass, "a Guaranteed pod's request moves only with its limit");
    }
    const Quantity limit =
        policy_.leaves_limits() ? present_limit : NewLimit(target_size, request, present_limit);
    request = Bound("request", request, std::min(request, limit), Reason::kOwnLimit,
                    "the container's limit");
    request = Bound("request", request,
                    std::max(request, range_.SmallestRequest(resource_, limit).value_or(request)),
                    Reason::kLimitRange, "the ratio in " + range_.ratio_source);
    return {.request = guaranteed_ ? limit : request, .limit = limit};
  }

  Quantity ScaledLimit(const Quantity& request, const Quantity& present_limit) const {
    if (guaranteed_) return request;
    // Scaling from the first size keeps roundings and caps from adding up over many resizes.
    const Size first = FirstSize(container_, resource_);
    // There is no ratio to keep if the first request is lost, or the limit was added later.
    if (!first.limit || !first.limit->IsPositive()) return std::max(request, present_limit);
    return ProportionalLimit(resource_, *first.limit, first.request, request);
  }

  Quantity NewLimit(const TargetSize& target_size, const Quantity& request,
                    const Quantity& present_limit) {
    const Quantity scaled = target_size.limit.value_or(ScaledLimit(request, present_limit));
    const Quantity largest = range_.LargestLimit(resource_, request).value_or(scaled);
    Quantity limit = largest < std::min(scaled, range_.Clamp(scaled))
                         ? Bound("limit", scaled, largest, Reason::kLimitRange,
                                 "the ratio in " + range_.ratio_source)
                         : std::min(largest, WithinRange("limit", scaled));
    if (KeepsLimit(target_size)) limit = std::max(limit, present_limit);
    if (target_size.least_limit > limit)
      limit = std::max(limit, AllowedFloor(target_size.least_limit.value(), present_limit));
    if (resource_ != Resource::kMemory || !running_ || limit >= present_limit) return limit;

    if (!inputs_.cluster_lowers_memory_limits && !RestartsFor(container_, resource_)) {
      return Bound("limit", limit, present_limit, Reason::kCannotResize,
                   "this Kubernetes version, which lowers none in place");
    }
    const Quantity safe = SafeMemoryLimit(container_.name(), inputs_).value_or(present_limit);
    if (safe <= limit) return limit;
    const bool worth_it = safe.ToDouble() <= present_limit.ToDouble() * (1 - kLeastLowering);
    return Bound("limit", limit, worth_it ? safe : present_limit, Reason::kMemoryInUse,
                 "what the container may be using");
  }

  // A floor beats the ratio, but raises no limit beyond the one that goes with `maxAllowed`.
  Quantity AllowedFloor(Quantity floor, const Quantity& present_limit) {
    if (const std::optional<Quantity> most =
            FindPositive(policy_.max_allowed(), NameOf(resource_))) {
      const Quantity cap = std::max(present_limit, ScaledLimit(most->AsStored(), present_limit));
      floor = Bound("limit", floor, std::min(floor, cap), Reason::kMaxAllowed, "maxAllowed");
    }
    return Bound("limit", floor, std::min(floor, range_.max.value_or(floor)), Reason::kLimitRange,
                 range_.max_source);
  }

  Quantity WithinRange(absl::string_view side, const Quantity& wanted) {
    const Quantity clamped = range_.Clamp(wanted);
    return Bound(side, wanted, clamped, Reason::kLimitRange,
                 clamped > wanted ? range_.min_source : range_.max_source);
  }

  // Returns `bounded`, and says why if it is not what was wanted.
  Quantity Bound(absl::string_view side, const Quantity& wanted, const Quantity& bounded,
                 Reason reason, absl::string_view by) {
    if (bounded != wanted)
      Note(reason, absl::StrCat(side, " is bound to ", bounded.ToString(), " instead of ",
                                wanted.ToString(), " by ", by));
    return bounded;
  }

  Size Keep(Reason reason, absl::string_view why) {
    Note(reason,
         absl::StrCat("stays at ", present_.request.value_or(Quantity()).ToString(), ", as ", why));
    return present_;
  }

  void Note(Reason reason, absl::string_view why) {
    remarks_.push_back({reason, container_.name(), absl::StrCat(NameOf(resource_), " ", why)});
  }

  const v1::Container& container_;
  const Resource resource_;
  const EnabledTargets& enabled_;
  const PlanInputs& inputs_;
  const v1::ContainerPolicy& policy_;
  const Size present_;
  const Range range_;
  const bool running_;
  const bool guaranteed_;
  Remarks& remarks_;
};

v1::Requirements CpuAndMemoryOf(const v1::Container& container) {
  v1::Requirements sizes;
  for (const Resource resource : kResources)
    SetSize(sizes, resource, SizeOf(container.resources(), resource));
  return sizes;
}

void FitContainer(const v1::Pod& pod, const EnabledTargets& enabled, const PlanInputs& inputs,
                  absl::Time now, v1::Container& container, Remarks& remarks) {
  v1::Requirements after = container.resources();
  Reason reason = Reason::kAdvised;
  for (const Resource resource : kResources) {
    const std::optional<TargetSize> target_size =
        TargetSizeFor(pod, container, resource, enabled, inputs, now, remarks);
    if (!target_size) continue;
    const Size size = Fitter(container, resource, enabled, inputs, remarks).Fit(*target_size, now);
    const bool moves = size != SizeOf(after, resource);
    SetSize(after, resource, size);
    if (moves) reason = std::min(reason, target_size->reason);
    // Notes are written before a resize, so a boost is forgotten only once there is none left to
    // end.
    if (target_size->reason == Reason::kBoostEnded && !moves) container.set_boosted(false);
    if (target_size->reason == Reason::kBoosted) {
      container.set_boosted(true);
      *container.mutable_before_boost() = CpuAndMemoryOf(container);
    }
  }
  if (SameSizes(container.resources(), after)) return;
  remarks.push_back(ChangeRemark(reason, container, after, inputs));
  RememberOriginal(container);
  *container.mutable_resources() = std::move(after);
}

std::string CauseOf(Reason reason, const v1::Container& container, const PlanInputs& inputs) {
  if (reason == Reason::kRescued) return "after an OOM kill";
  if (reason == Reason::kBoosted) return "for its start-up";
  if (reason == Reason::kBoostEnded) return "as its start-up is over";
  if (const v1::Rollback* rollback = FindNamed(inputs.Record().rollbacks(), container.name());
      rollback != nullptr && reason == Reason::kUndone)
    return "as a shrink was followed by " + rollback->why();
  return absl::StrCat("as ", inputs.policy->meta().name(), " advises");
}

}  // namespace

Draft FitTargets(const v1::Pod& pod, const EnabledTargets& enabled, const PlanInputs& inputs,
                 absl::Time now) {
  Draft draft{.pod = pod};
  for (v1::Container& container : *draft.pod.mutable_containers()) {
    if (IsLongLived(container)) FitContainer(pod, enabled, inputs, now, container, draft.remarks);
  }
  StayWithin({}, inputs.limit_ranges, pod, draft);
  return draft;
}

Remark ChangeRemark(Reason reason, const v1::Container& container, const v1::Requirements& after,
                    const PlanInputs& inputs) {
  return {reason, container.name(),
          absl::StrCat("from ", Describe(container.resources()), " to ", Describe(after), " ",
                       CauseOf(reason, container, inputs))};
}

void RememberOriginal(v1::Container& container) {
  v1::Requirements original;
  for (const Resource resource : kResources)
    SetSize(original, resource, FirstSize(container, resource));
  *container.mutable_original() = std::move(original);
}

std::optional<Quantity> SafeMemoryLimit(const std::string& container, const PlanInputs& inputs) {
  const auto use = inputs.memory_in_use_bytes.find(container);
  if (use == inputs.memory_in_use_bytes.end()) return std::nullopt;
  return FromAmount(Resource::kMemory,
                    Saturate(absl::int128(use->second) * (100 + kMemoryHeadroomPercent) / 100));
}

std::optional<Quantity> MostForRescue(const v1::Container& container) {
  constexpr int64_t kMostGrowth = 64;
  const std::optional<Quantity> first = FirstSize(container, Resource::kMemory).limit;
  if (!first) return std::nullopt;
  return FromAmount(Resource::kMemory, Saturate(absl::int128(first->Units()) * kMostGrowth));
}

bool WasJustKilled(const v1::Container& container, absl::Time now) {
  return container.has_oom_kill() &&
         Since(container.oom_kill().killed_unix_seconds(), now) < kFreshKill;
}

bool WasJustKilled(const v1::Pod& pod, absl::Time now) {
  return std::ranges::any_of(pod.containers(),
                             [&](const v1::Container& each) { return WasJustKilled(each, now); });
}

}  // namespace snug::previous
