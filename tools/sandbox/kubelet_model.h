#pragma once

#include <map>
#include <string>

#include <absl/time/time.h>
#include <nlohmann/json.hpp>

#include "libs/resources/resource_list.h"
#include "snug/v1/pod.pb.h"

// What a kubelet would report of a pod, if its containers used exactly what they are told to.
namespace snug::sandbox {

inline constexpr absl::Duration kRestartDelay = absl::Seconds(2);
// A container that starts with too little memory is unready for this long, and is then killed.
inline constexpr absl::Duration kTimeToFill = absl::Seconds(3);

// By container name.
using Demand = std::map<std::string, ResourceList>;

// 30% of the requests that the pod had before Snug changed them.
Demand DefaultDemand(const v1::Pod& pod);
// `demand` with the values of the annotation `sandbox.snug.dev/usage` in place of its own.
absl::StatusOr<Demand> WithAnnotation(Demand demand, const std::string& annotation);
// What running containers get of their demand: CPU is throttled at the limit.
Demand UsageOf(const nlohmann::json& object, const v1::Pod& pod, const Demand& demand);

struct NodeRoom {
  ResourceList allocatable;
  ResourceList used_by_others;
};

struct KubeletStep {
  nlohmann::json status;
  // What the node has set aside for the pod after this step.
  ResourceList allocated;
  // Something is waiting for time or for headroom.
  bool pending = false;
};

// `pod` is what Snug reads of `object`.
KubeletStep StepPod(const nlohmann::json& object, const v1::Pod& pod, const Demand& demand,
                    const NodeRoom& node, absl::Time now);

}  // namespace snug::sandbox
