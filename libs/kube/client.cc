#include "libs/kube/client.h"

#include "libs/base/go_json.h"
#include "libs/base/status.h"
#include "libs/kube/wire.h"
#include "libs/os/wakeup.h"

namespace snug::kube {
namespace {

const char* AcceptHeaderOf(const Call& call) {
  if (call.only_metadata)
    return "Accept: application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1, application/json";
  return call.prefer_protobuf ? "Accept: application/vnd.kubernetes.protobuf, application/json"
                              : "Accept: application/json";
}

}  // namespace

Client::Client(const Config& config, std::string user_agent, Registry& registry)
    : server_(config.server),
      proxy_url_(config.proxy_url),
      user_agent_(std::move(user_agent)),
      credentials_(config),
      requests_(registry.Counter("snug_api_requests_total",
                                 "Requests to the API server. The code is 0 if none came back.")) {}

absl::StatusOr<std::unique_ptr<Client>> Client::Create(const Config& config, std::string user_agent,
                                                       Registry& registry,
                                                       const std::stop_token& stop) {
  std::unique_ptr<Client> client(new Client(config, std::move(user_agent), registry));
  SNUG_RETURN_IF_ERROR(client->credentials_.Get(Instant::Now(), stop).status());
  return client;
}

absl::StatusOr<http::Response> Client::Attempt(const Call& call, Instant deadline) {
  SNUG_ASSIGN_OR_RETURN(const auto identity, credentials_.Get(Instant::Now(), call.stop));
  if (call.may_send) SNUG_RETURN_IF_ERROR(call.may_send());
  http::Request request{.method = call.method,
                        .url = server_ + call.path,
                        .headers = {"User-Agent: " + user_agent_, AcceptHeaderOf(call)},
                        .body = call.body,
                        .tls = identity->tls,
                        .proxy_url = proxy_url_,
                        .timeout = deadline - Instant::Now(),
                        .idle_timeout = call.idle_timeout,
                        .stream = call.stream,
                        .on_caught_up = call.on_caught_up,
                        .stop = call.stop};
  if (call.method != "GET") request.headers.push_back("Content-Type: " + call.content_type);
  if (!identity->authorization.empty())
    request.headers.push_back("Authorization: " + identity->authorization);

  absl::StatusOr<http::Response> response = http_.Send(request);
  const int status = response.ok() ? response->status : 0;
  requests_.Add({{"method", call.method}, {"code", std::to_string(status)}}).Increment();
  if (status == 401) credentials_.Refused(identity);
  return response;
}

absl::StatusOr<http::Response> Client::Send(const Call& call) {
  constexpr int kMostAttempts = 10;
  const Instant deadline = Instant::Now() + call.timeout;
  for (int attempt = 1;; ++attempt) {
    SNUG_ASSIGN_OR_RETURN(http::Response response, Attempt(call, deadline));
    if (response.status / 100 == 2) return response;
    if (response.status == 401 && attempt == 1) continue;
    const bool retry = (response.status == 429 || response.status >= 500) &&
                       response.retry_after > absl::ZeroDuration() && attempt < kMostAttempts &&
                       Instant::Now() + response.retry_after < deadline;
    if (!retry || !os::Sleep(response.retry_after, call.stop)) {
      return ErrorOf(response.status, EncodingOf(response.content_type), response.body);
    }
  }
}

absl::StatusOr<JsonDocument> Client::Fetch(const Call& call) {
  SNUG_ASSIGN_OR_RETURN(const http::Response response, Send(call));
  return ParseGoJson(response.body);
}

absl::StatusOr<JsonDocument> Client::FetchIfExists(const std::string& path,
                                                   const std::stop_token& stop) {
  absl::StatusOr<JsonDocument> object = Fetch({.path = path, .stop = stop});
  if (absl::IsNotFound(object.status())) return JsonDocument();
  return object;
}

}  // namespace snug::kube
