#include <csignal>
#include <functional>
#include <string>
#include <thread>
#include <vector>

#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>

#include "integration-tests/test_cluster.h"
#include "integration-tests/usage_listener.h"
#include "libs/apis/kinds.h"
#include "libs/bus/mirrors.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::Gt;
using testing::IsEmpty;

class WatcherTest : public ClusterTest {
 protected:
  WatcherTest() : ClusterTest({.flags = {{"watcher", {"--usage-interval=1s"}}}}) {}
};

TEST_F(WatcherTest, TheNodesUsageFollowsThePodsThroughRestarts) {
  Registry registry;
  const auto bus = Must(bus::Connection::Open(cluster.BusAccessOf("mutator")));
  bus::Mirrors mirrors(*bus, registry, "snug", {}, [](const auto&, const auto&) { return true; });
  const auto nodes = mirrors.AddWhole<v1::NodeUsage>(apis::kNodeUsage.Id());
  mirrors.SetPartitions(bus::Partitions().set());
  const std::jthread reading(std::bind_front(&bus::Mirrors::Run, &mirrors));
  const auto millicores = [&] {
    Must(mirrors.InSync());
    std::vector<int64_t> held;
    for (const auto& node : nodes.ListAll()) {
      for (const v1::PodOnNode& pod : node->pods()) {
        if (pod.namespace_() == ns) held.push_back(pod.cpu_millicores());
      }
    }
    return held;
  };
  const auto scale_to = [&](size_t replicas) {
    Kubectl({"scale", "deployment/web", absl::StrCat("--replicas=", replicas)});
  };

  Apply(Deployment{.replicas = 3}.Manifest());
  ASSERT_EVENTUALLY(millicores(), ElementsAre(1000, 1000, 1000));

  cluster.Signal("watcher-0", SIGKILL);
  scale_to(2);
  cluster.Start("watcher-0");
  ASSERT_EVENTUALLY(millicores(), ElementsAre(1000, 1000));

  cluster.Signal("nats", SIGKILL);
  scale_to(1);
  cluster.Start("nats");
  ASSERT_EVENTUALLY(millicores(), ElementsAre(1000));

  ResizeByHand("2/1Gi");
  ASSERT_EVENTUALLY(millicores(), ElementsAre(2000));
  scale_to(0);
  ASSERT_EVENTUALLY(millicores(), IsEmpty());
}

TEST_F(WatcherTest, ReportsAKillOnceThoughTheClocksAreHoursApart) {
  const auto reported = cluster.RiseOf("watcher", "snug_oom_kills_total");
  const auto kill = [&](const std::string& pod, absl::Duration ago) {
    // No node has the pod, so nobody else writes its status.
    Kubectl({"run", pod, "--image=none", R"(--overrides={"spec": {"schedulerName": "none"}})"});
    Kubectl({"patch", "pod", pod, "--subresource=status", "--type=merge", "--patch",
             absl::Substitute(R"({"status": {"containerStatuses": [{"name": "$0",
                 "image": "none", "imageID": "", "ready": false, "restartCount": 1, "lastState":
                 {"terminated": {"reason": "OOMKilled", "exitCode": 137, "finishedAt": "$1"}}}]}})",
                              pod, FormatSeconds(absl::Now() - ago))});
  };
  kill("behind", absl::Hours(3));
  ASSERT_EVENTUALLY(reported(), 1);

  Kubectl({"label", "pod", "behind", "changed=yes"});
  kill("on-time", absl::ZeroDuration());
  ASSERT_EVENTUALLY(reported(), Gt(1));
  EXPECT_EQ(reported(), 2);
}

TEST_F(WatcherTest, OddObjectsInOneNamespaceStopNoKind) {
  const auto hpa = [](const std::string& target) {
    return absl::Substitute(R"({"apiVersion": "autoscaling/v2", "kind": "HorizontalPodAutoscaler",
        "metadata": {"name": "long"}, "spec": {"maxReplicas": 2,
        "scaleTargetRef": {"apiVersion": "example.com/v1", "kind": "$0", "name": "$0"}}})",
                            target);
  };
  const auto deployment = [](const char* name, const char* value) {
    return absl::Substitute(R"({"apiVersion": "apps/v1", "kind": "Deployment",
        "metadata": {"name": "$0"}, "spec": {"replicas": 0, "selector": {"matchLabels": {"a": "$0"}},
        "template": {"spec": {"containers": [{"name": "app", "image": "none"}]},
        "metadata": {"labels": {"a": "$0"}, "managedFields": [{"manager": "x", "apiVersion": "v1",
          "operation": "Update", "fieldsType": "FieldsV1", "fieldsV1": {"a": $1}}]}}}})",
                            name, value);
  };
  // As they stand, since kubectl would rewrite the odd values.
  const auto create = [&](const char* group, const char* plural, const std::string& object) {
    Kubectl({"create", "--raw", absl::StrCat("/apis/", group, "/namespaces/", ns, "/", plural),
             "-f", "-"},
            object);
  };
  const auto skipped = cluster.RiseOf("watcher", R"(snug_malformed_total{source="bus"})");
  create("autoscaling/v2", "horizontalpodautoscalers", hpa(std::string(5000, 'a')));
  create("apps/v1", "deployments", deployment("number", "100000000000000000000"));
  create("apps/v1", "deployments", deployment("text", R"("\ud800")"));
  ASSERT_EVENTUALLY(skipped(), Gt(0));

  cluster.Signal("watcher-0", SIGKILL);
  cluster.Start("watcher-0");
  Deploy({}, "InPlace");
  Advise("2/2Gi");
  ASSERT_EVENTUALLY(Sizes(), ElementsAre("2/2Gi"));
  Kubectl({"delete", "hpa,deployments", "--all"});
}

TEST_F(WatcherTest, AsksTheRecommendersPrometheusAndDoesNotWaitForIt) {
  const UsageListener usage(cluster, ns);
  Apply(Deployment().Manifest());
  ASSERT_EVENTUALLY(usage.Latest().cpu_millicores(), 237);
  ASSERT_EVENTUALLY(cluster.Metric("watcher", R"(snug_harm_polls_total{result="ok"})"), Gt(0));

  const auto polls = cluster.RiseOf("watcher", R"(snug_usage_polls_total{result="ok"})");
  const auto queries = cluster.RiseOf("watcher", "snug_harm_polls_total");
  cluster.Signal("prometheus", SIGSTOP);
  EXPECT_TRUE(Eventually([&] { return polls() - queries(); }, Gt(5)));
  cluster.Signal("prometheus", SIGCONT);
}

}  // namespace
}  // namespace snug::test
