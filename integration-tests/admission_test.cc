#include <csignal>

#include <absl/strings/escaping.h>
#include <absl/strings/substitute.h>

#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Ne;
using testing::Not;

// The mode is Initial, so whatever size a pod has, it got at admission.
class AdmissionTest : public ClusterTest {
 protected:
  void SetUp() override {
    Apply(Vpa{.mode = "Initial", .recommender = "other"}.Manifest());
    Advise("250m/300Mi");
    ASSERT_EVENTUALLY(AdmittedSize(), "250m/300Mi");
  }

  std::string ClientConfig(const std::string& field) const {
    const JsonDocument configuration = cluster.Get(
        "/apis/admissionregistration.k8s.io/v1/mutatingwebhookconfigurations/snug-mutator");
    return configuration["webhooks"].Items().at(0)["clientConfig"][field].String();
  }

  std::string Bundle() const {
    std::string bundle;
    absl::Base64Unescape(ClientConfig("caBundle"), &bundle);
    return bundle;
  }

  http::Response Post(const std::string& body, const std::string& url = "") const {
    return Must(http::Client().Send({.method = "POST",
                                     .url = url.empty() ? ClientConfig("url") : url,
                                     .body = body,
                                     .tls = {.authorities = Bundle()}}));
  }

  http::Response Review(const std::string& pod) const {
    return Post(
        R"({"request":{"uid":"1","operation":"CREATE","kind":{"kind":"Pod"},"namespace":")" + ns +
        R"(","object":)" + pod + "}}");
  }
};

TEST_F(AdmissionTest, SizesEveryPodOfARollout) {
  constexpr int kReplicas = 40;
  const auto sized = cluster.RiseOf("mutator-0", R"(snug_admissions_total{reason="Advised"})");
  const auto all_sized = testing::AllOf(testing::SizeIs(kReplicas), Each("250m/300Mi 500m/-"));
  Apply(Deployment{.replicas = kReplicas, .sizes = "1/1Gi 2/-"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), all_sized);

  Kubectl({"rollout", "restart", "deployment/web"});
  Kubectl({"rollout", "status", "deployment/web"});
  ASSERT_EVENTUALLY(SizesInForce(), all_sized);
  EXPECT_GE(sized(), 2 * kReplicas);
  // The scaler has nothing to do but to log that.
  for (const char* kind : {"pods", "sizingrecords"}) {
    EXPECT_THAT(
        cluster.Series("scaler-0", absl::Substitute(R"(snug_writes_total{kind="$0"})", kind)),
        testing::IsEmpty());
  }
  Kubectl({"delete", "deployment/web"});
}

TEST_F(AdmissionTest, ASecondPassChangesNothing) {
  Apply(Deployment{.sizes = "300m/1Gi 1/3Gi"}.Manifest());
  ASSERT_EVENTUALLY(Sizes(), ElementsAre("250m/300Mi 833m/900Mi"));
  EXPECT_THAT(
      OfPods([](Json pod) {
        return pod["metadata"]["annotations"]["snug.dev/original-resources"].String();
      }),
      ElementsAre(
          R"({"app":{"limits":{"cpu":"1","memory":"3Gi"},"requests":{"cpu":"300m","memory":"1Gi"}}})"));
  EXPECT_THAT(Review(OfPods(&Json::Dump).at(0)).body, Not(HasSubstr("patch")));
  EXPECT_THAT(Review(NewPodOfWeb()).body, HasSubstr("patch"));
}

TEST_F(AdmissionTest, StaysWithinALimitRange) {
  Apply(LimitRange(R"({"type": "Container", "min": {"cpu": "400m"}, "max": {"memory": "2Gi"}})"));
  Advise("250m/1536Mi");
  ASSERT_EVENTUALLY(AdmittedSize(), "400m/1536Mi -/2Gi");
}

TEST_F(AdmissionTest, CountsAMalformedReviewAndNeverDenies) {
  const auto malformed = cluster.RiseOf("mutator-0", R"(snug_malformed_total{source="admission"})");
  EXPECT_EQ(Post("<html>").status, 400);
  EXPECT_EQ(Post("{}").status, 400);
  for (const char* pod :
       {"7",
        R"({"spec":{"containers":[{"name":"app","resources":{"requests":{"cpu":"lots"}}}]}})"}) {
    EXPECT_THAT(Review(pod).body, HasSubstr(R"("response":{"allowed":true,"uid":"1"})"));
  }
  EXPECT_EQ(malformed(), 4);
  EXPECT_EQ(AdmittedSize(), "250m/300Mi");
}

