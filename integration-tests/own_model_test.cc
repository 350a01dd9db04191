// What rests on Snug's own model and a day of its history, which here takes 24 s.

#include <csignal>

#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

#include "integration-tests/shared_load.h"
#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::HasSubstr;
using testing::Le;
using testing::Lt;

class OwnModelTest : public ClusterTest {
 protected:
  OwnModelTest()
      : ClusterTest(
            {.nodes = 2, .time_scale = 3600, .flags = {{"recommender", {"--model=snug"}}}}) {}

  // Of each pod, in order.
  std::vector<int64_t> Millicores() const {
    std::vector<int64_t> all;
    for (const std::string& sizes : SizesInForce())
      all.push_back(Q(sizes.substr(0, sizes.find('/'))).Millis());
    std::ranges::sort(all);
    return all;
  }
};

// Without Snug, the HPA runs one pod for every 500m of load, and two at least.
TEST_F(OwnModelTest, TheRealHpaActsAsWithoutSnugAndAddsFewPodsWhileSnugIsDead) {
  Apply(Deployment{.replicas = 2, .usage = "0/100Mi"}.Manifest() + Vpa{}.Manifest() +
        Hpa{.min_replicas = 2}.Manifest());
  SharedLoad load(cluster, ns, "web", 100 << 20);
  ASSERT_EVENTUALLY(load.PodsAtRestUnder(200), 2);
  const std::vector<std::string> first_pods = PodUids();
  ASSERT_EVENTUALLY(Millicores(), Each(AllOf(Ge(250), Le(280))));
  EXPECT_EQ(PodUids(), first_pods);
  EXPECT_THAT(AdmittedSize(), testing::StartsWith("1/"));

  ASSERT_EVENTUALLY(load.PodsAtRestUnder(380), 2);
  ASSERT_EVENTUALLY(Millicores(), Each(AllOf(Ge(380), Lt(1000))));
  // In steps that are no surge, whose peak could last for a day.
  for (const int64_t millicores : {700, 1300}) {
    load.PodsAtRestUnder(millicores);
    ASSERT_EVENTUALLY(Millicores().front(), Ge(std::min<int64_t>(millicores, 1000)));
  }
  ASSERT_EVENTUALLY(load.PodsAtRestUnder(2000), 4);
  ASSERT_EVENTUALLY(Millicores(), Each(1000));
  ASSERT_EVENTUALLY(load.PodsAtRestUnder(200), 2);
  ASSERT_EVENTUALLY(Millicores(), Each(Le(280)));

  // The mutator lives, and could give a new pod the small size.
  const std::array killed{"scaler-0", "recommender-0"};
  for (const char* process : killed) cluster.Signal(process, SIGKILL);
  ASSERT_EVENTUALLY(load.PodsAtRestUnder(1440), AllOf(Ge(4), Le(5)));
  EXPECT_LE(Millicores().at(1), 280);
  EXPECT_EQ(Millicores().at(2), 1000);
  for (const char* process : killed) cluster.Start(process);
  ASSERT_EVENTUALLY(load.PodsAtRestUnder(1440), 3);
  ASSERT_EVENTUALLY(Millicores(), Each(1000));

  const std::string audit = cluster.Log("audit");
  EXPECT_THAT(audit, HasSubstr("/resize"));
  EXPECT_THAT(audit, testing::Not(HasSubstr("/horizontalpodautoscalers/")));
}

