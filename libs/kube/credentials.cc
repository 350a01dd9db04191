#include "libs/kube/credentials.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/os/input_file.h"
#include "libs/telemetry/log.h"

namespace snug::kube {
namespace {

constexpr absl::Duration kRereadAfter = absl::Minutes(1);
constexpr absl::Duration kRetryAfter = absl::Seconds(1);
// A credential must still be good when the request arrives.
constexpr absl::Duration kExpiryMargin = absl::Seconds(10);
constexpr size_t kLongestComplaint = 2000;

struct Grant {
  Identity identity;
  absl::Duration lifetime = kRereadAfter;
};

absl::StatusOr<std::string> Read(const Material& material) {
  if (material.file.empty()) return material.inline_value;
  return os::ReadCredentials(material.file);
}

absl::StatusOr<std::string> ReadPem(const Material& material, absl::string_view field) {
  SNUG_ASSIGN_OR_RETURN(std::string pem, Annotate(Read(material), field));
  if (!material.empty() && !absl::StrContains(pem, "-----BEGIN "))
    return Invalid(field, " is not PEM");
  return pem;
}

absl::StatusOr<std::string> Bearer(absl::string_view token) {
  token = absl::StripAsciiWhitespace(token);
  if (token.empty()) return Invalid("the token is empty");
  if (std::ranges::any_of(token, absl::ascii_iscntrl))
    return Invalid("the token has control characters");
  return absl::StrCat("Bearer ", token);
}

std::string PluginInput(const Config& config, const ExecPlugin& plugin, const Identity& identity) {
  nlohmann::json spec = {{"interactive", false}};
  if (plugin.provide_cluster_info) {
    spec["cluster"] = {{"server", config.server},
                       {"tls-server-name", config.tls_server_name},
                       {"insecure-skip-tls-verify", config.insecure},
                       {"certificate-authority-data", absl::Base64Escape(identity.tls.authorities)},
                       {"proxy-url", config.proxy_url}};
  }
  return apis::Serialize(
      {{"apiVersion", plugin.api_version}, {"kind", "ExecCredential"}, {"spec", spec}});
}

absl::Status AskPlugin(const Config& config, const ExecPlugin& plugin, const std::stop_token& stop,
                       Grant& grant) {
  os::Command command = plugin.command;
  command.env["KUBERNETES_EXEC_INFO"] = PluginInput(config, plugin, grant.identity);
  const absl::StatusOr<os::Outcome> outcome =
      os::Run(command, {.stop = stop, .most_output_mebibytes = os::kLargestCredentials.mebibytes});
  if (absl::IsNotFound(outcome.status()) && !plugin.install_hint.empty()) {
    return Invalid(outcome.status().message(), ". ", plugin.install_hint);
  }
  if (absl::IsResourceExhausted(outcome.status()))
    return Annotate(os::kLargestCredentials.Exceeded(), "the output of " + command.argv.at(0));
  SNUG_RETURN_IF_ERROR(outcome.status());
  if (outcome->exit_code != 0) {
    return Invalid("exit code ", outcome->exit_code, ": ",
                   absl::StripAsciiWhitespace(outcome->err).substr(0, kLongestComplaint));
  }

  SNUG_ASSIGN_OR_RETURN(const JsonDocument answer, JsonDocument::Parse(outcome->out));
  if (answer["kind"].Text() != "ExecCredential" ||
      answer["apiVersion"].Text() != plugin.api_version) {
    return Invalid("its output is not an ExecCredential of ", plugin.api_version);
  }
  const Json status = answer["status"];
  http::KeyPair& client = grant.identity.tls.client;
  client = {.certificate = status["clientCertificateData"].String(),
            .key = status["clientKeyData"].String()};
  if (!status["token"].Text().empty()) {
    SNUG_ASSIGN_OR_RETURN(grant.identity.authorization, Bearer(status["token"].Text()));
  } else if (client.certificate.empty() || client.key.empty()) {
    return Invalid("its output has neither a token nor a certificate and key");
  }
  const std::optional<absl::Time> expiry = ParseTimestamp(status["expirationTimestamp"].Text());
  grant.lifetime =
      std::max(expiry.value_or(absl::InfiniteFuture()) - absl::Now() - kExpiryMargin, kRetryAfter);
  return absl::OkStatus();
}

absl::StatusOr<Grant> Acquire(const Config& config, bool first, const std::stop_token& stop) {
  Grant grant{
      .identity = {.tls = {.server_name = config.tls_server_name, .insecure = config.insecure}}};
  http::TlsOptions& tls = grant.identity.tls;
  SNUG_ASSIGN_OR_RETURN(tls.authorities, ReadPem(config.authorities, "certificate-authority"));
  SNUG_ASSIGN_OR_RETURN(tls.client.certificate,
                        ReadPem(config.client_certificate, "client-certificate"));
  SNUG_ASSIGN_OR_RETURN(tls.client.key, ReadPem(config.client_key, "client-key"));
  if (config.exec) {
    SNUG_RETURN_IF_ERROR(
        Annotate(AskPlugin(config, *config.exec, stop, grant), "credential plugin"));
  } else if (!config.token.empty()) {
    absl::StatusOr<std::string> token = Read(config.token);
    // An inline token stands in only until the file has been read once.
    if (!token.ok() && first && !config.token.inline_value.empty())
      token = config.token.inline_value;
    SNUG_RETURN_IF_ERROR(Annotate(token.status(), "tokenFile"));
    SNUG_ASSIGN_OR_RETURN(grant.identity.authorization, Bearer(*token));
  } else if (!config.username.empty()) {
    grant.identity.authorization =
        "Basic " + absl::Base64Escape(config.username + ":" + config.password);
  }
  return grant;
}

}  // namespace

absl::StatusOr<std::shared_ptr<const Identity>> Credentials::Get(Instant now,
                                                                 const std::stop_token& stop) {
  const MutexLock lock(mutex_);
  if (now < good_until_) return identity_;
  absl::StatusOr<Grant> grant = Acquire(config_, /*first=*/identity_ == nullptr, stop);
  if (grant.ok()) {
    identity_ = std::make_shared<const Identity>(std::move(grant->identity));
    good_until_ = now + grant->lifetime;
  } else if (identity_) {
    log::Warning("keeping the previous credentials", {grant.status()});
    good_until_ = now + 10 * kRetryAfter;
  } else {
    return absl::UnauthenticatedError(grant.status().message());
  }
  return identity_;
}

void Credentials::Refused(const std::shared_ptr<const Identity>& identity) {
  const MutexLock lock(mutex_);
  if (identity == identity_) good_until_ = Instant();
}

}  // namespace snug::kube
