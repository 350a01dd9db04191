#include "tools/sandbox/demo_manifests.h"

#include <set>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/substitute.h>
#include <nlohmann/json.hpp>

#include "libs/apis/kinds.h"
#include "libs/base/status.h"

namespace snug::sandbox {
namespace {

// kubectl does the reading, so a file means here what it means to a cluster.
absl::StatusOr<JsonDocument> ReadObjects(const Kubectl& kubectl, const ManifestSource& source) {
  SNUG_ASSIGN_OR_RETURN(const std::string text,
                        kubectl.Run({"apply", "--dry-run=client", "-o", "json", "-f",
                                     source.text ? "-" : source.path},
                                    source.text.value_or("")));
  return JsonDocument::Parse(text);
}

std::string RuntimeClassOf(Json object) {
  Json spec = object["spec"];
  if (spec["jobTemplate"]) spec = spec["jobTemplate"]["spec"];
  if (spec["template"]) spec = spec["template"]["spec"];
  return spec["runtimeClassName"].String();
}

// kubectl cannot read an object of a kind that the cluster does not know yet, so each
// definition is read alone.
absl::Status ApplyDefinitions(const Kubectl& kubectl, const ManifestSource& source) {
  if (!source.text || !absl::StrContains(*source.text, apis::kCrd.name)) return absl::OkStatus();
  for (const absl::string_view part : absl::StrSplit(*source.text, "\n---")) {
    if (!absl::StrContains(part, apis::kCrd.name)) continue;
    const absl::StatusOr<JsonDocument> read = ReadObjects(kubectl, {.text = std::string(part)});
    if (!read.ok() || (*read)["kind"].Text() != apis::kCrd.name) continue;
    SNUG_RETURN_IF_ERROR(kubectl.Apply(read->root().Dump()));
    SNUG_RETURN_IF_ERROR(kubectl
                             .Run({"wait", "--for=condition=Established",
                                   "crd/" + (*read)["metadata"]["name"].String()})
                             .status());
  }
  return absl::OkStatus();
}

bool AwaitsOwner(Json object) {
  return absl::c_any_of(object["metadata"]["ownerReferences"].Items(),
                        [](Json owner) { return !owner["uid"]; });
}

// No operator runs here, so the manifests hold what it would make, and cannot know the owner's UID.
absl::Status ApplyOwned(const Kubectl& kubectl, const std::string& text) {
  nlohmann::json object = nlohmann::json::parse(text);
  SNUG_ASSIGN_OR_RETURN(const JsonDocument read, JsonDocument::Parse(text));
  const std::vector<Json> owners = read["metadata"]["ownerReferences"].Items();
  for (size_t i = 0; i < owners.size(); ++i) {
    if (owners[i]["uid"]) continue;
    const std::string name =
        absl::StrCat(owners[i]["kind"].Text(), ".", apis::GroupOf(owners[i]["apiVersion"].Text()),
                     "/", owners[i]["name"].Text());
    SNUG_ASSIGN_OR_RETURN(
        const std::string uid,
        Annotate(kubectl.Run({"get", "-o=jsonpath={.metadata.uid}", "-n",
                              read["metadata"]["namespace"].String(), "--", name}),
                 "the owner of " + read["metadata"]["name"].String()));
    object["metadata"]["ownerReferences"][i]["uid"] = uid;
  }
  return kubectl.Apply(object.dump());
}

}  // namespace

absl::StatusOr<std::vector<std::string>> ApplyAllButAutoscalers(
    const Kubectl& kubectl, const std::vector<ManifestSource>& sources) {
  std::set<std::string> namespaces;
  std::set<std::string> runtime_classes;
  std::vector<std::string> autoscalers;
  std::vector<std::string> others;
  std::vector<std::string> owned;
  for (const ManifestSource& source : sources) {
    SNUG_RETURN_IF_ERROR(Annotate(ApplyDefinitions(kubectl, source), source.path));
    SNUG_ASSIGN_OR_RETURN(const JsonDocument read,
                          Annotate(ReadObjects(kubectl, source), source.path));
    for (const Json object :
         read["kind"].Text() == "List" ? read["items"].Items() : std::vector{read.root()}) {
      const absl::string_view kind = object["kind"].Text();
      // The sandbox has one runtime, whichever handler a class names.
      if (kind == "RuntimeClass") continue;
      namespaces.insert(object["metadata"]["namespace"].String());
      runtime_classes.insert(RuntimeClassOf(object));
      std::vector<std::string>& workloads = AwaitsOwner(object) ? owned : others;
      (kind == "VerticalPodAutoscaler" ? autoscalers : workloads).push_back(object.Dump());
    }
  }
  namespaces.erase("");
  runtime_classes.erase("");

  std::vector<std::string> objects;
  objects.reserve(namespaces.size() + runtime_classes.size());
  for (const std::string& name : namespaces) {
    objects.push_back(absl::Substitute(
        R"({"apiVersion":"v1","kind":"Namespace","metadata":{"name":"$0"}})", name));
  }
  for (const std::string& name : runtime_classes) {
    objects.push_back(absl::Substitute(
        R"({"apiVersion":"node.k8s.io/v1","kind":"RuntimeClass","metadata":{"name":"$0"},"handler":"runc"})",
        name));
  }
  if (!objects.empty()) SNUG_RETURN_IF_ERROR(kubectl.Apply(absl::StrJoin(objects, "\n")));
  // A bare pod is refused until its namespace has this account.
  for (const std::string& name : namespaces) {
    SNUG_RETURN_IF_ERROR(
        kubectl.Run({"wait", "--for=create", "serviceaccount/default", "-n", name}).status());
  }
  if (!others.empty()) SNUG_RETURN_IF_ERROR(kubectl.Apply(absl::StrJoin(others, "\n")));
  for (const std::string& object : owned) SNUG_RETURN_IF_ERROR(ApplyOwned(kubectl, object));
  return autoscalers;
}

std::string InPlaceAutoscaler(const std::string& ns, const v1::ObjectRef& workload) {
  return absl::Substitute(R"(apiVersion: autoscaling.k8s.io/v1
kind: VerticalPodAutoscaler
metadata: {namespace: "$0", name: "$1-$3"}
spec:
  targetRef: {kind: "$2", name: "$1"}
  updatePolicy: {updateMode: InPlace}
)",
                          ns, workload.name(), workload.kind(),
                          absl::AsciiStrToLower(workload.kind()));
}

}  // namespace snug::sandbox
