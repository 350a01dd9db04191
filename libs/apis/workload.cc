#include "libs/apis/workload.h"

#include <limits>

#include <absl/strings/numbers.h>
#include <absl/strings/strip.h>

#include "libs/apis/enrolment.h"
#include "libs/apis/fields.h"
#include "libs/apis/katalyst.h"
#include "libs/apis/mistakes.h"
#include "libs/apis/placement.h"
#include "libs/apis/pod_status.h"
#include "libs/base/go_json.h"
#include "libs/base/status.h"
#include "libs/resources/size.h"

namespace snug::apis {
namespace {

// A number, or a percentage that rounds up.
int64_t ReadSurge(Json surge, int64_t replicas) {
  absl::string_view text = surge.Text();
  int32_t percent = 0;
  if (!absl::ConsumeSuffix(&text, "%") || !absl::SimpleAtoi(text, &percent)) return surge.Int();
  return ((replicas * percent) + 99) / 100;
}

// What every kind has. `replicas` is null if the kind does not say.
absl::StatusOr<v1::Workload> ReadWorkload(Json object, Json replicas) {
  const Json selector = object["spec"]["selector"];
  v1::Workload workload;
  *workload.mutable_meta() = ReadUnversionedMeta(object);
  // A SimpleAutoScaler may select it by these.
  if (!workload.meta().has_controller()) ReadLabels(object, *workload.mutable_meta());

  RequireLabels(selector["matchLabels"], *workload.mutable_selector());
  RequireExpressions(selector["matchExpressions"], *workload.mutable_selector());
  for (const v1::LabelRequirement& requirement : workload.selector()) {
    if (requirement.operator_() == v1::LABEL_OPERATOR_UNSPECIFIED)
      return Invalid("spec.selector.matchExpressions: unknown operator for ", requirement.key());
  }

  if (replicas) workload.set_replicas(replicas.Int());
  ReadEnrolment(object, *workload.mutable_enrolment());
  // A ReplicaSet or a Job that a controller has made only repeats the mistakes of that.
  if (!workload.meta().has_controller() || !workload.meta().controller_uid().empty()) {
    for (std::string& mistake : FindMistakes(Marked::kWorkload, object))
      workload.add_mistakes(std::move(mistake));
  }
  ReadKatalystAnnotations(object["metadata"]["annotations"], workload);
  return workload;
}

std::optional<v1::Requirements> ReadCpuAndMemory(Json resources) {
  v1::Requirements all;
  if (!ReadRequirements(resources, all).ok()) return std::nullopt;
  v1::Requirements kept;
  for (const Resource resource : kResources) SetSize(kept, resource, SizeOf(all, resource));
  return kept;
}

v1::HorizontalScaler ReadHpaWithoutMetrics(Json object) {
  const Json target = object["spec"]["scaleTargetRef"];
  v1::HorizontalScaler scaler;
  *scaler.mutable_meta() = ReadUnversionedMeta(object);
  *scaler.mutable_target() = ReadRef(target);
  scaler.set_target_api_version(ShortUtf8(target["apiVersion"].Text()));
  scaler.set_min_replicas(object["spec"]["minReplicas"].Int());
  scaler.set_never_scales_in(object["spec"]["behavior"]["scaleDown"]["selectPolicy"].Text() ==
                             "Disabled");
  scaler.set_max_replicas(object["spec"]["maxReplicas"].Int());
  return scaler;
}

}  // namespace

absl::StatusOr<v1::Workload> ReplicatedFromJson(Json object) {
  const Json spec = object["spec"];
  SNUG_ASSIGN_OR_RETURN(v1::Workload workload, ReadWorkload(object, spec["replicas"]));
  workload.set_surge(ReadSurge(spec["strategy"]["rollingUpdate"]["maxSurge"], workload.replicas()));
  return workload;
}

absl::StatusOr<v1::Workload> DaemonSetFromJson(Json object) {
  const Json spec = object["spec"];
  SNUG_ASSIGN_OR_RETURN(v1::Workload workload, ReadWorkload(object, Json()));
  workload.set_replicas(object["status"]["desiredNumberScheduled"].Int());
  workload.set_surge(
      ReadSurge(spec["updateStrategy"]["rollingUpdate"]["maxSurge"], workload.replicas()));
  return workload;
}

absl::StatusOr<v1::Workload> JobFromJson(Json object) {
  return ReadWorkload(object, object["spec"]["parallelism"]);
}

// A CronJob has no selector: its pods are known by their owners alone.
absl::StatusOr<v1::Workload> CronJobFromJson(Json object) {
  return ReadWorkload(object, object["spec"]["jobTemplate"]["spec"]["parallelism"]);
}

// Its selector is a plain map of labels.
absl::StatusOr<v1::Workload> ReplicationControllerFromJson(Json object) {
  SNUG_ASSIGN_OR_RETURN(v1::Workload workload, ReplicatedFromJson(object));
  RequireLabels(object["spec"]["selector"], *workload.mutable_selector());
  return workload;
}

std::optional<v1::PodTemplate> PodTemplateFromJson(Json pod_template) {
  // Keeps a workload's message small.
  constexpr int kMostKept = 32;
  const Json spec = pod_template["spec"];
  v1::PodTemplate result;
  for (const bool init : {true, false}) {
    for (const Json container : spec[init ? "initContainers" : "containers"].Items()) {
      std::optional<v1::Requirements> sizes = ReadCpuAndMemory(container["resources"]);
      if (!sizes || result.containers_size() == kMostKept) return std::nullopt;
      v1::TemplateContainer& added = *result.add_containers();
      added.set_name(ShortUtf8(container["name"].Text()));
      added.mutable_requests()->swap(*sizes->mutable_requests());
      added.mutable_limits()->swap(*sizes->mutable_limits());
      if (init) added.set_role(RoleOfInitContainer(container["restartPolicy"].Text()));
    }
  }
  std::optional<v1::Requirements> whole = ReadCpuAndMemory(spec["resources"]);
  if (!whole || result.containers().empty()) return std::nullopt;
  if (whole->ByteSizeLong() > 0) *result.mutable_pod_resources() = *std::move(whole);
  constexpr size_t kMostPlacementBytes = 2048;
  v1::Placement placement = PlacementFromJson(spec);
  placement.clear_tolerations();
  if (const size_t bytes = placement.ByteSizeLong(); bytes > 0 && bytes <= kMostPlacementBytes) {
    placement.add_tolerations();
    *result.mutable_placement() = std::move(placement);
  }
  result.set_priority_class(ShortUtf8(spec["priorityClassName"].Text()));
  result.set_has_deadline(static_cast<bool>(spec["activeDeadlineSeconds"]));
  return result;
}

v1::Pod PodFrom(const v1::PodTemplate& pod_template) {
  v1::Pod pod;
  pod.set_priority_class(pod_template.priority_class());
  pod.set_has_deadline(pod_template.has_deadline());
  if (pod_template.has_pod_resources()) *pod.mutable_pod_resources() = pod_template.pod_resources();
  for (const v1::TemplateContainer& written : pod_template.containers()) {
    v1::Container& container = *pod.add_containers();
    container.set_name(written.name());
    container.set_role(written.role());
    *container.mutable_resources()->mutable_requests() = written.requests();
    *container.mutable_resources()->mutable_limits() = written.limits();
  }
  return pod;
}

absl::StatusOr<v1::Workload> WorkloadFromScale(const v1::ObjectRef& ref, Json scale) {
  v1::Workload workload;
  workload.set_group(ref.group());
  workload.set_kind(ref.kind());
  *workload.mutable_meta() = ReadUnversionedMeta(scale);
  workload.set_replicas(scale["spec"]["replicas"].Int());
  const absl::string_view selector = scale["status"]["selector"].Text();
  if (selector.empty()) return workload;
  SNUG_ASSIGN_OR_RETURN(*workload.mutable_selector(),
                        Annotate(ParseSelector(selector), "status.selector"));
  return workload;
}

absl::StatusOr<v1::HorizontalScaler> HorizontalScalerFromJson(Json object) {
  v1::HorizontalScaler scaler = ReadHpaWithoutMetrics(object);
  for (const Json metric : object["spec"]["metrics"].Items()) {
    const Json source = metric["resource"] ? metric["resource"] : metric["containerResource"];
    if (const Json average = source["target"]["averageValue"]) {
      SNUG_ASSIGN_OR_RETURN(const Quantity value,
                            Annotate(ReadQuantity(average), "spec.metrics: target.averageValue"));
      v1::ScalePoint& point = *scaler.add_scale_points();
      point.set_resource(source["name"].String());
      point.set_container(source["container"].String());
      *point.mutable_value() = ToProto(value);
    }
    if (!source["target"]["averageUtilization"]) continue;
    v1::Utilization& utilization = *scaler.add_utilizations();
    utilization.set_resource(source["name"].String());
    utilization.set_container(source["container"].String());
    utilization.set_percent(source["target"]["averageUtilization"].Int());
  }
  return scaler;
}

v1::HorizontalScaler HpaOnEveryResource(Json object) {
  v1::HorizontalScaler scaler = ReadHpaWithoutMetrics(object);
  for (const Resource resource : kResources) {
    const std::string name(NameOf(resource));
    scaler.add_utilizations()->set_resource(name);
    v1::ScalePoint& point = *scaler.add_scale_points();
    point.set_resource(name);
    *point.mutable_value() = ToProto(FromAmount(resource, std::numeric_limits<int64_t>::max()));
  }
  return scaler;
}

absl::StatusOr<v1::Namespace> NamespaceFromJson(Json object) {
  v1::Namespace ns;
  *ns.mutable_meta() = ReadUnversionedMeta(object);
  // Only pod affinity selects it by these, so too many must not make it malformed.
  constexpr size_t kMostBytes = size_t{64} * 1024;
  v1::ObjectMeta& meta = *ns.mutable_meta();
  ReadLabels(object, meta);
  if (meta.ByteSizeLong() > kMostBytes) {
    meta.clear_labels();
    (*meta.mutable_labels())["kubernetes.io/metadata.name"] = meta.name();
  }
  ReadEnrolment(object, *ns.mutable_enrolment());
  for (std::string& mistake : FindMistakes(Marked::kNamespace, object))
    ns.add_mistakes(std::move(mistake));
  return ns;
}

}  // namespace snug::apis
