#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "libs/base/json.h"

// Decisions about the webhook's MutatingWebhookConfiguration.
namespace snug::mutator {

// The names under which the API server calls the configuration's webhooks.
std::vector<std::string> HostsOf(Json configuration);

// The paths at which it calls them. Most API servers show a webhook no credentials, so a path that
// only the configuration's readers know stands in for those.
std::set<std::string> PathsOf(Json configuration);

// A strategic merge patch after which every webhook trusts all `certificates`, and has `new_path`
// if it had none. Nothing if all is so already.
std::optional<std::string> TrustPatch(Json configuration,
                                      const std::vector<std::string>& certificates,
                                      const std::string& new_path);

}  // namespace snug::mutator
