#include <sys/wait.h>

#include <csignal>
#include <iostream>

#include <absl/strings/str_split.h>

#include "integration-tests/leftovers.h"
#include "integration-tests/test_cluster.h"
#include "integration-tests/usage_listener.h"
#include "libs/testing/builders.h"

namespace snug::test {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::IsEmpty;

std::vector<std::string> CgroupsOf(const os::Path& sandbox) {
  return absl::StrSplit(Must(os::ReadFile(sandbox / "data/node/cgroups")), '\n', absl::SkipEmpty());
}

class RealNodeTest : public ClusterTest {
 protected:
  RealNodeTest() : ClusterTest({.real_node = true, .time_scale = 3600}) {}

  std::string ContainerStatus(const std::string& field) const {
    return OfPods([&](Json pod) {
             return pod["status"]["containerStatuses"].Items().at(0)[field].Dump();
           })
        .at(0);
  }

  // The container's weight for the CPU, read from the kernel: cpu.shares in v1, cpu.weight in v2.
  int CpuWeight() const {
    const std::string id = ContainerStatus("containerID");
    for (const std::string& root : CgroupsOf(cluster.dir())) {
      for (const fs::directory_entry& entry : fs::recursive_directory_iterator(root)) {
        const os::Path& file = entry.path();
        if (file.filename() != "cpu.shares" && file.filename() != "cpu.weight") continue;
        if (id == "\"containerd://" + file.parent_path().filename().string() + "\"")
          return std::stoi(Must(os::ReadFile(file)));
      }
    }
    throw std::runtime_error("no cgroup for " + id);
  }
};

TEST_F(RealNodeTest, ResizesABusyContainerFromItsMeasuredUseWithoutARestart) {
  // Busy a fifth of the time.
  Apply(Deployment{.sizes = "1/1Gi",
                   .usage = "-/-",
                   .script = "while :; do yes >/dev/null & sleep 0.02; kill $!; sleep 0.08; done"}
            .Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));
  const std::string container = ContainerStatus("containerID");
  const int weight = CpuWeight();

  Apply(Vpa().Manifest());
  // Well above the 25m that an idle container gets, and well below the request.
  ASSERT_EVENTUALLY(SizesInForce(),
                    ElementsAre(testing::MatchesRegex("([6-9][0-9]|[1-6][0-9][0-9])m/250Mi")));
  ASSERT_EVENTUALLY(CpuWeight(), testing::Lt(weight));
  EXPECT_EQ(ContainerStatus("restartCount"), "0");
  EXPECT_EQ(ContainerStatus("containerID"), container);
  Kubectl({"delete", "deployment/web"});
}

