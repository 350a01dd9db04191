#include "libs/planner/previous/targets/target_size.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/resources/update_mode.h"

namespace snug::previous {
namespace {

absl::Time EndOfBoost(const v1::Pod& pod, const v1::Container& container,
                      const v1::SizingPolicy& policy) {
  if (!pod.ready()) return absl::InfiniteFuture();
  const v1::Boost& own = PolicyFor(policy, container.name()).boost();
  return absl::FromUnixSeconds(pod.ready_unix_seconds()) +
         absl::Seconds(own.has_seconds() ? own.seconds() : policy.boost().seconds());
}

class TargetFinder {
 public:
  TargetFinder(const v1::Container& container, Resource resource, const EnabledTargets& enabled,
               const PlanInputs& inputs)
      : container_(container),
        resource_(resource),
        enabled_(enabled),
        inputs_(inputs),
        rules_(PolicyFor(*inputs.policy, container.name())),
        owner_(OwnerOf(container, resource, inputs)),
        present_(SizeOf(container.resources(), resource)) {}

  std::optional<TargetSize> Find(Remarks& remarks) const {
    std::optional<TargetSize> target_size;
    if (const std::optional<Quantity> target = enabled_.advice ? Target() : std::nullopt) {
      if (owner_ == nullptr) {
        target_size = TargetSize{
            .reason = Reason::kAdvised, .request = *target, .least_limit = HistoryFloor()};
      } else if (target != present_.request) {
        remarks.push_back({Reason::kOwnedElsewhere, container_.name(),
                           absl::StrCat(NameOf(resource_), " is left to ", owner_->name)});
      }
    }
    if (enabled_.floors) RaiseToFloors(target_size);
    if (enabled_.boost && resource_ == Resource::kCpu) Boost(target_size);
    return target_size;
  }

  std::optional<TargetSize> AfterBoost() const {
    const Size before = SizeOf(container_.before_boost(), resource_);
    const std::optional<Quantity> target =
        IsOn(*inputs_.policy) && owner_ == nullptr ? Target() : std::nullopt;
    std::optional<TargetSize> target_size;
    if (target && !(enabled_.no_shrink && target < before.request)) {
      target_size = TargetSize{.request = *target};
    } else {
      // A request cannot be removed again.
      target_size =
          TargetSize{.request = before.request.value_or(present_.request.value_or(Quantity())),
                     .limit = before.limit};
    }
    RaiseToFloors(target_size);
    target_size->reason = Reason::kBoostEnded;
    return target_size;
  }

 private:
  std::optional<Quantity> Target() const {
    return TargetFor(*inputs_.policy, container_, resource_);
  }

  std::optional<Quantity> HistoryFloor() const {
    if (resource_ != Resource::kMemory || !inputs_.history) return std::nullopt;
    const v1::ContainerSummary* summary =
        FindNamed(inputs_.history->containers(), container_.name());
    if (summary == nullptr) return std::nullopt;
    return FromProto(summary->memory_limit_floor()).AsStored();
  }

  void RaiseToFloors(std::optional<TargetSize>& target_size) const {
    if (!Controls(rules_, resource_)) return;
    if (const v1::Rollback* rollback = FindNamed(inputs_.Record().rollbacks(), container_.name()))
      RaiseTo(SizeOf(rollback->least(), resource_), Reason::kUndone, target_size);
    if (const v1::Rescue* rescue = FindNamed(inputs_.Record().rescues(), container_.name()))
      RaiseTo(SizeOf(rescue->least(), resource_), Reason::kRescued, target_size);
  }

  void RaiseTo(Size least, Reason reason, std::optional<TargetSize>& target_size) const {
    if (!least.request) return;
    least.request = owner_ == nullptr ? ClampToAllowed(rules_, resource_, *least.request).AsStored()
                                      : present_.request;
    const bool below =
        present_.request < least.request || (present_.limit && present_.limit < least.limit);
    if (!target_size && (!below || !present_.request)) return;
    if (!target_size)
      target_size =
          TargetSize{.reason = reason, .request = *present_.request, .least_limit = present_.limit};
    if (below) target_size->reason = reason;
    target_size->request = std::max(target_size->request, least.request.value_or(Quantity()));
    target_size->least_limit = std::max(target_size->least_limit, least.limit);
    target_size->limit.reset();
  }

