#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>

#include "libs/resources/object_list.h"
#include "snug/v1/usage.pb.h"

namespace snug {

// What one container uses in the ready pods of a workload.
struct ContainerLoad {
  int64_t total_millicores = 0;
  int64_t mean_millicores = 0;
};
// By container name.
using CpuLoad = std::map<std::string, ContainerLoad>;

// A pod without a sample counts as the mean of the others. Nothing if most have none.
std::optional<CpuLoad> CpuLoadOf(
    const ObjectList<v1::Pod>& pods,
    const std::function<std::optional<v1::PodUsage>(const v1::Pod&)>& usage_of);

}  // namespace snug
