#include "libs/apis/vpa.h"

#include <absl/algorithm/container.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "libs/apis/container_policies.h"
#include "libs/apis/enrolled_name.h"
#include "libs/apis/enrolment.h"
#include "libs/apis/fields.h"
#include "libs/apis/kinds.h"
#include "libs/apis/mistakes.h"
#include "libs/base/status.h"

namespace snug::apis {
namespace {

constexpr std::pair<v1::UpdateMode, absl::string_view> kModes[] = {
    {v1::UPDATE_MODE_OFF, "Off"},
    {v1::UPDATE_MODE_INITIAL, "Initial"},
    {v1::UPDATE_MODE_RECREATE, "Recreate"},
    {v1::UPDATE_MODE_IN_PLACE_OR_RECREATE, "InPlaceOrRecreate"},
    {v1::UPDATE_MODE_IN_PLACE, "InPlace"}};

absl::StatusOr<v1::UpdateMode> ReadMode(absl::string_view mode) {
  if (mode.empty() || mode == "Auto") return v1::UPDATE_MODE_RECREATE;
  for (const auto& [known, name] : kModes) {
    if (mode == name) return known;
  }
  return Invalid("spec.updatePolicy.updateMode: unknown mode \"", mode, "\"");
}

absl::Status ReadBoost(Json cpu, v1::Boost& boost) {
  if (cpu["durationSeconds"]) boost.set_seconds(cpu["durationSeconds"].Int());
  if (cpu["type"].Text() == "Factor") {
    boost.set_factor(cpu["factor"].Int());
    return absl::OkStatus();
  }
  SNUG_ASSIGN_OR_RETURN(const Quantity extra,
                        Annotate(ReadQuantity(cpu["quantity"]), "startupBoost.cpu.quantity"));
  *boost.mutable_extra() = ToProto(extra);
  return absl::OkStatus();
}

absl::Status ReadModelSettings(Json entry, v1::ContainerPolicy& policy) {
  if (const Json value = entry["oomBumpUpRatio"]) {
    SNUG_ASSIGN_OR_RETURN(const Quantity ratio, Annotate(ReadQuantity(value), "oomBumpUpRatio"));
    policy.set_oom_bump_ratio(ratio.AsStored().ToDouble());
  }
  if (const Json value = entry["oomMinBumpUp"]) {
    SNUG_ASSIGN_OR_RETURN(const Quantity bump, Annotate(ReadQuantity(value), "oomMinBumpUp"));
    policy.set_oom_min_bump_bytes(bump.Units());
  }
  if (const Json value = entry["memoryAggregationIntervalSeconds"])
    policy.set_memory_window_seconds(value.Int());
  if (const Json value = entry["memoryAggregationIntervalCount"])
    policy.set_memory_window_count(value.Int());
  return absl::OkStatus();
}

absl::Status ReadUpdatePolicy(Json update, v1::SizingPolicy& policy) {
  SNUG_ASSIGN_OR_RETURN(const v1::UpdateMode mode, ReadMode(update["updateMode"].Text()));
  policy.set_mode(mode);
  if (const Json value = update["minReplicas"]) policy.set_min_replicas(value.Int());
  if (const Json value = update["evictAfterOOMSeconds"]) policy.set_quick_oom_seconds(value.Int());
  for (const Json entry : update["evictionRequirements"].Items()) {
    v1::ChangeRequirement& requirement = *policy.add_change_requirements();
    requirement.set_higher(entry["changeRequirement"].Text() == "TargetHigherThanRequests");
    for (const Json name : entry["resources"].Items()) requirement.add_resources(name.String());
  }
  return absl::OkStatus();
}

absl::Status ReadContainerPolicy(Json entry, v1::ContainerPolicy& policy) {
  policy.set_name(entry["containerName"].String());
  policy.set_off(entry["mode"].Text() == "Off");
  policy.set_leaves_limits(entry["controlledValues"].Text() == "RequestsOnly");
  policy.set_asks_for_ratio(entry["controlledValues"].Text() == "RequestsAndLimits");
  if (const Json controlled = entry["controlledResources"]) {
    const auto omits = [&](absl::string_view resource) {
      return absl::c_none_of(controlled.Items(),
                             [&](Json name) { return name.Text() == resource; });
    };
    policy.set_leaves_cpu(omits("cpu"));
    policy.set_leaves_memory(omits("memory"));
  }
  if (const Json cpu = entry["startupBoost"]["cpu"]) {
    SNUG_RETURN_IF_ERROR(ReadBoost(cpu, *policy.mutable_boost()));
  }
  SNUG_RETURN_IF_ERROR(ReadModelSettings(entry, policy));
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

bool IsEnrolled(Json metadata, const v1::ObjectRef& target) {
  const absl::string_view name = metadata["name"].Text();
  return metadata["labels"][kEnrolledLabel].Text() == "true" &&
         (name == EnrolledVpaName(target) || name == EnrolledVpaNameWithGroup(target));
}

void ReadSnugsAnnotations(Json metadata, v1::SizingPolicy& policy) {
  const Json annotations = metadata["annotations"];
  policy.set_profile(annotations[kProfileAnnotation].String());
  if (policy.profile().empty()) policy.set_profile(metadata["labels"][kProfileAnnotation].String());
  const absl::string_view limits = annotations[kLimitsAnnotation].Text();
  if (limits == kRaiseOnly) policy.set_limit_rule(v1::LIMIT_RULE_RAISE_ONLY);
  if (limits == kProportional) policy.set_limit_rule(v1::LIMIT_RULE_PROPORTIONAL);
  for (const char* key : kLimitAnnotations) {
    if (const Json value = annotations[key]) (*policy.mutable_annotations())[key] = value.String();
  }
  policy.set_enrolled(IsEnrolled(metadata, policy.target()));
  const absl::string_view mode = annotations[kUpdateModeAnnotation].Text();
  if (policy.enrolled() && policy.mode() == v1::UPDATE_MODE_INITIAL && !mode.empty())
    policy.set_mode(ReadMode(mode).value_or(policy.mode()));
}

}  // namespace

absl::string_view VpaModeName(v1::UpdateMode mode) {
  for (const auto& [known, name] : kModes) {
    if (mode == known) return name;
  }
  return "Off";
}

absl::StatusOr<v1::SizingPolicy> PolicyFromVpa(Json object) {
  const Json spec = object["spec"];
  v1::SizingPolicy policy;
  *policy.mutable_meta() = ReadMeta(object);
  *policy.mutable_target() = ReadRef(spec["targetRef"]);
  policy.set_target_api_version(spec["targetRef"]["apiVersion"].String());
  if (policy.target().kind().empty() || policy.target().name().empty()) {
    return Invalid("spec.targetRef: kind and name are required");
  }
  SNUG_RETURN_IF_ERROR(ReadUpdatePolicy(spec["updatePolicy"], policy));
  ReadSnugsAnnotations(object["metadata"], policy);
  for (std::string& mistake : FindMistakes(Marked::kVpa, object))
    policy.add_mistakes(std::move(mistake));
  if (const Json cpu = spec["startupBoost"]["cpu"]) {
    SNUG_RETURN_IF_ERROR(Annotate(ReadBoost(cpu, *policy.mutable_boost()), "spec"));
  }
  const std::vector<Json> recommenders = spec["recommenders"].Items();
  policy.set_recommender(recommenders.empty() ? "default" : recommenders.front()["name"].String());

  SNUG_ASSIGN_OR_RETURN(const std::vector<Json> entries, ReadContainerPolicies(spec));
  for (const Json entry : entries) {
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

v1::SizingPolicy PolicyWithoutRules(Json object) {
  v1::SizingPolicy policy;
  *policy.mutable_meta() = ReadMeta(object);
  *policy.mutable_target() = ReadRef(object["spec"]["targetRef"]);
  if (object["kind"].Text() == kKatalystVpa.name) {
    policy.mutable_katalyst();
  } else {
    policy.set_enrolled(IsEnrolled(object["metadata"], policy.target()));
  }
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
