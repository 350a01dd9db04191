#include "libs/planner/bounds/limits.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/bounds/memory_in_use.h"
#include "libs/planner/gates/pod_state.h"
#include "libs/planner/original_size.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/resources/qos.h"

namespace snug::planner {
namespace {

// A limit that follows use would otherwise creep down with every sample.
constexpr double kLeastLowering = 0.05;

// The limit that stands to `request` as the base's limit stands to its request.
Quantity ProportionalLimit(Resource resource, const Quantity& base_limit,
                           const std::optional<Quantity>& base_request, const Quantity& request) {
  if (!base_request || !base_request->IsPositive() || *base_request >= base_limit) return request;
  return std::max(request, Proportion(resource, base_limit, request, *base_request));
}

// Fits one resource of one container.
class Fitter {
 public:
  Fitter(const v1::Container& container, Resource resource, const PlanContext& context,
         const Hold* no_shrink)
      : container_(container),
        resource_(resource),
        context_(context),
        inputs_(context.inputs),
        no_shrink_(no_shrink),
        policy_(PolicyFor(context.policy(), container.name())),
        present_(SizeOf(container.resources(), resource)),
        range_(ContainerRange(inputs_.limit_ranges, resource)),
        running_(context.running()),
        guaranteed_((running_ || !policy_.leaves_limits()) &&
                    QosClassOf(context.pod) == QosClass::kGuaranteed) {}

  // What has kept the size from its target.
  const Remarks& remarks() const { return remarks_; }

