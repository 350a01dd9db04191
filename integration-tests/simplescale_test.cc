#include <csignal>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>

#include "integration-tests/test_cluster.h"
#include "libs/http/server.h"
#include "tools/sandbox/ports.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

constexpr const char* kGroup = "/apis/autoscale.scale.shikanon.com/v1alpha1";

class SimplescaleTest : public ClusterTest {
 protected:
  SimplescaleTest()
      : ClusterTest(
            {.flags = {{"scaler",
                        {"--factor-interval=1s",
                         "--allow-scaled-field=example.com/v1/Widget:spec.pools.*.size"}}}}) {}

  JsonDocument Factor() const { return Get(kGroup, "recommendationscalefactors/load"); }
  JsonDocument Scaler(const std::string& name = "web") const {
    return Get(kGroup, "simpleautoscalers/" + name);
  }
  std::string Template() const {
    return ShowSizes(
        Get("/apis/apps/v1", "deployments/web")["spec"]["template"]["spec"]["containers"]
            .Items()
            .at(0)["resources"]);
  }

  void AwaitPasses() const {
    const auto passes =
        cluster.RiseOf("scaler-0", R"(snug_api_requests_total{code="200",method="GET"})");
    ASSERT_EVENTUALLY(passes(), testing::Gt(20));
  }
};

TEST_F(SimplescaleTest, AQueryScalesAFieldOnceThroughARestartAndAReappliedManifest) {
  const std::string deployment = Deployment{.sizes = "400m/1Gi"}.Manifest();
  Apply(deployment + ScaleFactor("vector(75)") + SimpleAutoScaler().Manifest());
  ASSERT_EVENTUALLY(Template(), "600m/1Gi");
  EXPECT_EQ(Factor()["status"]["scaleFactor"].String(), "1.500000");
  EXPECT_EQ(Factor()["spec"]["desiredValue"].String(), "50");
  ASSERT_EVENTUALLY(ConditionOf(Scaler(), "UpdateTargetResource"), "true");
  EXPECT_THAT(ConditionOf(Scaler(), "EndCooldown"), HasSubstr("cpu cannot upscale"));

  cluster.Signal("scaler-0", SIGKILL);
  ASSERT_EVENTUALLY(
      Kubectl({"apply", "--dry-run=server", "-o", "jsonpath={..requests.cpu}", "-f", "-"},
              deployment),
      "600m");
  Apply(deployment);
  EXPECT_EQ(Template(), "600m/1Gi");
  cluster.Start("scaler-0");
  AwaitPasses();
  EXPECT_EQ(Template(), "600m/1Gi");
}

TEST_F(SimplescaleTest, ALostStatusWriteAppliesNothing) {
  const std::string policy =
      R"({"apiVersion":"admissionregistration.k8s.io/v1","kind":"ValidatingAdmissionPolicy",
      "metadata":{"name":"lose"},"spec":{"validations":[{"expression":"false"}],"matchConstraints":{"resourceRules":[
        {"apiGroups":["*"],"apiVersions":["*"],"operations":["UPDATE"],"resources":["simpleautoscalers/status"]}]}}}
      {"apiVersion":"admissionregistration.k8s.io/v1","kind":"ValidatingAdmissionPolicyBinding",
      "metadata":{"name":"lose"},"spec":{"policyName":"lose","validationActions":["Deny"]}})";
  Apply(policy + SimpleAutoScaler().Manifest() + ScaleFactor("vector(100)"));
  ASSERT_EVENTUALLY(ErrorOf(cluster.sandbox().kubectl().Run(
                        {"patch", "-n", ns, "simpleautoscaler/web", "--subresource=status",
                         "--dry-run=server", "--type=merge", "-p", "{}"})),
                    HasSubstr("denied"));
  Apply(Deployment{.sizes = "400m/1Gi"}.Manifest());
  const auto refused =
      cluster.RiseOf("scaler-0", R"(snug_writes_total{kind="simpleautoscalers",result="error"})");
  ASSERT_EVENTUALLY(refused(), testing::Ge(3));
  EXPECT_EQ(Template(), "400m/1Gi");
  Kubectl({"delete", "-f", "-"}, policy);
  ASSERT_EVENTUALLY(Template(), "800m/1Gi");
}

TEST_F(SimplescaleTest, HoldsTheFieldAndSaysWhyIfTheQueryGivesNoNumber) {
  Apply(Deployment().Manifest() + SimpleAutoScaler().Manifest());
  const std::pair<const char*, const char*> cases[] = {{"sum(", "refused: at byte 5"},
                                                       {"rate(1)", "Prometheus says"},
                                                       {"no_such_metric", "no samples"},
                                                       {"vector(0) / 0", "returned nan"},
                                                       {"vector(-1)", "returned -1"}};
  for (const auto& test : cases) {
    Apply(ScaleFactor(test.first));
    ASSERT_EVENTUALLY(Factor()["status"].Dump(), HasSubstr(test.second));
  }
  ASSERT_EVENTUALLY(ConditionOf(Scaler(), "CheckPolicyFieldValue"),
                    HasSubstr("the factor is not current"));
  EXPECT_EQ(Template(), "1/1Gi");
}

