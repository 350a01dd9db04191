#include "libs/planner/targets/target_size.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/resources/update_mode.h"

namespace snug::sizing {
namespace {

absl::Time EndOfBoost(const v1::Pod& pod, const v1::Container& container,
                      const v1::SizingPolicy& policy) {
  if (!pod.ready()) return absl::InfiniteFuture();
  const v1::Boost& own = PolicyFor(policy, container.name()).boost();
  return absl::FromUnixSeconds(pod.ready_unix_seconds()) +
         absl::Seconds(own.has_seconds() ? own.seconds() : policy.boost().seconds());
}

class GoalFinder {
 public:
  GoalFinder(const v1::Container& container, Resource resource, const Aims& aims,
             const Surroundings& around)
      : container_(container),
        resource_(resource),
        aims_(aims),
        around_(around),
        rules_(PolicyFor(*around.policy, container.name())),
        owner_(OwnerOf(container, resource, around)),
        present_(SizeOf(container.resources(), resource)) {}

  std::optional<Goal> Find(Steps& steps) const {
    std::optional<Goal> goal;
    if (const std::optional<Quantity> target = aims_.advice ? Target() : std::nullopt) {
      if (owner_ == nullptr) {
        goal = Goal{.reason = Reason::kAdvised, .request = *target, .least_limit = HistoryFloor()};
      } else if (target != present_.request) {
        steps.push_back({Reason::kOwnedElsewhere, container_.name(),
                         absl::StrCat(NameOf(resource_), " is left to ", owner_->name)});
      }
    }
    if (aims_.floors) RaiseToFloors(goal);
    if (aims_.boost && resource_ == Resource::kCpu) Boost(goal);
    return goal;
  }

  std::optional<Goal> AfterBoost() const {
    const Size before = SizeOf(container_.before_boost(), resource_);
    const std::optional<Quantity> target =
        IsOn(*around_.policy) && owner_ == nullptr ? Target() : std::nullopt;
    std::optional<Goal> goal;
    if (target && !(aims_.no_shrink && target < before.request)) {
      goal = Goal{.request = *target};
    } else {
      // A request cannot be removed again.
      goal = Goal{.request = before.request.value_or(present_.request.value_or(Quantity())),
                  .limit = before.limit};
    }
    RaiseToFloors(goal);
    goal->reason = Reason::kBoostEnded;
    return goal;
  }

 private:
  std::optional<Quantity> Target() const {
    return TargetFor(*around_.policy, container_, resource_);
  }

  std::optional<Quantity> HistoryFloor() const {
    if (resource_ != Resource::kMemory || !around_.history) return std::nullopt;
    const v1::ContainerSummary* summary =
        FindNamed(around_.history->containers(), container_.name());
    if (summary == nullptr) return std::nullopt;
    return FromProto(summary->memory_limit_floor()).AsStored();
  }

  void RaiseToFloors(std::optional<Goal>& goal) const {
    if (!Controls(rules_, resource_)) return;
    if (const v1::Undo* undo = FindNamed(around_.Record().undos(), container_.name()))
      RaiseTo(SizeOf(undo->least(), resource_), Reason::kUndone, goal);
    if (const v1::Rescue* rescue = FindNamed(around_.Record().rescues(), container_.name()))
      RaiseTo(SizeOf(rescue->least(), resource_), Reason::kRescued, goal);
  }

  void RaiseTo(Size least, Reason reason, std::optional<Goal>& goal) const {
    if (!least.request) return;
    least.request = owner_ == nullptr ? ClampToAllowed(rules_, resource_, *least.request).AsStored()
                                      : present_.request;
    const bool below =
        present_.request < least.request || (present_.limit && present_.limit < least.limit);
    if (!goal && (!below || !present_.request)) return;
    if (!goal)
      goal = Goal{.reason = reason, .request = *present_.request, .least_limit = present_.limit};
    if (below) goal->reason = reason;
    goal->request = std::max(goal->request, least.request.value_or(Quantity()));
    goal->least_limit = std::max(goal->least_limit, least.limit);
    goal->limit.reset();
  }

  // A boost that could not be ended in place is not begun.
  void Boost(std::optional<Goal>& goal) const {
    if (rules_.off() || owner_ != nullptr || !(rules_.has_boost() || around_.policy->has_boost()) ||
        RestartsFor(container_, resource_))
      return;

    const v1::Boost& boost = rules_.has_boost() ? rules_.boost() : around_.policy->boost();
    const Quantity present = present_.request.value_or(Quantity());
    Quantity base = goal ? goal->request : present;
    if (aims_.no_shrink) base = std::max(base, present);
    if (!base.IsPositive()) return;
    Quantity boosted = Quantity::FromMillis(
        Saturate((absl::int128(base.Millis()) * std::max<int64_t>(boost.factor(), 1)) +
                 FromProto(boost.extra()).Millis()));
    boosted = std::min(boosted, around_.most_boosted_cpu.value_or(boosted));
    // At its limit, the request could make the pod Guaranteed for good.
    if (rules_.leaves_limits() && present_.limit)
      boosted = std::min(boosted, *present_.limit - Quantity::FromMillis(1));
    if (boosted > base) goal = Goal{.reason = Reason::kBoosted, .request = boosted};
  }

  const v1::Container& container_;
  const Resource resource_;
  const Aims& aims_;
  const Surroundings& around_;
  const v1::ContainerPolicy& rules_;
  const OtherOwner* const owner_;
  const Size present_;
};

}  // namespace

std::optional<Goal> GoalFor(const v1::Pod& pod, const v1::Container& container, Resource resource,
                            const Aims& aims, const Surroundings& around, absl::Time now,
                            Steps& steps) {
  const GoalFinder finder(container, resource, aims, around);
  if (resource != Resource::kCpu || !container.boosted()) return finder.Find(steps);
  if (around.stage == Stage::kAdmission || around.stale ||
      now < EndOfBoost(pod, container, *around.policy))
    return std::nullopt;
  return finder.AfterBoost();
}

const OtherOwner* OwnerOf(const v1::Container& container, Resource resource,
                          const Surroundings& around) {
  const auto found = absl::c_find_if(around.other_owners, [&](const OtherOwner& owner) {
    return owner.resource == resource &&
           (owner.container.empty() || owner.container == container.name());
  });
  return found == around.other_owners.end() ? nullptr : &*found;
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

}  // namespace snug::sizing