  // A boost that could not be ended in place is not begun.
  void Boost(std::optional<TargetSize>& target_size) const {
    if (rules_.off() || owner_ != nullptr || !(rules_.has_boost() || inputs_.policy->has_boost()) ||
        RestartsFor(container_, resource_))
      return;

    const v1::Boost& boost = rules_.has_boost() ? rules_.boost() : inputs_.policy->boost();
    const Quantity present = present_.request.value_or(Quantity());
    Quantity base = target_size ? target_size->request : present;
    if (enabled_.no_shrink) base = std::max(base, present);
    if (!base.IsPositive()) return;
    Quantity boosted = Quantity::FromMillis(
        Saturate((absl::int128(base.Millis()) * std::max<int64_t>(boost.factor(), 1)) +
                 FromProto(boost.extra()).Millis()));
    if (inputs_.settings->has_max_cpu_boost())
      boosted = std::min(boosted, FromProto(inputs_.settings->max_cpu_boost()));
    // At its limit, the request could make the pod Guaranteed for good.
    if (rules_.leaves_limits() && present_.limit)
      boosted = std::min(boosted, *present_.limit - Quantity::FromMillis(1));
    if (boosted > base) target_size = TargetSize{.reason = Reason::kBoosted, .request = boosted};
  }

  const v1::Container& container_;
  const Resource resource_;
  const EnabledTargets& enabled_;
  const PlanInputs& inputs_;
  const v1::ContainerPolicy& rules_;
  const OtherOwner* const owner_;
  const Size present_;
};

}  // namespace

std::optional<TargetSize> TargetSizeFor(const v1::Pod& pod, const v1::Container& container,
                                        Resource resource, const EnabledTargets& enabled,
                                        const PlanInputs& inputs, absl::Time now,
                                        Remarks& remarks) {
  const TargetFinder finder(container, resource, enabled, inputs);
  if (resource != Resource::kCpu || !container.boosted()) return finder.Find(remarks);
  if (inputs.trigger == Trigger::kAdmission || inputs.stale ||
      now < EndOfBoost(pod, container, *inputs.policy))
    return std::nullopt;
  return finder.AfterBoost();
}

const OtherOwner* OwnerOf(const v1::Container& container, Resource resource,
                          const PlanInputs& inputs) {
  const auto found = absl::c_find_if(inputs.other_owners, [&](const OtherOwner& owner) {
    return owner.resource == resource &&
           (owner.container.empty() || owner.container == container.name());
  });
  return found == inputs.other_owners.end() ? nullptr : &*found;
}

const v1::ContainerAdvice* AdviceFor(const v1::SizingPolicy& policy, const v1::Container& container,
                                     Resource resource) {
  const v1::ContainerAdvice* advice = FindNamed(policy.status().advice(), container.name());
  const bool applies = advice != nullptr && IsLongLived(container) &&
                       FindPositive(advice->target(), NameOf(resource)) &&
                       Controls(PolicyFor(policy, container.name()), resource);
  return applies ? advice : nullptr;
}

std::optional<Quantity> TargetFor(const v1::SizingPolicy& policy, const v1::Container& container,
                                  Resource resource) {
  const v1::ContainerAdvice* advice = AdviceFor(policy, container, resource);
  if (advice == nullptr) return std::nullopt;
  return ClampToAllowed(PolicyFor(policy, container.name()), resource,
                        FromProto(advice->target().at(NameOf(resource))))
      .AsStored();
}

bool IsStartingUp(const v1::Pod& pod, const v1::SizingPolicy& policy, absl::Time now) {
  return absl::c_any_of(pod.containers(), [&](const v1::Container& container) {
    return container.boosted() && now < EndOfBoost(pod, container, policy);
  });
}

absl::Time EndOfBoost(const v1::Pod& pod, const v1::SizingPolicy& policy) {
  absl::Time end = absl::InfiniteFuture();
  for (const v1::Container& container : pod.containers()) {
    if (container.boosted()) end = std::min(end, EndOfBoost(pod, container, policy));
  }
  return end;
}

}  // namespace snug::previous
