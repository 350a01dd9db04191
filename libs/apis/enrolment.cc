#include "libs/apis/enrolment.h"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/apis/kinds.h"
#include "libs/apis/stored_name.h"
#include "libs/apis/vpa.h"
#include "libs/base/hash.h"

namespace snug::apis {
namespace {

using nlohmann::json;

json TextOrNull(absl::string_view text) { return text.empty() ? json() : json(std::string(text)); }

json WriteContainerPolicies(const v1::SizingPolicy& policy) {
  json entries;
  for (const v1::ContainerPolicy& container : policy.containers()) {
    json& entry = entries.emplace_back(json{{"containerName", container.name()}});
    if (container.off()) entry["mode"] = "Off";
    if (container.leaves_limits()) entry["controlledValues"] = "RequestsOnly";
    if (!container.min_allowed().empty())
      entry["minAllowed"] = WriteQuantities(container.min_allowed());
    if (!container.max_allowed().empty())
      entry["maxAllowed"] = WriteQuantities(container.max_allowed());
  }
  return entries;
}

}  // namespace

void ReadEnrolment(Json object, EnrolmentAnnotations& annotations) {
  const Json metadata = object["metadata"];
  if (const Json mode = metadata["labels"][kModeLabel]) annotations[kModeLabel] = mode.String();
  const auto read = [&](const char* key) {
    if (const Json value = metadata["annotations"][key]) annotations[key] = value.String();
  };
  std::ranges::for_each(kEnrolmentAnnotations, read);
  std::ranges::for_each(kLimitAnnotations, read);
}

std::string EnrolledVpaName(const v1::ObjectRef& target) {
  const std::string name = "snug-" + StoredName(kUsageHistory, target.kind(), target.name());
  return IsObjectName(name) ? name
                            : absl::StrCat("snug-", absl::Hex(StableHash(name), absl::kZeroPad16));
}

std::string EnrolledVpaToJson(const v1::SizingPolicy& policy, const std::string& target_uid,
                              bool mode_in_annotation) {
  const absl::string_view mode = VpaModeName(policy.mode());
  const json target = {{"apiVersion", policy.target_api_version()},
                       {"kind", policy.target().kind()},
                       {"name", policy.target().name()}};
  json owner = target;
  owner["uid"] = target_uid;
  // Each null takes back what somebody may have added.
  json patch;
  patch["metadata"] = {
      {"labels", {{kEnrolledLabel, "true"}, {kProfileAnnotation, nullptr}}},
      {"annotations",
       {{kProfileAnnotation, TextOrNull(policy.profile())},
        {kLimitsAnnotation,
         policy.limit_rule() == v1::LIMIT_RULE_PROPORTIONAL ? kProportional : kRaiseOnly},
        {kUpdateModeAnnotation, TextOrNull(mode_in_annotation ? mode : "")}}}};
  // The UID of a custom workload that cannot be read is known only while it has pods.
  if (!target_uid.empty()) patch["metadata"]["ownerReferences"] = json::array({owner});
  patch["spec"] = {{"targetRef", target},
                   {"recommenders", json::array({{{"name", policy.recommender()}}})},
                   {"updatePolicy",
                    {{"updateMode", std::string(mode_in_annotation ? "Initial" : mode)},
                     {"minReplicas", nullptr},
                     {"evictionRequirements", nullptr},
                     {"evictAfterOOMSeconds", nullptr}}},
                   {"resourcePolicy", {{"containerPolicies", WriteContainerPolicies(policy)}}},
                   {"startupBoost", nullptr}};
  if (!policy.meta().uid().empty()) {
    patch["metadata"].update(GuardedPatch(policy.meta())["metadata"]);
    return Serialize(patch);
  }
  json object = {{"apiVersion", std::string(kVerticalPodAutoscaler.api_version)},
                 {"kind", std::string(kVerticalPodAutoscaler.name)},
                 {"metadata", {{"name", policy.meta().name()}}}};
  object.merge_patch(patch);
  return Serialize(object);
}

}  // namespace snug::apis
