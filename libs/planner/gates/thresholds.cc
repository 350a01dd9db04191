#include "libs/planner/gates/thresholds.h"

#include <algorithm>
#include <cmath>

#include <absl/algorithm/container.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/bounds/node.h"
#include "libs/planner/targets/advice.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"

namespace snug::planner {
namespace {

bool IsOutsideBounds(const v1::SizingPolicy& policy, const v1::Container& container,
                     Resource resource) {
  const v1::ContainerAdvice* advice = AdviceFor(policy, container, resource);
  if (advice == nullptr) return false;
  const std::optional<Quantity> request = SizeOf(container.resources(), resource).request;
  if (!request) return true;
  const v1::ContainerPolicy& allowed = PolicyFor(policy, container.name());
  const auto bound = [&](const QuantityMap& bounds) {
    return ClampToAllowed(allowed, resource,
                          FindPositive(bounds, NameOf(resource)).value_or(*request));
  };
  return *request < bound(advice->lower_bound()) || *request > bound(advice->upper_bound());
}

double AdvisedTotal(const v1::Pod& pod, const v1::SizingPolicy& policy, Resource resource) {
  Quantity total;
  for (const v1::Container& container : pod.containers()) {
    if (AdviceFor(policy, container, resource) == nullptr) continue;
    total += SizeOf(container.resources(), resource).request.value_or(Quantity());
  }
  return total.ToDouble();
}

double RequestOf(const v1::Container& container, Resource resource) {
  return SizeOf(container.resources(), resource).request.value_or(Quantity()).ToDouble();
}

double Distance(double from, double to) {
  constexpr double kOneMilli = 0.001;
  return std::abs(from - to) / std::max(from, kOneMilli);
}

bool HadQuickKill(const v1::Pod& pod, const v1::SizingPolicy& policy,
                  const v1::Settings& settings) {
  const absl::Duration quick = policy.has_quick_oom_seconds()
                                   ? absl::Seconds(policy.quick_oom_seconds())
                                   : FromProto(settings.quick_oom());
  return absl::c_any_of(pod.containers(), [&](const v1::Container& container) {
    const v1::KilledRun& run = container.oom_kill();
    return container.has_oom_kill() && !PolicyFor(policy, container.name()).off() &&
           absl::Seconds(run.killed_unix_seconds()) - absl::Seconds(run.started_unix_seconds()) <
               quick;
  });
}

absl::Time OldAt(const v1::Pod& pod, const v1::Settings& settings) {
  if (pod.started_unix_seconds() == 0) return absl::InfiniteFuture();
  return absl::FromUnixSeconds(pod.started_unix_seconds()) + FromProto(settings.pod_age());
}

// Whether the size is off in a way that the advice's bounds do not show: a limit that was left
// behind or that use has passed, or a request above what it may be.
bool IsOffOtherwise(const v1::Container& container, const Size& to, Resource resource,
                    const PlanContext& context) {
  const Size from = SizeOf(container.resources(), resource);
  if (from == to) return false;
  if (const std::optional<Quantity> most = MostRequest(container, resource, context);
      most && from.request > most && to.request < from.request)
    return true;
  if (!from.limit || !from.request || !to.limit || !to.request) return false;
  if (to.limit < from.limit && IsPastBound(container, resource, context.inputs)) return true;
  const double threshold = context.settings().pod_update_threshold();
  if (!KeepsRatio(container, resource, context.inputs) &&
      to.limit->ToDouble() > from.limit->ToDouble() * (1 + threshold))
    return true;
  const double with_request =
      from.limit->ToDouble() * std::min(1.0, to.request->ToDouble() / from.request->ToDouble());
  return container.has_original() && to.limit->ToDouble() < with_request * (1 - threshold);
}

bool IsOffOtherwise(const v1::Pod& pod, const v1::Pod& advised, const PlanContext& context) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    for (const Resource resource : kResources) {
      if (IsOffOtherwise(pod.containers(i), SizeOf(advised.containers(i).resources(), resource),
                         resource, context))
        return true;
    }
  }
  return false;
}

// A neighbour that needs more takes all that is free, so a full node may have a starved pod.
bool FreesRoomOnFullNode(const v1::Pod& pod, const v1::Pod& advised, const PlanContext& context) {
  constexpr double kLeastGain = 0.05;
  return absl::c_any_of(kResources, [&](Resource resource) {
    if (AdvisedTotal(advised, context.policy(), resource) >=
            AdvisedTotal(pod, context.policy(), resource) * (1 - kLeastGain) ||
        Restarts(pod, advised, context.now))
      return false;
    const std::optional<NodeRoom> room = context.inputs.room_on_node();
    const std::string& name = NameOf(resource);
    return room && IsFull(FindOrZero(room->left, name) - FindOrZero(TotalRequests(pod), name),
                          FindOrZero(room->allocatable, name));
  });
}

}  // namespace

bool IsOffTarget(const v1::Pod& pod, const v1::SizingPolicy& policy) {
  return absl::c_any_of(pod.containers(), [&](const v1::Container& container) {
    return absl::c_any_of(kResources, [&](Resource resource) {
      return IsOutsideBounds(policy, container, resource);
    });
  });
}

bool IsDue(const v1::Pod& pod, const v1::Pod& advised, const PlanContext& context,
           double least_move) {
  const v1::SizingPolicy& policy = context.policy();
  const v1::Settings& settings = context.settings();
  double difference = 0;
  for (const Resource resource : kResources) {
    for (int i = 0; i < pod.containers_size(); ++i) {
      if (!IsOutsideBounds(policy, pod.containers(i), resource)) continue;
      const v1::Container& after = advised.containers(i);
      if (!IsOutsideBounds(policy, after, resource) ||
          Distance(RequestOf(pod.containers(i), resource), RequestOf(after, resource)) > least_move)
        return true;
    }
    difference +=
        Distance(AdvisedTotal(pod, policy, resource), AdvisedTotal(advised, policy, resource));
  }
  const bool old = context.inputs.ignore_waits || context.now >= OldAt(pod, settings);
  return (old && difference >= settings.pod_update_threshold()) ||
         (HadQuickKill(pod, policy, settings) && difference > least_move);
}

Verdict Thresholds(const PlanContext& context, const Draft& draft) {
  const v1::Pod& awake = *draft.awake;
  const bool restarts = absl::c_any_of(awake.containers(), [](const v1::Container& each) {
    return !each.restarts_on_resize().empty();
  });
  if (IsDue(awake, draft.pod, context, restarts ? context.settings().pod_update_threshold() : 0) ||
      IsOffOtherwise(awake, draft.pod, context) || FreesRoomOnFullNode(awake, draft.pod, context))
    return kGo;
  Hold hold{.scope = Scope::kAdvice};
  const absl::Time old_at = OldAt(awake, context.settings());
  if (context.now < old_at) hold.until = old_at;
  // What keeps a pod off target is still worth telling.
  if (IsOffTarget(awake, context.policy()))
    absl::c_copy_if(draft.remarks, std::back_inserter(hold.why),
                    [](const Remark& remark) { return !IsChange(remark.reason); });
  return hold;
}

}  // namespace snug::planner
