#include "services/nats_keeper/keeper.h"

#include <csignal>

#include <absl/strings/numbers.h>
#include <absl/time/clock.h>

#include "libs/apis/kinds.h"
#include "libs/base/status.h"
#include "libs/os/files.h"
#include "libs/telemetry/log.h"
#include "services/nats_keeper/nats_secret.h"

namespace snug::nats_keeper {

absl::StatusOr<JsonDocument> Keeper::FetchOrCreateSecret(const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(
      JsonDocument secret,
      client_.FetchIfExists(apis::kSecret.Path({.ns = options_.ns, .name = kSecretName}), stop));
  if (secret.root()) return secret;
  SNUG_ASSIGN_OR_RETURN(const std::string fresh, NewSecret(options_.host, absl::Now()));
  // Of several nodes one succeeds, and the others read its Secret at their next try.
  SNUG_ASSIGN_OR_RETURN(secret, client_.Fetch({.method = "POST",
                                               .path = apis::kSecret.Path({.ns = options_.ns}),
                                               .body = fresh,
                                               .stop = stop}));
  log::Info("made the bus's credentials", {{"secret", kSecretName}});
  return secret;
}

absl::Status Keeper::WriteFiles(const std::stop_token& stop) {
  const std::string what = absl::StrCat("the Secret ", options_.ns, "/", kSecretName);
  SNUG_ASSIGN_OR_RETURN(const std::string permissions, os::ReadFile(options_.permissions_file));
  SNUG_ASSIGN_OR_RETURN(const JsonDocument secret, Annotate(FetchOrCreateSecret(stop), what));
  SNUG_ASSIGN_OR_RETURN(const auto files, Annotate(ServerFiles(secret.root(), permissions), what));
  for (const auto& [name, content] : files) {
    const os::Path path = os::Path(options_.folder) / name;
    if (os::ReadFile(path).value_or("") == content) continue;
    SNUG_RETURN_IF_ERROR(os::WriteFile(path, content));
    changed_ = true;
  }
  return absl::OkStatus();
}

absl::Status Keeper::Reload() {
  if (!changed_) return absl::OkStatus();
  const os::Path file = os::Path(options_.folder) / "nats.pid";
  SNUG_ASSIGN_OR_RETURN(const std::string text, os::ReadFile(file));
  pid_t server = 0;
  if (!absl::SimpleAtoi(text, &server) || server <= 0)
    return Invalid(file.string(), " holds no process id");
  if (kill(server, SIGHUP) != 0) return os::ErrnoStatus("signalling NATS");
  changed_ = false;
  log::Info("gave NATS new credentials");
  return absl::OkStatus();
}

}  // namespace snug::nats_keeper
