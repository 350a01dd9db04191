#include "libs/planner/previous/gates/canary.h"

#include <absl/algorithm/container.h>

#include "libs/resources/containers.h"

namespace snug::previous {
namespace {

// Advice drifts while a trial runs, so a trial vouches for a little less than its own size.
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

std::optional<Remark> AwaitCanary(const v1::Pod& pod, const PlanInputs& inputs, absl::Time now,
                                  Draft& draft) {
  Shrinks shrinks = ShrinksOf(pod, draft.pod);
  // A pod that has no node has nothing to lose.
  if (shrinks.empty() || (pod.phase() == v1::POD_PHASE_PENDING && pod.node_name().empty()))
    return std::nullopt;
  if (inputs.Record().has_canary()) {
    const v1::Canary& canary = inputs.Record().canary();
    const bool passed = canary.passed_unix_seconds() != 0;
    const bool covered =
        absl::c_all_of(shrinks, [&](const v1::Shrink& each) { return Covers(canary, each); });
    if (covered && (passed || canary.pod_uid() == pod.meta().uid())) return std::nullopt;
    if (!passed) return Remark{Reason::kOnTrial, "", "one pod is trying a smaller size first"};
  }
  // Its next kill would be blamed on the shrink.
  const bool killed_lately = absl::c_any_of(pod.containers(), [&](const v1::Container& each) {
    return each.has_oom_kill() && Since(each.oom_kill().killed_unix_seconds(), now) <
                                      FromProto(inputs.settings->blame_window());
  });
  if (!pod.ready() || killed_lately)
    return Remark{Reason::kOnTrial, "", "a smaller size is tried on a pod that is running well"};
  draft.canary = std::move(shrinks);
  return std::nullopt;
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
  canary.set_stays_ready(!decision.Disrupts());
  *canary.mutable_shrinks() = decision.canary;
  return canary;
}

}  // namespace snug::previous
