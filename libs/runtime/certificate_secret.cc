#include "libs/runtime/certificate_secret.h"

#include <absl/strings/escaping.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/apis/kinds.h"
#include "libs/base/status.h"

namespace snug::runtime {

absl::StatusOr<http::KeyPair> SharedKeyPair(Service& service, const std::vector<std::string>& hosts,
                                            const std::stop_token& stop) {
  constexpr absl::Duration kClockSkew = absl::Hours(1);
  const ObjectKey key{.ns = service.options().ns, .name = service.ObjectName()};
  SNUG_ASSIGN_OR_RETURN(const JsonDocument secret,
                        service.client().FetchIfExists(apis::kSecret.Path(key), stop));
  const absl::Time now = absl::Now();
  if (std::optional<http::KeyPair> pair = UsableKeyPair(secret.root(), hosts, now))
    return *std::move(pair);

  SNUG_ASSIGN_OR_RETURN(
      http::KeyPair pair,
      http::MakeSelfSigned(service.program(), hosts, now - kClockSkew, now + kCertificateLifetime));
  kube::Call call{.method = "POST", .path = apis::kSecret.Path({.ns = key.ns})};
  if (secret.root())
    call = {.method = "PATCH", .path = apis::kSecret.Path(key), .content_type = kube::kMergePatch};
  call.body = SecretObject(key.name, secret.root(), pair);
  call.stop = stop;
  SNUG_RETURN_IF_ERROR(service.client().Send(call).status());
  log::Info("made a certificate", {{"secret", key.ToString()}});
  return pair;
}

std::optional<http::KeyPair> UsableKeyPair(Json secret, const std::vector<std::string>& hosts,
                                           absl::Time now) {
  http::KeyPair pair{.certificate = apis::ReadBytes(secret["data"]["tls.crt"]),
                     .key = apis::ReadBytes(secret["data"]["tls.key"])};
  if (http::ExpiryOf(pair, hosts).value_or(now) - now < kCertificateLifetime / 3)
    return std::nullopt;
  return pair;
}

std::string SecretObject(const std::string& name, Json previous, const http::KeyPair& pair) {
  nlohmann::json secret = {{"metadata", {{"name", name}}},
                           {"data",
                            {{"tls.crt", absl::Base64Escape(pair.certificate)},
                             {"tls.key", absl::Base64Escape(pair.key)}}}};
  if (previous) {
    secret["metadata"]["resourceVersion"] = previous["metadata"]["resourceVersion"].String();
  } else {
    secret["type"] = "kubernetes.io/tls";
  }
  return apis::Serialize(secret);
}

}  // namespace snug::runtime
