#include "libs/bus/nats_options.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "libs/base/address.h"
#include "libs/base/status.h"
#include "libs/bus/login.h"
#include "libs/os/input_file.h"
#include "libs/telemetry/log.h"

namespace snug::bus {
namespace {

constexpr int64_t kReconnectMillis = 250;
constexpr int64_t kPingMillis = 5000;

absl::StatusOr<std::string> AddressOf(absl::string_view url) {
  if (!absl::ConsumePrefix(&url, "nats://") && !absl::ConsumePrefix(&url, "tls://")) {
    return Invalid("it must begin with nats:// or tls://");
  }
  url = url.substr(url.rfind('@') + 1);
  const bool has_port = url.find(':', url.rfind(']') + 1) != absl::string_view::npos;
  const absl::StatusOr<Address> address = ParseAddress(absl::StrCat(url, has_port ? "" : ":4222"));
  // The text is left out, as it may be the part of a password before a comma.
  if (!address.ok() || address->host.empty() || address->port == 0)
    return Invalid("it needs a host, and a port from 1 to 65535");
  return address->ToString();
}

absl::Status SetPassword(natsOptions* options, const Access& access) {
  if (access.password_file.empty()) return absl::OkStatus();
  SNUG_ASSIGN_OR_RETURN(const std::string text, os::ReadCredentials(access.password_file));
  if (absl::StripAsciiWhitespace(text).empty()) return Invalid(access.password_file, " is empty");
  SNUG_ASSIGN_OR_RETURN(const Login login, ParseLogin(access.user, text));
  natsOptions_SetUserInfo(options, login.user.c_str(), login.password.c_str());
  return absl::OkStatus();
}

absl::Status SetTls(natsOptions* options, const Access& access) {
  // The library itself would follow a tls:// URL to a plain server, and send the password there.
  if (absl::StrContains(access.urls, "tls://") || !access.ca_file.empty())
    natsOptions_SetSecure(options, true);
  if (access.ca_file.empty()) return absl::OkStatus();
  SNUG_RETURN_IF_ERROR(os::ReadFile(access.ca_file).status());
  if (natsOptions_LoadCATrustedCertificates(options, access.ca_file.c_str()) != NATS_OK)
    return Invalid(access.ca_file, " holds no certificate in PEM");
  return absl::OkStatus();
}

}  // namespace

absl::Status ToStatus(natsStatus status, absl::string_view attempt) {
  if (status == NATS_OK) return absl::OkStatus();
  natsStatus last = NATS_OK;
  absl::string_view detail = nats_GetLastError(&last);
  // The detail begins with the library's source position.
  if (const size_t start = detail.find("): "); start != absl::string_view::npos)
    detail.remove_prefix(start + 3);
  if (last != status || detail.empty()) detail = natsStatus_GetText(status);
  return absl::UnavailableError(absl::StrCat(attempt, ": ", detail));
}

absl::StatusOr<std::string> AddressesOf(const Access& access) {
  std::vector<std::string> addresses;
  for (const absl::string_view url : absl::StrSplit(access.urls, ',')) {
    SNUG_ASSIGN_OR_RETURN(addresses.emplace_back(), Annotate(AddressOf(url), "--nats-url"));
  }
  return absl::StrJoin(addresses, ",");
}

std::string InboxPrefixOf(const Access& access) { return "_INBOX." + access.user; }

absl::StatusOr<Owned<natsOptions>> OptionsFor(const Access& access) {
  natsOptions* options = nullptr;
  SNUG_RETURN_IF_ERROR(ToStatus(natsOptions_Create(&options), "starting the NATS client"));
  Owned<natsOptions> owned(options, natsOptions_Destroy);

  const std::vector<std::string> urls = absl::StrSplit(access.urls, ',');
  std::vector<const char*> pointers;
  pointers.reserve(urls.size());
  for (const std::string& url : urls) pointers.push_back(url.c_str());
  natsOptions_SetServers(options, pointers.data(), static_cast<int>(pointers.size()));
  natsOptions_SetName(options, ("snug-" + access.user).c_str());
  natsOptions_SetCustomInboxPrefix(options, InboxPrefixOf(access).c_str());
  natsOptions_SetPingInterval(options, kPingMillis);
  natsOptions_SetWriteDeadline(options, kPingMillis);
  natsOptions_SetFailRequestsOnDisconnect(options, true);
  natsOptions_SetSendAsap(options, true);
  // Otherwise each subscription takes a thread.
  natsOptions_UseGlobalMessageDelivery(options, true);
  if (const absl::Status status = SetPassword(options, access); !status.ok())
    return Invalid("--nats-password-file: ", status.message());
  if (const absl::Status status = SetTls(options, access); !status.ok())
    return Invalid("--nats-ca-file: ", status.message());
  return owned;
}

void KeepTrying(natsOptions* options) {
  natsOptions_SetMaxReconnect(options, -1);
  natsOptions_SetReconnectWait(options, kReconnectMillis);
  natsOptions_SetReconnectJitter(options, kReconnectMillis, kReconnectMillis);
  const natsConnectionHandler connected = [](natsConnection*, void*) {
    log::Info("connected to NATS");
  };
  natsOptions_SetRetryOnFailedConnect(options, true, connected, nullptr);
  natsOptions_SetReconnectedCB(options, connected, nullptr);
  natsOptions_SetErrorHandler(
      options,
      [](natsConnection*, natsSubscription*, natsStatus status, void*) {
        log::Warning("NATS reported an error", {{"error", natsStatus_GetText(status)}});
      },
      nullptr);
}

}  // namespace snug::bus
