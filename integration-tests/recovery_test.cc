#include <csignal>

#include <absl/strings/str_replace.h>

#include "integration-tests/test_cluster.h"
#include "libs/bus/connection.h"
#include "libs/bus/subjects.h"
#include "snug/v1/bus.pb.h"

namespace snug::test {
namespace {

using testing::Gt;
using testing::HasSubstr;

class RecoveryTest : public ClusterTest {
 protected:
  void SetUp() override {
    Apply(RoomyQuota() + Deployment{.replicas = 3}.Manifest() +
          Vpa{.mode = "Initial", .recommender = "other"}.Manifest());
    ASSERT_EVENTUALLY(QuotaUsed(), "3/3Gi");
    Advise("2/2Gi");
    ASSERT_EVENTUALLY(AdmittedSize(), "2/2Gi");
  }

  void ScaleToOne() const {
    ASSERT_EVENTUALLY(Kubectl({"scale", "deployment/web", "--replicas=1"}), HasSubstr("scaled"));
    ASSERT_EVENTUALLY(Sizes().size(), 1);
  }

  // Every service has caught up with the loss of two pods, and takes new work.
  void ExpectRecovery() const {
    ASSERT_EVENTUALLY(QuotaUsed(), "1/1Gi");
    Advise("3/3Gi");
    ASSERT_EVENTUALLY(AdmittedSize(), "3/3Gi");
    Report("SCALED_DOWN");
    ASSERT_EVENTUALLY(QuotaUsed(), "1m/1Ki");
    for (const std::string service : sandbox::kServices)
      ASSERT_EVENTUALLY(cluster.IsReady(service + "-0"), true);
  }

  std::unique_ptr<bus::Connection> Bus() const {
    return Must(bus::Connection::Open(cluster.BusAccessOf("watcher")));
  }

  std::vector<uint64_t> PodEpochs(bus::Connection& bus) const {
    std::vector<uint64_t> epochs;
    for (const std::string& stream : Must(bus.StreamNames())) {
      if (const auto epoch = pods.EpochOf(stream)) epochs.push_back(*epoch);
    }
    return epochs;
  }

  const bus::KindSubjects pods{.instance = "snug", .kind = "pods"};
};

TEST_F(RecoveryTest, WithTheBusDownTheMutatorAnswersAndAWipeLosesNothing) {
  cluster.Signal("nats", SIGKILL);
  ASSERT_EVENTUALLY(cluster.IsReady("quota-0"), false);
  EXPECT_TRUE(cluster.IsReady("mutator-0"));
  EXPECT_EQ(AdmittedSize(), "2/2Gi");
  ScaleToOne();
  std::filesystem::remove_all(cluster.dir() / "nats");
  cluster.Start("nats");
  ExpectRecovery();
}

TEST_F(RecoveryTest, ANewWatcherStartsAHigherEpochAndDeletesTheOld) {
  const uint64_t before = PodEpochs(*Bus()).at(0);
  cluster.Signal("watcher-0", SIGKILL);
  ScaleToOne();
  cluster.Start("watcher-0");
  ExpectRecovery();
  EXPECT_THAT(PodEpochs(*Bus()), testing::ElementsAre(Gt(before)));
}

TEST_F(RecoveryTest, AWatchThatHasLostItsHistoryListsAgainAndFindsTheDeletions) {
  const double lists = cluster.Metric("watcher-0", R"(snug_api_lists_total{kind="pods"})");
  cluster.Signal("watcher-0", SIGSTOP);
  // With a view from before a restart, it could replace the pod that is to stay.
  cluster.Signal("kube-controller-manager", SIGSTOP);
  const std::vector<std::string> names =
      OfPods([](Json pod) { return pod["metadata"]["name"].String(); });
  // A restarted API server has no history from before its start.
  const auto restart = [&] {
    cluster.Signal("kube-apiserver", SIGKILL);
    cluster.Start("kube-apiserver");
  };
  restart();
  Kubectl({"delete", "pod", "--force", names.at(0), names.at(1)});
  restart();
  cluster.Signal("watcher-0", SIGCONT);
  ExpectRecovery();
  cluster.Signal("kube-controller-manager", SIGCONT);
  EXPECT_GT(cluster.Metric("watcher-0", R"(snug_api_lists_total{kind="pods"})"), lists);
}

TEST_F(RecoveryTest, GarbageOnTheBusIsCountedAndOutlived) {
  const auto malformed = [&](const char* service) {
    return cluster.Metric(service, R"(snug_malformed_total{source="bus"})");
  };
  // This goes first: the rest ends the watcher's epoch, and between epochs it hears no requests.
  const auto reader = Must(bus::Connection::Open(cluster.BusAccessOf("quota")));
  Must(reader->Publish(pods.TickRequests(), "\xff\xff"));
  ASSERT_EVENTUALLY(malformed("watcher-0"), Gt(0));

  const auto bus = Bus();
  const uint64_t epoch = PodEpochs(*bus).at(0);
  v1::StateMessage undecodable;
  undecodable.mutable_entry()->set_namespace_(ns);
  undecodable.mutable_entry()->set_name("ghost");
  undecodable.mutable_entry()->set_object("\xff");
  Must(bus->Publish(pods.Object(epoch, {ns, "ghost"}), undecodable.SerializeAsString()));
  for (const std::string& subject : {pods.Object(epoch, {ns, "junk"}), pods.Tick(epoch),
                                     bus::UsageSubject("snug", ns), std::string("snug.oom")}) {
    Must(bus->Publish(subject, "\xff\xff"));
  }
  for (const char* service : {"recommender-0", "scaler-0", "quota-0"})
    ASSERT_EVENTUALLY(malformed(service), Gt(0));
  ScaleToOne();
  ExpectRecovery();
  ASSERT_EVENTUALLY(PodEpochs(*bus), testing::ElementsAre(Gt(epoch)));
}

// It would otherwise act on advice whose quota or LimitRange has yet to arrive.
TEST_F(RecoveryTest, ANewScalerPlansNoPodUntilItHasEveryKind) {
  const auto rename_in_role = [&](const char* from, const char* to) {
    const std::string role = cluster.Kubectl({"get", "clusterrole", "snug-watcher", "-o", "json"});
    cluster.Kubectl({"replace", "-f", "-"}, absl::StrReplaceAll(role, {{from, to}}));
  };
  rename_in_role("limitranges", "withheld");
  for (const char* name : {"watcher-0", "scaler-0"}) cluster.Signal(name, SIGTERM);
  for (const char* name : {"watcher-0", "scaler-0"})
    Must(cluster.sandbox().processes().Start(cluster.Process(name)));
  ASSERT_EVENTUALLY(cluster.Metric("scaler-0", R"(snug_bus_objects{kind="pods"})"), Gt(0));
  ASSERT_EVENTUALLY(cluster.Metric("scaler-0", R"(snug_reconciles_total{queue="pods"})"), Gt(50));
  EXPECT_EQ(cluster.Metric("scaler-0", "snug_plans_total"), 0);

  rename_in_role("withheld", "limitranges");
  ScaleToOne();
  ExpectRecovery();
}

TEST_F(RecoveryTest, DeletedLeasesAreMadeAgain) {
  cluster.Kubectl({"delete", "leases", "--all", "--namespace=snug-system", "--wait=false"});
  ScaleToOne();
  ExpectRecovery();
}

}  // namespace
}  // namespace snug::test
