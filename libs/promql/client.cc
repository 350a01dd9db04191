#include "libs/promql/client.h"

#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"
#include "libs/telemetry/log.h"

namespace snug::promql {

void Client::Options::AddTo(runtime::Flags& flags, const std::string& purpose) {
  flags.Add("--prometheus-url", url, purpose);
  flags.Add("--prometheus-bearer-token-file", bearer_token_file,
            "A file with a token for Prometheus");
  flags.Add("--prometheus-username", username, "For basic authentication");
  flags.Add("--prometheus-password-file", password_file, "A file with that user's password");
  flags.Add("--prometheus-ca-file", ca_file,
            "Authorities to trust for Prometheus, in place of the system's");
  flags.Add("--prometheus-cert-file", certificate_file, "A client certificate for Prometheus");
  flags.Add("--prometheus-key-file", key_file, "Its key");
  flags.Add("--prometheus-insecure", insecure, "Do not verify Prometheus' certificate");
}

absl::StatusOr<std::unique_ptr<Client>> Client::Create(const Options& options) {
  SNUG_RETURN_IF_ERROR(Annotate(http::AddressOfUrl(options.url).status(), "--prometheus-url"));
  if (options.username.empty() != options.password_file.empty())
    return Invalid("--prometheus-username and --prometheus-password-file go together");
  if (options.certificate_file.empty() != options.key_file.empty())
    return Invalid("--prometheus-cert-file and --prometheus-key-file go together");
  if (!options.username.empty() && !options.bearer_token_file.empty())
    return Invalid("Prometheus takes a token or a password, not both");
  kube::Config config{.server = std::string(absl::StripSuffix(options.url, "/")),
                      .authorities = {.file = options.ca_file},
                      .insecure = options.insecure,
                      .token = {.file = options.bearer_token_file},
                      .client_certificate = {.file = options.certificate_file},
                      .client_key = {.file = options.key_file},
                      .username = options.username};
  if (!options.password_file.empty()) {
    SNUG_ASSIGN_OR_RETURN(config.password, Annotate(os::ReadFile(options.password_file),
                                                    "--prometheus-password-file"));
    absl::StripTrailingAsciiWhitespace(&config.password);
  }
  std::unique_ptr<Client> client(new Client(config));
  SNUG_RETURN_IF_ERROR(
      Annotate(client->credentials_.Get(Instant::Now()).status(), "credentials for Prometheus"));
  return client;
}

absl::StatusOr<std::vector<apis::PrometheusSeries>> Client::Range(const Query& query,
                                                                  const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const auto identity, credentials_.Get(Instant::Now(), stop));
  http::Request request{.method = "POST",
                        .url = url_ + "/api/v1/query_range",
                        .headers = {"Content-Type: application/x-www-form-urlencoded"},
                        .body = absl::StrCat("query=", http::Escape(query.expression),
                                             "&start=", absl::ToUnixSeconds(query.start),
                                             "&end=", absl::ToUnixSeconds(query.end), "&step=",
                                             absl::ToInt64Seconds(query.step), "&timeout=10s"),
                        .tls = identity->tls,
                        .timeout = absl::Seconds(15),
                        .largest_response = query.largest_reply,
                        .stop = stop};
  if (!identity->authorization.empty())
    request.headers.push_back("Authorization: " + identity->authorization);
  const absl::StatusOr<http::Response> response = http_.Send(request);
  if (absl::IsUnavailable(response.status())) {
    // The details differ each time, and would make each attempt a write of the condition.
    log::Warning("cannot reach Prometheus", {response.status()});
    return absl::UnavailableError("Prometheus does not answer");
  }
  SNUG_RETURN_IF_ERROR(Annotate(response.status(), "querying Prometheus"));
  if (response->status == 401) credentials_.Refused(identity);
  return apis::ReadRange(response->status, response->body);
}

}  // namespace snug::promql