TEST_F(SimplescaleTest, RefusesAReplyThatIsTooLarge) {
  std::string query = R"(label_replace(vector(1), "a", "xxxx", "", ""))";
  for (int doubling = 0; doubling < 21; ++doubling)
    query = absl::StrCat("label_join(", query, R"(, "a", "", "a", "a"))");
  Apply(ScaleFactor(query));
  ASSERT_EVENTUALLY(ConditionOf(Factor(), "QueryExist"), HasSubstr("larger than 4194304 bytes"));
  Kubectl({"delete", "recommendationscalefactor", "load"});
}

TEST_F(SimplescaleTest, ReportsAValueThatTheTargetRefusesAndScalesItsOtherFields) {
  Apply(Deployment{.sizes = "400m/1Gi 500m/-"}.Manifest() + ScaleFactor("vector(100)") +
        SimpleAutoScaler().Manifest());
  ASSERT_EVENTUALLY(ConditionOf(Scaler(), "UpdateTargetResource"),
                    HasSubstr("must be less than or equal to cpu limit"));
  Kubectl({"annotate", "deployment/web", "still=possible"});
  Kubectl({"patch", "simpleautoscaler/web", "--type=json", "-p",
           R"([{"op":"copy","from":"/spec/policy/0","path":"/spec/policy/1"},
      {"op":"replace","path":"/spec/policy/1/name","value":"replicas"},{"op":"replace","path":"/spec/policy/1/field","value":"spec.replicas"}])"});
  ASSERT_EVENTUALLY(Sizes(), testing::ElementsAre("400m/1Gi 500m/-", "400m/1Gi 500m/-"));
  Kubectl({"delete", "simpleautoscaler", "web"});
}

TEST_F(SimplescaleTest, ScalesACustomResourceOnlyWhereTheAdministratorAllows) {
  Apply(
      R"({"apiVersion":"apiextensions.k8s.io/v1","kind":"CustomResourceDefinition","metadata":{"name":"widgets.example.com"},
      "spec":{"group":"example.com","scope":"Namespaced","names":{"kind":"Widget","plural":"widgets"},"versions":[{"name":"v1",
      "served":true,"storage":true,"schema":{"openAPIV3Schema":{"type":"object","x-kubernetes-preserve-unknown-fields":true}}}]}})");
  Kubectl({"wait", "--for=condition=Established", "crd/widgets.example.com"});
  Apply(
      R"({"apiVersion":"example.com/v1","kind":"Widget","metadata":{"name":"web"},"spec":{"user":3,"pools":[{"name":"a","size":3}]}})");
  Kubectl({"create", "role", "widgets", "--verb=get,list,patch", "--resource=widgets"});
  Kubectl({"create", "rolebinding", "widgets", "--role=widgets",
           "--serviceaccount=snug-system:snug-scaler"});
  Kubectl({"create", "configmap", "load", "--from-literal=factor=1.4"});
  Kubectl({"create", "secret", "generic", "load", "--from-literal=factor=1.4"});

  SimpleAutoScaler scaler{.target = "example.com/v1/Widget",
                          .field = R"(spec.pools.#(name="a").size)",
                          .source = "v1/Secret",
                          .source_field = "data.factor"};
  Apply(scaler.Manifest());
  ASSERT_EVENTUALLY(ConditionOf(Scaler(), "GetScaleFactor"),
                    HasSubstr("Secrets are never allowed"));
  scaler.source = "v1/ConfigMap";
  Apply(scaler.Manifest());
  ASSERT_EVENTUALLY(ConditionOf(Scaler(), "GetScaleFactor"),
                    HasSubstr(R"(cannot get resource "configmaps")"));
  Kubectl(
      {"create", "role", "load", "--verb=get", "--resource=configmaps", "--resource-name=load"});
  Kubectl(
      {"create", "rolebinding", "load", "--role=load", "--serviceaccount=snug-system:snug-scaler"});
  const auto spec = [&] { return Get("/apis/example.com/v1", "widgets/web")["spec"].Dump(); };
  ASSERT_EVENTUALLY(spec(), R"({"pools":[{"name":"a","size":4}],"user":3})");

  scaler.field = "spec.user";
  Apply(scaler.Manifest() +
        SimpleAutoScaler{.name = "quota", .target = "v1/ResourceQuota"}.Manifest());
  ASSERT_EVENTUALLY(ConditionOf(Scaler(), "UpdatedFieldCondition"),
                    HasSubstr("spec.user is not allowed"));
  ASSERT_EVENTUALLY(ConditionOf(Scaler("quota"), "MatchedAllResource"),
                    HasSubstr("v1/ResourceQuota is not allowed"));
  EXPECT_THAT(spec(), HasSubstr(R"("user":3)"));
}

