#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libs/base/json.h"

// Decisions about the webhook's MutatingWebhookConfiguration.
namespace snug::mutator {

// The names under which the API server calls the configuration's webhooks.
std::vector<std::string> HostsOf(Json configuration);

// A strategic merge patch after which every webhook trusts all `certificates`; nothing if they do.
std::optional<std::string> TrustPatch(Json configuration,
                                      const std::vector<std::string>& certificates);

}  // namespace snug::mutator
