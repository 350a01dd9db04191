#include "libs/apis/placement.h"

#include <absl/algorithm/container.h>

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

// Kubernetes adds these taints itself, but only after a moment.
void AddTaint(const std::string& key, v1::Node& node) {
  const bool has_it = absl::c_any_of(node.taints(), [&](const v1::Taint& taint) {
    return taint.key() == key && taint.effect() == "NoSchedule";
  });
  if (has_it) return;
  v1::Taint& taint = *node.add_taints();
  taint.set_key(key);
  taint.set_value("");
  taint.set_effect("NoSchedule");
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

void RequireNodeTerms(Json node_selector, v1::Placement& placement) {
  for (const Json entry : node_selector["nodeSelectorTerms"].Items()) {
    v1::NodeTerm& term = *placement.add_terms();
    RequireExpressions(entry["matchExpressions"], *term.mutable_labels());
    RequireExpressions(entry["matchFields"], *term.mutable_fields());
  }
}

void Tolerate(const std::string& key, absl::string_view op, const std::string& value,
              const std::string& effect, v1::Placement& placement) {
  // Nearly every pod has two of these, which let it stay on such a node but not go there.
  if (IsPassingTaint(key) && effect == "NoExecute") return;
  v1::Taint& toleration = *placement.add_tolerations();
  toleration.set_key(key);
  if (op != "Exists") toleration.set_value(value);
  toleration.set_effect(effect);
}

v1::Placement PlacementFromJson(Json pod_spec) {
  v1::Placement placement;
  RequireLabels(pod_spec["nodeSelector"], *placement.mutable_selector());
  RequireNodeTerms(
      pod_spec["affinity"]["nodeAffinity"]["requiredDuringSchedulingIgnoredDuringExecution"],
      placement);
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
  SNUG_RETURN_IF_ERROR(Annotate(ReadQuantities(object["status"], "allocatable",
                                               *node.mutable_allocatable(), IfHuge::kSaturate),
                                "status"));
  for (const Json entry : object["spec"]["taints"].Items()) {
    if (entry["effect"].Text() == "PreferNoSchedule") continue;
    v1::Taint& taint = *node.add_taints();
    taint.set_key(entry["key"].String());
    taint.set_value(entry["value"].String());
    taint.set_effect(entry["effect"].String());
  }
  for (const char* mark :
       {"cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"}) {
    if (object["metadata"]["annotations"][mark].Text() == "true") node.set_kept_by(mark);
  }
  if (object["spec"]["unschedulable"].Bool()) AddTaint("node.kubernetes.io/unschedulable", node);
  for (const Json condition : object["status"]["conditions"].Items()) {
    if (condition["type"].Text() == "Ready" && condition["status"].Text() != "True")
      AddTaint("node.kubernetes.io/not-ready", node);
  }
  return node;
}

}  // namespace snug::apis
