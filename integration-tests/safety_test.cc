#include <csignal>

#include <absl/strings/str_join.h>
#include <absl/strings/substitute.h>

#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using testing::Contains;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

using testing::UnorderedElementsAre;

class SafetyTest : public ClusterTest {
 protected:
  // A canary lasts an hour, so it ends only when a test says so.
  SafetyTest()
      : ClusterTest({.flags = {{"watcher", {"--usage-interval=1s"}},
                               {"scaler", {"--shrink-watch=1h", "--max-undos=2"}}}}) {}

  JsonDocument Record() const {
    return Get("/apis/snug.dev/v1alpha1", "sizingrecords/deployment-web");
  }

  void EndWatch() const {
    ASSERT_EVENTUALLY(Record()["spec"]["trial"]["watchedSince"].IsString(), true);
    Kubectl({"patch", "sizingrecord", "deployment-web", "--type=merge", "-p",
             R"({"spec":{"trial":{"watchedSince":"2020-01-01T00:00:00Z"}}})"});
  }

  void AnnotateControls(const std::string& annotation) const {
    cluster.Kubectl({"annotate", "--namespace=snug-system", "lease/snug-controls", annotation});
  }

  // Needs more than a shrink has left it, and is killed.
  void HarmShrink() const {
    Deploy({.sizes = "900m/1Gi 900m/1Gi", .usage = "100m/100Mi"});
    Advise("900m/200Mi");
    ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("900m/200Mi 900m/200Mi"));
    Use("100m/300Mi");
    ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("900m/1Gi 900m/1Gi"));
  }

  void TearDown() override {
    ClusterTest::TearDown();
    Kubectl({"delete", "deployments", "--all"});
    AnnotateControls("snug.dev/ledger-");
    AnnotateControls("snug.dev/shrinking-stopped-until-");
    AnnotateControls("snug.dev/shrinking-stopped-in-");
  }
};

TEST_F(SafetyTest, KillsAloneRaiseEveryReplicaInPlaceUntilItRuns) {
  Deploy({.replicas = 2, .sizes = "100m/100Mi -/100Mi", .usage = "10m/10Mi"});
  const std::vector<std::string> pods = PodUids();
  Use("10m/400Mi");
  ASSERT_EVENTUALLY(OfPods([](Json pod) { return pod["status"]["containerStatuses"].Dump(); }),
                    Each(testing::AllOf(HasSubstr("\"ready\":true"), HasSubstr("OOMKilled"),
                                        HasSubstr("\"400Mi\""))));
  EXPECT_EQ(PodUids(), pods);
  EXPECT_THAT(Events("Rescued"),
              Contains(HasSubstr("to cpu 100m, memory 100Mi (limit 200Mi) after an OOM kill")));
}

TEST_F(SafetyTest, OneReplicaShrinksFirstAndTheWatchSurvivesARestart) {
  Deploy({.replicas = 3});
  Advise("500m/2Gi");
  ASSERT_EVENTUALLY(SizesInForce(), UnorderedElementsAre("500m/2Gi", "1/2Gi", "1/2Gi"));
  cluster.Signal("scaler-0", SIGTERM);
  cluster.Start("scaler-0");
  ASSERT_EVENTUALLY(Plans("OnTrial"), testing::Ge(2));
  EXPECT_THAT(Sizes(), UnorderedElementsAre("500m/2Gi", "1/2Gi", "1/2Gi"));
  EndWatch();
  ASSERT_EVENTUALLY(SizesInForce(), Each("500m/2Gi"));
}

TEST_F(SafetyTest, AKillInAPodThatIsGoneUndoesTheShrinkForAllAndForNewPods) {
  Deploy({.replicas = 2, .sizes = "1/1Gi 1/1Gi", .usage = "100m/100Mi"});
  Advise("1/200Mi");
  EndWatch();
  ASSERT_EVENTUALLY(SizesInForce(), Each("1/200Mi 1/200Mi"));

  cluster.Signal("scaler-0", SIGTERM);
  const double kills = cluster.Metric("watcher-0", "snug_oom_kills_total");
  const std::string victim = "pod/" + FirstPod();
  Kubectl(
      {"annotate", victim, "--overwrite", R"(sandbox.snug.dev/usage={"app":{"memory":"300Mi"}})"});
  ASSERT_EVENTUALLY(cluster.Metric("watcher-0", "snug_oom_kills_total"), testing::Gt(kills));
  Kubectl({"delete", victim});
  cluster.Start("scaler-0");

  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi 1/1Gi", "1/1Gi 1/1Gi"));
  ASSERT_EVENTUALLY(AdmittedSize(), "1/1Gi");
  EXPECT_THAT(Record()["spec"]["undos"].Dump(), HasSubstr("an OOM kill in web-"));
}

