#include "libs/apis/katalyst.h"

#include <ranges>

#include <absl/algorithm/container.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "libs/apis/container_policies.h"
#include "libs/apis/fields.h"
#include "libs/apis/kinds.h"
#include "libs/base/status.h"
#include "libs/resources/selector.h"

namespace snug::apis {
namespace {

using nlohmann::json;

constexpr const char* kNameAnnotation = "vpa.katalyst.kubewharf.io/name";
constexpr const char* kRecommendationAnnotation = "vpa.katalyst.kubewharf.io/recName";
constexpr const char* kSelectorAnnotation = "vpa.katalyst.kubewharf.io/selector";

// Both kinds hold the same two lists, under different names.
struct Shape {
  const char* containers;
  const char* pods;
  const char* target;
  bool has_bounds;
};
constexpr Shape kInVpa{"containerResources", "podResources", "target", true};
constexpr Shape kInRecommendation{"containerRecommendations", "podRecommendations", "resources",
                                  false};

absl::Status ReadSide(Json side, const Shape& shape, v1::SizingSide& read) {
  absl::Status status = ReadQuantities(side, shape.target, *read.mutable_target());
  status.Update(ReadQuantities(side, "uncappedTarget", *read.mutable_uncapped_target()));
  status.Update(ReadQuantities(side, "lowerBound", *read.mutable_lower_bound()));
  status.Update(ReadQuantities(side, "upperBound", *read.mutable_upper_bound()));
  status.Update(ReadQuantities(side, "current", *read.mutable_current()));
  return status;
}

absl::Status ReadEntries(Json entries, const std::string& pod, const Shape& shape,
                         SizingList& sizes) {
  for (const Json entry : entries.Items()) {
    if (entry["containerName"].Text().empty()) continue;
    v1::ContainerSizing& sizing = *sizes.Add();
    sizing.set_pod(pod);
    sizing.set_container(entry["containerName"].String());
    absl::Status status;
    if (entry["requests"])
      status.Update(
          Annotate(ReadSide(entry["requests"], shape, *sizing.mutable_requests()), "requests"));
    if (entry["limits"])
      status.Update(Annotate(ReadSide(entry["limits"], shape, *sizing.mutable_limits()), "limits"));
    SNUG_RETURN_IF_ERROR(Annotate(status, "container " + sizing.container()));
  }
  return absl::OkStatus();
}

absl::Status ReadSizes(Json parent, const Shape& shape, SizingList& sizes) {
  SNUG_RETURN_IF_ERROR(
      Annotate(ReadEntries(parent[shape.containers], "", shape, sizes), shape.containers));
  for (const Json pod : parent[shape.pods].Items()) {
    if (pod["podName"].Text().empty()) continue;
    SNUG_RETURN_IF_ERROR(Annotate(
        ReadEntries(pod["containerRecommendations"], pod["podName"].String(), shape, sizes),
        shape.pods));
  }
  return absl::OkStatus();
}

json WriteSide(const v1::SizingSide& side, const Shape& shape) {
  json written = json::object();
  const auto write = [&](const char* field, const QuantityMap& quantities) {
    if (!quantities.empty()) written[field] = WriteQuantities(quantities);
  };
  write(shape.target, side.target());
  if (!shape.has_bounds) return written;
  write("uncappedTarget", side.uncapped_target());
  write("lowerBound", side.lower_bound());
  write("upperBound", side.upper_bound());
  write("current", side.current());
  return written;
}

// An empty list is null, which removes it.
json WriteSizes(const SizingList& sizes, const Shape& shape) {
  json parent = {{shape.containers, nullptr}, {shape.pods, nullptr}};
  for (const v1::ContainerSizing& sizing : sizes) {
    json entry = {{"containerName", sizing.container()}};
    if (sizing.has_requests()) entry["requests"] = WriteSide(sizing.requests(), shape);
    if (sizing.has_limits()) entry["limits"] = WriteSide(sizing.limits(), shape);
    json& pods = parent[shape.pods];
    if (!sizing.pod().empty() && (pods.empty() || pods.back()["podName"] != sizing.pod())) {
      pods.push_back({{"podName", sizing.pod()}});
    }
    (sizing.pod().empty() ? parent[shape.containers] : pods.back()["containerRecommendations"])
        .push_back(entry);
  }
  return parent;
}

json WriteStatus(const SizingList& sizes, const ConditionList& conditions, const Shape& shape) {
  json status = WriteSizes(sizes, shape);
  status["conditions"] = WriteConditions(conditions);
  return status;
}

json OrNull(const std::string& text) { return text.empty() ? json() : json(text); }

absl::Status ReadStrategies(Json strategies, v1::SizingPolicy& policy) {
  const absl::string_view updating = strategies["podUpdatingStrategy"].Text();
  if (updating.empty() || updating == "Off") policy.set_mode(v1::UPDATE_MODE_OFF);
  if (updating == "Recreate") policy.set_mode(v1::UPDATE_MODE_RECREATE);
  if (updating == "Inplace") policy.set_mode(v1::UPDATE_MODE_IN_PLACE);
  if (updating == "BestEffortInplace") policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  if (policy.mode() == v1::UPDATE_MODE_UNSPECIFIED)
    return Invalid("podUpdatingStrategy: unknown value \"", updating, "\"");

  // Upstream's schema has only the long spellings, and its code only the short ones.
  const absl::string_view matching =
      absl::StripPrefix(strategies["podMatchingStrategy"].Text(), "PodMatchingStrategy");
  if (matching == "ForFreshPod" || matching == "ForHistoricalPod") {
    policy.mutable_katalyst()->set_pod_age(matching == "ForFreshPod" ? v1::POD_AGE_NEWER
                                                                     : v1::POD_AGE_OLDER);
  } else if (!matching.empty() && matching != "All") {
    return Invalid("podMatchingStrategy: unknown value \"", matching, "\"");
  }
  policy.mutable_katalyst()->set_only_named_pods(strategies["podApplyStrategy"].Text() == "Pod");
  return absl::OkStatus();
}

absl::StatusOr<v1::ContainerPolicy> ReadContainerPolicy(Json entry) {
  v1::ContainerPolicy policy;
  policy.set_name(entry["containerName"].String());
  const std::vector<Json> controlled = entry["controlledResources"].Items();
  policy.set_leaves_cpu(!controlled.empty());
  policy.set_leaves_memory(true);
  for (const Json name : controlled) {
    if (name.Text() != "cpu" && name.Text() != "memory")
      return Invalid(name.Text(), " is not a supported controlled resource");
    name.Text() == "cpu" ? policy.set_leaves_cpu(false) : policy.set_leaves_memory(false);
  }
  policy.set_leaves_limits(entry["controlledValues"].Text() == "RequestsOnly");
  policy.set_leaves_requests(entry["controlledValues"].Text() == "LimitsOnly");
  policy.set_may_restart(entry["resourceResizePolicy"].Text() == "Restart");
  SNUG_RETURN_IF_ERROR(ReadQuantities(entry, "minAllowed", *policy.mutable_min_allowed()));
  SNUG_RETURN_IF_ERROR(ReadQuantities(entry, "maxAllowed", *policy.mutable_max_allowed()));
  for (const auto& [name, max] : policy.max_allowed()) {
    if (Find(policy.min_allowed(), name) > FromProto(max))
      return Invalid("minAllowed > maxAllowed in container policy");
  }
  return policy;
}

}  // namespace

absl::Status ValidateKatalystVpa(Json object, bool target_is_taken) {
  const std::vector<Json> entries = object["spec"]["resourcePolicy"]["containerPolicies"].Items();
  if (absl::c_any_of(entries, [](Json entry) { return entry["containerName"].Text().empty(); })) {
    return Invalid("container name in pod policy can't be nil");
  }
  if (target_is_taken) return Invalid("different vpa have same target reference");
  for (size_t i = 0; i < entries.size(); ++i) {
    SNUG_RETURN_IF_ERROR(Annotate(ReadContainerPolicy(entries[i]).status(),
                                  absl::StrCat("spec.resourcePolicy.containerPolicies[", i, "]")));
  }
  return absl::OkStatus();
}

absl::StatusOr<v1::SizingPolicy> PolicyFromKatalystVpa(Json object) {
  const Json spec = object["spec"];
  const Json metadata = object["metadata"];
  v1::SizingPolicy policy;
  *policy.mutable_meta() = ReadMeta(object);
  ReadLabels(object, *policy.mutable_meta());
  *policy.mutable_target() = ReadRef(spec["targetRef"]);
  policy.set_recommender(spec["resourcePolicy"]["algorithmPolicy"]["recommender"].String());
  *policy.mutable_status()->mutable_conditions() = ReadConditions(object["status"]);

  v1::KatalystSizing& katalyst = *policy.mutable_katalyst();
  katalyst.set_target_api_version(spec["targetRef"]["apiVersion"].String());
  katalyst.set_recommendation_name(metadata["annotations"][kRecommendationAnnotation].String());
  katalyst.set_goes_with_target(
      metadata["annotations"]["vpa.katalyst.kubewharf.io/retentionPolicy"].Text() == "retain");
  katalyst.set_owners_json(metadata["ownerReferences"].Dump());
  SNUG_RETURN_IF_ERROR(
      Annotate(ReadSizes(object["status"], kInVpa, *katalyst.mutable_sizes()), "status"));

  absl::Status valid = ValidateKatalystVpa(object, /*target_is_taken=*/false);
  valid.Update(Annotate(ReadStrategies(spec["updatePolicy"], policy), "spec.updatePolicy"));
  if (!valid.ok()) {
    katalyst.set_problem(std::string(valid.message()));
    policy.set_mode(v1::UPDATE_MODE_OFF);
    return policy;
  }
  // Of several entries for one container, the last wins.
  SNUG_ASSIGN_OR_RETURN(const std::vector<Json> entries, ReadContainerPolicies(spec));
  for (const Json entry : std::views::reverse(entries)) {
    SNUG_ASSIGN_OR_RETURN(*policy.add_containers(), ReadContainerPolicy(entry));
  }
  return policy;
}

absl::StatusOr<v1::Recommendation> RecommendationFromJson(Json object) {
  v1::Recommendation recommendation;
  *recommendation.mutable_meta() = ReadMeta(object);
  if (const std::vector<Json> owners = object["metadata"]["ownerReferences"].Items();
      owners.size() == 1) {
    recommendation.set_owner_name(owners.front()["name"].String());
    recommendation.set_owner_uid(owners.front()["uid"].String());
  }
  SNUG_RETURN_IF_ERROR(Annotate(
      ReadSizes(object["spec"], kInRecommendation, *recommendation.mutable_proposed()), "spec"));
  // Each becomes a larger entry of the VPA's status, which must fit on the bus.
  constexpr int kMostEntries = 500;
  if (recommendation.proposed_size() > kMostEntries)
    return Invalid("spec: more than ", kMostEntries, " containers in all");
  // The status is Snug's to write, so what cannot be read of it is simply replaced.
  ReadSizes(object["status"], kInRecommendation, *recommendation.mutable_accepted()).IgnoreError();
  *recommendation.mutable_conditions() = ReadConditions(object["status"]);
  return recommendation;
}

void ReadKatalystAnnotations(Json annotations, v1::Workload& workload) {
  workload.set_opted_in(annotations["vpa.katalyst.kubewharf.io/enable"].Text() == "true");
  workload.set_policy_name(annotations[kNameAnnotation].String());
  if (annotations[kSelectorAnnotation].Text().empty()) return;
  absl::StatusOr<Selector> selector = ParseSelector(annotations[kSelectorAnnotation].Text());
  if (selector.ok()) {
    *workload.mutable_policy_selector() = *std::move(selector);
  } else {
    workload.set_opted_in(false);
    workload.set_policy_selector_error(
        absl::StrCat("annotation ", kSelectorAnnotation, ": ", selector.status().message()));
  }
}

bool LosesFields(Json crd) {
  return crd["spec"]["conversion"]["strategy"].Text() != "Webhook" &&
         absl::c_any_of(crd["spec"]["versions"].Items(), [](Json version) {
           return version["storage"].Bool() && version["name"].Text() != "v1alpha1";
         });
}

std::optional<std::string> KatalystStatusPatch(const v1::SizingPolicy& vpa, const SizingList& sizes,
                                               const ConditionList& conditions) {
  return StatusPatch(vpa.meta(),
                     WriteStatus(vpa.katalyst().sizes(), vpa.status().conditions(), kInVpa),
                     WriteStatus(sizes, conditions, kInVpa));
}

std::optional<std::string> KatalystLinksPatch(const v1::SizingPolicy& vpa,
                                              const std::string& recommendation,
                                              const v1::Workload* target, const Kind* kind) {
  const json unchanged = GuardedPatch(vpa.meta());
  json patch = unchanged;
  if (recommendation != vpa.katalyst().recommendation_name()) {
    patch["metadata"]["annotations"][kRecommendationAnnotation] = OrNull(recommendation);
  }
  if (target != nullptr && kind != nullptr) {
    json owners = json::parse(vpa.katalyst().owners_json(), nullptr, /*allow_exceptions=*/false);
    if (!owners.is_array()) owners = json::array();
    const auto owner = absl::c_find_if(owners, [&](const json& each) {
      return each.is_object() && each.value("uid", json()) == target->meta().uid();
    });
    if ((owner != owners.end()) != vpa.katalyst().goes_with_target()) {
      if (owner != owners.end()) {
        owners.erase(owner);
      } else {
        owners.push_back({{"apiVersion", std::string(kind->api_version)},
                          {"kind", target->kind()},
                          {"name", target->meta().name()},
                          {"uid", target->meta().uid()}});
      }
      patch["metadata"]["ownerReferences"] = owners;
    }
  }
  return patch == unchanged ? std::nullopt : std::optional(Serialize(patch));
}

std::optional<std::string> WorkloadLinkPatch(const v1::Workload& workload, const std::string& vpa) {
  if (workload.policy_name() == vpa) return std::nullopt;
  json patch = GuardedPatch(workload.meta());
  patch["metadata"]["annotations"][kNameAnnotation] = OrNull(vpa);
  return Serialize(patch);
}

std::optional<std::string> RecommendationStatusPatch(const v1::Recommendation& recommendation,
                                                     const SizingList& sizes,
                                                     const ConditionList& conditions) {
  return StatusPatch(
      recommendation.meta(),
      WriteStatus(recommendation.accepted(), recommendation.conditions(), kInRecommendation),
      WriteStatus(sizes, conditions, kInRecommendation));
}

std::string RecommendationSpecPatch(const v1::Recommendation& recommendation,
                                    const SizingList& sizes) {
  json patch = GuardedPatch(recommendation.meta());
  patch["spec"] = WriteSizes(sizes, kInRecommendation);
  return Serialize(patch);
}

std::string NewRecommendation(const v1::SizingPolicy& vpa, const SizingList& sizes) {
  const json owner = {{"apiVersion", std::string(kKatalystVpa.api_version)},
                      {"kind", std::string(kKatalystVpa.name)},
                      {"name", vpa.meta().name()},
                      {"uid", vpa.meta().uid()},
                      {"controller", true}};
  json metadata = {{"name", vpa.meta().name()}, {"ownerReferences", json::array({owner})}};
  for (const auto& [key, value] : vpa.meta().labels()) metadata["labels"][key] = value;
  return Serialize({{"apiVersion", std::string(kKatalystRecommendation.api_version)},
                    {"kind", std::string(kKatalystRecommendation.name)},
                    {"metadata", metadata},
                    {"spec", WriteSizes(sizes, kInRecommendation)}});
}

}  // namespace snug::apis
