#include "libs/apis/vpa.h"

#include <absl/algorithm/container.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::apis {
namespace {

absl::StatusOr<v1::UpdateMode> ReadMode(absl::string_view mode) {
  if (mode.empty() || mode == "Auto" || mode == "Recreate") return v1::UPDATE_MODE_RECREATE;
  if (mode == "Off") return v1::UPDATE_MODE_OFF;
  if (mode == "Initial") return v1::UPDATE_MODE_INITIAL;
  if (mode == "InPlaceOrRecreate") return v1::UPDATE_MODE_IN_PLACE_OR_RECREATE;
  if (mode == "InPlace") return v1::UPDATE_MODE_IN_PLACE;
  return Invalid("spec.updatePolicy.updateMode: unknown mode \"", mode, "\"");
}

absl::Status ReadContainerPolicy(Json entry, v1::ContainerPolicy& policy) {
  policy.set_name(entry["containerName"].String());
  policy.set_off(entry["mode"].Text() == "Off");
  policy.set_leaves_limits(entry["controlledValues"].Text() == "RequestsOnly");
  if (const Json controlled = entry["controlledResources"]) {
    const auto omits = [&](absl::string_view resource) {
      return absl::c_none_of(controlled.Items(),
                             [&](Json name) { return name.Text() == resource; });
    };
    policy.set_leaves_cpu(omits("cpu"));
    policy.set_leaves_memory(omits("memory"));
  }
  SNUG_RETURN_IF_ERROR(ReadQuantities(entry, "minAllowed", *policy.mutable_min_allowed()));
  return ReadQuantities(entry, "maxAllowed", *policy.mutable_max_allowed());
}

absl::Status ReadAdvice(Json entry, v1::ContainerAdvice& advice) {
  advice.set_name(entry["containerName"].String());
  SNUG_RETURN_IF_ERROR(ReadQuantities(entry, "target", *advice.mutable_target()));
  SNUG_RETURN_IF_ERROR(ReadQuantities(entry, "lowerBound", *advice.mutable_lower_bound()));
  SNUG_RETURN_IF_ERROR(ReadQuantities(entry, "upperBound", *advice.mutable_upper_bound()));
  return ReadQuantities(entry, "uncappedTarget", *advice.mutable_uncapped_target());
}

absl::Status ReadStatus(Json object, v1::PolicyStatus& status) {
  status.set_observed_generation(object["observedGeneration"].Int());
  *status.mutable_conditions() = ReadConditions(object);
  for (const Json entry : object["recommendation"]["containerRecommendations"].Items()) {
    const std::string path =
        absl::StrCat("status.recommendation.containerRecommendations[", status.advice_size(), "]");
    SNUG_RETURN_IF_ERROR(Annotate(ReadAdvice(entry, *status.add_advice()), path));
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<v1::SizingPolicy> PolicyFromVpa(Json object) {
  const Json spec = object["spec"];
  v1::SizingPolicy policy;
  *policy.mutable_meta() = ReadMeta(object);
  policy.mutable_target()->set_kind(spec["targetRef"]["kind"].String());
  policy.mutable_target()->set_name(spec["targetRef"]["name"].String());
  if (policy.target().kind().empty() || policy.target().name().empty()) {
    return Invalid("spec.targetRef: kind and name are required");
  }
  SNUG_ASSIGN_OR_RETURN(const v1::UpdateMode mode,
                        ReadMode(spec["updatePolicy"]["updateMode"].Text()));
  policy.set_mode(mode);
  const std::vector<Json> recommenders = spec["recommenders"].Items();
  policy.set_recommender(recommenders.empty() ? "default" : recommenders.front()["name"].String());

  for (const Json entry : spec["resourcePolicy"]["containerPolicies"].Items()) {
    const std::string path =
        absl::StrCat("spec.resourcePolicy.containerPolicies[", policy.containers_size(), "]");
    SNUG_RETURN_IF_ERROR(Annotate(ReadContainerPolicy(entry, *policy.add_containers()), path));
  }
  for (auto [key, value] : object["metadata"]["annotations"].Members()) {
    if (absl::ConsumePrefix(&key, "vpa-post-processor.kubernetes.io/") &&
        absl::ConsumeSuffix(&key, "_integerCPU") && value.Text() == "true") {
      policy.add_whole_cpu_containers(std::string(key));
    }
  }
  SNUG_RETURN_IF_ERROR(ReadStatus(object["status"], *policy.mutable_status()));
  return policy;
}

std::string VpaStatusPatch(const v1::ObjectMeta& vpa, const v1::PolicyStatus& status) {
  // A list that stays null is removed.
  nlohmann::json recommendations;
  for (const v1::ContainerAdvice& advice : status.advice()) {
    recommendations.push_back({{"containerName", advice.name()},
                               {"target", WriteQuantities(advice.target())},
                               {"lowerBound", WriteQuantities(advice.lower_bound())},
                               {"upperBound", WriteQuantities(advice.upper_bound())},
                               {"uncappedTarget", WriteQuantities(advice.uncapped_target())}});
  }
  nlohmann::json patch = GuardedPatch(vpa);
  patch["status"] = {{"recommendation", {{"containerRecommendations", recommendations}}},
                     {"conditions", WriteConditions(status.conditions())},
                     {"observedGeneration", status.observed_generation()}};
  return Serialize(patch);
}

}  // namespace snug::apis