TEST_F(SafetyTest, RepeatedUndosStopAllShrinkingUntilTheStopIsLifted) {
  const std::string stop = "snug_shrinking_stopped_until_timestamp_seconds";
  AnnotateControls(
      R"(snug.dev/ledger={"undone":{"elsewhere/deployment-web":"2100-01-01T00:00:00Z"}})");
  HarmShrink();
  ASSERT_EVENTUALLY(cluster.Metric("scaler-0", stop), testing::Gt(0));
  Advise("500m/1Gi");
  ASSERT_EVENTUALLY(Events("ShrinkingStopped"), Contains(HasSubstr("cpu does not shrink to 500m")));
  ASSERT_EVENTUALLY(cluster.Metric("mutator-0", stop), testing::Gt(0));
  EXPECT_EQ(AdmittedSize(), "1/1Gi");
  AnnotateControls("snug.dev/shrinking-stopped-until-");
  ASSERT_EVENTUALLY(AdmittedSize(), "500m/1Gi");
  ASSERT_EVENTUALLY(cluster.Metric("scaler-0", stop), 0);
}

TEST_F(SafetyTest, RepeatedUndosInOneNamespaceStopOnlyThatUntilTheStopIsLifted) {
  const std::string stop = "snug_namespace_shrinking_stopped_until_timestamp_seconds";
  AnnotateControls(R"(snug.dev/ledger={"undone":{")" + ns +
                   R"(/deployment-api":"2100-01-01T00:00:00Z"}})");
  HarmShrink();
  ASSERT_EVENTUALLY(cluster.Metric("mutator-0", stop + "{namespace=\"" + ns + "\"}"),
                    testing::Gt(0));
  EXPECT_EQ(cluster.Metric("mutator-0", "snug_shrinking_stopped_until_timestamp_seconds"), 0);
  Advise("500m/1Gi");
  ASSERT_EVENTUALLY(Events("ShrinkingStopped"), Contains(HasSubstr("cpu does not shrink to 500m")));
  EXPECT_EQ(AdmittedSize(), "1/1Gi");
  AnnotateControls("snug.dev/shrinking-stopped-in-");
  ASSERT_EVENTUALLY(AdmittedSize(), "500m/1Gi");
  ASSERT_EVENTUALLY(cluster.Series("mutator-0", stop), testing::IsEmpty());
}

TEST_F(SafetyTest, APauseOnANamespaceAWorkloadOrAPodHoldsIt) {
  Deploy({});
  const std::string pod = "pod/" + FirstPod();
  std::string size = "1/1Gi";
  int cpu = 1;
  for (const std::string& object : {"namespace/" + ns, std::string("deployment/web"), pod}) {
    const auto held = NewPlans("Paused");
    Kubectl({"annotate", object, "snug.dev/paused=true"});
    ASSERT_EVENTUALLY(held(), testing::Gt(0));
    const double paused = Plans("Paused");
    const std::string next = std::to_string(++cpu) + "/1Gi";
    Advise(next);
    ASSERT_EVENTUALLY(Plans("Paused"), testing::Gt(paused));
    ASSERT_EVENTUALLY(AdmittedSize(), object == pod ? next : "1/1Gi");
    EXPECT_THAT(Sizes(), ElementsAre(size)) << object;
    Kubectl({"annotate", object, "snug.dev/paused-"});
    size = next;
    ASSERT_EVENTUALLY(SizesInForce(), ElementsAre(size));
  }
}

