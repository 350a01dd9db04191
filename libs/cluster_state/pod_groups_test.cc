#include "libs/cluster_state/pod_groups.h"

#include "libs/apis/placement.h"
#include "libs/planner/testing/planner_fixture.h"
#include "libs/resources/conditions.h"
#include "libs/workloads/kinds.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> Groups(const v1::Pod& pod, const std::string& size_by = "") {
  return cluster_state::GroupsOf(pod, size_by, [](const std::string& name) {
    auto node = std::make_shared<v1::Node>();
    auto& labels = *node->mutable_meta()->mutable_labels();
    labels["karpenter.sh/nodepool"] = "general";
    labels["zone"] = "a";
    return name == "worker" ? node : nullptr;
  });
}

v1::Pod PodOf(const apis::Kind& kind, const std::string& name, const std::string& node = "") {
  v1::Pod pod;
  pod.mutable_meta()->set_name(name);
  *pod.mutable_meta()->mutable_controller() = workloads::Ref(kind, "web");
  pod.set_node_name(node);
  return pod;
}

TEST(GroupsOfTest, ADaemonsPodBelongsToItsNodeAndItsPoolEvenBeforeItIsScheduled) {
  v1::Pod pod = PodOf(workloads::kDaemonSet, "");
  EXPECT_THAT(Groups(pod), IsEmpty());
  *pod.mutable_placement()->add_terms()->add_fields() =
      apis::Requirement("metadata.name", "In", {"worker"});
  EXPECT_THAT(Groups(pod), ElementsAre("node:worker", "pool:general"));
  EXPECT_THAT(Groups(pod, "zone"), ElementsAre("zone=a"));
  EXPECT_THAT(Groups(pod, "workload"), IsEmpty());
  EXPECT_THAT(Groups(PodOf(workloads::kDaemonSet, "", "unknown")), ElementsAre("node:unknown"));
}

TEST(GroupsOfTest, OtherWorkloadsAreSplitOnlyOnRequest) {
  v1::Pod pod = PodOf(workloads::kStatefulSet, "web-12", "worker");
  EXPECT_THAT(Groups(pod), IsEmpty());
  EXPECT_THAT(Groups(pod, "ordinal"), ElementsAre("ordinal:12"));
  EXPECT_THAT(Groups(pod, "role"), IsEmpty());
  EXPECT_THAT(Groups(pod, "zone"), ElementsAre("zone=a"));
  (*pod.mutable_meta()->mutable_labels())["zone"] = "own";
  EXPECT_THAT(Groups(pod, "zone"), ElementsAre("zone=own"));
  EXPECT_THAT(Groups(PodOf(workloads::kReplicaSet, "web-abc-24567"), "ordinal"), IsEmpty());
}

TEST(SizeByTest, TakesOneLabelOrAWord) {
  const auto read = [](const std::string& text) {
    apis::LimitSettings settings;
    const absl::Status status = ReadLimitSetting(apis::kSizeByAnnotation, text, settings);
    return status.ok() ? settings.size_by : std::string(status.message());
  };
  EXPECT_EQ(read(" Ordinal\n"), "ordinal");
  EXPECT_EQ(read("cnpg.io/instanceRole"), "cnpg.io/instanceRole");
  for (const char* text : {"", "role=leader", "role,zone", "a/b/c", "/role"})
    EXPECT_THAT(read(text), HasSubstr("is not ordinal, workload, or the key of one label")) << text;
}

// The workload is advised 2/3Gi, for its busiest pod.
class FollowGroupTest : public PlannerFixture {
 protected:
  FollowGroupTest() {
    Advise("2/3Gi");
    policy.mutable_status()->add_conditions()->set_reason(kOwnAdviceReason);
    history.set_expires_unix_seconds(Seconds() + 3600);
    history.add_containers()->set_name("app");
    *history.mutable_containers(0)->mutable_target() = Amounts("100m/200Mi");
  }

  planner::Decision PlanIn(const std::string& group, const v1::Pod& pod) {
    planner::PlanInputs own = Inputs();
    cluster_state::FollowGroup(pod, group, std::make_shared<v1::UsageSummary>(history), own);
    return PlanPod(pod, own, now);
  }
  std::string PlannedIn(const std::string& group, absl::string_view sizes) {
    const v1::Pod pod = RunningPod(sizes);
    return Show(PlanIn(group, pod).pod.value_or(pod).containers(0).resources());
  }

