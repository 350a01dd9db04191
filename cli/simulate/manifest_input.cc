#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <nlohmann/json.hpp>

#include "cli/simulate/cluster_input.h"
#include "cli/simulate/manifest_checks.h"
#include "cli/simulate/manifest_defaults.h"
#include "cli/simulate/manifest_objects.h"
#include "libs/apis/fields.h"
#include "libs/base/go_json.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

using nlohmann::json;

constexpr std::array kOtherKinds{apis::kPod,
                                 apis::kNamespace,
                                 apis::kNode,
                                 apis::kLimitRange,
                                 apis::kResourceQuota,
                                 apis::kHorizontalPodAutoscaler,
                                 apis::kDisruptionBudget,
                                 apis::kVerticalPodAutoscaler,
                                 apis::kKatalystVpa,
                                 apis::kSimpleAutoScaler,
                                 apis::kElasticQuotas[0],
                                 apis::kElasticQuotas[1]};
constexpr absl::string_view kOtherAutoscalers[] = {"ScaledObject", "ScaledJob",
                                                   "MultidimPodAutoscaler"};

// In any case. Null for a kind that is not read.
const apis::Kind* KindOf(Json object) {
  const absl::string_view group = apis::GroupOf(object["apiVersion"].Text());
  const auto matches = [&](const apis::Kind& kind) {
    return absl::EqualsIgnoreCase(object["kind"].Text(), kind.name) &&
           (!workloads::IsCustomGroup(group) || group == kind.Group());
  };
  if (const auto* kind = absl::c_find_if(workloads::kKinds, matches);
      kind != workloads::kKinds.end())
    return kind;
  const auto* kind = absl::c_find_if(kOtherKinds, matches);
  return kind == kOtherKinds.end() ? nullptr : kind;
}

absl::StatusOr<JsonDocument> Parsed(const json& object) {
  return ParseGoJson(apis::Serialize(object));
}

class ManifestReader {
 public:
  explicit ManifestReader(std::string ns) : ns_(std::move(ns)) {
    input_.choice.snapshot = std::make_unique<ClusterSnapshot>(Installation());
  }

  absl::Status Take(json& object, const std::string& place) {
    SNUG_ASSIGN_OR_RETURN(const JsonDocument given, Parsed(object));
    const apis::Kind* kind = KindOf(given.root());
    ObjectKey key{given["metadata"]["namespace"].String(), given["metadata"]["name"].String()};
    if (key.ns.empty()) key.ns = ns_;
    if (kind == nullptr) {
      const std::string name = given["kind"].String();
      if (absl::c_any_of(name, [](unsigned char c) { return !absl::ascii_isalnum(c) && c != '-'; }))
        return Invalid("the kind \"", ShortUtf8(name), "\" is not plain letters and digits");
      TakeOther(given.root(), key);
      return absl::OkStatus();
    }
    if (given["kind"].Text() != kind->name)
      return Invalid("the kind ", given["kind"].Dump(), " is spelt ", kind->name);
    if (kind->name == apis::kNode.name || kind->name == apis::kNamespace.name) key.ns.clear();
    absl::Status status = CheckManifest(*kind, given.root());
    if (status.ok()) status = Add(*kind, key, object, place);
    if (key.name.empty()) return Annotate(status, kind->name);
    return Annotate(status, absl::StrCat(kind->name, " ", ShortUtf8(key.ToString())));
  }

  ClusterInput Finish() {
    input_.choice.workloads = input_.choice.snapshot->AllWorkloads();
    for (const Workload& each : input_.choice.workloads)
      custom_workloads_.erase(absl::StrCat(each.ns, "/", each.ref.kind(), "/", each.ref.name()));
    for (const std::string& name : custom_workloads_)
      input_.notes.Add("A custom workload is known only by its pods, so these are left out", name);
    return std::move(input_);
  }

 private:
  absl::Status Add(const apis::Kind& kind, const ObjectKey& key, json& object,
                   const std::string& place) {
    // Manifests that were copied from one another may share the UIDs that they have.
    const std::string uid = MadeUpUid(kind.Id(), key);
    if (const auto [first, is_new] = places_.emplace(uid, place); !is_new)
      return Invalid("it is also at ", first->second);
    object["metadata"].update({{"namespace", key.ns}, {"uid", uid}});
    FillDefaults(kind, object);
    SNUG_ASSIGN_OR_RETURN(const JsonDocument filled, Parsed(object));
    input_.details.Add(kind, filled.root());
    if (kind.name == apis::kDisruptionBudget.name) return absl::OkStatus();
    return input_.choice.snapshot->Add(kind, filled.root());
  }

  void TakeOther(Json object, const ObjectKey& key) {
    const Json spec = object["spec"];
    const std::string name = absl::StrCat(key.ns, "/", object["kind"].Text(), "/", key.name);
    if (absl::c_linear_search(kOtherAutoscalers, object["kind"].Text())) {
      input_.notes.Add("Autoscalers of these kinds are not simulated", name);
    } else if (spec["template"]["spec"]["containers"] || spec["jobTemplate"] ||
               spec["workloadRef"]) {
      custom_workloads_.insert(name);
    }
  }

  const std::string ns_;
  ClusterInput input_;
  // By UID.
  std::map<std::string, std::string> places_;
  std::set<std::string> custom_workloads_;
};

}  // namespace

absl::StatusOr<ClusterInput> ReadManifestInput(const std::vector<std::string>& paths,
                                               const std::string& ns) {
  ManifestReader reader(ns);
  SNUG_RETURN_IF_ERROR(ForEachManifest(
      paths, [&](json& object, const std::string& place) { return reader.Take(object, place); }));
  ClusterInput input = reader.Finish();
  if (!input.choice.workloads.empty()) return input;
  return Invalid(absl::StrJoin(paths, ", "),
                 ": there is no workload, such as a Deployment, a StatefulSet, a CronJob or a Pod");
}

}  // namespace snug::cli
