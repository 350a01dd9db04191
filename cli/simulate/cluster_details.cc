#include "cli/simulate/cluster_details.h"

#include <algorithm>

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "libs/apis/fields.h"
#include "libs/apis/placement.h"
#include "libs/base/hash.h"
#include "libs/base/status.h"
#include "libs/workloads/kinds.h"

namespace snug::cli {
namespace {

using simulation::DisruptionBudget;
using simulation::Hpa;

absl::Duration StartTimeOf(Json pod_spec) {
  constexpr absl::Duration kUntilProbePasses = absl::Seconds(15);
  absl::Duration longest = absl::Seconds(30);
  for (const char* list : {"initContainers", "containers"}) {
    for (const Json container : pod_spec[list].Items()) {
      for (const char* probe : {"startupProbe", "readinessProbe"}) {
        const absl::Duration delay = absl::Seconds(container[probe]["initialDelaySeconds"].Int());
        longest = std::max(longest, delay + kUntilProbePasses);
      }
    }
  }
  return longest;
}

ClusterDetails::Run ReadRun(Json object, Json pod) {
  const Json spec = object["spec"];
  const Json job = spec["jobTemplate"] ? spec["jobTemplate"]["spec"] : spec;
  ClusterDetails::Run run{.start_time = StartTimeOf(pod["spec"]),
                          .restarts_containers = pod["spec"]["restartPolicy"].Text() != "Never"};
  if (job["backoffLimit"]) run.backoff_limit = job["backoffLimit"].Int();
  if (job["completions"]) run.completions = job["completions"].Int();
  return run;
}

std::optional<Hpa::Metric> ReadMetric(Json metric) {
  const absl::string_view type = metric["type"].Text();
  if (type != "Resource" && type != "ContainerResource") return std::nullopt;
  const Json source = metric[type == "Resource" ? "resource" : "containerResource"];
  const Quantity average =
      apis::ReadQuantity(source["target"]["averageValue"]).value_or(Quantity());
  for (const Resource resource : kResources) {
    if (source["name"].Text() != NameOf(resource)) continue;
    return Hpa::Metric{.resource = resource,
                       .container = source["container"].String(),
                       .utilization = source["target"]["averageUtilization"].Int(),
                       .average_value = ToAmount(resource, average)};
  }
  return std::nullopt;
}

// What is left out keeps its default.
void ReadRules(Json given, Hpa::Rules& rules) {
  if (const Json seconds = given["stabilizationWindowSeconds"])
    rules.stabilization = absl::Seconds(seconds.Int());
  if (given["selectPolicy"].Text() == "Min") rules.select = Hpa::Rules::Select::kMin;
  if (given["selectPolicy"].Text() == "Disabled") rules.select = Hpa::Rules::Select::kDisabled;
  if (const Json tolerance = given["tolerance"])
    rules.tolerance = apis::ReadQuantity(tolerance).value_or(Quantity()).ToDouble();
  const std::vector<Json> policies = given["policies"].Items();
  if (!policies.empty()) rules.policies.clear();
  for (const Json policy : policies) {
    rules.policies.push_back({.percent = policy["type"].Text() == "Percent",
                              .value = policy["value"].Int(),
                              .period = absl::Seconds(policy["periodSeconds"].Int())});
  }
}

ClusterDetails::Hpa ReadHpa(Json spec) {
  ClusterDetails::Hpa hpa;
  // CPU and memory cannot scale a workload up from zero.
  hpa.spec.min_replicas = std::max<int64_t>(spec["minReplicas"].Int(), 1);
  hpa.spec.max_replicas = std::max(spec["maxReplicas"].Int(), hpa.spec.min_replicas);
  for (const Json entry : spec["metrics"].Items()) {
    const std::optional<Hpa::Metric> metric = ReadMetric(entry);
    if (metric) hpa.spec.metrics.push_back(*metric);
    hpa.has_other_metrics |= !metric;
  }
  hpa.spec.has_behavior = static_cast<bool>(spec["behavior"]);
  ReadRules(spec["behavior"]["scaleUp"], hpa.spec.up);
  ReadRules(spec["behavior"]["scaleDown"], hpa.spec.down);
  return hpa;
}

std::optional<DisruptionBudget::Count> ReadCount(Json count) {
  if (!count) return std::nullopt;
  if (int64_t percent = 0; absl::SimpleAtoi(absl::StripSuffix(count.Text(), "%"), &percent))
    return DisruptionBudget::Count{.value = percent, .percent = true};
  return DisruptionBudget::Count{.value = count.Int()};
}

DisruptionBudget ReadBudget(const ObjectKey& key, Json spec) {
  DisruptionBudget budget{.ns = key.ns,
                          .name = key.name,
                          .min_available = ReadCount(spec["minAvailable"]),
                          .max_unavailable = ReadCount(spec["maxUnavailable"])};
  apis::RequireLabels(spec["selector"]["matchLabels"], budget.selector);
  apis::RequireExpressions(spec["selector"]["matchExpressions"], budget.selector);
  return budget;
}

}  // namespace

void ClusterDetails::Add(const apis::Kind& kind, Json object) {
  const Json metadata = object["metadata"];
  const ObjectKey key{metadata["namespace"].String(), metadata["name"].String()};
  if (const auto* workload = workloads::FindKind(kind.Group(), kind.name))
    runs[metadata["uid"].String()] = ReadRun(object, PodTemplateOf(*workload, object));
  if (kind.name == apis::kPod.name) runs[metadata["uid"].String()] = ReadRun(object, object);
  if (kind.name == apis::kHorizontalPodAutoscaler.name) hpas[key] = ReadHpa(object["spec"]);
  // A budget without a selector selects no pod.
  if (kind.name == apis::kDisruptionBudget.name && object["spec"]["selector"])
    budgets[key] = ReadBudget(key, object["spec"]);
  if (kind.name == apis::kNode.name)
    pools[key.name] = ReadPoolBounds(object).value_or(simulation::Pool());
}

absl::StatusOr<simulation::Pool> ReadPoolBounds(Json node) {
  simulation::Pool pool;
  for (const auto& [key, bound] : {std::pair("snug.dev/min-nodes", &pool.min_nodes),
                                   std::pair("snug.dev/max-nodes", &pool.max_nodes)}) {
    const Json text = node["metadata"]["annotations"][key];
    if (!text) continue;
    uint32_t count = 0;
    if (!absl::SimpleAtoi(text.Text(), &count))
      return Invalid("metadata.annotations.", key, ": ", text.Dump(), " is not a number of nodes");
    *bound = count;
  }
  if (pool.min_nodes <= pool.max_nodes) return pool;
  return Invalid("metadata.annotations: snug.dev/min-nodes is above snug.dev/max-nodes");
}

std::string MadeUpUid(absl::string_view kind, const ObjectKey& key) {
  return absl::StrCat(
      absl::Hex(StableHash(absl::StrCat(kind, "/", key.ToString())), absl::kZeroPad16));
}

}  // namespace snug::cli