  v1::UsageSummary history;
};

TEST_F(FollowGroupTest, AThinGroupHasTheWorkloadsAdvice) {
  EXPECT_EQ(PlannedIn("node:a", "1/1Gi"), "100m/200Mi");
  EXPECT_THAT(PlanIn("node:a", RunningPod("1/1Gi")).Explain(), HasSubstr("advises for node:a"));
  history.mutable_containers(0)->set_thin(true);
  EXPECT_EQ(PlannedIn("node:a", "1/1Gi"), "2/3Gi");
}

TEST_F(FollowGroupTest, AStandbyKeepsTheLeadersLimitsAndADaemonsPodDoesNot) {
  EXPECT_EQ(PlannedIn("role=standby", "1/1Gi -/2Gi"), "100m/200Mi -/3Gi");
  EXPECT_EQ(PlannedIn("node:a", "1/1Gi -/2Gi"), "100m/200Mi -/2Gi");
}

TEST_F(FollowGroupTest, AnotherGroupsRollbackRestoresNoMoreThanTheTemplate) {
  v1::Rollback& rollback = *record.add_rollbacks();
  rollback.set_name("app");
  rollback.set_pod_group("node:busy");
  rollback.set_rolled_back_unix_seconds(Seconds());
  *rollback.mutable_least() = Sizes("-/4Gi");
  EXPECT_EQ(PlannedIn("node:busy", "100m/1Gi"), "100m/4Gi");
  EXPECT_EQ(PlannedIn("node:quiet", "100m/1Gi"), "100m/1Gi");
}

TEST_F(FollowGroupTest, NoPodIsEvictedForAGroupThatItsReplacementMayNotBeIn) {
  policy.set_mode(v1::UPDATE_MODE_IN_PLACE_OR_RECREATE);
  inputs.cluster_resizes = false;
  EXPECT_TRUE(PlanIn("ordinal:1", RunningPod("1/1Gi")).evicts);
  EXPECT_FALSE(PlanIn("role=standby", RunningPod("1/1Gi")).evicts);
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  EXPECT_FALSE(PlanIn("role=standby", RunningPod("2/3Gi")).evicts);
}

TEST_F(FollowGroupTest, AChangeOfLabelRestartsNoContainer) {
  v1::Pod pod = RunningPod("2/3Gi");
  pod.mutable_containers(0)->add_restarts_on_resize("memory");
  EXPECT_EQ(Show(PlanIn("role=standby", pod).pod.value().containers(0).resources()), "100m/3Gi");
}

TEST_F(FollowGroupTest, AGroupByTemplateNeverHasTheWorkloadsAdvice) {
  history.mutable_containers(0)->set_thin(true);
  EXPECT_EQ(PlannedIn("template:50m/1Gi", "50m/1Gi"), "100m/1Gi");
  history.Clear();
  EXPECT_EQ(PlannedIn("template:50m/1Gi", "50m/1Gi"), "50m/1Gi");
}

TEST(TemplateGroupTest, APodHasOneIfItsRequestsOrLimitsAreNotThoseOfAllOthers) {
  const auto group_beside = [](const std::set<std::string>& groups, absl::string_view sizes) {
    Conditions conditions({}, kNow);
    cluster_state::NoteTemplates(groups, conditions);
    v1::SizingPolicy policy;
    *policy.mutable_status()->mutable_conditions() = conditions.List();
    return cluster_state::TemplateGroupUnder(policy, RunningPod(sizes));
  };
  const std::string small = "template:100m/512Mi";
  EXPECT_EQ(group_beside({}, "100m/512Mi"), "");
  EXPECT_EQ(group_beside({small}, "100m/512Mi"), "");
  EXPECT_EQ(group_beside({small}, "2/8Gi"), "template:2/8Gi");
  EXPECT_EQ(group_beside({small}, "100m/512Mi -/8Gi"), "template:100m/512Mi,limits:0/8Gi");
  EXPECT_EQ(group_beside({small, "template:2/8Gi"}, "100m/512Mi"), small);
}

}  // namespace
}  // namespace snug::test