TEST_F(SafetyTest, OneSwitchPausesTheClusterEvenWithTheBusDownAndSleepersStillWake) {
  Deploy({});
  Advise("2/1Gi");
  ASSERT_EVENTUALLY(AdmittedSize(), "2/1Gi");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi"));
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1m/1Ki"));

  cluster.Signal("nats", SIGKILL);
  AnnotateControls("snug.dev/paused=true");
  ASSERT_EVENTUALLY(AdmittedSize(), "1/1Gi");
  ASSERT_EVENTUALLY(cluster.Metric("scaler-0", "snug_paused"), 1);
  cluster.Start("nats");
  Advise("3/1Gi");
  Report("RUNNING");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/1Gi"));
  AnnotateControls("snug.dev/paused-");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("3/1Gi"));
}

TEST_F(SafetyTest, ABoostIsGivenAtAdmissionAndRemovedInPlace) {
  Apply(
      Vpa{.mode = "Initial",
          .recommender = "other",
          .container_policy =
              R"({"containerName": "*", "startupBoost": {"cpu": {"type": "Factor", "factor": 4}}})"}
          .Manifest());

  Advise("500m/1Gi");
  ASSERT_EVENTUALLY(AdmittedSize(), "2/1Gi");
  Apply(Deployment().Manifest());
  ASSERT_EVENTUALLY(
      Events("BoostEnded"),
      ElementsAre("app: from cpu 2, memory 1Gi to cpu 500m, memory 1Gi as its start-up is over"));
  ASSERT_EVENTUALLY(OfPods([](Json pod) { return pod["metadata"]["annotations"].Dump(); }),
                    ElementsAre(testing::AllOf(HasSubstr("vpaUpdates"),
                                               testing::Not(HasSubstr("vpaCpuStartupBoost")))));
  EXPECT_THAT(Events("SizedAtCreation"), ElementsAre(HasSubstr("to cpu 2, memory 1Gi, boosted")));
}

TEST_F(SafetyTest, AResourceThatAnHpaScalesOnIsLeftAlone) {
  Deploy({});
  Kubectl({"autoscale", "deployment/web", "--max=1", "--cpu-percent=60"});
  Advise("1/2Gi");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/2Gi"));
  Advise("250m/3Gi");
  ASSERT_EVENTUALLY(Events("OwnedElsewhere"),
                    ElementsAre("app: cpu is left to HorizontalPodAutoscaler web"));
  EXPECT_THAT(Sizes(), ElementsAre("1/3Gi"));
}

TEST_F(SafetyTest, AnHpaThatCannotBeReadHoldsEveryResource) {
  const auto metric = [](const std::string& container, const char* target) {
    return absl::Substitute(R"({"type": "ContainerResource",
        "containerResource": {"name": "cpu", "container": "$0", "target": {$1}}})",
                            container, target);
  };
  const std::string usual =
      metric(std::string(63, 'c'), R"("type": "Utilization", "averageUtilization": 60)");
  const std::string too_many = absl::StrJoin(std::vector(500, usual), ",");
  const std::string too_high = metric("app", R"("type": "AverageValue", "averageValue": "1e30")");
  Deploy({});
  for (const std::string& metrics : {too_many, too_high}) {
    Advise("2/2Gi");
    ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/2Gi"));
    const auto reported = cluster.RiseOf("watcher", R"(snug_malformed_total{source="api"})");
    Kubectl({"create", "-f", "-"},
            absl::Substitute(R"({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "web"}, "spec": {"maxReplicas": 1, "metrics": [$0],
        "scaleTargetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"}}})",
                             metrics));
    ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));
    EXPECT_GT(reported(), 0);
    Kubectl({"delete", "hpa", "web"});
  }
}

TEST_F(SafetyTest, AnInfeasibleSizeIsTakenBack) {
  Deploy({});
  ResizeByHand("100/1Gi");
  ASSERT_EVENTUALLY(Events("TakenBack"),
                    ElementsAre(HasSubstr("from cpu 100, memory 1Gi back to cpu 1, memory 1Gi")));
  EXPECT_THAT(Record()["spec"]["refused"].Dump(), HasSubstr(R"("cpu":"100")"));
}

}  // namespace
}  // namespace snug::test
