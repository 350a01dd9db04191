#include "services/mutator/registration.h"

#include <absl/algorithm/container.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/http/client.h"

namespace snug::mutator {
namespace {

// Kubernetes allows no other scheme and no query.
absl::string_view PathOf(Json client) {
  if (const Json service = client["service"]) return service["path"].Text();
  const absl::string_view url = absl::StripPrefix(client["url"].Text(), "https://");
  return absl::ClippedSubstr(url, url.find('/'));
}

}  // namespace

std::vector<std::string> HostsOf(Json configuration) {
  std::set<std::string> hosts;
  for (const Json webhook : configuration["webhooks"].Items()) {
    const Json client = webhook["clientConfig"];
    if (const Json service = client["service"]) {
      hosts.insert(absl::StrCat(service["name"].Text(), ".", service["namespace"].Text(), ".svc"));
    } else if (const absl::StatusOr<Address> address = http::AddressOfUrl(client["url"].String());
               address.ok()) {
      hosts.insert(address->host);
    }
  }
  return {hosts.begin(), hosts.end()};
}

std::set<std::string> PathsOf(Json configuration) {
  std::set<std::string> paths;
  for (const Json webhook : configuration["webhooks"].Items())
    paths.emplace(PathOf(webhook["clientConfig"]));
  paths.erase("");
  return paths;
}

std::optional<std::string> TrustPatch(Json configuration,
                                      const std::vector<std::string>& certificates,
                                      const std::string& new_path) {
  nlohmann::json patch = apis::GuardedPatch(apis::ReadMeta(configuration));
  for (const Json webhook : configuration["webhooks"].Items()) {
    const Json client = webhook["clientConfig"];
    nlohmann::json changes;
    // Containing them is enough, so replicas that switch at different moments do not fight.
    const std::string bundle = apis::ReadBytes(client["caBundle"]);
    if (!absl::c_all_of(certificates,
                        [&](const std::string& pem) { return absl::StrContains(bundle, pem); }))
      changes["caBundle"] = absl::Base64Escape(absl::StrJoin(certificates, ""));
    if (PathOf(client).empty() && client["service"]) changes["service"]["path"] = new_path;
    if (PathOf(client).empty() && client["url"]) changes["url"] = client["url"].String() + new_path;
    if (!changes.is_null())
      patch["webhooks"].push_back({{"name", webhook["name"].String()}, {"clientConfig", changes}});
  }
  if (!patch.contains("webhooks")) return std::nullopt;
  return apis::Serialize(patch);
}

}  // namespace snug::mutator
