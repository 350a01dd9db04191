#include "libs/planner/gates/canary.h"

#include <absl/algorithm/container.h>

#include "libs/planner/targets/oom_rescue.h"
#include "libs/resources/containers.h"

namespace snug::planner {
namespace {

// Advice drifts while a canary runs, so it vouches for a little less than its own size.
bool IsAtLeastNear(const Size& size, const Size& tried) {
  constexpr double kNear = 0.9;
  const auto near = [](const std::optional<Quantity>& value, const std::optional<Quantity>& least) {
    return !value || !least || value->ToDouble() >= kNear * least->ToDouble();
  };
  return tried.request && near(size.request, tried.request) && near(size.limit, tried.limit);
}

bool Covers(const v1::Canary& canary, const v1::Shrink& shrink) {
  const v1::Shrink* tried = FindNamed(canary.shrinks(), shrink.name());
  return tried != nullptr && absl::c_all_of(kResources, [&](Resource resource) {
           const Size to = SizeOf(shrink.to(), resource);
           return !to.request || IsAtLeastNear(to, SizeOf(tried->to(), resource));
         });
}

const v1::Canary* CanaryIn(const PlanInputs& inputs) {
  return inputs.Record().has_canary() && !inputs.ignore_waits ? &inputs.Record().canary() : nullptr;
}

// Advice can fall before the chosen pod is resized. That pod then begins another trial, as it would
// otherwise wait for itself.
bool HasNotBegunOn(const v1::Pod& pod, const v1::Canary& canary) {
  return canary.pod_uid() == pod.meta().uid() && canary.watched_unix_seconds() == 0 &&
         !HasTriedSize(pod, canary);
}

absl::Time LastKill(const v1::Pod& pod) {
  absl::Time last = absl::InfinitePast();
  for (const v1::Container& container : pod.containers()) {
    if (container.has_oom_kill())
      last = std::max(last, absl::FromUnixSeconds(container.oom_kill().killed_unix_seconds()));
  }
  return last;
}

}  // namespace

Shrinks ShrinksOf(const v1::Pod& pod, const v1::Pod& planned) {
  Shrinks shrinks;
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& container = pod.containers(i);
    if (container.activity() == v1::ACTIVITY_ASLEEP) continue;
    v1::Shrink shrink;
    shrink.set_name(container.name());
    for (const Resource resource : kResources) {
      const Size from = SizeOf(container.resources(), resource);
      const Size to = SizeOf(planned.containers(i).resources(), resource);
      if (!IsSmaller(to, from) || (resource == Resource::kCpu && container.boosted())) continue;
      SetSize(*shrink.mutable_from(), resource, from);
      SetSize(*shrink.mutable_to(), resource, to);
    }
    if (shrink.has_to()) shrinks.Add(std::move(shrink));
  }
  return shrinks;
}

Shrinks UntriedShrinks(const v1::Pod& pod, const v1::Pod& planned, const PlanInputs& inputs,
                       absl::Time now) {
  // A pod that has no node has nothing to lose.
  if (pod.phase() == v1::POD_PHASE_PENDING && pod.node_name().empty()) return {};
  Shrinks shrinks = ShrinksOf(pod, planned);
  // A container that is killed at any size can vouch for none, and only gets its template's back.
  for (v1::Shrink& shrink : shrinks) {
    if (!HasFutileRaise(pod, shrink.name(), inputs, now)) continue;
    SetSize(*shrink.mutable_from(), Resource::kMemory, {});
    SetSize(*shrink.mutable_to(), Resource::kMemory, {});
  }
  for (auto at = shrinks.begin(); at != shrinks.end();)
    at = SameSizes(at->from(), at->to()) ? shrinks.erase(at) : std::next(at);
  const v1::Canary* canary = CanaryIn(inputs);
  const bool tried =
      canary != nullptr &&
      (canary->passed_unix_seconds() != 0 || canary->pod_uid() == pod.meta().uid()) &&
      absl::c_all_of(shrinks, [&](const v1::Shrink& each) { return Covers(*canary, each); });
  if (tried) shrinks.Clear();
  return shrinks;
}

Verdict CanaryVerdict(const v1::Pod& pod, const v1::Pod& planned, const PlanInputs& inputs,
                      absl::Time now) {
  if (UntriedShrinks(pod, planned, inputs, now).empty()) return kGo;
  const auto hold = [](const char* why, absl::Time until) {
    return Hold{.scope = Scope::kShrinks,
                .why = {{Reason::kOnTrial, "", why}},
                .until = until,
                .spares_sleepers = true};
  };
  if (const v1::Canary* canary = CanaryIn(inputs);
      canary != nullptr && canary->passed_unix_seconds() == 0 && !HasNotBegunOn(pod, *canary)) {
    const int64_t watched = canary->watched_unix_seconds();
    return hold("one pod is trying a smaller size first",
                watched == 0
                    ? absl::InfiniteFuture()
                    : absl::FromUnixSeconds(watched) + FromProto(inputs.settings->canary_window()));
  }
  constexpr const char* kUnwell = "a smaller size is tried on a pod that is running well";
  if (!pod.ready() && !inputs.ignore_waits) return hold(kUnwell, absl::InfiniteFuture());
  // Its next kill would be blamed on the shrink.
  const absl::Time blameless = LastKill(pod) + FromProto(inputs.settings->blame_window());
  if (now < blameless) return hold(kUnwell, blameless);
  // Times are whole seconds on several clocks, so what ended one trial would end the next at once.
  for (const v1::Rollback& rollback : inputs.Record().rollbacks()) {
    const absl::Time over =
        absl::FromUnixSeconds(rollback.rolled_back_unix_seconds()) + absl::Minutes(1);
    if (now < over && !inputs.ignore_waits) return hold("a trial has just been undone", over);
  }
  return kGo;
}

Verdict AwaitCanary(const PlanContext& context, const Draft& draft) {
  return CanaryVerdict(*draft.awake, draft.pod, context.inputs, context.now);
}

void BecomeCanary(const PlanContext& context, Draft& draft) {
  draft.canary = UntriedShrinks(*draft.awake, draft.pod, context.inputs, context.now);
}

bool HasTriedSize(const v1::Pod& pod, const v1::Canary& canary) {
  return absl::c_any_of(canary.shrinks(), [&](const v1::Shrink& shrink) {
    const v1::Container* container = FindNamed(pod.containers(), shrink.name());
    return container != nullptr && absl::c_any_of(kResources, [&](Resource resource) {
             const Size size = SizeOf(container->resources(), resource);
             return IsSmaller(size, SizeOf(shrink.from(), resource)) &&
                    IsAtLeastNear(size, SizeOf(shrink.to(), resource));
           });
  });
}

v1::Canary StartCanary(const v1::Pod& pod, const Decision& decision, absl::Time now) {
  v1::Canary canary;
  canary.set_pod_uid(pod.meta().uid());
  canary.set_started_unix_seconds(absl::ToUnixSeconds(now));
  canary.set_pod_group(decision.pod_group);
  canary.set_stays_ready(!decision.Disrupts());
  *canary.mutable_shrinks() = decision.canary;
  return canary;
}

}  // namespace snug::planner
