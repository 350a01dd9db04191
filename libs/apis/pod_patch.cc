#include "libs/apis/pod_patch.h"

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/apis/pod_annotations.h"
#include "libs/base/field_path.h"
#include "libs/base/json_text.h"
#include "libs/resources/containers.h"
#include "libs/resources/size.h"

namespace snug::apis {
namespace {

const char* ListOf(const v1::Container& container) {
  return IsRegular(container) ? "containers" : "initContainers";
}

// Maps of strings by name, as a container's `resources` and an object's `metadata` hold them.
using Sections = std::map<std::string, std::map<std::string, std::string>>;

// Only the values that differ.
Sections ChangedResources(const v1::Requirements& before, const v1::Requirements& after) {
  Sections changed;
  for (const Resource resource : kResources) {
    const Size from = SizeOf(before, resource);
    const Size to = SizeOf(after, resource);
    if (to.request && to.request != from.request) {
      changed["requests"][NameOf(resource)] = to.request->ToString();
    }
    if (to.limit && to.limit != from.limit)
      changed["limits"][NameOf(resource)] = to.limit->ToString();
  }
  return changed;
}

// Sets the values of `sections` below `path`. An `add` needs its parent to exist and replaces what
// is there, and a patch that does not apply fails the pod even under `failurePolicy: Ignore`. So
// this descends exactly as far as the object does.
void AddOperations(Json existing, const std::string& path, const Sections& sections,
                   std::string& operations) {
  const auto add = [&](const std::string& at, const auto& value) {
    absl::StrAppend(&operations, operations.empty() ? "" : ",", R"({"op":"add","path":)",
                    JsonText(at), R"(,"value":)", JsonText(value), "}");
  };
  if (!sections.empty() && !existing.IsObject()) return add(path, sections);
  for (const auto& [name, values] : sections) {
    const std::string section = path + PointerToken(name);
    if (!existing[name].IsObject()) {
      add(section, values);
      continue;
    }
    for (const auto& [key, value] : values) add(section + PointerToken(key), value);
  }
}

}  // namespace

std::optional<std::string> AnnotationsPatch(const v1::Pod& pod, const v1::Pod& planned) {
  const AnnotationChanges changes = NoteChanges(pod, planned);
  if (changes.empty()) return std::nullopt;
  nlohmann::json patch = GuardedPatch(pod.meta());
  for (const auto& [key, value] : changes) {
    patch["metadata"]["annotations"][key] = value ? nlohmann::json(*value) : nlohmann::json();
  }
  return Serialize(patch);
}

std::string ResizePatch(const v1::Pod& pod, const v1::Pod& planned) {
  nlohmann::json patch = GuardedPatch(pod.meta());
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& container = pod.containers(i);
    const Sections changed =
        ChangedResources(container.resources(), planned.containers(i).resources());
    if (changed.empty()) continue;
    patch["spec"][ListOf(container)].push_back(
        {{"name", container.name()}, {"resources", changed}});
  }
  if (const Sections changed = ChangedResources(pod.pod_resources(), planned.pod_resources());
      !changed.empty())
    patch["spec"]["resources"] = changed;
  return Serialize(patch);
}

std::string StatusLabelPatch(const v1::Pod& pod, const std::string& container,
                             v1::Activity activity) {
  nlohmann::json patch = {{"metadata", {{"uid", pod.meta().uid()}}}};
  patch["metadata"]["labels"][absl::StrCat(kStatusLabelPrefix, container)] =
      activity == v1::ACTIVITY_ASLEEP ? "SCALED_DOWN" : "RUNNING";
  return Serialize(patch);
}

std::string PodSecurityProbe(const v1::Pod& pod) {
  nlohmann::json patch;
  if (const auto first = std::ranges::find_if(pod.containers(), IsRegular);
      first != pod.containers().end())
    patch["spec"]["containers"].push_back(
        {{"name", first->name()}, {"image", "dry-run.invalid/snug"}});
  patch["metadata"]["uid"] = pod.meta().uid();
  return Serialize(patch);
}

std::string EvictionOf(const v1::Pod& pod, bool only_ask) {
  nlohmann::json options = {{"preconditions", {{"uid", pod.meta().uid()}}}};
  if (only_ask) options["dryRun"].push_back("All");
  return Serialize({{"apiVersion", "policy/v1"},
                    {"kind", "Eviction"},
                    {"metadata", {{"name", pod.meta().name()}}},
                    {"deleteOptions", options}});
}

std::string AdmissionPatch(Json object, const v1::Pod& pod, const v1::Pod& planned) {
  std::string operations;
  int next = 0;
  for (const char* list : {"initContainers", "containers"}) {
    const std::vector<Json> specs = object["spec"][list].Items();
    for (size_t i = 0; i < specs.size(); ++i, ++next) {
      AddOperations(
          specs[i]["resources"], absl::StrCat("/spec/", list, "/", i, "/resources"),
          ChangedResources(pod.containers(next).resources(), planned.containers(next).resources()),
          operations);
    }
  }
  AddOperations(object["spec"]["resources"], "/spec/resources",
                ChangedResources(pod.pod_resources(), planned.pod_resources()), operations);
  Sections metadata;
  for (auto& [key, value] : NoteChanges(pod, planned)) {
    if (value) metadata["annotations"][key] = *std::move(value);
  }
  AddOperations(object["metadata"], "/metadata", metadata, operations);
  return absl::StrCat("[", operations, "]");
}

}  // namespace snug::apis
