#include <csignal>

#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Gt;
using testing::Lt;

class ReplicasTest : public ClusterTest {
 protected:
  ReplicasTest() : ClusterTest({.replicas = 2}) {}

  double Held(const std::string& source) const {
    return cluster.Metric(source, "snug_claims_held");
  }

  void ExpectSharing(const std::string& service, double units) const {
    ASSERT_EVENTUALLY(Held(service + "-0"), AllOf(Gt(0), Lt(units)));
    ASSERT_EVENTUALLY(Held(service), units);
  }
};

TEST_F(ReplicasTest, NoShareMovesWhileAllReplicasLoseTheBus) {
  const auto of_leases = [&](const std::string& annotation) {
    const JsonDocument leases = cluster.Get(
        "/apis/coordination.k8s.io/v1/namespaces/snug-system/leases"
        "?labelSelector=snug.dev/service%3Drecommender");
    std::vector<std::string> values;
    for (const Json lease : leases["items"].Items()) {
      if (const Json value = lease["metadata"]["annotations"][annotation])
        values.push_back(value.String());
    }
    return values;
  };
  ExpectSharing("recommender", 64);
  const std::vector<std::string> claims = of_leases("snug.dev/claims");
  cluster.Signal("nats", SIGSTOP);
  EXPECT_TRUE(Eventually([&] { return of_leases("snug.dev/bus"); }, ElementsAre("lost", "lost")));
  cluster.Signal("nats", SIGCONT);
  ASSERT_EVENTUALLY(of_leases("snug.dev/bus"), Each("connected"));
  EXPECT_EQ(of_leases("snug.dev/claims"), claims);
  EXPECT_THAT(cluster.Log("recommender-0") + cluster.Log("recommender-1"),
              testing::Not(testing::HasSubstr("leaving the work")));
}

TEST_F(ReplicasTest, EitherReplicaOfEveryServiceCanDoAllTheWork) {
  ExpectSharing("scaler", 64);
  Apply(RoomyQuota() + Deployment().Manifest() +
        Vpa{.mode = "Initial", .recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(QuotaUsed(), "1/1Gi");
  Advise("2/2Gi");
  const struct {
    std::string replica;
    const char* phase;
    const char* used;
  } rounds[] = {{"-0", "SCALED_DOWN", "1m/1Ki"}, {"-1", "RUNNING", "1/1Gi"}};
  for (const auto& round : rounds) {
    for (const char* service : sandbox::kServices) cluster.Signal(service + round.replica, SIGTERM);
    Report(round.phase);
    ASSERT_EVENTUALLY(QuotaUsed(), round.used);
    ASSERT_EVENTUALLY(AdmittedSize(), "2/2Gi");
    for (const char* service : sandbox::kServices) cluster.Start(service + round.replica);
  }
  ExpectSharing("quota", 64);
  // A replica that stops lets go; nobody has to wait for its Lease.
  EXPECT_THAT(cluster.Log("quota-0") + cluster.Log("quota-1"),
              testing::Not(testing::HasSubstr("expired")));
}

TEST_F(ReplicasTest, AFrozenReplicaLosesItsShareAndGetsItBack) {
  ExpectSharing("scaler", 64);
  Apply(Deployment().Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));
  cluster.Signal("scaler-0", SIGSTOP);
  ASSERT_EVENTUALLY(Held("scaler-1"), 64);
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1m/1Ki"));
  cluster.Signal("scaler-0", SIGCONT);
  ExpectSharing("scaler", 64);
  Report("RUNNING");
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));
}

}  // namespace
}  // namespace snug::test
