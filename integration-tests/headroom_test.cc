#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using testing::Contains;

using testing::ElementsAre;
using testing::HasSubstr;
using testing::SizeIs;

// One node of 16 CPUs and 64Gi.
class HeadroomTest : public ClusterTest {
 protected:
  HeadroomTest() : ClusterTest({.nodes = 1, .time_scale = 3600}) {}

  void AddElasticQuota(const std::string& spec) const {
    Apply(
        R"({"apiVersion": "scheduling.x-k8s.io/v1alpha1", "kind": "ElasticQuota", "metadata": {"name": "team"}, "spec": )" +
        spec + "}");
  }

  void TearDown() override {
    ClusterTest::TearDown();
    Kubectl({"delete", "deployments,daemonsets,elasticquotas", "--all"});
    ASSERT_EVENTUALLY(Get("/api/v1", "pods")["items"].Items().size(), 0);
  }
};

TEST_F(HeadroomTest, APodIsCappedToItsNodeLessTheDaemonSets) {
  Apply(R"({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "agent"}, "spec": {
      "selector": {"matchLabels": {"app": "agent"}}, "template": {"metadata": {"labels": {"app": "agent"}},
      "spec": {"containers": [{"name": "app", "image": "none", "resources": {"requests": {"memory": "4Gi"}}}]}}}})");
  Apply(Deployment().Manifest() + Vpa{.recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("-/4Gi", "1/1Gi"));
  // This one's pod stays Pending, and so takes nothing.
  Apply(R"({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "typo"}, "spec": {
      "selector": {"matchLabels": {"app": "typo"}}, "template": {"metadata": {"labels": {"app": "typo"}},
      "spec": {"containers": [{"name": "app", "image": "none", "resources": {"requests": {"cpu": "100", "memory": "100Gi"}}}]}}}})");
  ASSERT_EVENTUALLY(Sizes(), Contains("100/100Gi"));
  Advise("1/100Gi");
  ASSERT_EVENTUALLY(SizesInForce(), Contains("1/60Gi"));
  ASSERT_EVENTUALLY(AdmittedSize(), "1/60Gi");
  ASSERT_EVENTUALLY(Events("NodeSize"),
                    ElementsAre(HasSubstr("more than the 60Gi that node simulated-")));
}

