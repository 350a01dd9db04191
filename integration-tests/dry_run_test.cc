#include <set>

#include <absl/strings/str_split.h>

#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using testing::Each;
using testing::HasSubstr;

class DryRunTest : public ClusterTest {
 protected:
  DryRunTest() : ClusterTest(AllDry()) {}

  static sandbox::Options AllDry() {
    sandbox::Options options{.time_scale = 3600};
    for (const char* service : sandbox::kServices) options.flags[service] = {"--dry-run"};
    return options;
  }

  std::set<std::string> ResourcesWritten() const {
    std::set<std::string> resources;
    const std::string log = cluster.Log("audit");
    for (const absl::string_view line : absl::StrSplit(log.substr(0, log.rfind('\n')), '\n')) {
      resources.insert(Parsed(line)["objectRef"]["resource"].String());
    }
    return resources;
  }
};

TEST_F(DryRunTest, LogsWhatItWouldDoAndWritesOnlyItsOwnObjects) {
  Apply(Quota() + Deployment().Manifest() + Vpa{.recommender = "other"}.Manifest() +
        Deployment{.name = "ours"}.Manifest() + Vpa{.name = "ours"}.Manifest());
  Advise("2/2Gi");
  ASSERT_EVENTUALLY(cluster.Log("scaler-0"), HasSubstr("to cpu 2, memory 2Gi"));
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(cluster.Log("scaler-0"), HasSubstr("to cpu 1m, memory 1Ki"));
  ASSERT_EVENTUALLY(cluster.Log("recommender-0"), HasSubstr("dry run: would write"));
  ASSERT_EVENTUALLY(cluster.Log("quota-0"), HasSubstr("dry run: would write"));
  ASSERT_EVENTUALLY((AdmittedSize(), cluster.Log("mutator-0")), HasSubstr("dry run: would answer"));

  Apply(SimpleAutoScaler{.source = "v1/ConfigMap", .source_field = "data.factor"}.Manifest() +
        ScaleFactor("vector(100)") +
        KatalystVpa{.target = "ours", .recommender = "snug"}.Manifest());
  Kubectl({"create", "configmap", "load", "--from-literal=factor=2"});
  Kubectl(
      {"create", "role", "load", "--verb=get", "--resource=configmaps", "--resource-name=load"});
  Kubectl(
      {"create", "rolebinding", "load", "--role=load", "--serviceaccount=snug-system:snug-scaler"});
  ASSERT_EVENTUALLY(cluster.Log("scaler-0"), HasSubstr("from 1 to 2 as web desires"));
  ASSERT_EVENTUALLY(cluster.Log("recommender-0"),
                    testing::AllOf(HasSubstr("recommendationscalefactors/load/status"),
                                   HasSubstr("katalystverticalpodautoscalers/web"),
                                   HasSubstr("deployments/ours")));

  EXPECT_EQ(AdmittedSize(), "1/1Gi");
  EXPECT_THAT(Sizes(), Each("1/1Gi"));
  EXPECT_THAT(ResourcesWritten(),
              testing::ElementsAre("leases", "mutatingwebhookconfigurations", "secrets"));
}

}  // namespace
}  // namespace snug::test
