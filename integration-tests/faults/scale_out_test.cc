#include <csignal>
#include <set>

#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/substitute.h>

#include "integration-tests/faults/api.h"
#include "libs/bus/partitions.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::Ge;
using testing::Gt;
using testing::Le;

constexpr int kNamespaces = bus::kPartitionCount;

// So that the shares do not depend on which partitions a replica happens to get.
std::map<size_t, std::string> OneNamespaceInEachPartition() {
  std::map<size_t, std::string> names;
  for (int number = 0; names.size() < bus::kPartitionCount; ++number) {
    const std::string name = absl::StrCat("team-", number);
    names.emplace(bus::PartitionOf(name), name);
  }
  return names;
}

class ScaleOutTest : public ClusterTest {
 protected:
  ScaleOutTest() : ClusterTest({.replicas = 3, .flags = {{"watcher", {"--usage-interval=5s"}}}}) {}

  std::vector<double> OfEach(const std::string& service, const std::string& metric) const {
    return {cluster.Metric(service + "-0", metric), cluster.Metric(service + "-1", metric),
            cluster.Metric(service + "-2", metric)};
  }

  void ExpectThirds(const std::string& service, const std::string& metric) const {
    const double total = cluster.Metric(service, metric);
    std::cout << service << ' ' << metric << ' ' << testing::PrintToString(OfEach(service, metric))
              << '\n';
    EXPECT_GT(total, 0) << service << ' ' << metric;
    EXPECT_THAT(OfEach(service, metric), Each(AllOf(Ge(total * 0.2), Le(total * 0.47))))
        << service << ' ' << metric;
  }

  void AwaitSettled(const std::string& service) const {
    Await(service + "s have settled", [&] {
      std::map<std::string, double> held;
      for (const auto& [unit, holder] : HoldersOf(api, service)) ++held[holder];
      return held.size() == 3 && !held.contains("") &&
             std::ranges::all_of(held, [&](const auto& each) {
               return cluster.IsReady(each.first) &&
                      cluster.Metric(each.first, "snug_claims_held") == each.second;
             });
    });
  }

  void ExpectOnlyTheThirdsShareMoved(const std::string& service,
                                     const std::map<std::string, std::string>& before) const {
    for (const auto& [unit, holder] : HoldersOf(api, service)) {
      if (holder == service + "-2" || before.at(unit) == service + "-2") continue;
      EXPECT_EQ(holder, before.at(unit)) << service << ' ' << unit;
    }
  }

  // As the API server counts them, but for those on the services' own Leases and certificates.
  std::multiset<std::string> OpenWatches() const {
    std::multiset<std::string> watches;
    const std::string metrics = Must(cluster.client().Send({.path = "/metrics"})).body;
    for (const absl::string_view line : absl::StrSplit(metrics, '\n')) {
      if (absl::StartsWith(line, "apiserver_longrunning_requests") &&
          absl::StrContains(line, R"(scope="cluster")"))
        watches.emplace(line);
    }
    return watches;
  }

  const Api api{cluster.client()};
};

