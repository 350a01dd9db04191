#include "libs/runtime/testing/fake_api_server.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "libs/base/status.h"

namespace snug::test {
namespace {

using nlohmann::json;

// A resize is a strategic merge patch, in which containers are matched by name.
void MergeContainers(const json& patch, json& pod) {
  for (const auto& [list, changes] : patch.at("spec").items()) {
    for (const json& change : changes) {
      for (json& container : pod["spec"][list]) {
        if (container["name"] == change.at("name")) container.merge_patch(change);
      }
    }
  }
}

}  // namespace

void FakeApiServer::Deliver() {
  for (const auto& change : std::exchange(undelivered_, {})) change();
}

void FakeApiServer::Add(const apis::Kind& kind, const std::string& name, const std::string& text) {
  Insert(kind, {kNamespace, name}, json::parse(text));
}

void FakeApiServer::Edit(const apis::Kind& kind, const std::string& name,
                         const std::string& patch) {
  json object = objects_.at(kind.Path({kNamespace, name}));
  object.merge_patch(json::parse(patch));
  Store(kind, {kNamespace, name}, std::move(object));
}

void FakeApiServer::Remove(const apis::Kind& kind, const std::string& name) {
  Erase(kind, {kNamespace, name});
}

JsonDocument FakeApiServer::Get(const apis::Kind& kind, const std::string& name) const {
  return At(kind.Path({kNamespace, name}));
}

absl::StatusOr<JsonDocument> FakeApiServer::FetchIfExists(const std::string& path,
                                                          const std::stop_token& /*stop*/) {
  return At(path);
}

absl::Status FakeApiServer::Apply(const apis::Kind& kind, const v1::ObjectMeta& object,
                                  const kube::Patch& patch, const std::stop_token& /*stop*/) {
  if (patch.content_type == kube::kJsonPatch) return absl::UnimplementedError("a JSON Patch");
  const ObjectKey key = KeyOf(object);
  const json body = json::parse(patch.body);
  SNUG_RETURN_IF_ERROR(Check(kind, key, body.value("metadata", json::object())));
  SNUG_RETURN_IF_ERROR(Accept(patch.only_ask ? "ask" : "patch", kind, key.name, patch.subresource));
  if (patch.only_ask) return absl::OkStatus();
  json next = objects_.at(kind.Path(key));
  patch.subresource == "resize" ? MergeContainers(body, next) : next.merge_patch(body);
  if (patch.subresource == "resize")
    next["metadata"]["generation"] = next["metadata"].value("generation", 1) + 1;
  Store(kind, key, std::move(next));
  return absl::OkStatus();
}

absl::Status FakeApiServer::ApplyToStatus(const apis::Kind& kind, const v1::ObjectMeta& object,
                                          kube::Patch patch, const std::stop_token& stop) {
  patch.subresource = "status";
  return Apply(kind, object, patch, stop);
}

absl::Status FakeApiServer::Create(const apis::Kind& kind, const ObjectKey& key,
                                   const kube::Patch& patch, const std::stop_token& /*stop*/) {
  json body = json::parse(patch.body);
  if (patch.subresource == "eviction") {
    const bool only_asks = body["deleteOptions"].contains("dryRun");
    SNUG_RETURN_IF_ERROR(Check(kind, key, body["deleteOptions"]["preconditions"]));
    SNUG_RETURN_IF_ERROR(Accept(only_asks ? "try" : "create", kind, key.name, patch.subresource));
    if (!only_asks) Erase(kind, key);
    return absl::OkStatus();
  }
  const ObjectKey named{key.ns, body["metadata"]["name"].get<std::string>()};
  if (objects_.contains(kind.Path(named))) return absl::AbortedError("it already exists");
  SNUG_RETURN_IF_ERROR(Accept("create", kind, named.name));
  Insert(kind, named, std::move(body));
  return absl::OkStatus();
}

absl::Status FakeApiServer::Delete(const apis::Kind& kind, const v1::ObjectMeta& object,
                                   const std::string& /*why*/, const std::stop_token& /*stop*/) {
  SNUG_RETURN_IF_ERROR(
      Check(kind, KeyOf(object),
            {{"uid", object.uid()}, {"resourceVersion", object.resource_version()}}));
  SNUG_RETURN_IF_ERROR(Accept("delete", kind, object.name()));
  Erase(kind, KeyOf(object));
  return absl::OkStatus();
}

absl::Status FakeApiServer::CreateEvent(const apis::Kind& /*kind*/, const v1::ObjectMeta& object,
                                        const kube::Event& event, const std::stop_token& /*stop*/) {
  events_.push_back(absl::StrCat(object.name(), ": ", event.reason));
  return absl::OkStatus();
}

absl::Status FakeApiServer::Check(const apis::Kind& kind, const ObjectKey& key,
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

absl::Status FakeApiServer::Accept(const std::string& verb, const apis::Kind& kind,
                                   const std::string& name, const std::string& subresource) {
  std::string write =
      absl::StrCat(verb, " ", kind.plural, "/", name, subresource.empty() ? "" : "/", subresource);
  for (const auto& [text, answer] : answers_) {
    if (absl::StrContains(write, text)) SNUG_RETURN_IF_ERROR(answer);
  }
  writes_.push_back(std::move(write));
  return absl::OkStatus();
}

void FakeApiServer::Insert(const apis::Kind& kind, const ObjectKey& key, json object) {
  object["apiVersion"] = std::string(kind.api_version);
  object["kind"] = std::string(kind.name);
  json& metadata = object["metadata"];
  metadata["namespace"] = key.ns;
  metadata["name"] = key.name;
  metadata["uid"] = absl::StrCat("uid-", version_);
  metadata["creationTimestamp"] = FormatSeconds(clock_.Now());
  Store(kind, key, std::move(object));
}

void FakeApiServer::Store(const apis::Kind& kind, const ObjectKey& key, json object) {
  object["metadata"]["resourceVersion"] = absl::StrCat(++version_);
  if (const auto watch = watches_.find(kind.Id()); watch != watches_.end()) {
    undelivered_.emplace_back(
        [show = watch->second, stored = Parsed(object.dump())] { show(stored.root()); });
  }
  objects_[kind.Path(key)] = std::move(object);
}

void FakeApiServer::Erase(const apis::Kind& kind, const ObjectKey& key) {
  objects_.erase(kind.Path(key));
  undelivered_.emplace_back([this, id = kind.Id(), key] { listing_.Erase(id, key); });
}

JsonDocument FakeApiServer::At(const std::string& path) const {
  const auto found = objects_.find(path);
  return found == objects_.end() ? JsonDocument() : Parsed(found->second.dump());
}

}  // namespace snug::test
