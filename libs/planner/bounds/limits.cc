#include "libs/planner/bounds/limits.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/bounds/memory_in_use.h"
#include "libs/planner/bounds/qos.h"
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

constexpr int64_t kMillisPerCpu = 1000;

bool IsWorthLowering(const Quantity& from, const Quantity& to) {
  return to.ToDouble() <= from.ToDouble() * (1 - kLeastLowering);
}

// Each takes a pass over all containers, so they are found once for a pod.
struct PodTraits {
  bool guaranteed = false;
  bool may_restart = false;
};

PodTraits TraitsOf(const PlanContext& context) {
  const auto& [pod, inputs, now] = context;
  return {.guaranteed = QosClassOf(pod) == QosClass::kGuaranteed,
          // A wake-up waits for no budget, and a restart would wake a sleeper.
          .may_restart = inputs.may_restart && !IsWaking(pod) && !HasSleeper(pod)};
}

// Fits one resource of one container.
class Fitter {
 public:
  Fitter(const v1::Container& container, Resource resource, const PlanContext& context,
         PodTraits traits, const Hold* no_shrink)
      : container_(container),
        resource_(resource),
        context_(context),
        inputs_(context.inputs),
        no_shrink_(no_shrink),
        policy_(PolicyFor(context.policy(), container.name())),
        present_(SizeOf(container.resources(), resource)),
        template_limit_(TemplateLimit(container, resource)),
        range_(ContainerRange(inputs_.limit_ranges, resource)),
        running_(context.running()),
        keeps_ratio_(KeepsRatio(container, resource, inputs_)),
        guaranteed_((running_ || (!policy_.leaves_limits() && !inputs_.limit_settings.burstable)) &&
                    traits.guaranteed),
        may_restart_(traits.may_restart) {}

  // What has kept the size from its target.
  const Remarks& remarks() const { return remarks_; }

