#pragma once

#include <map>
#include <string>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "libs/base/json.h"

// The Secret that holds the bus's certificate and passwords.
namespace snug::nats_keeper {

inline constexpr const char* kSecretName = "snug-nats";

// A Secret with a fresh certificate for `host`, and a fresh password for each service.
absl::StatusOr<std::string> NewSecret(const std::string& host, absl::Time now);

// The files that the server needs, by name. Fails, naming the key, if it could not run with them.
absl::StatusOr<std::map<std::string, std::string>> ServerFiles(Json secret,
                                                               absl::string_view permissions);

}  // namespace snug::nats_keeper
