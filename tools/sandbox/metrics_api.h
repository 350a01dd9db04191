#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "libs/base/object_key.h"
#include "libs/http/server.h"
#include "libs/os/files.h"
#include "libs/resources/resource_list.h"

namespace snug::sandbox {

struct PodSample {
  absl::Time at;
  std::map<std::string, ResourceList> containers;
};
using Samples = std::map<ObjectKey, PodSample>;

// Serves the pod part of `metrics.k8s.io/v1beta1`, in place of metrics-server. `cadvisor` answers
// at /metrics/cadvisor, if it is set.
absl::StatusOr<std::unique_ptr<http::Server>> ServeMetricsApi(
    const os::Path& dir, const Address& address, std::function<absl::StatusOr<Samples>()> source,
    std::function<absl::StatusOr<std::string>()> cadvisor = nullptr);

}  // namespace snug::sandbox
