#include "libs/resources/pod_totals.h"

#include <absl/functional/function_ref.h>
#include <absl/strings/match.h>

namespace snug {
namespace {

ResourceList Total(const v1::Pod& pod, const QuantityMap& pod_level,
                   absl::FunctionRef<ResourceList(const v1::Container&)> share_of) {
  ResourceList running;
  ResourceList starting;
  // Init containers come first, so for them `running` holds just the sidecars started so far.
  for (const v1::Container& container : pod.containers()) {
    ResourceList share = share_of(container);
    if (container.role() == v1::CONTAINER_ROLE_INIT) {
      AddTo(share, running);
      RaiseTo(starting, share);
    } else {
      AddTo(running, share);
    }
  }
  RaiseTo(running, starting);
  for (const auto& [name, quantity] : pod_level) {
    if (name == "cpu" || name == "memory" || absl::StartsWith(name, "hugepages-")) {
      running[name] = FromProto(quantity);
    }
  }
  return running;
}

ResourceList Wanted(const v1::Container& container) {
  return FromProto(container.resources().requests());
}

}  // namespace

ResourceList TotalRequests(const v1::Pod& pod) {
  return Total(pod, pod.pod_resources().requests(), Wanted);
}

ResourceList TotalLimits(const v1::Pod& pod) {
  return Total(pod, pod.pod_resources().limits(), [](const v1::Container& container) {
    return FromProto(container.resources().limits());
  });
}

ResourceList ChargedRequests(const v1::Pod& pod) {
  const auto charged = [&](const v1::Container& container) {
    if (container.role() == v1::CONTAINER_ROLE_INIT || !container.has_in_force()) {
      return Wanted(container);
    }
    ResourceList share = pod.resize_infeasible() ? ResourceList() : Wanted(container);
    RaiseTo(share, FromProto(container.allocated()));
    RaiseTo(share, FromProto(container.in_force().requests()));
    return share;
  };
  ResourceList total = Total(pod, pod.pod_resources().requests(), charged);
  for (const auto& [name, wanted] : pod.pod_resources().requests()) {
    const std::optional<Quantity> held =
        std::max(Find(pod.pod_allocated(), name), Find(pod.pod_in_force().requests(), name));
    if (held) total[name] = pod.resize_infeasible() ? *held : std::max(*held, FromProto(wanted));
  }
  AddTo(total, FromProto(pod.overhead()));
  return total;
}

ResourceList ChargedLimits(const v1::Pod& pod) {
  ResourceList total = Total(pod, pod.pod_resources().limits(), [](const v1::Container& container) {
    ResourceList share = FromProto(container.resources().limits());
    RaiseTo(share, FromProto(container.in_force().limits()));
    return share;
  });
  // Overhead does not give a limit to a pod that has none.
  for (auto& [name, limit] : total) limit += Find(pod.overhead(), name).value_or(Quantity());
  return total;
}

}  // namespace snug