TEST_F(AdmissionTest, TakesAllThatKubernetesCanSendAndRefusesMore) {
  const auto nested = [](size_t depth) {
    return R"({"spec":{"x":)" + std::string(depth, '[') + std::string(depth, ']') + "}}";
  };
  EXPECT_EQ(Review(nested(10'000)).status, 200);
  EXPECT_EQ(Review(nested(1'000'000)).status, 400);
  EXPECT_EQ(Review(R"({"x":")" + std::string(7 << 20, 'x') + "\"}").status, 200);
  // The refusal may close the connection before the client has read it.
  http::Client()
      .Send({.method = "POST",
             .url = "https://" + cluster.Flag("mutator-0", "--webhook-address"),
             .body = std::string(9 << 20, 'x'),
             .tls = {.insecure = true}})
      .IgnoreError();
  EXPECT_EQ(cluster.Metric("mutator-0", R"(snug_refusals_total{limit="body"})"), 1);
  EXPECT_EQ(AdmittedSize(), "250m/300Mi");
}

TEST_F(AdmissionTest, AnswersOnlyAtThePathThatTheApiServerKnows) {
  const std::string host = "https://" + cluster.Flag("mutator-0", "--webhook-address");
  const std::string old_url = ClientConfig("url");
  const auto refused = cluster.RiseOf("mutator-0", R"(snug_refusals_total{limit="path"})");
  for (const std::string& url : {host, host + "/mutate", old_url + "0"})
    EXPECT_EQ(Post("{}", url).status, 404);
  EXPECT_EQ(refused(), 3);

  for (const char* webhook : {"0", "1", "2"}) {
    cluster.Kubectl(
        {"patch", "mutatingwebhookconfiguration", "snug-mutator", "--type=json", "-p",
         absl::Substitute(R"([{"op":"add","path":"/webhooks/$0/clientConfig/url","value":"$1"}])",
                          webhook, host)});
  }
  ASSERT_EVENTUALLY(Post("{}", old_url).status, 404);
  ASSERT_EVENTUALLY(AdmittedSize(), "250m/300Mi");
}

TEST_F(AdmissionTest, FailsOpen) {
  cluster.Signal("mutator-0", SIGSTOP);
  EXPECT_EQ(AdmittedSize(), "1/1Gi");
  cluster.Signal("mutator-0", SIGKILL);
  EXPECT_EQ(AdmittedSize(), "1/1Gi");
  cluster.Start("mutator-0");
  EXPECT_EQ(AdmittedSize(), "250m/300Mi");
}

TEST_F(AdmissionTest, PutsBackACaBundleThatWasRemoved) {
  cluster.Kubectl({"patch", "mutatingwebhookconfiguration", "snug-mutator", "--type=json", "-p",
                   R"([{"op":"remove","path":"/webhooks/0/clientConfig/caBundle"}])"});
  ASSERT_EVENTUALLY(Bundle(), HasSubstr("BEGIN CERTIFICATE"));
  ASSERT_EVENTUALLY(AdmittedSize(), "250m/300Mi");
}

TEST_F(AdmissionTest, ReplacesItsCertificateWithoutAFailedAdmission) {
  const std::string old_bundle = Bundle();
  const auto old_one_is_served = [&] {
    return http::Client()
        .Send({.url = "https://" + cluster.Flag("mutator-0", "--webhook-address"),
               .tls = {.authorities = old_bundle}})
        .ok();
  };
  ASSERT_TRUE(old_one_is_served());
  cluster.Kubectl({"delete", "secret", "snug-mutator", "--namespace=snug-system"});
  std::vector<std::string> sizes;
  ASSERT_EVENTUALLY((sizes.push_back(AdmittedSize()), old_one_is_served()), false);
  sizes.push_back(AdmittedSize());
  EXPECT_THAT(sizes, Each("250m/300Mi"));
  EXPECT_THAT(Bundle(), Ne(old_bundle));
  EXPECT_EQ(Post("{}").status, 400);
}

}  // namespace
}  // namespace snug::test
