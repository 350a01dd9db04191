#include "services/mutator/registration.h"

#include <set>

#include <absl/algorithm/container.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/http/client.h"

namespace snug::mutator {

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

std::optional<std::string> TrustPatch(Json configuration,
                                      const std::vector<std::string>& certificates) {
  nlohmann::json patch = apis::GuardedPatch(apis::ReadMeta(configuration));
  for (const Json webhook : configuration["webhooks"].Items()) {
    // Containing them is enough, so replicas that switch at different moments do not fight.
    const std::string bundle = apis::ReadBytes(webhook["clientConfig"]["caBundle"]);
    if (absl::c_all_of(certificates,
                       [&](const std::string& pem) { return absl::StrContains(bundle, pem); }))
      continue;
    patch["webhooks"].push_back(
        {{"name", webhook["name"].String()},
         {"clientConfig", {{"caBundle", absl::Base64Escape(absl::StrJoin(certificates, ""))}}}});
  }
  if (!patch.contains("webhooks")) return std::nullopt;
  return apis::Serialize(patch);
}

}  // namespace snug::mutator
