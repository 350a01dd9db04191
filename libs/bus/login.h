#pragma once

#include <array>
#include <map>
#include <string>

#include <absl/status/statusor.h>

// Who may connect to NATS, as the client and the server each read it from the Secret snug-nats.
namespace snug::bus {

inline constexpr std::array kUsers{"watcher", "recommender", "scaler", "mutator", "quota"};

struct Login {
  std::string user;
  std::string password;
};

// `text` is a password for the user named after the service, or SERVICE-SUFFIX:PASSWORD. NATS takes
// one password for a user, so a rotation needs a second name.
absl::StatusOr<Login> ParseLogin(const std::string& service, absl::string_view text);

// The server's users, after the shipped `permissions`. Each service has a key in `secret`, and
// during a rotation also "previous-SERVICE".
absl::StatusOr<std::string> UsersConf(absl::string_view permissions,
                                      const std::map<std::string, std::string>& secret);

// 128 random bits, in hexadecimal.
std::string RandomToken();

}  // namespace snug::bus