TEST_F(RealNodeTest, AContainerThatIsOomKilledInALoopEndsUpRunningInTheSamePod) {
  // It needs 300Mi for a moment at its start, so no sample ever shows that.
  Apply(Deployment{
      .sizes = "100m/100Mi -/100Mi",
      .script = "sleep 1; dd if=/dev/zero of=/dev/null bs=300M count=1 && touch /up && sleep inf"}
            .Manifest());
  Kubectl({"patch", "deployment/web", "--type=json", "-p",
           R"([{"op": "add", "path": "/spec/template/spec/containers/0/readinessProbe",
      "value": {"exec": {"command": ["test", "-e", "/up"]}, "periodSeconds": 1}}, {"op": "replace", "path": "/spec/strategy", "value": {"type": "Recreate"}}])"});
  ASSERT_EVENTUALLY(OfPods([](Json pod) { return pod.Dump(); }),
                    ElementsAre(testing::AllOf(testing::HasSubstr("readinessProbe"),
                                               testing::HasSubstr("OOMKilled"))));
  const std::vector<std::string> pods = PodUids();

  Apply(Vpa{.recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(ContainerStatus("ready"), "true");
  EXPECT_EQ(PodUids(), pods);
  EXPECT_THAT(SizesInForce(), ElementsAre(testing::MatchesRegex("100m/[12]00Mi -/(399|400)Mi")));
  Kubectl({"delete", "deployment/web"});
}

TEST_F(RealNodeTest, UsageTellsOfThrottlingAndOfTheKillOfAChild) {
  const UsageListener usage(cluster, ns);
  Apply(Deployment{.sizes = "20m/32Mi 20m/32Mi",
                   .script = "yes >/dev/null & until test -e /go; do sleep 1; done; "
                             "dd if=/dev/zero of=/dev/null bs=100M count=1; sleep inf"}
            .Manifest());
  ASSERT_EVENTUALLY(usage.Latest().throttled_share(), testing::Gt(0.8));
  EXPECT_FALSE(usage.Latest().oom_event());
  Kubectl({"exec", "deployment/web", "--", "touch", "/go"});
  ASSERT_EVENTUALLY(usage.Latest().oom_event(), true);
  ASSERT_EVENTUALLY(usage.Latest().oom_event(), false);
  EXPECT_EQ(ContainerStatus("restartCount"), "0");
  Kubectl({"delete", "deployment/web"});
}

TEST_F(RealNodeTest, SleepAndWakeReachTheCgroup) {
  Apply(Deployment{.sizes = "500m/64Mi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("500m/64Mi"));
  const int weight = CpuWeight();
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(CpuWeight(), testing::Le(2));
  Report("RUNNING");
  ASSERT_EVENTUALLY(CpuWeight(), weight);
  EXPECT_EQ(ContainerStatus("restartCount"), "0");
}

TEST_F(RealNodeTest, ANodeThatWasKilledStartsAgain) {
  const std::vector<std::string> cgroups = CgroupsOf(cluster.dir());
  cluster.Signal("node", SIGKILL);
  cluster.Start("node");
  for (const std::string& cgroup : cgroups) EXPECT_FALSE(fs::exists(cgroup)) << cgroup;
  Apply(Deployment{.sizes = "10m/8Mi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), testing::Contains("10m/8Mi"));
}

// With Snug's own model, as it is shipped.
class RealLimitsTest : public ClusterTest {
 protected:
  RealLimitsTest()
      : ClusterTest(
            {.real_node = true, .time_scale = 3600, .flags = {{"recommender", {"--model=snug"}}}}) {
  }

  std::vector<std::string> Ready() const {
    return OfPods([](Json pod) {
      const auto statuses = pod["status"]["containerStatuses"].Items();
      return statuses.empty() ? "" : statuses.front()["ready"].Dump();
    });
  }

  // Of the pod of "web".
  Quantity InForce(const std::string& side, const std::string& resource) const {
    return Q(Kubectl({"get", "pods", "--selector=app=web",
                      absl::StrCat("-o=jsonpath={.items[0].status.containerStatuses[0].resources.",
                                   side, ".", resource, "}")}));
  }

  void TearDown() override {
    ClusterTest::TearDown();
    Kubectl({"delete", "deployments", "--all"});
    ASSERT_EVENTUALLY(Get("/api/v1", "pods")["items"].Items().size(), 0);
  }
};

TEST_F(RealLimitsTest, AContainerThatIsKilledAtOnceGetsOneRaiseAndThenANewPod) {
  Apply(Vpa().Manifest() +
        Deployment{.sizes = "500m/32Mi -/32Mi",
                   .script = "dd if=/dev/zero of=/dev/null bs=40M count=1 && sleep inf"}
            .Manifest());
  ASSERT_EVENTUALLY(Events("CannotResize"),
                    testing::Contains(testing::HasSubstr("needs a new pod")));
  EXPECT_THAT(Sizes(), ElementsAre(testing::MatchesRegex(".* -/6[34]Mi")));

  Kubectl({"delete", "pod", FirstPod()});
  ASSERT_EVENTUALLY(Ready(), ElementsAre("true"));
  EXPECT_THAT(SizesInForce(), ElementsAre(testing::EndsWith(" -/64Mi")));
  EXPECT_NO_THROW(Kubectl({"exec", "deployment/web", "--", "true"}));
}

TEST_F(RealLimitsTest, ALimitIsNotLoweredUnaskedAndComesBackUnderLoadAndAfterAChildsKill) {
  Apply(Vpa().Manifest() + Deployment{.sizes = "250m/600Mi 250m/600Mi",
                                      .script = "until test -e /child; do sleep 1; done; "
                                                "dd if=/dev/zero of=/dev/null bs=400M count=1; "
                                                "until test -e /load; do sleep 1; done; "
                                                "yes >/dev/null"}
                               .Manifest());
  ASSERT_EVENTUALLY(Target(), testing::Not(IsEmpty()));
  ASSERT_EVENTUALLY(ConditionOf(Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers/web"),
                                "LowConfidence"),
                    testing::Not(testing::HasSubstr("True")));
  const auto held = NewPlans("OwnLimit");
  Kubectl({"label", "pods", "--all", "looked=again"});
  ASSERT_EVENTUALLY(held(), testing::Gt(0));
  EXPECT_THAT(Sizes(), ElementsAre("250m/600Mi 250m/600Mi"));

  Apply(Vpa{.container_policy = R"({"containerName": "*", "controlledValues": "RequestsAndLimits",
                                    "minAllowed": {"cpu": "50m", "memory": "250Mi"}})"}
            .Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("60m/250Mi 60m/250Mi"));
  // So that it is not the canary that undoes it.
  ASSERT_EVENTUALLY(Get("/apis/snug.dev/v1alpha1", "sizingrecords")["items"].Items().size(), 0);

  Kubectl({"exec", "deployment/web", "--", "touch", "/child"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre(testing::EndsWith("/600Mi")));
  Kubectl({"exec", "deployment/web", "--", "touch", "/load"});
  ASSERT_EVENTUALLY(InForce("limits", "cpu"), testing::Ge(Q("250m")));
}

TEST_F(RealLimitsTest, OnAFullNodeTheLimitRisesAlone) {
  const Quantity allocatable = Q(cluster.Get("/api/v1/nodes")["items"]
                                     .Items()
                                     .at(0)["status"]["allocatable"]["memory"]
                                     .Text());
  Apply(Deployment{.name = "filler", .sizes = "10m/" + (allocatable - Q("256Mi")).ToString()}
            .Manifest() +
        Vpa{.container_policy = R"({"containerName": "*", "controlledResources": ["memory"]})"}
            .Manifest());
  ASSERT_EVENTUALLY(Ready(), ElementsAre("true"));
  Apply(Deployment{
      .sizes = "500m/256Mi -/512Mi",
      .script = "sleep 3; dd if=/dev/zero of=/dev/null bs=600M count=1 && touch /up && sleep inf"}
            .Manifest());
  ASSERT_EVENTUALLY(Kubectl({"exec", "deployment/web", "--", "ls", "/up"}),
                    testing::HasSubstr("/up"));
  // A sample on the way to the kill may have raised it a little before it was doubled.
  ASSERT_EVENTUALLY(InForce("limits", "memory"),
                    testing::AllOf(testing::Gt(Q("600Mi")), testing::Lt(Q("1400Mi"))));
  EXPECT_LE(InForce("requests", "memory"), Q("256Mi"));
  EXPECT_THAT(OfPods([](Json pod) { return pod["status"].Dump(); }),
              testing::Each(testing::Not(testing::HasSubstr("Deferred"))));
}

TEST(RealNodeCleanupTest, AKilledDemoLeavesNoProcessMountOrCgroup) {
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
  const os::Path log = folder.path() / "demo.log";
  const pid_t demo = Must(os::Spawn({.argv = {Build().Program("sandbox"), "demo", "--real-node"},
                                     .env = {{"TMPDIR", folder.path()}}},
                                    log));
  // By then its containers run.
  EXPECT_TRUE(Eventually([&] { return Must(os::ReadFile(log)); },
                         testing::HasSubstr("Applying the autoscalers")));
  std::vector<std::string> cgroups;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder.path())) {
    if (entry.is_directory()) cgroups = CgroupsOf(entry.path());
  }
  kill(demo, SIGKILL);
  waitpid(demo, nullptr, 0);

  ASSERT_THAT(cgroups, testing::Not(IsEmpty()));
  ASSERT_EVENTUALLY(LeftoversOf(folder.path()), IsEmpty());
  for (const std::string& cgroup : cgroups) EXPECT_FALSE(fs::exists(cgroup)) << cgroup;
}

}  // namespace
}  // namespace snug::test

int main(int argc, char** argv) {
  testing::InitGoogleMock(&argc, argv);
  if (const absl::Status able = snug::test::Build().CanRunRealNode(); !able.ok()) {
    std::cout << "SKIPPED: " << able.message() << '\n';
    return 0;
  }
  return RUN_ALL_TESTS();
}
