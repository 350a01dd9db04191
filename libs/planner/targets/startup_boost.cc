#include "libs/planner/targets/startup_boost.h"

#include <algorithm>

#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/targets/advice.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/update_mode.h"

namespace snug::planner {
namespace {

absl::Time EndOfBoost(const v1::Pod& pod, const v1::Container& container,
                      const v1::SizingPolicy& policy) {
  if (!pod.ready()) return absl::InfiniteFuture();
  const v1::Boost& own = PolicyFor(policy, container.name()).boost();
  return absl::FromUnixSeconds(pod.ready_unix_seconds()) +
         absl::Seconds(own.has_seconds() ? own.seconds() : policy.boost().seconds());
}

Quantity Boosted(const Quantity& base, const v1::Boost& boost, const v1::Settings& settings) {
  const Quantity boosted = Quantity::FromMillis(
      Saturate((absl::int128(base.Millis()) * std::max<int64_t>(boost.factor(), 1)) +
               FromProto(boost.extra()).Millis()));
  return settings.has_max_cpu_boost() ? std::min(boosted, FromProto(settings.max_cpu_boost()))
                                      : boosted;
}

}  // namespace

Verdict BoostCouldNotEnd(const PlanContext& context, const Draft& /*draft*/) {
  const PlanInputs& inputs = context.inputs;
  if (inputs.cluster_resizes && !inputs.only_at_creation && !context.pod.fixed_size()) return kGo;
  return Hold{.scope = Scope::kBoost};
}

Verdict StartingUp(const PlanContext& context, const Draft& /*draft*/) {
  std::optional<absl::Time> next_end;
  for (const v1::Container& container : context.pod.containers()) {
    if (!container.boosted()) continue;
    const absl::Time end = EndOfBoost(context.pod, container, context.policy());
    if (context.now < end) next_end = std::min(end, next_end.value_or(end));
  }
  if (!next_end) return kGo;
  return HoldBack(Scope::kAdvice, Reason::kStartingUp, "the pod is starting up", *next_end);
}

void BeginBoost(const PlanContext& context, Draft& draft) {
  if (draft.holds.Has(Scope::kBoost)) return;
  const v1::SizingPolicy& policy = context.policy();
  draft.ForEachTarget([&](const v1::Container& container, Resource resource,
                          ResourceTarget& target) {
    if (resource != Resource::kCpu || container.boosted()) return;
    const v1::ContainerPolicy& rules = PolicyFor(policy, container.name());
    // The end of the boost would restart the container.
    if (rules.off() || !(rules.has_boost() || policy.has_boost()) ||
        RestartsFor(container, resource) || OwnerOf(container, resource, context.inputs) != nullptr)
      return;
    const Size present = SizeOf(container.resources(), resource);
    const Quantity request = present.request.value_or(Quantity());
    Quantity base = target.size ? target.size->request : request;
    if (draft.holds.Has(Scope::kShrinks)) base = std::max(base, request);
    if (!base.IsPositive()) return;
    Quantity boosted =
        Boosted(base, rules.has_boost() ? rules.boost() : policy.boost(), context.settings());
    // At its limit, the request could make the pod Guaranteed for good.
    if (rules.leaves_limits() && present.limit)
      boosted = std::min(boosted, *present.limit - Quantity::FromMillis(1));
    if (boosted <= base) return;
    target.size = {.cause = Reason::kBoosted,
                   .why = "for its start-up",
                   .request = boosted,
                   .least_limit = target.size ? target.size->least_limit : std::nullopt};
  });
}

void EndBoost(const PlanContext& context, Draft& draft) {
  if (context.inputs.stale) return;
  const v1::SizingPolicy& policy = context.policy();
  draft.ForEachTarget([&](const v1::Container& container, Resource resource,
                          ResourceTarget& target) {
    if (!IsBoosted(container, resource) || context.now < EndOfBoost(context.pod, container, policy))
      return;
    const Size before = SizeOf(container.before_boost(), resource);
    const bool may_follow = IsOn(policy) && !draft.holds.Has(Scope::kAdvisedSizes) &&
                            OwnerOf(container, resource, context.inputs) == nullptr;
    const std::optional<Quantity> advised =
        may_follow ? TargetFor(policy, container, resource) : std::nullopt;
    if (advised && !(draft.holds.Has(Scope::kShrinks) && advised < before.request)) {
      target.size = AdvisedSize(*advised, container, resource, context);
    } else {
      // A request cannot be removed again.
      const Quantity present = SizeOf(container.resources(), resource).request.value_or(Quantity());
      target.size = {.request = before.request.value_or(present), .limit = before.limit};
    }
    target.size->cause = Reason::kBoostEnded;
    target.size->why = "as its start-up is over";
  });
}

}  // namespace snug::planner