  Size Fit(const TargetSize& target) {
    const absl::Time now = context_.now;
    // The API server takes no request above a limit, though a kubelet takes zero for none.
    if (present_.limit && !present_.limit->IsPositive())
      return Keep(Reason::kNearAdvice, "its limit of 0 allows no request");
    const Quantity request = WithinRange("request", AboveUse(target.request));
    Size size =
        present_.limit ? WithLimit(target, request, *present_.limit) : Size{.request = request};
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
        !WasJustKilled(container_, now)) {
      if (const std::string& mark = context_.pod.do_not_disrupt(); !mark.empty())
        return Keep(Reason::kWouldRestart,
                    absl::StrCat("a resize would restart it, which ", mark, " forbids"));
      if (!may_restart_)
        return Keep(Reason::kWouldRestart, "its resizePolicy would restart the container");
    }
    return running_ && WasJustKilled(container_, now) && target.cause == Reason::kRescued
               ? InTwoSteps(size)
               : size;
  }

 private:
  // A kubelet raises the pod's own cgroup only when it resizes a container that is running. So the
  // first step restarts the killed container, and the last MiB reaches it while it runs.
  Size InTwoSteps(const Size& size) const {
    const std::optional<Quantity> in_force = SizeOf(container_.in_force(), resource_).limit;
    if (resource_ != Resource::kMemory || !size.limit || !in_force) return size;
    const Quantity first = *size.limit - FromAmount(resource_, kSecondStepBytes);
    if (first <= *in_force || first < present_.limit) return size;
    return {.request = std::min(size.request.value_or(first), first), .limit = first};
  }

  // Neither the end of a boost nor that of a futile raise rests on advice.
  bool MustNotShrink(const TargetSize& target) const {
    if (no_shrink_ == nullptr || target.cause == Reason::kBoostEnded) return false;
    if (target.cause == Reason::kTakenBack) return inputs_.stale;
    return !no_shrink_->spares_sleepers || container_.activity() != v1::ACTIVITY_ASLEEP;
  }

  // Snug's advice leaves out use that only a raised limit allows, but the node must hold it.
  Quantity AboveUse(const Quantity& request) {
    const auto use = inputs_.memory_in_use_bytes.find(container_.name());
    if (resource_ != Resource::kMemory || keeps_ratio_ || guaranteed_ || !running_ ||
        use == inputs_.memory_in_use_bytes.end() || use->second <= request.Units() ||
        !present_.request || *present_.request <= request || present_.limit <= template_limit_)
      return request;
    const Quantity safe = SafeMemoryLimit(container_.name(), inputs_).value();
    return Bound("request", request,
                 IsWorthLowering(*present_.request, safe) ? safe : *present_.request,
                 Reason::kMemoryInUse, "what the container is using");
  }

  Size WithLimit(const TargetSize& target, Quantity request, const Quantity& present_limit) {
    if (policy_.leaves_limits() && guaranteed_) {
      if (request == present_limit) return present_;
      return Keep(Reason::kQosClass, "a Guaranteed pod's request moves only with its limit");
    }
    const Quantity limit =
        policy_.leaves_limits() ? present_limit : NewLimit(target, request, present_limit);
    if (guaranteed_ && !keeps_ratio_ && request < limit && limit == present_limit &&
        limit == template_limit_) {
      return inputs_.limit_settings.burstable
                 ? Keep(Reason::kQosClass, "only a new pod can become Burstable")
                 : Keep(Reason::kOwnLimit,
                        "the pod is Guaranteed, and no limit is lowered unasked (see snug.dev/qos "
                        "and snug.dev/limits)");
    }
    request = Bound("request", request, std::min(request, limit), Reason::kOwnLimit,
                    "the container's limit");
    request = Bound("request", request,
                    std::max(request, range_.SmallestRequest(resource_, limit).value_or(request)),
                    Reason::kLimitRange, "the ratio in " + range_.ratio_source);
    return {.request = guaranteed_ ? limit : request, .limit = limit};
  }

  Quantity NewLimit(const TargetSize& target, const Quantity& request,
                    const Quantity& present_limit) {
    const Quantity wanted = WantedLimit(target, request, present_limit);
    const Quantity largest = range_.LargestLimit(resource_, request).value_or(wanted);
    Quantity limit =
        keeps_ratio_ && largest < std::min(wanted, range_.Clamp(wanted))
            ? Bound("limit", wanted, largest, Reason::kLimitRange,
                    "the ratio in " + range_.ratio_source)
            : std::min(keeps_ratio_ ? largest : range_.Clamp(wanted), WithinRange("limit", wanted));
    // A floor beats a LimitRange's ratio, to which the request is then raised.
    if (const std::optional<Quantity> floor =
            std::max(target.least_limit, FloorFromHistory(target));
        floor && *floor > limit)
      limit = std::max(limit, Bound("limit", *floor, std::min(*floor, range_.max.value_or(*floor)),
                                    Reason::kLimitRange, range_.max_source));
    if (!keeps_ratio_) limit = std::max(limit, template_limit_.value());
    if (resource_ == Resource::kCpu)
      return limit == present_limit && !target.advised ? limit : InWholeCpus(limit);
    return running_ && limit < present_limit ? SafeToLower(target, limit, present_limit) : limit;
  }

  Quantity WantedLimit(const TargetSize& target, const Quantity& request,
                       const Quantity& present_limit) {
    if (target.cause == Reason::kBoosted) return BelowAnnotation(ByRatio(request));
    if (!target.advised) return target.limit.value_or(present_limit);
    Quantity advised = range_.Clamp(*target.advised);
    if (keeps_ratio_) return BelowAnnotation(ByRatio(advised));
    // The wide margin of young advice is no evidence, and would feed a heap that follows its limit.
    if (const std::optional<PastMemory> past = Past(); past && past->peak) {
      const Quantity by_use = ClampToAllowed(policy_, resource_, past->limit_floor).AsStored();
      advised = std::min(advised, range_.Clamp(by_use));
    }
    const LimitCap cap = BoundOnUse(container_, resource_, inputs_, context_.now);
    // There is nothing to tell if a kill or throttling has raised the limit that far anyway.
    if (advised <= target.least_limit) return std::min(advised, cap.most);
    return Bound("limit", advised, std::min(advised, cap.most), cap.reason, cap.source);
  }

  Quantity ByRatio(const Quantity& request) const {
    return guaranteed_ ? request : LimitByRatio(container_, resource_, request);
  }

  Quantity BelowAnnotation(const Quantity& limit) const {
    const std::optional<Quantity> most =
        FindPositive(inputs_.limit_settings.max, NameOf(resource_));
    if (!most) return limit;
    return std::min(limit, std::max(most->AsStored(), template_limit_.value()));
  }

  // Snug's advice is so close to use that a limit there would throttle all the time.
  std::optional<Quantity> AboveAdvisedCpu(const TargetSize& target) const {
    constexpr int64_t kLeastMarginMillis = 5;
    const Quantity first = template_limit_.value();
    if (!target.advised || !IsOwnAdvice(context_.policy()) ||
        (!keeps_ratio_ && *target.advised <= first))
      return std::nullopt;
    const Quantity margin =
        Quantity::FromMillis(std::max(target.advised->Millis() / 5, kLeastMarginMillis));
    return std::min(*target.advised + margin,
                    keeps_ratio_ ? first : BoundOnLimit(container_, resource_, inputs_).most);
  }

  std::optional<PastMemory> Past() const {
    if (resource_ != Resource::kMemory) return std::nullopt;
    return PastMemoryOf(container_, inputs_, context_.now);
  }

  // The peak of the last days, and a margin. Below the template's limit that is no evidence.
  std::optional<Quantity> FloorFromHistory(const TargetSize& target) const {
    if (resource_ == Resource::kCpu) return AboveAdvisedCpu(target);
    if (!target.advised) return std::nullopt;
    const std::optional<PastMemory> past = Past();
    // Snug's advice leaves out rare peaks, and counts on this floor for them.
    if (!past)
      return IsOwnAdvice(context_.policy()) && keeps_ratio_ ? template_limit_ : std::nullopt;
    if (!keeps_ratio_ && std::max(target.advised, past->peak) <= template_limit_)
      return std::nullopt;
    return std::min(past->limit_floor.AsStored(),
                    BoundOnUse(container_, resource_, inputs_, context_.now).most);
  }

  // Only with whole CPUs does a Guaranteed pod get cores of its own.
  Quantity InWholeCpus(const Quantity& limit) const {
    const int64_t down = limit.Millis() / kMillisPerCpu * kMillisPerCpu;
    if (!guaranteed_ || !HasWholeCpus(container_) || down == limit.Millis()) return limit;
    const Quantity up = Quantity::FromMillis(Saturate(absl::int128(down) + kMillisPerCpu));
    const bool allowed = up == BelowAnnotation(up) && up <= range_.Clamp(up) &&
                         up <= ClampToAllowed(policy_, resource_, up);
    if (allowed) return up;
    return down == 0 || range_.min > Quantity::FromMillis(down) ? limit
                                                                : Quantity::FromMillis(down);
  }

  Quantity SafeToLower(const TargetSize& target, const Quantity& limit,
                       const Quantity& present_limit) {
    const bool restarts = RestartsFor(container_, resource_);
    if (!inputs_.cluster_lowers_memory_limits && !restarts) {
      return Bound("limit", limit, present_limit, Reason::kCannotResize,
                   "this Kubernetes version, which lowers none in place");
    }
    // A pod that has no node uses nothing, and neither does a container that waits to start again.
    if (IsUnschedulable(context_.pod, context_.settings(), context_.now) ||
        ((!keeps_ratio_ || target.cause == Reason::kTakenBack) && container_.has_oom_kill() &&
         container_.running_unix_seconds() == 0))
      return limit;
    if (!restarts && SizesHeapByLimit(RuntimeOf(container_, inputs_))) {
      return Bound("limit", limit, present_limit, Reason::kMemoryInUse,
                   "the heap that its runtime may have taken from it");
    }
    const Quantity safe = SafeMemoryLimit(container_.name(), inputs_).value_or(present_limit);
    if (safe <= limit) return limit;
    // Use that is still growing would only be killed sooner.
    if (target.cause == Reason::kTakenBack) return present_limit;
    return Bound("limit", limit, IsWorthLowering(present_limit, safe) ? safe : present_limit,
                 Reason::kMemoryInUse, "what the container may be using");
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
    remarks_.push_back(
        {reason, container_.name(), absl::StrCat(NameOf(resource_), " ", why), resource_});
  }

  const v1::Container& container_;
  const Resource resource_;
  const PlanContext& context_;
  const PlanInputs& inputs_;
  const Hold* const no_shrink_;
  const v1::ContainerPolicy& policy_;
  const Size present_;
  const std::optional<Quantity> template_limit_;
  const Range range_;
  const bool running_;
  const bool keeps_ratio_;
  const bool guaranteed_;
  const bool may_restart_;
  Remarks remarks_;
};

