#include "tools/sandbox/demo_manifests.h"

#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/str_join.h>
#include <absl/strings/substitute.h>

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

}  // namespace

absl::StatusOr<std::vector<std::string>> ApplyAllButAutoscalers(
    const Kubectl& kubectl, const std::vector<ManifestSource>& sources) {
  std::set<std::string> namespaces;
  std::set<std::string> runtime_classes;
  std::vector<std::string> autoscalers;
  std::vector<std::string> others;
  for (const ManifestSource& source : sources) {
    SNUG_ASSIGN_OR_RETURN(const JsonDocument read,
                          Annotate(ReadObjects(kubectl, source), source.path));
    for (const Json object :
         read["kind"].Text() == "List" ? read["items"].Items() : std::vector{read.root()}) {
      const absl::string_view kind = object["kind"].Text();
      // The sandbox has one runtime, whichever handler a class names.
      if (kind == "RuntimeClass") continue;
      namespaces.insert(object["metadata"]["namespace"].String());
      runtime_classes.insert(RuntimeClassOf(object));
      (kind == "VerticalPodAutoscaler" ? autoscalers : others).push_back(object.Dump());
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
