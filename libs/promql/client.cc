#include "libs/promql/client.h"

#include <algorithm>
#include <utility>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"
#include "libs/os/input_file.h"
#include "libs/promql/query.h"
#include "libs/telemetry/log.h"

namespace snug::promql {
namespace {

constexpr size_t kMebibyte = size_t{1} << 20;

std::string Parameter(absl::string_view name, absl::string_view value) {
  return absl::StrCat(http::Escape(name), "=", http::Escape(value));
}

std::string Parameter(absl::string_view name, absl::Time time) {
  return absl::StrCat(name, "=", absl::ToUnixSeconds(time));
}

// Sorted by name and then by value, for a signature.
std::string QueryString(std::vector<std::string> parameters) {
  std::ranges::sort(parameters, {}, [](const std::string& each) {
    return std::pair(each.substr(0, each.find('=')), each);
  });
  return parameters.empty() ? "" : "?" + absl::StrJoin(parameters, "&");
}

}  // namespace

void Client::Options::AddTo(runtime::Flags& flags, const std::string& purpose) {
  flags.Add("--prometheus-url", url, purpose);
  flags.Add("--prometheus-label-matcher", "MATCHER", "",
            "Selects this cluster's series, such as cluster=\"prod\". Repeatable",
            [this](const std::string& text) {
              matchers.push_back(text);
              return ParseMatchers(text).status();
            });
  flags.Add("--prometheus-bearer-token-file", bearer_token_file,
            "A file with a token for Prometheus");
  flags.Add("--prometheus-username", username, "For basic authentication");
  flags.Add("--prometheus-password-file", password_file, "A file with that user's password");
  flags.Add("--prometheus-ca-file", ca_file,
            "Authorities to trust for Prometheus, in place of the system's");
  flags.Add("--prometheus-cert-file", certificate_file, "A client certificate for Prometheus");
  flags.Add("--prometheus-key-file", key_file, "Its key");
  flags.Add("--prometheus-insecure", insecure, "Do not verify Prometheus' certificate");
  secrets.AddTo(flags);
}

Client::Client(const kube::Config& config, std::vector<std::string> url_parameters,
               std::string matchers, RequestSecrets secrets)
    : server_(config.server),
      url_parameters_(std::move(url_parameters)),
      matchers_(std::move(matchers)),
      secrets_(std::move(secrets)),
      credentials_(config) {}

absl::StatusOr<std::unique_ptr<Client>> Client::Create(const Options& options) {
  const std::pair<std::string, std::string> url =
      absl::StrSplit(options.url, absl::MaxSplits('?', 1));
  SNUG_RETURN_IF_ERROR(Annotate(http::AddressOfUrl(url.first).status(), "--prometheus-url"));
  if (options.url.find('#') != std::string::npos || !http::AddressOfUrl(options.url).ok())
    return Invalid("--prometheus-url: percent-encode any #, space or control character");
  std::string matchers;
  for (const std::string& text : options.matchers) {
    SNUG_ASSIGN_OR_RETURN(const std::string more,
                          Annotate(ParseMatchers(text), "--prometheus-label-matcher"));
    matchers = JoinMatchers({matchers, more});
  }
  if (options.username.empty() != options.password_file.empty())
    return Invalid("--prometheus-username and --prometheus-password-file go together");
  if (options.certificate_file.empty() != options.key_file.empty())
    return Invalid("--prometheus-cert-file and --prometheus-key-file go together");
  if (!options.username.empty() && !options.bearer_token_file.empty())
    return Invalid("Prometheus takes a token or a password, not both");
  kube::Config config{.server = std::string(absl::StripSuffix(url.first, "/")),
                      .authorities = {.file = options.ca_file},
                      .insecure = options.insecure,
                      .token = {.file = options.bearer_token_file},
                      .client_certificate = {.file = options.certificate_file},
                      .client_key = {.file = options.key_file},
                      .username = options.username};
  if (!options.password_file.empty()) {
    SNUG_ASSIGN_OR_RETURN(config.password, Annotate(os::ReadCredentials(options.password_file),
                                                    "--prometheus-password-file"));
    absl::StripTrailingAsciiWhitespace(&config.password);
    if (config.password.empty())
      return Invalid("--prometheus-password-file: ", options.password_file, " is empty");
  }
  std::unique_ptr<Client> client(new Client(
      config, absl::StrSplit(url.second, '&', absl::SkipEmpty()), matchers, options.secrets));
  SNUG_ASSIGN_OR_RETURN(const auto identity, Annotate(client->credentials_.Get(Instant::Now()),
                                                      "credentials for Prometheus"));
  http::Request trial;
  SNUG_RETURN_IF_ERROR(client->Authorize(*identity, trial));
  return client;
}

Client::Result Client::Range(const Query& query, const std::stop_token& stop) {
  return Send({.method = "POST",
               .path = "/api/v1/query_range",
               .parameters = {Parameter("query", query.expression), Parameter("start", query.start),
                              Parameter("end", query.end),
                              absl::StrCat("step=", absl::ToInt64Seconds(query.step))},
               .largest_reply = 4 * kMebibyte,
               .read = apis::ReadRange},
              stop);
}

// Not a range of one point, which VictoriaMetrics drops if it is within the last 30 s.
Client::Result Client::At(const std::string& expression, absl::Time time,
                          const std::stop_token& stop) {
  return Send({.method = "POST",
               .path = "/api/v1/query",
               .parameters = {Parameter("query", expression), Parameter("time", time)},
               .largest_reply = 256 * kMebibyte,
               .read = apis::ReadInstant},
              stop);
}

Client::Result Client::Series(const std::string& selector, absl::Time start, absl::Time end,
                              const std::stop_token& stop) {
  return Send({.method = "GET",
               .path = "/api/v1/series",
               .parameters = {Parameter("match[]", selector), Parameter("start", start),
                              Parameter("end", end)},
               .largest_reply = 32 * kMebibyte,
               .read = apis::ReadSeries},
              stop);
}

absl::Status Client::Authorize(const kube::Identity& identity, http::Request& request) const {
  request.tls = identity.tls;
  if (!identity.authorization.empty())
    request.headers.push_back("Authorization: " + identity.authorization);
  return secrets_.ApplyTo(request);
}

Client::Result Client::Send(Call call, const std::stop_token& stop) {
  // No switch against partial answers: Google's server refuses a parameter that it does not know.
  const bool is_query = absl::string_view(call.method) == "POST";
  if (is_query) call.parameters.emplace_back("timeout=10s");
  http::Request request{.method = call.method,
                        .timeout = absl::Seconds(15),
                        .largest_response = call.largest_reply,
                        .stop = stop};
  std::vector<std::string> in_url = url_parameters_;
  if (!is_query) {
    in_url.insert(in_url.end(), call.parameters.begin(), call.parameters.end());
  } else {
    request.headers = {"Content-Type: application/x-www-form-urlencoded"};
    request.body = absl::StrJoin(call.parameters, "&");
  }
  request.url = absl::StrCat(server_, call.path, QueryString(std::move(in_url)));
  SNUG_ASSIGN_OR_RETURN(const auto identity, credentials_.Get(Instant::Now(), stop));
  SNUG_RETURN_IF_ERROR(Authorize(*identity, request));

  const absl::StatusOr<http::Response> response = http_.Send(request);
  // A search for series takes no timeout, so the server cannot say this itself.
  if (!is_query && absl::StartsWith(response.status().message(), "Operation timed out"))
    return absl::ResourceExhaustedError("Prometheus takes too long to find the series");
  if (absl::IsUnavailable(response.status())) {
    // The details differ each time, and would make each attempt a write of the condition.
    log::Warning("cannot reach Prometheus", {response.status()});
    return absl::UnavailableError("Prometheus does not answer");
  }
  SNUG_RETURN_IF_ERROR(Annotate(response.status(), "querying Prometheus"));
  if (response->status == 401) credentials_.Refused(identity);
  return call.read(response->status, response->body);
}

}  // namespace snug::promql
