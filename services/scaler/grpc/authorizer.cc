#include "services/scaler/grpc/authorizer.h"

#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::scaler {

absl::Status Authorizer::MayActOnPods(const std::string& token, const std::string& verb,
                                      const ObjectKey& pods, const std::stop_token& stop) {
  const std::string question = absl::StrCat(verb, " ", pods.ns, " ", pods.name, " ", token);
  const Instant now = Instant::Now();
  MutexLock lock(mutex_);
  std::erase_if(allowed_until_, [&](const auto& entry) { return entry.second <= now; });
  if (allowed_until_.contains(question)) return absl::OkStatus();
  lock.Unlock();

  SNUG_RETURN_IF_ERROR(Ask(token, verb, pods, stop));
  lock.Lock();
  allowed_until_[question] = now + kTrustFor;
  return absl::OkStatus();
}

absl::StatusOr<JsonDocument> Authorizer::Review(const char* path, const nlohmann::json& spec,
                                                const std::stop_token& stop) {
  absl::StatusOr<JsonDocument> answer = client_.Fetch({.method = "POST",
                                                       .path = path,
                                                       .body = apis::Serialize({{"spec", spec}}),
                                                       .timeout = absl::Seconds(10),
                                                       .stop = stop});
  if (answer.ok()) return answer;
  // A refusal of Snug's own request says nothing about the caller.
  return absl::UnavailableError(
      absl::StrCat("cannot check the token: ", answer.status().message()));
}

absl::StatusOr<JsonDocument> Authorizer::Authenticate(const std::string& token,
                                                      const std::stop_token& stop) {
  if (token.empty())
    return absl::UnauthenticatedError(
        "send a Kubernetes token as \"authorization: Bearer <token>\"");
  SNUG_ASSIGN_OR_RETURN(JsonDocument who, Review("/apis/authentication.k8s.io/v1/tokenreviews",
                                                 {{"token", token}}, stop));
  if (!who["status"]["authenticated"].Bool())
    return absl::UnauthenticatedError("the API server does not accept the token");
  return who;
}

absl::Status Authorizer::Ask(const std::string& token, const std::string& verb,
                             const ObjectKey& pods, const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument who, Authenticate(token, stop));
  const Json user = who["status"]["user"];
  const nlohmann::json spec = {
      {"user", user["username"].String()},
      {"uid", user["uid"].String()},
      {"groups", nlohmann::json::parse(user["groups"].Dump())},
      {"extra", nlohmann::json::parse(user["extra"].Dump())},
      {"resourceAttributes",
       {{"verb", verb}, {"resource", "pods"}, {"namespace", pods.ns}, {"name", pods.name}}}};
  SNUG_ASSIGN_OR_RETURN(const JsonDocument access,
                        Review("/apis/authorization.k8s.io/v1/subjectaccessreviews", spec, stop));
  if (access["status"]["allowed"].Bool()) return absl::OkStatus();
  return absl::PermissionDeniedError(absl::StrCat(user["username"].Text(), " may not ", verb,
                                                  " pods in ",
                                                  pods.ns.empty() ? "all namespaces" : pods.ns));
}

}  // namespace snug::scaler
