#pragma once

#include <string>

#include <absl/status/status.h>

#include "libs/apis/kinds.h"
#include "libs/base/status.h"
#include "libs/workloads/kinds.h"
#include "snug/v1/workload.pb.h"

// The custom workloads that autoscalers target, which are known by their scale subresources.
namespace snug::workloads {

// Whether the HPA measures the resources of pods that only its target's scale can name.
inline bool MeasuresCustomTarget(const v1::HorizontalScaler& hpa) {
  return !IsBuiltIn(hpa.target()) && (!hpa.utilizations().empty() || !hpa.scale_points().empty());
}

// A target is free text, and both of these go into the path of a request.
inline absl::Status CheckCustomTarget(const std::string& api_version, const std::string& name) {
  const size_t slash = api_version.find('/');
  if (slash == std::string::npos || !apis::IsObjectName(api_version.substr(0, slash)) ||
      !apis::IsObjectName(api_version.substr(slash + 1)) || !apis::IsObjectName(name)) {
    return Invalid("a custom kind needs a name, and an apiVersion such as example.com/v1");
  }
  return absl::OkStatus();
}

}  // namespace snug::workloads
