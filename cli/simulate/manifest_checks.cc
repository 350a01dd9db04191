#include "cli/simulate/manifest_checks.h"

#include <set>

#include <absl/strings/match.h>

#include "cli/simulate/cluster_details.h"
#include "cli/simulate/field_rules.h"
#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/workloads/kinds.h"

namespace snug::cli {
namespace {

using enum FieldRule::Type;
constexpr bool kRequired = true;

constexpr FieldRule kMetadata[] = {{"metadata.name", kName, kRequired},
                                   {"metadata.namespace"},
                                   {"metadata.ownerReferences[].controller", kBoolean}};
constexpr FieldRule kNamespace[] = {{"metadata.namespace", kName}};
constexpr FieldRule kLabels[] = {{"metadata.labels.*"}, {"metadata.annotations.*"}};
constexpr FieldRule kSelector[] = {
    {"matchLabels.*"},
    {"matchExpressions[].key", kText, kRequired},
    {"matchExpressions[].operator", kText, kRequired, "In, NotIn, Exists, DoesNotExist"},
    {"matchExpressions[].values[]"}};
constexpr FieldRule kContainer[] = {
    {"name", kName, kRequired},
    {"resources.requests.*", kAmount},
    {"resources.limits.*", kAmount},
    {"restartPolicy"},
    {"resizePolicy[].restartPolicy", kText, kRequired, "NotRequired, RestartContainer"},
    {"startupProbe.initialDelaySeconds", kCount},
    {"readinessProbe.initialDelaySeconds", kCount}};
constexpr FieldRule kPod[] = {
    {"spec.containers[].name"},
    {"spec.initContainers[].name"},
    {"spec.restartPolicy", kText, !kRequired, "Always, OnFailure, Never"},
    {"spec.resources.requests.*", kAmount},
    {"spec.resources.limits.*", kAmount},
    {"spec.overhead.*", kAmount},
    {"spec.nodeSelector.*"},
    {"spec.affinity.nodeAffinity.requiredDuringSchedulingIgnoredDuringExecution.nodeSelectorTerms[]"
     ".matchExpressions[].values[]"},
    {"spec.tolerations[].value"}};
constexpr FieldRule kWorkload[] = {{"spec.replicas", kCount},
                                   {"spec.strategy.rollingUpdate.maxSurge", kCountOrPercent},
                                   {"spec.updateStrategy.rollingUpdate.maxSurge", kCountOrPercent},
                                   {"spec.parallelism", kCount},
                                   {"spec.completions", kCount},
                                   {"spec.backoffLimit", kCount},
                                   {"spec.jobTemplate.spec.parallelism", kCount},
                                   {"spec.jobTemplate.spec.completions", kCount},
                                   {"spec.jobTemplate.spec.backoffLimit", kCount}};
constexpr FieldRule kHpa[] = {
    {"spec.scaleTargetRef.kind", kText, kRequired},
    {"spec.scaleTargetRef.name", kText, kRequired},
    {"spec.minReplicas", kCount},
    {"spec.maxReplicas", kPositive, kRequired},
    {"spec.targetCPUUtilizationPercentage", kPositive},
    {"spec.metrics[].type", kText, kRequired,
     "Resource, ContainerResource, Pods, Object, External"},
    {"spec.metrics[].containerResource.container", kName, kRequired},
    {"spec.behavior.*.stabilizationWindowSeconds", kCount},
    {"spec.behavior.*.selectPolicy", kText, !kRequired, "Max, Min, Disabled"},
    {"spec.behavior.*.tolerance", kAmount},
    {"spec.behavior.*.policies[].type", kText, kRequired, "Pods, Percent"},
    {"spec.behavior.*.policies[].value", kPositive, kRequired},
    {"spec.behavior.*.policies[].periodSeconds", kPositive, kRequired}};
constexpr FieldRule kResourceMetric[] = {{"name", kText, kRequired},
                                         {"target.averageUtilization", kPositive},
                                         {"target.averageValue", kAmount}};
constexpr FieldRule kVpa[] = {
    {"spec.updatePolicy.updateMode"},
    {"spec.updatePolicy.minReplicas", kPositive},
    {"spec.updatePolicy.evictAfterOOMSeconds", kCount},
    {"spec.resourcePolicy.containerPolicies[].containerName"},
    {"spec.resourcePolicy.containerPolicies[].mode", kText, !kRequired, "Auto, Off"},
    {"spec.resourcePolicy.containerPolicies[].controlledValues", kText, !kRequired,
     "RequestsAndLimits, RequestsOnly"},
    {"spec.resourcePolicy.containerPolicies[].controlledResources[]"},
    {"spec.resourcePolicy.containerPolicies[].minAllowed.*", kAmount},
    {"spec.resourcePolicy.containerPolicies[].maxAllowed.*", kQuantity}};
constexpr FieldRule kLimitRange[] = {{"spec.limits[].type", kText, kRequired},
                                     {"spec.limits[].min.*", kAmount},
                                     {"spec.limits[].max.*", kAmount},
                                     {"spec.limits[].default.*", kAmount},
                                     {"spec.limits[].defaultRequest.*", kAmount},
                                     {"spec.limits[].maxLimitRequestRatio.*", kQuantity}};
constexpr FieldRule kQuota[] = {{"spec.hard.*", kQuantity},
                                {"spec.scopes[]"},
                                {"spec.min.*", kQuantity},
                                {"spec.max.*", kQuantity}};
constexpr FieldRule kNode[] = {
    {"status.allocatable.*", kAmount},
    {"status.capacity.*", kAmount},
    {"spec.taints[].key", kText, kRequired},
    {"spec.taints[].value"},
    {"spec.taints[].effect", kText, kRequired, "NoSchedule, PreferNoSchedule, NoExecute"}};
constexpr FieldRule kBudget[] = {{"spec.minAvailable", kCountOrPercent},
                                 {"spec.maxUnavailable", kCountOrPercent}};

// A slip in these names would leave the container without a size.
absl::Status CheckResources(Json resources) {
  for (const auto& [key, list] : resources.Members()) {
    if (key != "requests" && key != "limits" && key != "claims")
      return Invalid(key, ": not one of requests, limits, claims");
    for (const auto& [name, amount] : list.Members()) {
      if (name != "cpu" && name != "memory" && name != "ephemeral-storage" &&
          !absl::StartsWith(name, "hugepages-") && !absl::StrContains(name, '/'))
        return Invalid(key, ".", name, ": not a resource, such as cpu or memory");
    }
  }
  v1::Requirements sizes;
  SNUG_RETURN_IF_ERROR(apis::ReadRequirements(resources, sizes));
  for (const auto& [name, request] : FromProto(sizes.requests())) {
    if (const auto limit = Find(sizes.limits(), name); limit && request > *limit)
      return Invalid("requests.", name, ": ", request.ToString(), " is above the limit of ",
                     limit->ToString());
  }
  return absl::OkStatus();
}

// `path` leads to the pod, and is empty if that is the object itself.
absl::Status CheckPod(Json pod, const std::string& path) {
  const std::string spec = path.empty() ? "spec." : path + ".spec.";
  SNUG_RETURN_IF_ERROR(CheckFields(pod, kLabels, path));
  SNUG_RETURN_IF_ERROR(CheckFields(pod, kPod, path));
  if (pod["spec"]["containers"].Items().empty()) return Invalid(spec, "containers: there are none");
  std::set<absl::string_view> names;
  for (const char* list : {"initContainers", "containers"}) {
    for (size_t index = 0; const Json container : pod["spec"][list].Items()) {
      const std::string at = absl::StrCat(spec, list, "[", index++, "]");
      SNUG_RETURN_IF_ERROR(CheckFields(container, kContainer, at));
      if (const absl::Status status = CheckResources(container["resources"]); !status.ok())
        return Invalid(at, ".resources.", status.message());
      if (!names.insert(container["name"].Text()).second)
        return Invalid(at, ".name: another container is named ", container["name"].Text());
    }
  }
  return absl::OkStatus();
}

absl::Status CheckWorkload(const workloads::WorkloadKind& kind, Json object) {
  SNUG_RETURN_IF_ERROR(CheckFields(object, kWorkload));
  SNUG_RETURN_IF_ERROR(CheckFields(object["spec"]["selector"], kSelector, "spec.selector"));
  const Json pod = PodTemplateOf(kind, object);
  SNUG_RETURN_IF_ERROR(CheckPod(pod, std::string(kind.template_path)));
  SNUG_ASSIGN_OR_RETURN(const v1::Workload workload, FromJson(kind, object));
  v1::ObjectMeta labels;
  apis::ReadLabels(pod, labels);
  if (MeetsAll(labels, workload.selector())) return absl::OkStatus();
  return Invalid("spec.selector: it does not match the labels of the template");
}

absl::Status CheckMetric(Json metric, const std::string& path) {
  const absl::string_view type = metric["type"].Text();
  if (type != "Resource" && type != "ContainerResource") return absl::OkStatus();
  const char* field = type == "Resource" ? "resource" : "containerResource";
  const std::string at = absl::StrCat(path, ".", field);
  SNUG_RETURN_IF_ERROR(CheckFields(metric[field], kResourceMetric, at));
  const Json target = metric[field]["target"];
  const bool has_value =
      apis::ReadQuantity(target["averageValue"]).value_or(Quantity()).IsPositive();
  if (has_value != static_cast<bool>(target["averageUtilization"])) return absl::OkStatus();
  return Invalid(at, ".target: it needs either averageUtilization or a positive averageValue");
}

absl::Status CheckHpa(Json object) {
  const Json spec = object["spec"];
  SNUG_RETURN_IF_ERROR(CheckFields(object, kHpa));
  if (!spec["scaleTargetRef"]) return Invalid("spec.scaleTargetRef: missing");
  if (spec["minReplicas"].Int() > spec["maxReplicas"].Int())
    return Invalid("spec.minReplicas: ", spec["minReplicas"].Int(), " is above maxReplicas");
  for (const char* key :
       {"autoscaling.alpha.kubernetes.io/metrics", "autoscaling.alpha.kubernetes.io/behavior"}) {
    if (object["metadata"]["annotations"][key])
      return Invalid("metadata.annotations.", key, ": give this HPA as autoscaling/v2");
  }
  for (size_t index = 0; const Json metric : spec["metrics"].Items())
    SNUG_RETURN_IF_ERROR(CheckMetric(metric, absl::StrCat("spec.metrics[", index++, "]")));
  return absl::OkStatus();
}

absl::Status CheckNode(Json object) {
  SNUG_RETURN_IF_ERROR(CheckFields(object, kNode));
  const Json status = object["status"];
  const Json amounts = status["allocatable"] ? status["allocatable"] : status["capacity"];
  for (const char* name : {"cpu", "memory"}) {
    if (!apis::ReadQuantity(amounts[name]).value_or(Quantity()).IsPositive())
      return Invalid("status.allocatable: it needs cpu and memory, or else status.capacity does");
  }
  return ReadPoolBounds(object).status();
}

absl::Status CheckBudget(Json object) {
  const Json spec = object["spec"];
  SNUG_RETURN_IF_ERROR(CheckFields(object, kBudget));
  if (spec["minAvailable"] && spec["maxUnavailable"])
    return Invalid("spec: it has both minAvailable and maxUnavailable");
  return CheckFields(spec["selector"], kSelector, "spec.selector");
}

}  // namespace

absl::Status CheckManifest(const apis::Kind& kind, Json object) {
  if (!object["metadata"]) return Invalid("metadata.name: missing");
  SNUG_RETURN_IF_ERROR(CheckFields(object, kMetadata));
  if (!object["metadata"]["namespace"].Text().empty())
    SNUG_RETURN_IF_ERROR(CheckFields(object, kNamespace));
  SNUG_RETURN_IF_ERROR(CheckFields(object, kLabels));
  if (const auto* workload = workloads::FindKind(kind.Group(), kind.name))
    return CheckWorkload(*workload, object);
  if (kind.name == apis::kPod.name) return CheckPod(object, "");
  if (kind.name == apis::kHorizontalPodAutoscaler.name) return CheckHpa(object);
  if (kind.name == apis::kVerticalPodAutoscaler.name) return CheckFields(object, kVpa);
  if (kind.name == apis::kLimitRange.name) return CheckFields(object, kLimitRange);
  if (kind.name == apis::kNode.name) return CheckNode(object);
  if (kind.name == apis::kDisruptionBudget.name) return CheckBudget(object);
  if (kind.name == apis::kResourceQuota.name || kind.name == apis::kElasticQuotas[0].name)
    return CheckFields(object, kQuota);
  return absl::OkStatus();
}

}  // namespace snug::cli