TEST_F(ScaleOutTest, EachOfThreeReplicasHoldsAndWritesAboutAThird) {
  for (const char* service : {"watcher", "recommender", "scaler", "quota"}) AwaitSettled(service);
  for (const auto& [partition, team] : OneNamespaceInEachPartition()) {
    api.Create(apis::kNamespace, "", R"({"metadata": {"name": ")" + team + "\"}}");
    api.Create(apis::kElasticQuotas[0], team, RoomyQuota());
    api.Create(kDeployment, team,
               Deployment{.sizes = "10m/32Mi", .usage = "100m/300Mi"}.Manifest());
    api.Create(apis::kVerticalPodAutoscaler, team, Vpa().Manifest());
  }
  ASSERT_EVENTUALLY(cluster.Metric("scaler", R"(snug_bus_objects{kind="pods"})"), kNamespaces);
  ASSERT_EVENTUALLY(cluster.Metric("recommender", "snug_histories"), kNamespaces);
  // Advice that was there first reaches a pod at admission, so a sleep makes sure of a resize.
  cluster.Kubectl(
      {"label", "pods", "--all", "--all-namespaces", "status.zeropod.ctrox.dev/app=SCALED_DOWN"});
  ASSERT_EVENTUALLY(cluster.Metric("quota", "snug_quota_used"),
                    testing::DoubleNear(kNamespaces * 1024.001, 0.01));

  ExpectThirds("watcher", "snug_claims_held");
  for (const char* service : {"recommender", "scaler", "quota"}) {
    ASSERT_EVENTUALLY(cluster.Metric(service, R"(snug_bus_objects{kind="pods"})"), kNamespaces);
    ExpectThirds(service, R"(snug_bus_objects{kind="pods"})");
    ExpectThirds(service, "snug_writes_total");
  }
  EXPECT_THAT(OfEach("mutator", R"(snug_bus_objects{kind="pods"})"), Each(kNamespaces));
  // The kernel gives each of the API server's connections to any of them.
  for (const char* replica : {"mutator-0", "mutator-1", "mutator-2"}) {
    const double answered = cluster.Metric(replica, "snug_refusals_total");
    Await("it answers", [&] {
      Must(http::Client().Send({.method = "POST",
                                .url = "https://" + cluster.Flag(replica, "--webhook-address"),
                                .tls = {.insecure = true}}));
      return cluster.Metric(replica, "snug_refusals_total") > answered;
    });
  }
  cluster.Kubectl({"delete", "vpa", "--all", "--all-namespaces", "--wait=false"});
}

TEST_F(ScaleOutTest, AReplicaThatLeavesOrJoinsMovesOnlyItsShareAndAddsNoWatch) {
  std::map<std::string, std::map<std::string, std::string>> holders;
  for (const char* service : {"watcher", "recommender", "scaler", "quota"}) {
    AwaitSettled(service);
    holders[service] = HoldersOf(api, service);
  }
  const std::multiset<std::string> watches = OpenWatches();
  ASSERT_THAT(watches, testing::Contains(testing::HasSubstr(R"(resource="pods")")));

  for (const std::string service : sandbox::kServices) cluster.Signal(service + "-2", SIGTERM);
  for (auto& [name, before] : holders) {
    const std::string service = name;
    ASSERT_EVENTUALLY(
        HoldersOf(api, service),
        Each(testing::Pair(testing::_, testing::AnyOf(service + "-0", service + "-1"))));
    ExpectOnlyTheThirdsShareMoved(service, before);
    before = HoldersOf(api, service);
  }
  ASSERT_EVENTUALLY(OpenWatches(), watches);

  for (const std::string service : sandbox::kServices) cluster.Start(service + "-2");
  for (const auto& [service, before] : holders) {
    AwaitSettled(service);
    ExpectOnlyTheThirdsShareMoved(service, before);
  }
  ASSERT_EVENTUALLY(OpenWatches(), watches);
}

TEST_F(ScaleOutTest, AReplicaThatCannotRenewItsLeaseStopsWriting) {
  constexpr const char* kNoRenewals = R"(
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: no-renewals}
spec:
  matchConstraints:
    resourceRules:
      - {apiGroups: [coordination.k8s.io], apiVersions: [v1], resources: [leases], operations: ["*"]}
  validations: [{expression: "request.name.startsWith('snug-scaler-replica') == false", reason: Forbidden}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: no-renewals}
spec: {policyName: no-renewals, validationActions: [Deny]}
)";
  constexpr const char* kWithheld = R"(snug_writes_total{kind="pods",result="conflict"})";
  Apply(Deployment().Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("1/1Gi"));
  cluster.Kubectl({"create", "-f", "-"}, kNoRenewals);
  ASSERT_EVENTUALLY(OfEach("scaler", "snug_lease_renewal_failures_total"), Each(Gt(0)));
  ASSERT_EVENTUALLY(cluster.Metric("scaler", "snug_ready"), 0);

  const auto withheld = cluster.RiseOf("scaler", kWithheld);
  Report("SCALED_DOWN");
  ASSERT_EVENTUALLY(withheld(), Gt(2));
  EXPECT_THAT(Sizes(), ElementsAre("1/1Gi"));
  EXPECT_THAT(cluster.Log("audit"), testing::Not(testing::HasSubstr("/namespaces/" + ns + "/")));

  cluster.Kubectl({"delete", "-f", "-"}, kNoRenewals);
  ASSERT_EVENTUALLY(Sizes(), ElementsAre("1m/1Ki"));
}

}  // namespace
}  // namespace snug::test