// Prometheus checks passwords itself. It has no tokens, so for those a proxy stands in front.
class PrometheusAccessTest : public SimplescaleTest {
 protected:
  void TearDown() override {
    SimplescaleTest::TearDown();
    RestartRecommenderWith({});
  }

  void RestartRecommenderWith(const std::vector<std::string>& flags) {
    sandbox::Process process = recommender;
    process.command.argv.insert(process.command.argv.end(), flags.begin(), flags.end());
    cluster.Signal(process.name, SIGTERM);
    Must(cluster.sandbox().processes().Start(process));
  }

  std::string File(const std::string& name, const std::string& content) const {
    Must(os::WriteFile(cluster.dir() / name, content));
    return cluster.dir() / name;
  }

  const sandbox::Process recommender = cluster.Process("recommender-0");
  const std::string pki = cluster.dir() / "pki";
  sandbox::Ports ports;
  const std::string address = absl::StrCat("127.0.0.1:", ports.Reserve());
};

TEST_F(PrometheusAccessTest, UsesTlsAndAPassword) {
  const std::string web_config = absl::StrReplaceAll(R"(
tls_server_config: {cert_file: PKI/tls.crt, key_file: PKI/tls.key, client_ca_file: PKI/tls.crt, client_auth_type: RequireAndVerifyClientCert}
basic_auth_users: {snug: "$2b$04$abcdefghijklmnopqrstuu/LVz6MZlItEy42I2juLihZ66HnQx/cy"})",
                                                     {{"PKI", pki}});
  Must(cluster.sandbox().processes().Start(
      {.name = "guarded",
       .command = {.argv = {Must(Build().FindTool("prometheus")), "--web.listen-address=" + address,
                            "--config.file=" + File("empty.yaml", ""),
                            "--web.config.file=" + File("web.yaml", web_config),
                            "--storage.tsdb.path=" + (cluster.dir() / "data/guarded").string()}}}));
  const auto use_password = [&](const std::string& password) {
    RestartRecommenderWith(
        {"--prometheus-url=https://" + address, "--prometheus-ca-file=" + pki + "/tls.crt",
         "--prometheus-cert-file=" + pki + "/tls.crt", "--prometheus-key-file=" + pki + "/tls.key",
         "--prometheus-username=snug", "--prometheus-password-file=" + File("password", password),
         "--time-scale=10"});
  };
  use_password("wrong");
  Apply(ScaleFactor("vector(100)"));
  ASSERT_EVENTUALLY(ConditionOf(Factor(), "QueryExist"), HasSubstr("HTTP 401"));
  use_password("open sesame\n");
  ASSERT_EVENTUALLY(Factor()["status"]["scaleFactor"].String(), "2.000000");
}

// The sandbox's Prometheus scrapes itself, into series of no namespace.
TEST_F(PrometheusAccessTest, AFactorReadsBeyondItsNamespaceOnlyIfTheAdministratorAllows) {
  Apply(ScaleFactor("100 * max(up)"));
  ASSERT_EVENTUALLY(ConditionOf(Factor(), "ValidRecommendValue"),
                    HasSubstr("only series with namespace=\"" + ns));
  RestartRecommenderWith({"--allow-factor-series=" + ns + ":*", "--time-scale=10"});
  ASSERT_EVENTUALLY(Factor()["status"]["scaleFactor"].String(), "2.000000");
  Kubectl({"delete", "recommendationscalefactor", "load"});
}

TEST_F(PrometheusAccessTest, SendsABearerTokenAndPicksUpANewOne) {
  const auto proxy = Must(http::Server::Start(
      {.address = Must(ParseAddress(address))}, [&](const http::Incoming& request) {
        if (request.authorization != "Bearer new") return http::Reply{.status = 401};
        const http::Response response = Must(http::Client().Send(
            {.method = "POST",
             .url = absl::StrCat(cluster.Flag("recommender-0", "--prometheus-url"), request.path),
             .body = std::string(request.body)}));
        return http::Reply{.status = response.status, .body = response.body};
      }));
  RestartRecommenderWith({"--prometheus-url=http://" + address,
                          "--prometheus-bearer-token-file=" + File("token", "old"),
                          "--time-scale=10"});
  Apply(ScaleFactor("vector(100)"));
  ASSERT_EVENTUALLY(ConditionOf(Factor(), "QueryExist"), HasSubstr("HTTP 401"));
  File("token", "new");
  ASSERT_EVENTUALLY(Factor()["status"]["scaleFactor"].String(), "2.000000");
}

}  // namespace
}  // namespace snug::test
