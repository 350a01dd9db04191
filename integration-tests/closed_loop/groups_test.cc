#include "integration-tests/closed_loop/closed_loop.h"
#include "libs/cluster_state/pod_groups.h"
#include "libs/workloads/stored_names.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::Ge;
using testing::Lt;

class GroupsTest : public ClosedLoopTest {
 protected:
  void DeployDaemons(const std::string& annotations = "{}") {
    demand = {{"web-0", Uses("900m/3Gi")}, {"web-1", Uses("50m/200Mi")}};
    AddNode("node-0", "16/64Gi");
    AddNode("node-1", "16/64Gi");
    Deploy({.kind = "DaemonSet", .replicas = 2, .sizes = "500m/1Gi"}, {.annotations = annotations});
  }
  bool IsStored(const std::string& group, const apis::Kind& kind = workloads::kDaemonSet) const {
    const v1::ObjectRef target = cluster_state::TargetOfGroup(workloads::Ref(kind, "web"), group);
    return static_cast<bool>(
        api.Get(apis::kUsageHistory, workloads::StoredName(apis::kUsageHistory, target)).root());
  }
  void Label(const std::string& pod, const std::string& role) {
    api.Edit(apis::kPod, pod, R"({"metadata": {"labels": {"role": ")" + role + R"("}}})");
  }
};

TEST_F(GroupsTest, ADaemonSetsPodsAreSizedEachByItsOwnUse) {
  DeployDaemons();
  RunADay();
  EXPECT_GE(Request("web-0", "memory"), Q("3Gi"));
  EXPECT_GE(Request("web-0", "cpu"), Q("900m"));
  EXPECT_THAT(Request("web-1", "memory"), AllOf(Ge(Q("200Mi")), Lt(Q("250Mi"))));
  EXPECT_THAT(Request("web-1", "cpu"), AllOf(Ge(Q("50m")), Lt(Q("70m"))));
  const std::string quiet = SizeInForce("web-1");
  Delete("web-1");
  EXPECT_EQ(SizeInForce("web-1"), quiet);
}

TEST_F(GroupsTest, ADaemonSetCanBeSizedAsOne) {
  DeployDaemons(R"({"snug.dev/size-by": "workload"})");
  RunADay();
  EXPECT_GE(Request("web-1", "memory"), Q("3Gi"));
  EXPECT_FALSE(IsStored("node:node-1"));
}

TEST_F(GroupsTest, ANodesHistoryIsStoredAfterADayAndGoesTwoDaysAfterTheNode) {
  DeployDaemons();
  Run(absl::Hours(20), absl::Minutes(20));
  EXPECT_FALSE(IsStored("node:node-1"));
  Run(absl::Hours(6), absl::Minutes(20));
  EXPECT_TRUE(IsStored("node:node-1"));
  Remove("web-1");
  Run(absl::Hours(51), absl::Minutes(20));
  EXPECT_FALSE(IsStored("node:node-1"));
  EXPECT_TRUE(IsStored("node:node-0"));
}

TEST_F(GroupsTest, OrdinalsAreSizedApart) {
  demand = {{"web-0", Uses("900m/1Gi")}, {"", Uses("50m/200Mi")}};
  Deploy({.replicas = 3, .sizes = "2/2Gi"}, {.annotations = R"({"snug.dev/size-by": "ordinal"})"});
  RunADay();
  EXPECT_THAT(Request("web-0", "cpu"), AllOf(Ge(Q("900m")), Lt(Q("1200m"))));
  EXPECT_LT(Request("web-2", "cpu"), Q("70m"));
}

TEST_F(GroupsTest, AnOrdinalsFirstDayIsStoredAfterSixHours) {
  demand = {{"", Uses("50m/200Mi")}};
  Deploy({.sizes = "2/2Gi"}, {.annotations = R"({"snug.dev/size-by": "ordinal"})"});
  Run(absl::Hours(4), absl::Minutes(20));
  EXPECT_FALSE(IsStored("ordinal:0", workloads::kStatefulSet));
  Run(absl::Hours(3), absl::Minutes(20));
  EXPECT_TRUE(IsStored("ordinal:0", workloads::kStatefulSet));
}

TEST_F(GroupsTest, AStandbyKeepsTheLeadersLimitAndGrowsWhenItIsPromoted) {
  demand = {{"web-0", Uses("900m/1Gi")}, {"", Uses("50m/200Mi")}};
  Deploy({.replicas = 2, .sizes = "2/4Gi 4/8Gi"},
         {.annotations = R"({"snug.dev/size-by": "role", "snug.dev/limits": "proportional"})"});
  Label("web-0", "leader");
  Label("web-1", "standby");
  RunADay();
  EXPECT_LT(Request("web-1", "memory"), Q("250Mi"));
  EXPECT_LT(Limit("web-0", "memory"), Q("3Gi"));
  EXPECT_GE(Limit("web-1", "memory"), Limit("web-0", "memory"));
  EXPECT_GE(Limit("web-1", "cpu"), Limit("web-0", "cpu"));
  Label("web-1", "leader");
  Run(absl::Minutes(1));
  EXPECT_GE(Request("web-1", "memory"), Q("1Gi"));
  EXPECT_GE(Request("web-1", "cpu"), Q("900m"));
}

TEST_F(GroupsTest, ALabelThatNoPodHasIsNamed) {
  demand = {{"", Uses("50m/200Mi")}};
  Deploy({.replicas = 2, .sizes = "2/2Gi"}, {.annotations = R"({"snug.dev/size-by": "role"})"});
  Run(absl::Minutes(2));
  EXPECT_THAT(Condition("NoGroups"), testing::HasSubstr("the label role, which no pod has"));
  Label("web-0", "leader");
  Run(absl::Minutes(2));
  EXPECT_EQ(Condition("NoGroups"), "absent");
}

}  // namespace
}  // namespace snug::test