  Size Fit(const TargetSize& target) {
    const absl::Time now = context_.now;
    const Quantity request = WithinRange("request", target.request);
    Size size = present_.limit && present_.limit->IsPositive()
                    ? WithLimit(target, request, *present_.limit)
                    : Size{.request = request, .limit = present_.limit};
    if (MustNotShrink(target) && IsSmaller(size, present_)) {
      // Use is no obstacle to a shrink that is not going to happen.
      std::erase_if(remarks_,
                    [](const Remark& each) { return each.reason == Reason::kMemoryInUse; });
      for (const Remark& why : no_shrink_->why)
        Note(why.reason,
             absl::StrCat("does not shrink to ", request.ToString(), ", as ", why.detail));
      size = {.request = std::max(size.request, present_.request),
              .limit = std::max(size.limit, present_.limit)};
    }
    if (size != present_ && running_ && RestartsFor(container_, resource_) &&
        !WasJustKilled(container_, now) && !MayRestart()) {
      return Keep(Reason::kWouldRestart, "its resizePolicy would restart the container");
    }
    return target.cause == Reason::kRescued && running_ && WasJustKilled(container_, now)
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

  // A wake-up waits for no budget, and a restart would wake a sleeper.
  bool MayRestart() const {
    return inputs_.may_restart && !IsWaking(context_.pod) && !HasSleeper(context_.pod);
  }

  // The end of a boost is no shrink.
  bool MustNotShrink(const TargetSize& target) const {
    if (no_shrink_ == nullptr || target.cause == Reason::kBoostEnded) return false;
    return !no_shrink_->spares_sleepers || container_.activity() != v1::ACTIVITY_ASLEEP;
  }

  bool KeepsLimit(const TargetSize& target) const {
    return inputs_.policy->limit_rule() == v1::LIMIT_RULE_RAISE_ONLY &&
           target.cause != Reason::kBoostEnded;
  }

  Size WithLimit(const TargetSize& target, Quantity request, const Quantity& present_limit) {
    if (guaranteed_ && KeepsLimit(target) && request < present_limit &&
        target.least_limit <= present_limit) {
      return Keep(Reason::kOwnLimit,
                  "the pod is Guaranteed, and snug.dev/limits lets no limit be lowered");
    }
    if (policy_.leaves_limits() && guaranteed_) {
      if (request == present_limit) return present_;
      return Keep(Reason::kQosClass, "a Guaranteed pod's request moves only with its limit");
    }
    const Quantity limit =
        policy_.leaves_limits() ? present_limit : NewLimit(target, request, present_limit);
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

  Quantity NewLimit(const TargetSize& target, const Quantity& request,
                    const Quantity& present_limit) {
    const Quantity scaled = target.limit.value_or(ScaledLimit(request, present_limit));
    const Quantity largest = range_.LargestLimit(resource_, request).value_or(scaled);
    Quantity limit = largest < std::min(scaled, range_.Clamp(scaled))
                         ? Bound("limit", scaled, largest, Reason::kLimitRange,
                                 "the ratio in " + range_.ratio_source)
                         : std::min(largest, WithinRange("limit", scaled));
    if (KeepsLimit(target)) limit = std::max(limit, present_limit);
    if (target.least_limit > limit)
      limit = std::max(limit, AllowedFloor(target.least_limit.value(), present_limit));
    if (resource_ != Resource::kMemory || !running_ || limit >= present_limit) return limit;

    if (!inputs_.cluster_lowers_memory_limits && !RestartsFor(container_, resource_)) {
      return Bound("limit", limit, present_limit, Reason::kCannotResize,
                   "this Kubernetes version, which lowers none in place");
    }
    // A pod that has no node uses nothing.
    if (IsUnschedulable(context_.pod, context_.settings(), context_.now)) return limit;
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
  const PlanContext& context_;
  const PlanInputs& inputs_;
  const Hold* const no_shrink_;
  const v1::ContainerPolicy& policy_;
  const Size present_;
  const Range range_;
  const bool running_;
  const bool guaranteed_;
  Remarks remarks_;
};

v1::Requirements CpuAndMemoryOf(const v1::Container& container) {
  v1::Requirements sizes;
  for (const Resource resource : kResources)
    SetSize(sizes, resource, SizeOf(container.resources(), resource));
  return sizes;
}

void FitContainer(int index, const PlanContext& context, Draft& draft) {
  v1::Container& container = *draft.pod.mutable_containers(index);
  v1::Requirements after = container.resources();
  Reason cause = Reason::kAdvised;
  for (const Resource resource : kResources) {
    const auto& [target, why_not] = draft.TargetOf(index, resource);
    if (why_not) draft.Note(*why_not);
    if (!target) continue;
    Fitter fitter(container, resource, context, draft.holds.On(Scope::kShrinks));
    const Size size = fitter.Fit(*target);
    draft.Note(fitter.remarks());
    const bool moves = size != SizeOf(after, resource);
    SetSize(after, resource, size);
    if (moves) cause = Foremost(cause, target->cause);
    // Annotations are written before a resize, so a boost is forgotten only once there is none left
    // to end.
    if (target->cause == Reason::kBoostEnded && !moves) container.set_boosted(false);
    if (target->cause == Reason::kBoosted) {
      container.set_boosted(true);
      *container.mutable_before_boost() = CpuAndMemoryOf(container);
    }
  }
  if (SameSizes(container.resources(), after)) return;
  draft.facts.follows_advice |= cause == Reason::kAdvised;
  draft.facts.boosts |= cause == Reason::kBoosted;
  draft.facts.rescues |= cause == Reason::kRescued;
  draft.facts.urgent |= cause == Reason::kRescued || cause == Reason::kUndone;
  draft.Note(ChangeRemark(cause, container, after, context.inputs));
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

void FitContainers(const PlanContext& context, Draft& draft) {
  for (int i = 0; i < draft.pod.containers_size(); ++i) {
    if (IsLongLived(draft.pod.containers(i))) FitContainer(i, context, draft);
  }
}

Remark ChangeRemark(Reason reason, const v1::Container& container, const v1::Requirements& after,
                    const PlanInputs& inputs) {
  return {reason, container.name(),
          absl::StrCat("from ", Describe(container.resources()), " to ", Describe(after), " ",
                       CauseOf(reason, container, inputs))};
}

}  // namespace snug::planner
