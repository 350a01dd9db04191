#pragma once

#include <string>
#include <vector>

#include "snug/v1/meta.pb.h"
#include "tools/sandbox/demo_input.h"
#include "tools/sandbox/kubectl.h"

namespace snug::sandbox {

// Applies the objects in the sources, after the namespaces and runtime classes that they take for
// granted. Holds back VerticalPodAutoscalers, and returns them as manifests.
absl::StatusOr<std::vector<std::string>> ApplyAllButAutoscalers(
    const Kubectl& kubectl, const std::vector<ManifestSource>& sources);

std::string InPlaceAutoscaler(const std::string& ns, const v1::ObjectRef& workload);

}  // namespace snug::sandbox
