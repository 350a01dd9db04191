#include "libs/apis/workload.h"

#include "libs/apis/fields.h"
#include "libs/apis/katalyst.h"
#include "libs/base/status.h"

namespace snug::apis {
namespace {

void RequireLabels(Json labels, v1::Workload& workload) {
  for (const auto& [key, value] : labels.Members()) {
    v1::LabelRequirement& requirement = *workload.add_selector();
    requirement.set_key(std::string(key));
    requirement.set_operator_(v1::LABEL_OPERATOR_IN);
    requirement.add_values(value.String());
  }
}

absl::StatusOr<v1::LabelOperator> ReadOperator(absl::string_view name) {
  if (name == "In") return v1::LABEL_OPERATOR_IN;
  if (name == "NotIn") return v1::LABEL_OPERATOR_NOT_IN;
  if (name == "Exists") return v1::LABEL_OPERATOR_EXISTS;
  if (name == "DoesNotExist") return v1::LABEL_OPERATOR_DOES_NOT_EXIST;
  return Invalid("spec.selector.matchExpressions: unknown operator \"", name, "\"");
}

}  // namespace

absl::StatusOr<v1::Workload> WorkloadFromJson(absl::string_view kind, Json object) {
  const Json spec = object["spec"];
  v1::Workload workload;
  workload.set_kind(std::string(kind));
  *workload.mutable_meta() = ReadMeta(object);
  // Without the versions, a status update is no change on the bus.
  workload.mutable_meta()->clear_resource_version();
  workload.mutable_meta()->clear_generation();

  // A CronJob has no selector: its pods are known by their owners alone.
  RequireLabels(
      kind == "ReplicationController" ? spec["selector"] : spec["selector"]["matchLabels"],
      workload);
  for (const Json expression : spec["selector"]["matchExpressions"].Items()) {
    SNUG_ASSIGN_OR_RETURN(const v1::LabelOperator op, ReadOperator(expression["operator"].Text()));
    v1::LabelRequirement& requirement = *workload.add_selector();
    requirement.set_key(expression["key"].String());
    requirement.set_operator_(op);
    for (const Json value : expression["values"].Items()) requirement.add_values(value.String());
  }
  ReadKatalystNotes(object["metadata"]["annotations"], workload);
  return workload;
}

}  // namespace snug::apis
