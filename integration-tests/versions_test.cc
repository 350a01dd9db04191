#include "integration-tests/test_cluster.h"

// What Snug does on the Kubernetes version that SNUG_KUBERNETES_VERSION names.
namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class VersionsTest : public ClusterTest {
 protected:
  VersionsTest() : ClusterTest({.time_scale = 3600}) {}

  const int minor = std::stoi(cluster.Get("/version")["minor"].String());
};

TEST_F(VersionsTest, ResizesAsFarAsTheClusterCanAndIsNeverRefused) {
  Apply(Deployment{.sizes = "1/1Gi 2/2Gi", .usage = "100m/100Mi"}.Manifest() +
        Vpa{.recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(Get("/apis/metrics.k8s.io/v1beta1", "pods")["items"].Dump(),
                    HasSubstr("100Mi"));
  const auto polls = cluster.RiseOf("watcher-0", R"(snug_usage_polls_total{result="ok"})");
  ASSERT_EVENTUALLY(polls(), testing::Gt(1));
  Advise("500m/256Mi");
  ASSERT_EVENTUALLY(AdmittedSize(), "500m/256Mi");
  if (minor < 33) {
    ASSERT_EVENTUALLY(Events("CannotResize"),
                      ElementsAre(HasSubstr("this cluster does not resize pods in place")));
    EXPECT_THAT(Sizes(), ElementsAre("1/1Gi 2/2Gi"));
  } else {
    ASSERT_EVENTUALLY(SizesInForce(),
                      ElementsAre(minor == 33 ? "500m/256Mi 1/2Gi" : "500m/256Mi 1/512Mi"));
  }
  EXPECT_THAT(Events("ResizeRefused"), testing::IsEmpty());
}

TEST_F(VersionsTest, InPlaceOrRecreateShrinksGuaranteedPodsOneWayOrTheOther) {
  Apply(Deployment{.replicas = 2, .sizes = "1/1Gi 1/1Gi", .usage = "100m/100Mi"}.Manifest() +
        Vpa{.mode = "InPlaceOrRecreate", .recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(Sizes(), ElementsAre("1/1Gi 1/1Gi", "1/1Gi 1/1Gi"));
  Advise("1/256Mi");
  ASSERT_EVENTUALLY(Sizes(), ElementsAre("1/256Mi 1/256Mi", "1/256Mi 1/256Mi"));
  ASSERT_EVENTUALLY(Events("Evicted"), testing::SizeIs(minor < 34 ? 2 : 0));
}

}  // namespace
}  // namespace snug::test
