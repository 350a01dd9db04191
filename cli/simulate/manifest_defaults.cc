#include "cli/simulate/manifest_defaults.h"

#include <nlohmann/json.hpp>

#include "libs/workloads/kinds.h"

namespace snug::cli {
namespace {

using nlohmann::json;

void Default(json& field, const json& value) {
  if (field.is_null()) field = value;
}

void DefaultEach(json& amounts, const json& from) {
  for (const auto& [name, amount] : from.items()) Default(amounts[name], amount);
}

void FillWorkload(const workloads::WorkloadKind& kind, json& spec) {
  if (kind.name == workloads::kCronJob.name)
    return Default(spec["jobTemplate"]["spec"]["parallelism"], 1);
  if (kind.name == workloads::kJob.name) return Default(spec["parallelism"], 1);
  Default(spec["replicas"], 1);
  const json labels = spec["template"]["metadata"]["labels"];
  Default(spec["selector"], kind.Group().empty() ? labels : json{{"matchLabels", labels}});
  if (kind.name == workloads::kDeployment.name && spec["strategy"]["type"] != "Recreate")
    Default(spec["strategy"]["rollingUpdate"]["maxSurge"], "25%");
}

void FillHpa(json& spec) {
  Default(spec["minReplicas"], 1);
  if (!spec["metrics"].empty()) return;
  json& percent = spec["targetCPUUtilizationPercentage"];
  Default(percent, 80);
  const json resource = {{"name", "cpu"}, {"target", {{"averageUtilization", percent}}}};
  spec["metrics"].push_back({{"type", "Resource"}, {"resource", resource}});
}

void FillLimitRange(json& object) {
  for (json& item : object["spec"]["limits"]) {
    if (item["type"] != "Container") continue;
    DefaultEach(item["default"], item["max"]);
    DefaultEach(item["defaultRequest"], item["default"]);
    DefaultEach(item["defaultRequest"], item["min"]);
  }
}

void FillNode(json& object) {
  json& status = object["status"];
  Default(status["allocatable"], status["capacity"]);
  Default(status["allocatable"]["pods"], 110);
  Default(object["metadata"]["labels"]["kubernetes.io/os"], "linux");
}

}  // namespace

void FillDefaults(const apis::Kind& kind, json& object) {
  if (const auto* workload = workloads::FindKind(kind.Group(), kind.name))
    FillWorkload(*workload, object["spec"]);
  if (kind.name == apis::kHorizontalPodAutoscaler.name) FillHpa(object["spec"]);
  if (kind.name == apis::kLimitRange.name) FillLimitRange(object);
  if (kind.name == apis::kNode.name) FillNode(object);
}

}  // namespace snug::cli
