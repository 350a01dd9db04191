#include "cli/commands/permissions.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <nlohmann/json.hpp>

#include "libs/base/status.h"

namespace snug::cli {
namespace {

enum class Where : uint8_t { kEverywhere, kOwnNamespace, kOwnObject, kOwnSecret, kControls };

// The lists have spaces between their words.
struct Need {
  const char* services;
  const char* verbs;
  const char* group;
  const char* resources;
  // The name that --apis has for it, if it is optional.
  const char* api = "";
  // A dry run needs it too.
  bool is_for_dry_run = false;
  Where where = Where::kEverywhere;
};

constexpr const char* kVpa = "autoscaling.k8s.io";
constexpr const char* kKatalyst = "autoscaling.katalyst.kubewharf.io";
constexpr const char* kSimpleScale = "autoscale.scale.shikanon.com";
constexpr const char* kQuota = "scheduling.x-k8s.io";
constexpr const char* kLeases = "coordination.k8s.io";

// What the roles in deploy/ grant, as far as no service can do without it.
constexpr Need kNeeds[] = {
    {"watcher recommender scaler", "get list watch create patch", kLeases, "leases", "", true,
     Where::kOwnNamespace},
    {"watcher", "list watch", "",
     "pods limitranges namespaces nodes replicationcontrollers resourcequotas", "", true},
    {"watcher", "list watch", "apps", "deployments replicasets statefulsets daemonsets", "", true},
    {"watcher", "list watch", "batch", "jobs cronjobs", "", true},
    {"watcher", "list watch", "autoscaling", "horizontalpodautoscalers", "", true},
    {"watcher", "list watch", "snug.dev", "sizingrecords usagehistories", "", true},
    {"watcher", "list", "metrics.k8s.io", "pods", "", true},
    {"watcher", "list watch", kVpa, "verticalpodautoscalers", "vpa", true},
    {"watcher", "list watch", kKatalyst,
     "katalystverticalpodautoscalers verticalpodautoscalerrecommendations", "katalyst", true},
    {"watcher", "list watch", kSimpleScale, "simpleautoscalers recommendationscalefactors",
     "simplescale", true},
    {"watcher", "list watch", kQuota, "elasticquotas", "elasticquota", true},
    {"recommender", "get create patch delete", "snug.dev", "usagehistories", "", true},
    {"recommender", "create patch delete", kVpa, "verticalpodautoscalers", "vpa"},
    {"recommender", "patch", kVpa, "verticalpodautoscalers/status", "vpa"},
    {"recommender", "patch", kKatalyst,
     "katalystverticalpodautoscalers/status verticalpodautoscalerrecommendations/status",
     "katalyst"},
    {"recommender", "patch", kSimpleScale, "recommendationscalefactors/status", "simplescale"},
    {"recommender scaler", "create", "", "events"},
    {"scaler", "patch", "", "pods pods/resize"},
    {"scaler", "create", "", "pods/eviction"},
    {"scaler", "create patch delete", "snug.dev", "sizingrecords"},
    {"scaler", "get list create patch", "snug.dev", "sizinglogs"},
    {"scaler", "list", "", "persistentvolumes", "", true},
    {"scaler", "list", "policy", "poddisruptionbudgets", "", true},
    {"scaler", "patch", kSimpleScale, "simpleautoscalers/status", "simplescale"},
    {"scaler", "get patch", "apps", "deployments statefulsets", "simplescale"},
    {"mutator", "get list watch patch", "admissionregistration.k8s.io",
     "mutatingwebhookconfigurations", "", false, Where::kOwnObject},
    {"mutator", "get list watch patch", "", "secrets", "", false, Where::kOwnSecret},
    {"mutator", "list watch", kLeases, "leases", "", false, Where::kControls},
    {"quota", "get list watch create patch", kLeases, "leases", "elasticquota", false,
     Where::kOwnNamespace},
    {"quota", "patch", kQuota, "elasticquotas/status", "elasticquota"}};

struct Question {
  std::string service;
  std::string verb;
  std::string resource;
  const Need* need;
};

std::vector<std::string> WordsOf(const char* list) { return absl::StrSplit(list, ' '); }

std::vector<Question> QuestionsFor(const Installation& installation) {
  // Only the scaler tells which APIs are served.
  const bool knows_apis = absl::c_any_of(installation.replicas, [](const Replica& replica) {
    return replica.annotations.contains(apis::kSettingsAnnotation);
  });
  std::vector<Question> questions;
  for (const Need& need : kNeeds) {
    if ((installation.dry_run && !need.is_for_dry_run) ||
        (*need.api != 0 && (!knows_apis || !settings::Serves(installation.settings, need.api))))
      continue;
    for (const std::string& service : WordsOf(need.services)) {
      for (const std::string& resource : WordsOf(need.resources)) {
        for (const std::string& verb : WordsOf(need.verbs))
          questions.push_back({service, verb, resource, &need});
      }
    }
  }
  return questions;
}

absl::StatusOr<bool> IsAllowed(const Question& question, const Installation& installation,
                               Session& session) {
  const std::string& ns = installation.controls.ns;
  const Where where = question.need->where;
  const std::pair<std::string, std::string> resource = absl::StrSplit(question.resource, '/');
  Document attributes = {{"verb", question.verb},
                         {"group", question.need->group},
                         {"resource", resource.first},
                         {"subresource", resource.second}};
  if (where != Where::kEverywhere && where != Where::kOwnObject) attributes["namespace"] = ns;
  if (where == Where::kOwnObject || where == Where::kOwnSecret)
    attributes["name"] = installation.instance + "-" + question.service;
  if (where == Where::kControls) attributes["name"] = installation.controls.name;
  const Document review = {
      {"spec",
       {{"user", absl::StrCat("system:serviceaccount:", ns, ":snug-", question.service)},
        {"groups",
         {"system:authenticated", "system:serviceaccounts", "system:serviceaccounts:" + ns}},
        {"resourceAttributes", attributes}}}};
  SNUG_ASSIGN_OR_RETURN(const JsonDocument answer,
                        session.Send({.method = "POST",
                                      .path = "/apis/authorization.k8s.io/v1/subjectaccessreviews",
                                      .body = review.dump()}));
  return answer["status"]["allowed"].Bool();
}

}  // namespace

Check CheckPermissions(Session& session, const Installation& installation) {
  constexpr size_t kMostNamed = 5;
  const char* name = "permissions";
  session.terminal().Progress("Checking the services' permissions");
  std::vector<std::string> lacks;
  for (const Question& question : QuestionsFor(installation)) {
    const absl::StatusOr<bool> allowed = IsAllowed(question, installation, session);
    if (!allowed.ok()) {
      return {name, Verdict::kUnknown,
              absl::IsPermissionDenied(allowed.status())
                  ? "you may not ask what the services may do"
                  : std::string(allowed.status().message()),
              "Ask for permission to create subjectaccessreviews"};
    }
    if (!*allowed)
      lacks.push_back(absl::StrCat("snug-", question.service, " may not ", question.verb, " ",
                                   question.resource));
  }
  if (lacks.empty()) return {name, Verdict::kOk, "each service may do what it needs to"};
  if (lacks.size() > kMostNamed) {
    lacks[kMostNamed - 1] = absl::StrCat(lacks.size() - kMostNamed + 1, " more are missing");
    lacks.resize(kMostNamed);
  }
  return {name, Verdict::kFailed, absl::StrJoin(lacks, "; "),
          "Apply Snug's manifests again, which restores its roles and their bindings"};
}

}  // namespace snug::cli