TEST_F(OwnModelTest, ADaemonSetsPodsAreSizedApartAlsoAtAdmissionAndAfterARestart) {
  const auto as_daemon_set = [](const std::string& manifest) {
    return absl::StrReplaceAll(manifest, {{"Deployment", "DaemonSet"}, {R"("replicas": 1,)", ""}});
  };
  Apply(as_daemon_set(Deployment{.usage = "100m/100Mi"}.Manifest()));
  ASSERT_EVENTUALLY(Millicores(), ElementsAre(1000, 1000));
  Kubectl({"annotate", "pod", FirstPod(), "--overwrite",
           R"(sandbox.snug.dev/usage={"app": {"cpu": "2", "memory": "100Mi"}})"});
  Apply(as_daemon_set(Vpa{}.Manifest()));
  const auto apart = ElementsAre(AllOf(Ge(100), Lt(130)), Ge(2000));
  ASSERT_EVENTUALLY(Millicores(), apart);
  EXPECT_THAT(Kubectl({"get", "usagehistories", "-o=wide"}), HasSubstr("web/node:simulated-1"));

  cluster.Signal("recommender-0", SIGKILL);
  const std::vector<std::string> before = PodUids();
  Kubectl({"delete", "pods", "--all"});
  ASSERT_EVENTUALLY(PodUids(), AllOf(testing::SizeIs(2), testing::Ne(before)));
  ASSERT_EVENTUALLY(Events("SizedAtCreation"), testing::SizeIs(2));
  ASSERT_EVENTUALLY(Millicores(), apart);
  cluster.Start("recommender-0");
}

TEST_F(OwnModelTest, PodLevelRequestsAreSizedAtAdmission) {
  Apply(Deployment{.sizes = "500m/-",
                   .usage = "100m/200Mi",
                   .pod_spec = R"({"resources": {"requests": {"cpu": 2, "memory": "2Gi"},
                                                 "limits": {"memory": "4Gi"}}})"}
            .Manifest() +
        Vpa{}.Manifest());
  ASSERT_EVENTUALLY(Events("CannotResize"),
                    testing::Contains(HasSubstr("resizes no pod-level resources in place")));
  Kubectl({"delete", "pods", "--all"});
  const auto pod_level = [](Json pod) { return ShowSizes(pod["spec"]["resources"]); };
  ASSERT_EVENTUALLY(OfPods(pod_level), ElementsAre(testing::MatchesRegex("1[012].m/2..Mi -/4Gi")));
  EXPECT_THAT(Sizes(), ElementsAre(testing::MatchesRegex("1[012].m/-")));
}

TEST_F(OwnModelTest, AnOperatorsSmallAndLargePodsNeverGetEachOthersSize) {
  Apply(R"({"apiVersion": "apiextensions.k8s.io/v1", "kind": "CustomResourceDefinition",
    "metadata": {"name": "queues.example.com"}, "spec": {"group": "example.com", "scope": "Namespaced",
      "names": {"kind": "Queue", "plural": "queues"}, "versions": [{"name": "v1", "served": true,
        "storage": true, "subresources": {"status": {}}, "schema": {"openAPIV3Schema": {"type": "object"}}}]}})");
  ASSERT_EVENTUALLY(
      Kubectl({"apply", "-f", "-"},
              R"({"apiVersion": "example.com/v1", "kind": "Queue", "metadata": {"name": "q"}})"),
      HasSubstr("created"));
  // Each uses 30% of its request. Returns the request that it is admitted with.
  const auto add_pod = [&](const char* cores) {
    return Kubectl(
        {"create", "-f", "-", "-o=jsonpath={.spec.containers[0].resources.requests.cpu}"},
        absl::Substitute(
            R"({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "q-$0", "ownerReferences": [
        {"apiVersion": "example.com/v1", "kind": "Queue", "name": "q", "uid": "$1", "controller": true}]},
        "spec": {"containers": [{"name": "app", "image": "app", "resources": {"requests": {"cpu": $0, "memory": "1Gi"}}}]}})",
            cores, Get("/apis/example.com/v1", "queues/q")["metadata"]["uid"].String()));
  };
  add_pod("1");
  // A label that they lack must not mix them either.
  Kubectl({"annotate", "namespace", ns, "snug.dev/size-by=role"});
  Kubectl({"label", "namespace", ns, "snug.dev/mode=in-place"});
  ASSERT_EVENTUALLY(Millicores(), ElementsAre(Lt(400)));
  EXPECT_EQ(add_pod("8"), "8");
  int64_t largest_of_small = 0;
  const auto sizes = [&] {
    const std::vector<int64_t> all = Millicores();
    if (all.size() == 2) largest_of_small = std::max(largest_of_small, all.front());
    return all;
  };
  ASSERT_EVENTUALLY(sizes(), ElementsAre(AllOf(Ge(300), Lt(400)), AllOf(Ge(2400), Lt(3200))));
  EXPECT_LT(largest_of_small, 400);
}

