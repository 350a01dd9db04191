#include "services/nats_keeper/nats_secret.h"

#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/bus/login.h"
#include "libs/http/certificate.h"

namespace snug::nats_keeper {

absl::StatusOr<std::string> NewSecret(const std::string& host, absl::Time now) {
  // Nothing renews it unasked, as that restarts the services.
  constexpr absl::Duration kLifetime = absl::Hours(24 * 3650);
  constexpr absl::Duration kClockSkew = absl::Hours(24);
  SNUG_ASSIGN_OR_RETURN(
      const http::KeyPair pair,
      http::MakeSelfSigned(kSecretName, {host}, now - kClockSkew, now + kLifetime));
  nlohmann::json data = {{"ca.crt", absl::Base64Escape(pair.certificate)},
                         {"tls.crt", absl::Base64Escape(pair.certificate)},
                         {"tls.key", absl::Base64Escape(pair.key)}};
  for (const char* service : bus::kUsers) data[service] = absl::Base64Escape(bus::RandomToken());
  return apis::Serialize(
      {{"metadata", {{"name", kSecretName}}}, {"type", "kubernetes.io/tls"}, {"data", data}});
}

absl::StatusOr<std::map<std::string, std::string>> ServerFiles(Json secret,
                                                               absl::string_view permissions) {
  std::map<std::string, std::string> data;
  for (const auto& [key, value] : secret["data"].Members())
    data.emplace(key, apis::ReadBytes(value));
  std::map<std::string, std::string> files;
  for (const char* key : {"ca.crt", "tls.crt", "tls.key"}) {
    if (data[key].empty()) return Invalid("the key ", key, " is missing");
    files[key] = data[key];
  }
  SNUG_RETURN_IF_ERROR(Annotate(
      http::ExpiryOf({.certificate = data["tls.crt"], .key = data["tls.key"]}, {}).status(),
      "tls.crt and tls.key"));
  SNUG_ASSIGN_OR_RETURN(files["users.conf"], bus::UsersConf(permissions, data));
  return files;
}

}  // namespace snug::nats_keeper
