#pragma once

#include <optional>
#include <string>

#include <absl/status/statusor.h>

#include "libs/apis/kinds.h"
#include "libs/base/json.h"
#include "libs/resources/conditions.h"
#include "snug/v1/policy.pb.h"
#include "snug/v1/workload.pb.h"

// Katalyst's VPA, its recommendation, and the annotations that link them to a workload. The patches
// are merge patches, and there is none if it would change nothing.
namespace snug::apis {

using SizingList = google::protobuf::RepeatedPtrField<v1::ContainerSizing>;

absl::StatusOr<v1::SizingPolicy> PolicyFromKatalystVpa(Json object);
absl::StatusOr<v1::Recommendation> RecommendationFromJson(Json object);
void ReadKatalystAnnotations(Json annotations, v1::Workload& workload);

// The first fault, in the order and the words of Katalyst's webhook.
absl::Status ValidateKatalystVpa(Json object, bool target_is_taken);

// Whether the CRD stores a version that drops the fields of v1alpha1, as upstream's does.
bool LosesFields(Json crd);

std::optional<std::string> KatalystStatusPatch(const v1::SizingPolicy& vpa, const SizingList& sizes,
                                               const ConditionList& conditions);
// An empty name removes the annotation. `target` is null if it is not known, and its `kind` if that
// is custom.
std::optional<std::string> KatalystLinksPatch(const v1::SizingPolicy& vpa,
                                              const std::string& recommendation,
                                              const v1::Workload* target, const Kind* kind);
std::optional<std::string> WorkloadLinkPatch(const v1::Workload& workload, const std::string& vpa);

// These write only the targets of `sizes`.
std::optional<std::string> RecommendationStatusPatch(const v1::Recommendation& recommendation,
                                                     const SizingList& sizes,
                                                     const ConditionList& conditions);
std::string RecommendationSpecPatch(const v1::Recommendation& recommendation,
                                    const SizingList& sizes);
std::string NewRecommendation(const v1::SizingPolicy& vpa, const SizingList& sizes);

}  // namespace snug::apis
