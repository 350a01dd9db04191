#include "simulation/api_server.h"

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/resources/containers.h"

namespace snug::simulation {
namespace {

// A resize is a strategic merge patch, in which containers are matched by name.
absl::StatusOr<v1::Pod> Resized(v1::Pod pod, Json spec) {
  for (const auto& [list, changes] : spec.Members()) {
    for (const Json change : changes.Items()) {
      for (v1::Container& container : *pod.mutable_containers()) {
        if (container.name() != change["name"].Text()) continue;
        SNUG_RETURN_IF_ERROR(
            apis::ReadRequirements(change["resources"], *container.mutable_resources()));
      }
    }
  }
  return pod;
}

}  // namespace

absl::StatusOr<JsonDocument> ApiServer::FetchIfExists(const std::string& path,
                                                      const std::stop_token& /*stop*/) {
  return store_.Fetch(path);
}

absl::Status ApiServer::Apply(const apis::Kind& kind, const v1::ObjectMeta& object,
                              const kube::Patch& patch, const std::stop_token& /*stop*/) {
  if (kind.name == apis::kPod.name) return PatchPod(KeyOf(object), patch);
  return store_.Merge(kind, KeyOf(object), nlohmann::json::parse(patch.body));
}

absl::Status ApiServer::ApplyToStatus(const apis::Kind& kind, const v1::ObjectMeta& object,
                                      kube::Patch patch, const std::stop_token& stop) {
  return Apply(kind, object, patch, stop);
}

absl::Status ApiServer::Create(const apis::Kind& kind, const ObjectKey& key,
                               const kube::Patch& patch, const std::stop_token& /*stop*/) {
  if (patch.subresource != "eviction")
    return store_.Create(kind, key.ns, nlohmann::json::parse(patch.body));
  SNUG_ASSIGN_OR_RETURN(const JsonDocument eviction, JsonDocument::Parse(patch.body));
  const Json options = eviction["deleteOptions"];
  SNUG_ASSIGN_OR_RETURN(Pod* const pod, Find(key, options["preconditions"]));
  return world_.Evict(*pod, /*only_ask=*/static_cast<bool>(options["dryRun"]));
}

absl::Status ApiServer::Delete(const apis::Kind& kind, const v1::ObjectMeta& object,
                               const std::string& /*why*/, const std::stop_token& /*stop*/) {
  SNUG_RETURN_IF_ERROR(store_.Check(kind, KeyOf(object), apis::GuardedPatch(object)["metadata"]));
  store_.Erase(kind, KeyOf(object));
  return absl::OkStatus();
}

absl::Status ApiServer::Update(const std::function<void(rollout::ClusterBudgetState&)>& edit,
                               const std::stop_token& /*stop*/) {
  edit(budget_);
  return absl::OkStatus();
}

absl::Status ApiServer::CreateEvent(const apis::Kind& kind, const v1::ObjectMeta& object,
                                    const kube::Event& event, const std::stop_token& /*stop*/) {
  if (Pod* pod = kind.name == apis::kPod.name ? world_.FindPod(KeyOf(object)) : nullptr)
    world_.NoteEvent(*pod, event.reason, event.message, event.warning);
  return absl::OkStatus();
}

absl::StatusOr<Pod*> ApiServer::Find(const ObjectKey& key, Json metadata) const {
  // NOLINTNEXTLINE(misc-const-correctness): it is returned for the caller to change.
  Pod* const pod = world_.FindPod(key);
  if (pod == nullptr) return absl::NotFoundError(key.ToString() + " does not exist");
  const auto differs = [](Json expected, const std::string& stored) {
    return !expected.Text().empty() && expected.Text() != stored;
  };
  const v1::ObjectMeta& meta = pod->object.meta();
  if (differs(metadata["uid"], meta.uid()) ||
      differs(metadata["resourceVersion"], meta.resource_version()))
    return absl::AbortedError(key.ToString() + " has changed");
  return pod;
}

absl::Status ApiServer::PatchPod(const ObjectKey& key, const kube::Patch& patch) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument body, JsonDocument::Parse(patch.body));
  SNUG_ASSIGN_OR_RETURN(Pod* const pod, Find(key, body["metadata"]));
  if (patch.only_ask) return absl::OkStatus();
  ++pod_writes_;
  if (patch.subresource == "resize") {
    SNUG_ASSIGN_OR_RETURN(v1::Pod resized, Resized(pod->object, body["spec"]));
    return world_.Resize(*pod, std::move(resized));
  }
  for (const auto& [name, value] : body["metadata"]["annotations"].Members()) {
    pod->annotations.erase(std::string(name));
    if (value) pod->annotations.emplace(name, value.Text());
  }
  world_.NoteChange(*pod);
  return absl::OkStatus();
}

}  // namespace snug::simulation
