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

void FakeApiServer::Add(const apis::Kind& kind, const std::string& name, const std::string& text) {
  store_.Insert(kind, {kNamespace, name}, json::parse(text));
}

void FakeApiServer::Edit(const apis::Kind& kind, const std::string& name,
                         const std::string& patch) {
  json object = store_.At(kind, {kNamespace, name});
  object.merge_patch(json::parse(patch));
  store_.Replace(kind, {kNamespace, name}, std::move(object));
}

void FakeApiServer::Remove(const apis::Kind& kind, const std::string& name) {
  store_.Erase(kind, {kNamespace, name});
}

JsonDocument FakeApiServer::Get(const apis::Kind& kind, const std::string& name) const {
  return store_.Fetch(kind.Path({kNamespace, name}));
}

absl::StatusOr<JsonDocument> FakeApiServer::FetchIfExists(const std::string& path,
                                                          const std::stop_token& /*stop*/) {
  return store_.Fetch(path);
}

absl::Status FakeApiServer::Apply(const apis::Kind& kind, const v1::ObjectMeta& object,
                                  const kube::Patch& patch, const std::stop_token& /*stop*/) {
  if (patch.content_type == kube::kJsonPatch) return absl::UnimplementedError("a JSON Patch");
  const ObjectKey key = KeyOf(object);
  const json body = json::parse(patch.body);
  SNUG_RETURN_IF_ERROR(store_.Check(kind, key, body.value("metadata", json::object())));
  SNUG_RETURN_IF_ERROR(Accept(patch.only_ask ? "ask" : "patch", kind, key.name, patch.subresource));
  if (patch.only_ask) return absl::OkStatus();
  json next = store_.At(kind, key);
  patch.subresource == "resize" ? MergeContainers(body, next) : next.merge_patch(body);
  if (patch.subresource == "resize")
    next["metadata"]["generation"] = next["metadata"].value("generation", 1) + 1;
  store_.Replace(kind, key, std::move(next));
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
    SNUG_RETURN_IF_ERROR(store_.Check(kind, key, body["deleteOptions"]["preconditions"]));
    SNUG_RETURN_IF_ERROR(Accept(only_asks ? "try" : "create", kind, key.name, patch.subresource));
    if (!only_asks) store_.Erase(kind, key);
    return absl::OkStatus();
  }
  const ObjectKey named{key.ns, body["metadata"]["name"].get<std::string>()};
  if (!store_.Fetch(kind.Path(named)).root()) {
    SNUG_RETURN_IF_ERROR(Accept("create", kind, named.name));
  }
  return store_.Create(kind, key.ns, std::move(body));
}

absl::Status FakeApiServer::Delete(const apis::Kind& kind, const v1::ObjectMeta& object,
                                   const std::string& /*why*/, const std::stop_token& /*stop*/) {
  SNUG_RETURN_IF_ERROR(
      store_.Check(kind, KeyOf(object),
                   {{"uid", object.uid()}, {"resourceVersion", object.resource_version()}}));
  SNUG_RETURN_IF_ERROR(Accept("delete", kind, object.name()));
  store_.Erase(kind, KeyOf(object));
  return absl::OkStatus();
}

absl::Status FakeApiServer::CreateEvent(const apis::Kind& /*kind*/, const v1::ObjectMeta& object,
                                        const kube::Event& event, const std::stop_token& /*stop*/) {
  events_.push_back(absl::StrCat(object.name(), ": ", event.reason));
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

}  // namespace snug::test
