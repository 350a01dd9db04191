#include "libs/kube/object_store.h"

#include <absl/strings/str_cat.h>

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::kube {

using nlohmann::json;

void ObjectStore::Watch(const apis::Kind& kind, Watcher watcher) {
  watchers_[kind.Id()] = std::move(watcher);
  for (const auto& [path, object] : objects_) {
    const json& metadata = object.at("metadata");
    const ObjectKey key{metadata.at("namespace"), metadata.at("name")};
    if (path == kind.Path(key)) Queue(kind, key, apis::Serialize(object));
  }
}

void ObjectStore::StopWatching() {
  undelivered_.clear();
  watchers_.clear();
}

void ObjectStore::Deliver() {
  for (; !undelivered_.empty(); undelivered_.pop_front()) undelivered_.front()();
}

JsonDocument ObjectStore::Fetch(const std::string& path) const {
  const auto found = objects_.find(path);
  if (found == objects_.end()) return {};
  return JsonDocument::Parse(apis::Serialize(found->second)).value_or(JsonDocument());
}

const json& ObjectStore::At(const apis::Kind& kind, const ObjectKey& key) const {
  return objects_.at(kind.Path(key));
}

absl::Status ObjectStore::Check(const apis::Kind& kind, const ObjectKey& key,
                                const json& metadata) const {
  const auto stored = objects_.find(kind.Path(key));
  if (stored == objects_.end()) return absl::NotFoundError(key.ToString() + " does not exist");
  for (const char* field : {"uid", "resourceVersion"}) {
    const std::string expected = metadata.value(field, "");
    if (!expected.empty() && expected != stored->second.at("metadata").value(field, ""))
      return absl::AbortedError(key.ToString() + " has changed");
  }
  return absl::OkStatus();
}

absl::Status ObjectStore::Create(const apis::Kind& kind, const std::string& ns, json object) {
  const ObjectKey key{ns, object["metadata"]["name"].get<std::string>()};
  if (objects_.contains(kind.Path(key))) return absl::AbortedError("it already exists");
  Insert(kind, key, std::move(object));
  return absl::OkStatus();
}

absl::Status ObjectStore::Merge(const apis::Kind& kind, const ObjectKey& key, const json& patch) {
  SNUG_RETURN_IF_ERROR(Check(kind, key, patch.value("metadata", json::object())));
  json& object = objects_.at(kind.Path(key));
  object.merge_patch(patch);
  NoteChange(kind, key, object);
  return absl::OkStatus();
}

void ObjectStore::Insert(const apis::Kind& kind, const ObjectKey& key, json object) {
  object["apiVersion"] = std::string(kind.api_version);
  object["kind"] = std::string(kind.name);
  json& metadata = object["metadata"];
  metadata["namespace"] = key.ns;
  metadata["name"] = key.name;
  metadata["uid"] = absl::StrCat("uid-", version_);
  metadata["creationTimestamp"] = FormatSeconds(clock_.Now());
  Replace(kind, key, std::move(object));
}

void ObjectStore::Replace(const apis::Kind& kind, const ObjectKey& key, json object) {
  NoteChange(kind, key, objects_[kind.Path(key)] = std::move(object));
}

void ObjectStore::Erase(const apis::Kind& kind, const ObjectKey& key) {
  objects_.erase(kind.Path(key));
  Queue(kind, key, "");
}

void ObjectStore::NoteChange(const apis::Kind& kind, const ObjectKey& key, json& object) {
  object["metadata"]["resourceVersion"] = absl::StrCat(++version_);
  Queue(kind, key, apis::Serialize(object));
}

void ObjectStore::Queue(const apis::Kind& kind, const ObjectKey& key, std::string text) {
  const auto watcher = watchers_.find(kind.Id());
  if (watcher == watchers_.end()) return;
  undelivered_.emplace_back([&tell = watcher->second, key, text = std::move(text)] {
    tell(key, JsonDocument::Parse(text).value_or(JsonDocument()).root());
  });
}

}  // namespace snug::kube
