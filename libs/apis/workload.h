#pragma once

#include <optional>

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "snug/v1/workload.pb.h"

namespace snug::apis {

// The adapters that the table in libs/workloads/kinds.h names. The first reads any kind that is
// laid out like a Deployment.
absl::StatusOr<v1::Workload> ReplicatedFromJson(Json object);
absl::StatusOr<v1::Workload> DaemonSetFromJson(Json object);
absl::StatusOr<v1::Workload> JobFromJson(Json object);
absl::StatusOr<v1::Workload> CronJobFromJson(Json object);
absl::StatusOr<v1::Workload> ReplicationControllerFromJson(Json object);

// Nothing if it has very many containers, or a size that cannot be read.
std::optional<v1::PodTemplate> PodTemplateFromJson(Json pod_template);
// Before the API server has given it defaults.
v1::Pod PodFrom(const v1::PodTemplate& pod_template);

// From the scale subresource of a custom workload.
absl::StatusOr<v1::Workload> WorkloadFromScale(const v1::ObjectRef& ref, Json scale);

absl::StatusOr<v1::HorizontalScaler> HorizontalScalerFromJson(Json object);
// Stands in for an HPA whose metrics cannot be read. Kubernetes still acts on that one, so it is
// taken to count on every request and limit of its target.
v1::HorizontalScaler HpaOnEveryResource(Json object);

absl::StatusOr<v1::Namespace> NamespaceFromJson(Json object);

}  // namespace snug::apis
