#include <map>

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "integration-tests/deployment/checkout.h"
#include "libs/runtime/flags.h"

namespace snug::test {
namespace {

using testing::Contains;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;
using Replicas = std::map<std::string, int>;

// The pods are admitted and scheduled by the real control plane. tools/dev e2e runs them too.
class ManifestsTest : public ClusterTest {
 protected:
  ManifestsTest() : ClusterTest({.without_snug = true}) {}

  os::Outcome Run(const std::vector<std::string>& argv) const {
    return Must(os::Run(AgainstCluster(cluster, argv)));
  }

  void Install(const os::Path& folder) const {
    cluster.Kubectl({"apply", "--warnings-as-errors", "--kustomize", folder});
  }

  JsonDocument Pods() const { return cluster.Get("/api/v1/namespaces/snug-system/pods"); }

  Replicas Running() const {
    Replicas running;
    const JsonDocument pods = Pods();
    for (const Json pod : pods["items"].Items()) {
      const std::string name = pod["metadata"]["labels"]["app.kubernetes.io/component"].String();
      ++running[pod["status"]["phase"].Text() == "Running" ? name : "not running"];
    }
    return running;
  }

  bool May(const std::string& service, const std::string& what) const {
    std::vector<std::string> argv = absl::StrSplit(what, ' ');
    argv.insert(argv.begin(), {cluster.dir() / "kubectl", "auth", "can-i",
                               "--as=system:serviceaccount:snug-system:snug-" + service});
    const os::Outcome answer = Run(argv);
    EXPECT_THAT(answer.out, testing::ContainsRegex("^(yes|no)")) << answer.err;
    return answer.exit_code == 0;
  }

  // Each rule of the roles that the overlays have made, as JSON.
  std::vector<std::string> Rules(const std::string& plural) const {
    std::vector<std::string> rules;
    const JsonDocument roles = cluster.Get("/apis/rbac.authorization.k8s.io/v1/" + plural);
    for (const Json role : roles["items"].Items()) {
      if (!absl::StartsWith(role["metadata"]["name"].Text(), "snug-")) continue;
      for (const Json rule : role["rules"].Items()) rules.push_back(rule.Dump());
    }
    return rules;
  }

  void ExpectWellBehavedPods() const {
    const JsonDocument pods = Pods();
    for (const Json pod : pods["items"].Items()) {
      const Json container = pod["spec"]["containers"].Items().at(0);
      SCOPED_TRACE(container.Dump());
      EXPECT_TRUE(container["readinessProbe"] && container["livenessProbe"]);
      EXPECT_THAT(ShowSizes(container["resources"]), testing::MatchesRegex("[0-9]+m/[0-9]+Mi .*"));
      if (container["name"].Text() == "nats") continue;
      EXPECT_EQ(container["image"].Text(),
                absl::StrCat("localhost/", pod["spec"]["serviceAccountName"].Text(), ":",
                             runtime::Version()));
    }
  }

