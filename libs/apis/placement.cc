#include "libs/apis/placement.h"

#include <absl/strings/match.h>

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::apis {
namespace {

v1::LabelOperator ReadOperator(absl::string_view name) {
  if (name == "In") return v1::LABEL_OPERATOR_IN;
  if (name == "NotIn") return v1::LABEL_OPERATOR_NOT_IN;
  if (name == "Exists") return v1::LABEL_OPERATOR_EXISTS;
  if (name == "DoesNotExist") return v1::LABEL_OPERATOR_DOES_NOT_EXIST;
  if (name == "Gt") return v1::LABEL_OPERATOR_GREATER;
  if (name == "Lt") return v1::LABEL_OPERATOR_LESS;
  return v1::LABEL_OPERATOR_UNSPECIFIED;
}

// A node that is unready or under pressure for a while must not make pods smaller. A cordoned one
// is often on its way out.
bool IsPassing(absl::string_view taint) {
  return absl::StartsWith(taint, "node.kubernetes.io/") &&
         taint != "node.kubernetes.io/unschedulable";
}

}  // namespace

v1::LabelRequirement Requirement(const std::string& key, absl::string_view op,
                                 const std::vector<std::string>& values) {
  v1::LabelRequirement requirement;
  requirement.set_key(key);
  requirement.set_operator_(ReadOperator(op));
  requirement.mutable_values()->Add(values.begin(), values.end());
  return requirement;
}

void RequireExpressions(Json expressions, Selector& selector, absl::string_view key) {
  for (const Json expression : expressions.Items()) {
    std::vector<std::string> values;
    for (const Json value : expression["values"].Items()) values.push_back(value.String());
    selector.Add(Requirement(expression[key].String(), expression["operator"].Text(), values));
  }
}

void RequireLabels(Json labels, Selector& selector) {
  for (const auto& [key, value] : labels.Members())
    selector.Add(Requirement(std::string(key), "In", {value.String()}));
}

void Tolerate(const std::string& key, absl::string_view op, const std::string& value,
              const std::string& effect, v1::Placement& placement) {
  if (IsPassing(key)) return;
  v1::Taint& toleration = *placement.add_tolerations();
  toleration.set_key(key);
  if (op != "Exists") toleration.set_value(value);
  toleration.set_effect(effect);
}

v1::Placement PlacementFromJson(Json pod_spec) {
  v1::Placement placement;
  RequireLabels(pod_spec["nodeSelector"], *placement.mutable_selector());
  const Json required =
      pod_spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"];
  for (const Json entry : required["nodeSelectorTerms"].Items()) {
    v1::NodeTerm& term = *placement.add_terms();
    RequireExpressions(entry["matchExpressions"], *term.mutable_labels());
    RequireExpressions(entry["matchFields"], *term.mutable_fields());
  }
  for (const Json entry : pod_spec["tolerations"].Items()) {
    Tolerate(entry["key"].String(), entry["operator"].Text(), entry["value"].String(),
             entry["effect"].String(), placement);
  }
  return placement;
}

absl::StatusOr<v1::Node> NodeFromJson(Json object) {
  v1::Node node;
  *node.mutable_meta() = ReadUnversionedMeta(object);
  ReadLabels(object, *node.mutable_meta());
  SNUG_RETURN_IF_ERROR(Annotate(
      ReadQuantities(object["status"], "allocatable", *node.mutable_allocatable()), "status"));
  for (const Json entry : object["spec"]["taints"].Items()) {
    if (entry["effect"].Text() == "PreferNoSchedule" || IsPassing(entry["key"].Text())) continue;
    v1::Taint& taint = *node.add_taints();
    taint.set_key(entry["key"].String());
    taint.set_value(entry["value"].String());
    taint.set_effect(entry["effect"].String());
  }
  return node;
}

}  // namespace snug::apis
