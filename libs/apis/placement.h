#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "libs/resources/selector.h"
#include "snug/v1/placement.pb.h"

// Selectors, tolerations and nodes.
namespace snug::apis {

// An operator that is not known is left unspecified, which nothing meets.
v1::LabelRequirement Requirement(const std::string& key, absl::string_view op,
                                 const std::vector<std::string>& values);
// `key` is the member that names each expression's subject.
void RequireExpressions(Json expressions, Selector& selector, absl::string_view key = "key");
void RequireLabels(Json labels, Selector& selector);
// Takes a NodeSelector, as in the required node affinity of a pod or a volume.
void RequireNodeTerms(Json node_selector, v1::Placement& placement);

void Tolerate(const std::string& key, absl::string_view op, const std::string& value,
              const std::string& effect, v1::Placement& placement);
v1::Placement PlacementFromJson(Json pod_spec);

absl::StatusOr<v1::Node> NodeFromJson(Json object);

}  // namespace snug::apis
