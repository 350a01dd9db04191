#include "libs/planner/targets/zeropod.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/resources/containers.h"
#include "libs/resources/first_size.h"
#include "libs/resources/qos.h"

namespace snug::planner {
namespace {

bool IsAsleep(const v1::Container& container) {
  return container.activity() == v1::ACTIVITY_ASLEEP;
}

std::optional<Quantity> RequestOf(const v1::Container& container, Resource resource) {
  return FindPositive(container.resources().requests(), NameOf(resource));
}

// What a request that is at the floor goes back to.
std::optional<Quantity> WakingRequest(const v1::Container& container, Resource resource) {
  if (!IsLeftBySleep(container, resource)) return std::nullopt;
  const auto remembered = FindPositive(container.awake_requests(), NameOf(resource));
  if (remembered <= RequestOf(container, resource)) return std::nullopt;
  return remembered;
}

bool IsWaking(const v1::Container& container) {
  return !IsAsleep(container) && absl::c_any_of(kResources, [&](Resource resource) {
    return WakingRequest(container, resource).has_value();
  });
}

// The lowest request that the LimitRanges allow this container, given the others in the pod.
Quantity FloorFor(const v1::Container& container, Resource resource, const v1::Pod& pod,
                  const LimitRanges& limit_ranges) {
  Quantity floor = UsualFloor(resource);
  const auto respect = [&](const Range& range, const std::optional<Quantity>& limit,
                           const Quantity& others) {
    if (range.min) floor = std::max(floor, *range.min - others);
    if (const auto least = limit ? range.SmallestRequest(resource, *limit) : std::nullopt) {
      floor = std::max(floor, *least - others);
    }
  };
  respect(ContainerRange(limit_ranges, resource), SizeOf(container.resources(), resource).limit,
          Quantity());

  Quantity other_requests;
  Quantity all_limits;
  for (const v1::Container& each : pod.containers()) {
    if (!IsLongLived(each)) continue;
    const Size size = SizeOf(each.resources(), resource);
    if (each.name() != container.name()) other_requests += size.request.value_or(Quantity());
    all_limits += size.limit.value_or(Quantity());
  }
  respect(PodRange(limit_ranges, resource), all_limits, other_requests);
  return floor;
}

// Why a sleeper keeps its requests.
std::optional<Remark> ShrinkWithheld(const v1::Container& container, const v1::Pod& pod,
                                     const PlanInputs& inputs) {
  if (QosClassOf(pod) == QosClass::kGuaranteed) {
    return Remark{
        Reason::kQosClass, container.name(),
        "keeps its size while asleep, as a Guaranteed pod's requests must equal its limits"};
  }
  const bool restarts = absl::c_any_of(kResources, [&](Resource resource) {
    return RequestOf(container, resource) && RestartsFor(container, resource);
  });
  if (restarts) {
    return Remark{Reason::kWouldRestart, container.name(),
                  "keeps its size while asleep, as its resizePolicy would restart it"};
  }
  if (inputs.only_at_creation) return WhyNotInPlace(pod, inputs);
  if (inputs.stale) {
    return Remark{Reason::kStaleView, container.name(),
                  "does not shrink while Snug is out of sync"};
  }
  return std::nullopt;
}

// zeropod's annotations list every container. A floor is never recorded as a waking size.
void RememberRequests(const v1::Container& before, v1::Container& planned) {
  for (const Resource resource : kResources) {
    const std::optional<Quantity> request = RequestOf(planned, resource);
    if (!request || (IsAtFloor(before, resource) && request == RequestOf(before, resource)))
      continue;
    if (IsAsleep(planned) || !FindPositive(planned.awake_requests(), NameOf(resource))) {
      Set(*planned.mutable_awake_requests(), NameOf(resource), request);
    }
  }
}

// New advice has gone into a sleeper's annotations, and reaches its spec when it wakes. Returns
// whether it may go down to the floor.
bool SetAdviceAside(const v1::Pod& pod, const PlanInputs& inputs, const v1::Container& before,
                    v1::Container& planned, Draft& draft) {
  const std::optional<Remark> withheld = ShrinkWithheld(before, pod, inputs);
  if (withheld) draft.Note(*withheld);
  // One that keeps its size while asleep follows advice as if it were awake.
  if (!withheld ||
      absl::c_any_of(kResources, [&](Resource each) { return IsAtFloor(before, each); })) {
    *planned.mutable_resources() = before.resources();
  }
  return !withheld;
}

void Shrink(const v1::Pod& pod, const PlanInputs& inputs, int index, Draft& draft) {
  v1::Pod& planned = draft.pod;
  const v1::Container& before = pod.containers(index);
  v1::Container& container = *planned.mutable_containers(index);
  for (const Resource resource : kResources) {
    const std::optional<Quantity> request = RequestOf(before, resource);
    if (!request) continue;
    const Quantity floor = FloorFor(container, resource, planned, inputs.limit_ranges);
    if (floor >= *request) continue;
    Set(*container.mutable_resources()->mutable_requests(), NameOf(resource), floor);
    if (IsAtFloor(before, resource)) continue;
    // The LimitRange may be gone by morning, and the request must still be known for a floor.
    Set(*container.mutable_raised_floor(), NameOf(resource),
        floor > UsualFloor(resource) ? std::optional(floor) : std::nullopt);
  }
  if (!SameSizes(before.resources(), container.resources())) {
    draft.Note({Reason::kFellAsleep, container.name(),
                absl::StrCat("asleep, from ", Describe(before.resources()), " to ",
                             Describe(container.resources()))});
  }
}

void Restore(const v1::Container& before, v1::Container& planned, Draft& draft) {
  if (IsWaking(before)) {
    draft.facts.urgent = true;
    draft.Note({Reason::kWokeUp, planned.name(),
                absl::StrCat("awake, back to ", Describe(planned.resources()))});
  } else {
    planned.clear_raised_floor();
  }
  // Advice may lead to the floor itself, which must not be taken for sleep afterwards.
  for (const Resource resource : kResources) {
    if (WakingRequest(planned, resource)) planned.mutable_awake_requests()->erase(NameOf(resource));
  }
}

}  // namespace

bool ReportsActivity(const v1::Pod& pod) {
  return absl::c_any_of(pod.containers(), [](const v1::Container& container) {
    return container.activity() != v1::ACTIVITY_UNSPECIFIED;
  });
}

bool HasSleeper(const v1::Pod& pod) { return absl::c_any_of(pod.containers(), IsAsleep); }

bool IsWaking(const v1::Pod& pod) {
  return pod.sleep_error().empty() &&
         absl::c_any_of(pod.containers(), [](const auto& each) { return IsWaking(each); });
}

v1::Pod WithWakingSizes(const v1::Pod& pod, const LimitRanges& limit_ranges) {
  v1::Pod awake = pod;
  if (!pod.sleep_error().empty()) return awake;
  for (v1::Container& container : *awake.mutable_containers()) {
    for (const Resource resource : kResources) {
      std::optional<Quantity> request = WakingRequest(container, resource);
      if (!request) continue;
      // A LimitRange may have come overnight.
      request = std::max(*request, FloorFor(container, resource, awake, limit_ranges));
      // A sleeper may remember advice that its limit has yet to follow.
      const std::optional<Quantity> limit = SizeOf(container.resources(), resource).limit;
      if (limit && !IsAsleep(container)) request = std::min(request, limit);
      Set(*container.mutable_resources()->mutable_requests(), NameOf(resource), request);
    }
  }
  return awake;
}

void StartFromWakingSizes(const PlanContext& context, Draft& draft) {
  const bool may_sleep = context.running() && ReportsActivity(context.pod);
  if (may_sleep) draft.pod = WithWakingSizes(context.pod, context.inputs.limit_ranges);
  // The kubelet judges a new size afresh, and quotas charge for it.
  draft.pod.set_resize_infeasible(false);
  // Copies of the pod are a good part of a plan's time.
  draft.awake = may_sleep || context.pod.resize_infeasible()
                    ? std::make_shared<const v1::Pod>(draft.pod)
                    : std::shared_ptr<const v1::Pod>(std::shared_ptr<void>(), &context.pod);
}

void ApplySleep(const PlanContext& context, Draft& draft) {
  const auto& [pod, inputs, now] = context;
  v1::Pod& planned = draft.pod;
  if (!ReportsActivity(pod)) return;
  if (!pod.sleep_error().empty()) {
    draft.Note({Reason::kBadAnnotation, "", pod.sleep_error()});
    for (int i = 0; i < pod.containers_size(); ++i) {
      if (IsAsleep(pod.containers(i))) *planned.mutable_containers(i) = pod.containers(i);
    }
    return;
  }

  const bool paused = !inputs.paused.empty();
  const bool remembers = HasSleeper(pod) && !paused;

  std::vector<int> shrinking;
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& before = pod.containers(i);
    if (!IsRegular(before)) continue;
    if (remembers) RememberRequests(before, *planned.mutable_containers(i));
    if (!IsAsleep(before)) {
      Restore(before, *planned.mutable_containers(i), draft);
    } else if (paused) {
      *planned.mutable_containers(i) = before;
    } else if (SetAdviceAside(pod, inputs, before, *planned.mutable_containers(i), draft)) {
      shrinking.push_back(i);
    }
  }
  // A floor can depend on the other containers, so sleepers come last.
  for (const int index : shrinking) Shrink(pod, inputs, index, draft);
}

void RememberShortfall(const v1::Pod& pod, const v1::Pod& wanted, v1::Pod& planned) {
  if (!pod.sleep_error().empty()) return;
  for (int i = 0; i < pod.containers_size(); ++i) {
    v1::Container& container = *planned.mutable_containers(i);
    // One whose resize is deferred may have had a part before, which its annotations no longer
    // show.
    const bool waking = IsWaking(pod.containers(i)) || (pod.resize_deferred_unix_seconds() != 0 &&
                                                        !container.awake_requests().empty());
    if (container.activity() != v1::ACTIVITY_AWAKE || !waking) continue;
    for (const Resource resource : kResources) {
      const std::optional<Quantity> request = RequestOf(container, resource);
      const std::optional<Quantity> full = RequestOf(wanted.containers(i), resource);
      if (request >= full) continue;
      Set(*container.mutable_awake_requests(), NameOf(resource), full);
      if (request > UsualFloor(resource))
        Set(*container.mutable_raised_floor(), NameOf(resource), request);
    }
  }
}

}  // namespace snug::planner