  void Uninstall(const os::Path& folder) const {
    cluster.Kubectl({"delete", "--kustomize", folder});
    EXPECT_THAT(cluster.Kubectl({"get", "--output=name",
                                 "namespaces,clusterroles,clusterrolebindings,"
                                 "mutatingwebhookconfigurations,validatingadmissionpolicies"}),
                Not(HasSubstr("/snug")));
  }
};

TEST_F(ManifestsTest, CrdsAreOnlyAddedAndAreMarkedAgainstPruning) {
  const std::string theirs = "elasticquotas.scheduling.x-k8s.io";
  const auto crd = [&](const std::string& name) {
    return cluster.Get("/apis/apiextensions.k8s.io/v1/customresourcedefinitions/" + name);
  };
  Apply(absl::StrReplaceAll(Must(os::ReadFile(Build().Share("kustomize/crds/" + theirs + ".yaml"))),
                            {{"[eq, eqs]", "[theirs]"}}));

  for (const char* outcome : {"created", "exists, and is left alone"}) {
    const os::Outcome added = Run({Checkout("deploy/add-crds")});
    EXPECT_EQ(added.exit_code, 0) << added.err;
    EXPECT_THAT(added.out, HasSubstr(absl::StrCat("usagehistories.snug.dev ", outcome)));
    EXPECT_THAT(added.out, HasSubstr(theirs + " exists"));
  }
  EXPECT_EQ(cluster.Kubectl({"apply", "--kustomize", Build().Share("kustomize/crds"), "--selector",
                             "app.kubernetes.io/name=snug", "--output=jsonpath={..spec.group}"}),
            "snug.dev snug.dev snug.dev");
  EXPECT_EQ(crd(theirs)["spec"]["names"]["shortNames"].Dump(), R"(["theirs"])");
  EXPECT_THAT(
      crd("usagehistories.snug.dev")["metadata"]["annotations"]["argocd.argoproj.io/sync-options"]
          .String(),
      HasSubstr("Prune=false"));

  const os::Outcome refused = Run({Checkout("deploy/add-crds"), "--as=nobody"});
  EXPECT_EQ(refused.exit_code, 1);
  EXPECT_THAT(refused.err, HasSubstr("forbidden"));
}

// In the order in which a user would go through them.
TEST_F(ManifestsTest, EachOverlayRunsAtTheRestrictedLevelAndReplacesTheOneBefore) {
  Install(Overlay("shadow"));
  EXPECT_EQ(cluster
                .Get("/api/v1/namespaces/snug-system")["metadata"]["labels"]
                                                      ["pod-security.kubernetes.io/enforce"]
                .Text(),
            "restricted");
  ASSERT_EVENTUALLY(Running(),
                    Replicas({{"nats", 1}, {"recommender", 1}, {"scaler", 1}, {"watcher", 1}}));
  EXPECT_THAT(cluster.Kubectl({"get", "mutatingwebhookconfigurations"}), IsEmpty());

  Install(Overlay("default"));
  Replicas replicas = {{"nats", 1}};
  for (const char* service : sandbox::kServices) replicas[service] = 1;
  ASSERT_EVENTUALLY(Running(), replicas);
  ExpectWellBehavedPods();

  ASSERT_EQ(Run({Checkout("deploy/make-nats-secret")}).exit_code, 0);
  const auto secret = [&] {
    return cluster.Get("/api/v1/namespaces/snug-system/secrets/snug-nats")["data"].Dump();
  };
  const std::string first = secret();
  EXPECT_EQ(Run({Checkout("deploy/make-nats-secret")}).exit_code, 0);
  EXPECT_EQ(secret(), first);

  Install(Overlay("production"));
  replicas = {{"nats", 3}};
  for (const char* service : sandbox::kServices) replicas[service] = 2;
  ASSERT_EVENTUALLY(Running(), replicas);
  ExpectWellBehavedPods();
  ASSERT_EVENTUALLY(cluster.Kubectl({"get", "poddisruptionbudgets", "--namespace=snug-system",
                                     "--output=jsonpath={..disruptionsAllowed}"}),
                    "1 1 1 1 1 1");
  Uninstall(Overlay("production"));
}

TEST_F(ManifestsTest, NoRoleHasAWildcardOrOthersSecretsAndAnApisRightsComeWithItsComponent) {
  const std::pair<const char*, const char*> optional_rights[] = {
      {"watcher", "watch katalystverticalpodautoscalers.autoscaling.katalyst.kubewharf.io"},
      {"watcher", "watch simpleautoscalers.autoscale.scale.shikanon.com"},
      {"recommender", "patch deployments"},
      {"scaler", "patch deployments"},
      {"quota", "patch elasticquotas.scheduling.x-k8s.io"}};
  ASSERT_EQ(Run({Checkout("deploy/add-crds")}).exit_code, 0);
  Install(Checkout("deploy/kustomize/base"));
  for (const auto& [service, what] : optional_rights) EXPECT_FALSE(May(service, what)) << what;
  Install(Overlay("default"));
  for (const auto& [service, what] : optional_rights) ASSERT_EVENTUALLY(May(service, what), true);

  std::vector<std::string> wildcards = Rules("clusterroles");
  EXPECT_THAT(wildcards, Not(Contains(HasSubstr("secrets"))));
  std::erase_if(wildcards, [](const std::string& rule) { return !absl::StrContains(rule, '*'); });
  EXPECT_THAT(wildcards,
              testing::ElementsAre(
                  R"({"verbs":["get"],"apiGroups":["*"],"resources":["*/scale","*/status"]})"));
  EXPECT_THAT(Rules("roles"), Not(Contains(HasSubstr("*"))));
  for (const char* service : sandbox::kServices)
    EXPECT_FALSE(May(service, "get secret/snug-nats --namespace=snug-system")) << service;
  Uninstall(Overlay("default"));
}

}  // namespace
}  // namespace snug::test
