#include "integration-tests/faults/api.h"

#include "libs/runtime/claims.h"

namespace snug::test {

JsonDocument Api::Get(const apis::Kind& kind, const ObjectKey& key) const {
  return Must(client_->Fetch({.path = kind.Path(key)}));
}

JsonDocument Api::GetIfExists(const apis::Kind& kind, const ObjectKey& key) const {
  absl::StatusOr<JsonDocument> object = client_->Fetch({.path = kind.Path(key)});
  return absl::IsNotFound(object.status()) ? Parsed("{}") : Must(std::move(object));
}

void Api::CreateNamespace(const std::string& ns) const {
  Create(apis::kNamespace, "", R"({"metadata": {"name": ")" + ns + "\"}}");
  Create({"v1", "ServiceAccount", "serviceaccounts"}, ns, R"({"metadata": {"name": "default"}})");
}

bool Api::Create(const apis::Kind& kind, const std::string& ns, const std::string& manifest) const {
  const absl::Status status =
      client_->Send({.method = "POST", .path = kind.Path({.ns = ns}), .body = manifest}).status();
  if (!absl::IsAborted(status)) Must(status);
  return status.ok();
}

void Api::Patch(const apis::Kind& kind, const ObjectKey& key, const std::string& merge_patch,
                const std::string& subresource) const {
  Must(client_->Send({.method = "PATCH",
                      .path = kind.Path(key, subresource),
                      .body = merge_patch,
                      .content_type = kube::kMergePatch}));
}

void Api::Delete(const apis::Kind& kind, const ObjectKey& key) const {
  const absl::Status status = client_->Send({.method = "DELETE", .path = kind.Path(key)}).status();
  if (!absl::IsNotFound(status)) Must(status);
}

ObjectKey KeyOfObject(Json object) {
  return {.ns = object["metadata"]["namespace"].String(),
          .name = object["metadata"]["name"].String()};
}

Quantity AmountOf(Json quantity) {
  return quantity ? Must(Quantity::Parse(quantity.IsString() ? quantity.String() : quantity.Dump()))
                  : Quantity();
}

std::map<std::string, std::string> HoldersOf(const Api& api, const std::string& service) {
  const JsonDocument leases = api.Get(apis::kLease, {.ns = "snug-system"});
  std::map<std::string, std::string> identities;
  runtime::Claims claims;
  for (const Json lease : leases["items"].Items()) {
    identities[lease["metadata"]["uid"].String()] = lease["spec"]["holderIdentity"].String();
    if (KeyOfObject(lease).name == "snug-" + service + "-claims")
      claims = runtime::ParseClaims(lease["metadata"]["annotations"]["snug.dev/claims"].String());
  }
  std::map<std::string, std::string> holders;
  for (const auto& [unit, claim] : claims) holders[unit] = identities[claim.holder];
  return holders;
}

void Await(const std::string& what, const std::function<bool()>& holds) {
  if (const testing::AssertionResult result = Eventually(holds, true); !result)
    throw std::runtime_error("gave up waiting until " + what + "; " + result.message());
}

}  // namespace snug::test