TEST_F(OwnModelTest, ACronJobShrinksAfterThreeWholeRuns) {
  Apply(R"({"apiVersion": "batch/v1", "kind": "CronJob", "metadata": {"name": "nightly"},
    "spec": {"schedule": "0 0 30 2 *", "jobTemplate": {"spec": {"template": {
      "metadata": {"labels": {"app": "web"}}, "spec": {"restartPolicy": "Never",
      "containers": [{"name": "app", "image": "app", "resources": {"requests": {"cpu": 4}}}]}}}}}})");
  Kubectl({"label", "namespace", ns, "snug.dev/mode=in-place"});
  const auto why_held = [&] {
    const JsonDocument vpas = Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers");
    const std::vector<Json> all = vpas["items"].Items();
    return all.empty() ? "no VPA" : all[0]["status"]["conditions"].Dump();
  };
  ASSERT_EVENTUALLY(why_held(), HasSubstr("NoPodsMatched"));
  const auto advised_memory = [&] {
    const std::string target =
        Kubectl({"get", "vpa", "-o=jsonpath={.items[0].status.recommendation..target.memory}"});
    return Q(target.empty() ? "0" : target);
  };
  for (int run = 1; run <= 3; ++run) {
    const std::string job = absl::StrCat("run-", run);
    Kubectl({"create", "job", job, "--from=cronjob/nightly"});
    ASSERT_EVENTUALLY(Millicores(), ElementsAre(4000));
    // Its use shows in the advice once it has been measured.
    const std::string memory = absl::StrCat(100 << (2 * run), "Mi");
    Kubectl({"annotate", "pod", FirstPod(),
             R"(sandbox.snug.dev/usage={"app": )" + AmountsJson("1200m/" + memory) + "}"});
    ASSERT_EVENTUALLY(advised_memory(), Ge(Q(memory)));
    // The simulated kubelet ends no run.
    Kubectl(
        {"patch", "pod", FirstPod(), "--subresource=status", "--type=merge", "-p",
         absl::Substitute(R"({"status": {"phase": "Succeeded", "containerStatuses": [{"name": "app",
               "state": {"terminated": {"exitCode": 0, "finishedAt": "$0"}}}]}})",
                          absl::FormatTime("%FT%TZ", absl::Now(), absl::UTCTimeZone()))});
    const testing::Matcher<std::string> counted = HasSubstr(absl::StrCat("Only ", run, " of 3"));
    ASSERT_EVENTUALLY(why_held(), run < 3 ? counted : testing::Not(HasSubstr("whole runs")));
    Kubectl({"delete", "job", job});
    ASSERT_EVENTUALLY(PodUids(), testing::IsEmpty());
  }
  // The history must span a day, too.
  Kubectl({"create", "job", "long", "--from=cronjob/nightly"});
  ASSERT_EVENTUALLY(why_held(), testing::Not(HasSubstr("LowConfidence")));
  EXPECT_THAT(Millicores(), ElementsAre(4000));
  Kubectl({"delete", "job", "long"});
  Kubectl({"create", "job", "next", "--from=cronjob/nightly"});
  ASSERT_EVENTUALLY(Millicores(), ElementsAre(AllOf(Ge(1200), Lt(1500))));
}

}  // namespace
}  // namespace snug::test