v1::Requirements CpuAndMemoryOf(const v1::Container& container) {
  v1::Requirements sizes;
  for (const Resource resource : kResources)
    SetSize(sizes, resource, SizeOf(container.resources(), resource));
  return sizes;
}

const Hold* HoldOnShrinking(const v1::Container& container, Resource resource,
                            const PlanContext& context, const Holds& holds) {
  if (const Hold* on_all = holds.On(Scope::kShrinks)) return on_all;
  return context.running() && RestartsFor(container, resource) ? holds.On(Scope::kDisruptiveShrinks)
                                                               : nullptr;
}

void FitContainer(int index, const PlanContext& context, PodTraits traits, Draft& draft) {
  v1::Container& container = *draft.pod.mutable_containers(index);
  v1::Requirements after = container.resources();
  const TargetSize* foremost = nullptr;
  for (const Resource resource : kResources) {
    const auto& [target, why_not, follows_load] = draft.TargetOf(index, resource);
    if (why_not) draft.Note({why_not->reason, why_not->container, why_not->detail, resource});
    if (!target) continue;
    Fitter fitter(container, resource, context, traits,
                  HoldOnShrinking(container, resource, context, draft.holds));
    const Size size = fitter.Fit(*target);
    draft.Note(fitter.remarks());
    const bool moves = size != SizeOf(after, resource);
    draft.facts.urgent |= follows_load && size.request > SizeOf(after, resource).request;
    SetSize(after, resource, size);
    if (moves &&
        (foremost == nullptr || Foremost(foremost->cause, target->cause) != foremost->cause))
      foremost = &*target;
    // Annotations are written before a resize, so a boost is forgotten only once there is none left
    // to end.
    if (target->cause == Reason::kBoostEnded && !moves) container.set_boosted(false);
    if (target->cause == Reason::kBoosted) {
      container.set_boosted(true);
      *container.mutable_before_boost() = CpuAndMemoryOf(container);
    }
  }
  if (foremost == nullptr) return;
  const Reason cause = foremost->cause;
  const bool ends_harm =
      cause == Reason::kRescued || cause == Reason::kThrottled || cause == Reason::kUndone;
  draft.facts.follows_advice |= cause == Reason::kAdvised;
  draft.facts.boosts |= cause == Reason::kBoosted;
  draft.facts.rescues |= ends_harm;
  // Throttling can last, and must not take the room that a quota keeps for a rollout.
  draft.facts.urgent |= ends_harm && cause != Reason::kThrottled;
  draft.Note(ChangeRemark(cause, container, after, foremost->why));
  RememberOriginal(container);
  *container.mutable_resources() = std::move(after);
}

}  // namespace

void FitContainers(const PlanContext& context, Draft& draft) {
  const PodTraits traits = TraitsOf(context);
  for (int i = 0; i < draft.pod.containers_size(); ++i) {
    if (IsLongLived(draft.pod.containers(i))) FitContainer(i, context, traits, draft);
  }
}

Remark ChangeRemark(Reason reason, const v1::Container& container, const v1::Requirements& after,
                    absl::string_view why) {
  return {
      reason, container.name(),
      absl::StrCat("from ", Describe(container.resources()), " to ", Describe(after), " ", why)};
}

}  // namespace snug::planner