TEST_F(HeadroomTest, AResourceQuotaKeepsRoomForARollout) {
  Kubectl({"create", "quota", "cap", "--hard=requests.cpu=6"});
  Deploy({.replicas = 2});
  Advise("4/1Gi");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi", "2/1Gi"));
  Kubectl({"rollout", "restart", "deployment/web"});
  Kubectl({"rollout", "status", "deployment/web"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi", "2/1Gi"));
  EXPECT_THAT(Events("ResizeRefused"), SizeIs(0));
}

TEST_F(HeadroomTest, PodsThatGrowAtOnceNeverPassTheMaxOfAnElasticQuota) {
  AddElasticQuota(R"({"max": {"cpu": 10}})");
  Deploy({.replicas = 8});
  ASSERT_EVENTUALLY(QuotaUsed(), "8/8Gi");
  Advise("3/1Gi");
  // Every pod has then been planned, and none gives back what it got. The one that grows may have
  // been refused first, while another held the room.
  ASSERT_EVENTUALLY(Events("ElasticQuota"), SizeIs(testing::Ge(7)));
  ASSERT_EVENTUALLY(SizesInForce(), Contains("3/1Gi"));
  EXPECT_THAT(Sizes(), Contains("1/1Gi").Times(7));
}

TEST_F(HeadroomTest, APodWithItsOwnSchedulerUnderAnElasticQuotaIsNotResized) {
  AddElasticQuota(R"({"max": {"cpu": 10}})");
  const std::string node =
      cluster.Get("/api/v1/nodes")["items"].Items().at(0)["metadata"]["name"].String();
  Deploy({.pod_spec = R"({"schedulerName": "capacity", "nodeName": ")" + node + "\"}"});
  ASSERT_EVENTUALLY(QuotaUsed(), "1/1Gi");
  Advise("2/1Gi");
  ASSERT_EVENTUALLY(Events("OwnScheduler"), SizeIs(1));
  EXPECT_THAT(Sizes(), ElementsAre("1/1Gi"));
}

TEST_F(HeadroomTest, PodsOnAFullNodeFreeWhatShrinksTakeWhatFitsAndLeaveNothingDeferred) {
  Deploy({.replicas = 3, .sizes = "1/8Gi"});
  Apply(Deployment{.name = "filler", .sizes = "11500m/1Gi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), Contains("11500m/1Gi"));
  Advise("3/1Gi");
  ASSERT_EVENTUALLY(SizesInForce(),
                    testing::UnorderedElementsAre("11500m/1Gi", "2500m/1Gi", "1/1Gi", "1/1Gi"));
  ASSERT_EVENTUALLY(Sizes(), SizesInForce());
  ASSERT_EVENTUALLY(cluster.Metric("scaler-0", "snug_starved_pods"), 3);

  Kubectl({"delete", "deployment/filler"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("3/1Gi", "3/1Gi", "3/1Gi"));
}

TEST_F(HeadroomTest, ADaemonSetsPodIsNeitherEvictedNorAdmittedPastWhatIsFreeOnItsNode) {
  Apply(Deployment{.name = "filler", .sizes = "1/62Gi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/62Gi"));
  Apply(R"({"apiVersion": "apps/v1", "kind": "DaemonSet", "metadata": {"name": "web"}, "spec": {
      "selector": {"matchLabels": {"app": "web"}}, "template": {"metadata": {"labels": {"app": "web"}},
      "spec": {"containers": [{"name": "app", "image": "none", "resources": {"requests": {"memory": "200Mi"}}}]}}}})" +
        Vpa{.mode = "InPlaceOrRecreate",
            .recommender = "other",
            .target = R"("apiVersion": "apps/v1", "kind": "DaemonSet")"}
            .Manifest());
  Kubectl({"patch", "vpa/web", "--type=merge", "-p",
           R"({"spec": {"updatePolicy": {"minReplicas": 1}}})"});
  Advise("-/3Gi");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/62Gi", "-/2Gi"));
  const std::vector<std::string> before = PodUids();
  Kubectl({"delete", "pods", "--selector=app=web"});
  ASSERT_EVENTUALLY(PodUids(), testing::AllOf(SizeIs(2), testing::Ne(before)));
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/62Gi", "-/2Gi"));
  EXPECT_THAT(Events("Evicted"), SizeIs(0));
}

TEST_F(HeadroomTest, AZeroLimitAndATemplateBelowALimitRangeForPodsGiveValidPods) {
  Apply(Vpa{.recommender = "other"}.Manifest());
  Advise("20m/100Mi");
  ASSERT_EVENTUALLY(AdmittedSize(), "20m/100Mi");
  Apply(Deployment{.sizes = "0/64Mi 0/128Mi", .usage = "0/10Mi"}.Manifest());
  ASSERT_EVENTUALLY(Sizes(), ElementsAre("0/100Mi 0/200Mi"));
  Kubectl({"delete", "deployment/web"});

  Apply(LimitRange(R"({"type": "Pod", "min": {"cpu": "150m"}})"));
  Apply(Deployment{.sizes = "1m/64Mi", .usage = "1m/10Mi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("150m/100Mi"));
}

TEST_F(HeadroomTest, ASleeperWhoseRoomWasGivenAwayWakesToWhatIsLeftAndThenToAll) {
  Apply(Deployment{.sizes = "8/1Gi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("8/1Gi"));
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1m/1Ki"));
  ASSERT_EVENTUALLY(cluster.Metric("scaler-0", "snug_reclaimed"),
                    testing::DoubleEq(7.999 + (1 << 30) - 1024));
  Apply(Deployment{.name = "intruder", .sizes = "13/1Gi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("13/1Gi", "1m/1Ki"));

  Kubectl({"label", "pods", "--selector=app=web", "--overwrite",
           "status.zeropod.ctrox.dev/app=RUNNING"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("13/1Gi", "3/1Gi"));
  ASSERT_EVENTUALLY(Events("NodeFull"),
                    ElementsAre(HasSubstr("cpu requests of 8 are more than the 3")));
  EXPECT_EQ(cluster.Metric("scaler-0", "snug_starved_pods"), 1);
  Kubectl({"delete", "deployment/intruder"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("8/1Gi"));
  ASSERT_EVENTUALLY(cluster.Metric("scaler-0", "snug_starved_pods"), 0);
}

}  // namespace
}  // namespace snug::test
