#include "libs/apis/pod_patch.h"

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/apis/pod_notes.h"
#include "libs/base/field_path.h"
#include "libs/resources/containers.h"
#include "libs/resources/size.h"

namespace snug::apis {
namespace {

const char* ListOf(const v1::Container& container) {
  return IsRegular(container) ? "containers" : "initContainers";
}

// Only the values that differ, in the shape of a container's `resources`.
nlohmann::json ChangedResources(const v1::Container& before, const v1::Container& after) {
  nlohmann::json changed;
  for (const Resource resource : kResources) {
    const Size from = SizeOf(before.resources(), resource);
    const Size to = SizeOf(after.resources(), resource);
    if (to.request && to.request != from.request) {
      changed["requests"][NameOf(resource)] = to.request->ToString();
    }
    if (to.limit && to.limit != from.limit)
      changed["limits"][NameOf(resource)] = to.limit->ToString();
  }
  return changed;
}

// Sets the members of `values` below `path`. An `add` needs its parent to exist and replaces what
// is there, and a patch that does not apply fails the pod even under `failurePolicy: Ignore`. So
// this descends exactly as far as the object does.
// NOLINTNEXTLINE(misc-no-recursion): no deeper than `values`, which has three levels.
void AddOperations(Json existing, const std::string& path, const nlohmann::json& values,
                   nlohmann::json& operations) {
  if (!existing.IsObject() || !values.is_object()) {
    operations.push_back({{"op", "add"}, {"path", path}, {"value", values}});
    return;
  }
  for (const auto& [key, value] : values.items()) {
    AddOperations(existing[key], path + PointerToken(key), value, operations);
  }
}

}  // namespace

std::optional<std::string> NotesPatch(const v1::Pod& pod, const v1::Pod& planned) {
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
    const nlohmann::json changed = ChangedResources(container, planned.containers(i));
    if (changed.is_null()) continue;
    patch["spec"][ListOf(container)].push_back(
        {{"name", container.name()}, {"resources", changed}});
  }
  return Serialize(patch);
}

std::string StatusLabelPatch(const v1::Pod& pod, const std::string& container,
                             v1::Activity activity) {
  nlohmann::json patch = {{"metadata", {{"uid", pod.meta().uid()}}}};
  patch["metadata"]["labels"][absl::StrCat(kStatusLabelPrefix, container)] =
      activity == v1::ACTIVITY_ASLEEP ? "SCALED_DOWN" : "RUNNING";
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
  nlohmann::json operations = nlohmann::json::array();
  int next = 0;
  for (const char* list : {"initContainers", "containers"}) {
    const std::vector<Json> specs = object["spec"][list].Items();
    for (size_t i = 0; i < specs.size(); ++i, ++next) {
      const nlohmann::json changed =
          ChangedResources(pod.containers(next), planned.containers(next));
      if (changed.is_null()) continue;
      AddOperations(specs[i]["resources"], absl::StrCat("/spec/", list, "/", i, "/resources"),
                    changed, operations);
    }
  }
  nlohmann::json metadata;
  for (const auto& [key, value] : NoteChanges(pod, planned)) {
    if (value) metadata["annotations"][key] = *value;
  }
  if (!metadata.is_null()) AddOperations(object["metadata"], "/metadata", metadata, operations);
  return Serialize(operations);
}

}  // namespace snug::apis
