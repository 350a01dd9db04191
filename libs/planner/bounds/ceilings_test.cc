#include <absl/strings/str_join.h>

#include "libs/apis/simplescale.h"
#include "libs/apis/stand_in.h"
#include "libs/planner/bounds/node.h"
#include "libs/planner/bounds/quota.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/testing/planner_fixture.h"
#include "libs/resources/selector.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

class NodeSizeTest : public PlannerFixture {
 protected:
  NodeSizeTest() {
    Advise("-/5Gi");
    AddAdvice(policy, "twin", "-/5Gi");
    AddContainer(pod, "twin", "-/1Gi");
    inputs.trigger = Trigger::kAdmission;
    inputs.headroom = [this](const planner::Growth& growth) {
      return CeilingsOf({.nodes = nodes,
                         .largest_to_come = largest_to_come,
                         .held_by_daemons = [this](const v1::Node&) { return daemons; }},
                        growth);
    };
  }

  v1::Node& AddNode(const std::string& pool, absl::string_view allocatable) {
    auto node = std::make_shared<v1::Node>();
    node->mutable_meta()->set_name(pool);
    (*node->mutable_meta()->mutable_labels())["pool"] = pool;
    *node->mutable_allocatable() = Amounts(allocatable);
    nodes.push_back(node);
    return *node;
  }

  v1::Pod pod = RunningPod("-/1Gi");
  ObjectList<v1::Node> nodes;
  ResourceList daemons;
  ResourceList largest_to_come;
};

TEST_F(NodeSizeTest, CapsThePodAsAWholeToTheLargestNodeLessItsDaemonSets) {
  AddNode("small", "4/4Gi");
  AddNode("large", "4/8Gi");
  daemons = FromProto(Amounts("-/1Gi"));
  EXPECT_EQ(Planned(pod), "-/3584Mi");
  EXPECT_THAT(
      Plan(pod).Explain(),
      HasSubstr("memory requests of 10Gi are more than the 7Gi that node large leaves the pod"));
}

TEST_F(NodeSizeTest, CountsOnlyNodesThatTheSelectorAffinityAndTolerationsAllow) {
  AddNode("small", "4/4Gi");
  AddNode("large", "4/8Gi");
  AddNode("huge", "4/64Gi").add_taints()->set_key("dedicated");
  EXPECT_EQ(Planned(pod), "-/4Gi");
  pod.mutable_placement()->add_tolerations()->set_key("dedicated");
  EXPECT_EQ(Planned(pod), "-/5Gi");
  *pod.mutable_placement()->add_terms()->mutable_labels() =
      Must(ParseSelector("pool notin (huge)"));
  EXPECT_EQ(Planned(pod), "-/4Gi");
  *pod.mutable_placement()->mutable_selector() = Must(ParseSelector("pool=small"));
  EXPECT_EQ(Planned(pod), "-/2Gi");
}

TEST_F(NodeSizeTest, ANodeThatIsUnreadyForAWhileMakesNoPodSmaller) {
  AddNode("small", "4/1Gi");
  AddNode("large", "4/8Gi").add_taints()->set_key("node.kubernetes.io/not-ready");
  EXPECT_EQ(Planned(pod), "-/4Gi");
}

TEST_F(NodeSizeTest, WhereNodesComeOnDemandTheFlagIsTheCapAndNoNodeIsNone) {
  EXPECT_EQ(Planned(pod), "-/5Gi");
  AddNode("small", "4/4Gi");
  largest_to_come = FromProto(Amounts("-/6Gi"));
  EXPECT_EQ(Planned(pod), "-/3Gi");
  inputs.trigger = Trigger::kRunning;
  pod.set_node_name("small");
  EXPECT_EQ(Planned(pod), "-/2Gi");
}

TEST_F(NodeSizeTest, ASidecarCountsInThePodsTotal) {
  AddNode("large", "4/8Gi");
  AddContainer(pod, "mesh", "-/2Gi", v1::CONTAINER_ROLE_SIDECAR);
  EXPECT_EQ(Planned(pod), "-/3Gi");
}

TEST_F(NodeSizeTest, HundredsOfContainersShareTheNodeAlike) {
  AddNode("large", "4/404Gi");
  for (int i = 0; i < 200; ++i) {
    AddAdvice(policy, std::to_string(i), "-/5Gi");
    AddContainer(pod, std::to_string(i), "-/1Gi");
  }
  const v1::Pod admitted = Admitted(pod);
  ASSERT_EQ(admitted.containers_size(), 202);
  for (const v1::Container& container : admitted.containers())
    EXPECT_EQ(Show(container.resources()), "-/2Gi");
}

class QuotaTest : public PlannerFixture {
 protected:
  QuotaTest() {
    Advise("4/-");
    inputs.headroom = [this](const planner::Growth& growth) {
      return elastic.empty()
                 ? CeilingsOf(quota, growth, neighbours)
                 : CeilingsOf(*elastic.front(), {elastic, capacity, "0"}, growth, neighbours);
    };
  }

  void AddElastic(absl::string_view min, absl::string_view max, absl::string_view used = "-/-",
                  const std::string& ns = "") {
    auto each = std::make_shared<v1::ElasticQuota>();
    each->mutable_meta()->set_namespace_(ns.empty() ? std::to_string(elastic.size()) : ns);
    *each->mutable_min() = Amounts(min);
    *each->mutable_max() = Amounts(max);
    *each->mutable_used() = Amounts(used);
    elastic.push_back(each);
  }

  static std::vector<planner::Charge> Running(absl::string_view sizes) {
    return {planner::Charge::Of(RunningPod(sizes))};
  }

  v1::ResourceQuota quota;
  ObjectList<v1::ElasticQuota> elastic;
  ResourceList capacity;
  planner::Neighbours neighbours;
};

TEST_F(QuotaTest, LeavesRoomInAResourceQuotaForEveryReplicaAndTheSurge) {
  neighbours = {
      .of_workload = Running("1/- 2/-"), .others = Running("1/- 2/-"), .replicas_with_surge = 3};
  *quota.mutable_hard() = Sizes("7/-");
  EXPECT_EQ(Planned("1/- 2/-"), "2/- 4/-");
  *quota.mutable_hard() = Sizes("7/- 11/-");
  EXPECT_EQ(Planned("1/- 2/-"), "2/- 3/-");
  *quota.mutable_hard() = Sizes("2/-");
  EXPECT_EQ(Planned("1/- 2/-"), "ResourceQuota");
}

TEST_F(QuotaTest, KeepsWhatThePodsThatAreYetToComeWillAskFor) {
  const planner::Charge one = Running("1/-").front();
  neighbours = {.others = {one},
                .expected = {{.each = one, .pods = 1, .wanted = 1, .most = 1},
                             {.each = one, .pods = 1, .wanted = 2, .most = 4}}};
  *quota.mutable_hard() = Sizes("7/-");
  EXPECT_EQ(Planned("1/-"), "3/-");
  *quota.mutable_hard() = Sizes("5/-");
  EXPECT_EQ(Planned("1/-"), "ResourceQuota");
  // They would not all fit anyway, and find as much as they would without Snug.
  *quota.mutable_hard() = Sizes("4/-");
  EXPECT_EQ(Planned("1/-"), "ResourceQuota");
  neighbours.others = Running("500m/-");
  EXPECT_EQ(Planned("1/-"), "1500m/-");
}

TEST_F(QuotaTest, ARescueLeavesOnlyWhatTheQuotaCouldHold) {
  const planner::Charge one = Running("1/-").front();
  neighbours = {.others = {one},
                .expected = {{.each = one, .pods = 1, .wanted = 1, .most = 1},
                             {.each = one, .pods = 1, .wanted = 2, .most = 100}}};
  *quota.mutable_hard() = Sizes("5/-");
  const v1::Pod pod = RunningPod("1/-");
  EXPECT_EQ(CeilingsOf(quota, {&pod, Trigger::kRunning, /*urgent=*/true}, neighbours).at(0).most,
            Q("3"));
}

TEST_F(QuotaTest, WhatPodsThatComeAndGoHaveGivenUpIsNotLent) {
  const planner::Charge shrunk = Running("1/-").front();
  neighbours = {
      .others = {shrunk},
      .expected = {
          {.each = Running("3/-").front(), .pods = 1, .held = shrunk, .wanted = 1, .most = 1}}};
  *quota.mutable_hard() = Sizes("5/-");
  EXPECT_EQ(Planned("1/-"), "4/-");
  neighbours.expected.front().is_elastic = true;
  EXPECT_EQ(Planned("1/-"), "2/-");
}

TEST_F(QuotaTest, OnlyAnUrgentChangeGetsTheTemplatesSizeBackWhateverIsYetToCome) {
  neighbours = {.others = Running("3/-"),
                .expected = {{.each = Running("1/-").front(), .pods = 0, .wanted = 2, .most = 2}}};
  *quota.mutable_hard() = Sizes("5500m/-");
  v1::Pod pod = RunningPod("500m/-");
  *pod.mutable_containers(0)->mutable_original() = Sizes("2/-");
  EXPECT_EQ(Planned(pod), "ResourceQuota");
  inputs.paused = "the pod";
  inputs.restore = v1::RESTORE_ORIGINAL;
  EXPECT_EQ(Planned(pod), "2/-");
}

TEST_F(QuotaTest, ThatIsNoMoreThanTheTemplatesSumIfAnotherContainerHasGained) {
  neighbours.expected = {{.each = Running("1/-").front(), .wanted = 8, .most = 8}};
  *quota.mutable_hard() = Sizes("10/-");
  v1::Pod pod = RunningPod("1500m/-");
  *pod.add_containers() = RunningPod("500m/-").containers(0);
  for (v1::Container& container : *pod.mutable_containers()) {
    *container.mutable_in_force() = container.resources();
    *container.mutable_original() = Sizes("1/-");
    *container.mutable_resources() = Sizes("3/-");
  }
  EXPECT_EQ(CeilingsOf(quota, {&pod, Trigger::kRunning, /*urgent=*/true}, neighbours).at(0).most,
            Q("2"));
}

TEST_F(QuotaTest, ANewPodThatMayLackSiblingsLeavesRoomForFourIfItCanGrowLater) {
  neighbours.may_lack_siblings = true;
  *quota.mutable_hard() = Sizes("8/-");
  EXPECT_EQ(AdmittedSize("1/-"), "4/-");
  *quota.mutable_hard() = Sizes("6/-");
  EXPECT_EQ(AdmittedSize("1/-"), "2/-");
  EXPECT_EQ(Planned("1/-"), "4/-");
  policy.set_mode(v1::UPDATE_MODE_INITIAL);
  EXPECT_EQ(AdmittedSize("1/-"), "4/-");
}

TEST_F(QuotaTest, NoPodIsEvictedToGrowIntoWhatIsKeptForOthers) {
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  Advise("3/-");
  v1::Pod pod = RunningPod("1/-");
  *pod.mutable_containers(0)->mutable_original() = Sizes("4/-");
  *quota.mutable_hard() = Sizes("4/-");
  inputs.resource_quotas = {std::make_shared<v1::ResourceQuota>(quota)};
  EXPECT_TRUE(Plan(pod).evicts);
  neighbours.expected = {{.each = Running("2/-").front(), .wanted = 1, .most = 1}};
  EXPECT_EQ(Planned(pod), "ResourceQuota");
}

TEST_F(QuotaTest, NoPodIsEvictedForOneThatTheQuotaWouldLeaveWithLessThanItNeeds) {
  policy.set_mode(v1::UPDATE_MODE_RECREATE);
  Advise("1/2Gi");
  v1::Pod pod = RunningPod("4/2Gi");
  *pod.mutable_containers(0)->mutable_original() = Sizes("4/1Gi");
  *quota.mutable_hard() = Sizes("-/8Gi");
  EXPECT_TRUE(Plan(pod).evicts);
  *quota.mutable_used() = Sizes("-/7Gi");
  EXPECT_EQ(Planned(pod), "ResourceQuota");
}

TEST_F(QuotaTest, IgnoresAResourceQuotaOfAnotherScope) {
  *quota.mutable_hard() = Sizes("2/-");
  *quota.mutable_scopes() = Must(ParseSelector("NotTerminating,PriorityClass in (high)"));
  v1::Pod pod = RunningPod("1/-");
  EXPECT_EQ(Planned(pod), "4/-");
  pod.set_priority_class("high");
  EXPECT_EQ(Planned(pod), "2/-");
}

TEST_F(QuotaTest, APodThatLacksWhatAQuotaRequiresStaysAsItIs) {
  *quota.mutable_hard() = Sizes("-/- 100/-");
  inputs.resource_quotas = {std::make_shared<v1::ResourceQuota>(quota)};
  EXPECT_THAT(Plan(RunningPod("1/-")).Explain(), HasSubstr("app: has no cpu limit"));
}

TEST_F(QuotaTest, NeverPassesTheMaxOfAnElasticQuota) {
  AddElastic("-/-", "10/-");
  neighbours.others = Running("7/-");
  EXPECT_EQ(Planned("1/-"), "3/-");
  neighbours.others = Running("9/-");
  EXPECT_EQ(Planned("1/-"), "ElasticQuota");
}

TEST_F(QuotaTest, BorrowsOnlyAnEqualShareOfWhatIsUnused) {
  AddElastic("2/-", "10/-");
  EXPECT_EQ(Planned("1/-"), "2/-");
  AddElastic("6/-", "-/-", "3/-");
  AddElastic("1/-", "-/-", "5/-");
  EXPECT_EQ(Planned("1/-"), "3/-");
}

TEST_F(QuotaTest, QuotasThatPromiseNothingOrTheImpossibleChangeNoShare) {
  capacity = FromProto(Amounts("48/-"));
  AddElastic("1/-", "-/-");
  AddElastic("4/-", "-/-");
  EXPECT_EQ(Planned("1/-"), "3/-");
  for (int i = 0; i < 98; ++i) AddElastic("-/-", "-/-", "0/-", "tenant");
  EXPECT_EQ(Planned("1/-"), "3/-");
  AddElastic("1000000/-", "-/-", "0/-", "tenant");
  EXPECT_EQ(Planned("1/-"), "3/-");
  AddElastic("-/-", "-/-", "9223372036854775807/-", "tenant");
  EXPECT_EQ(Planned("1/-"), "3/-");
}

TEST_F(QuotaTest, ANamespaceWithManyQuotasLendsAndBorrowsAsOne) {
  AddElastic("1/-", "-/-");
  for (int i = 0; i < 50; ++i) AddElastic("5/-", "-/-", "1/-", "tenant");
  EXPECT_EQ(Planned("1/-"), "3/-");
}

TEST_F(QuotaTest, NoMoreIsLentThanTheNodesHave) {
  capacity = FromProto(Amounts("10/-"));
  AddElastic("1/-", "-/-");
  AddElastic("10/-", "-/-", "1/-");
  AddElastic("10/-", "-/-", "2/-");
  EXPECT_EQ(Planned("1/-"), "3/-");
}

TEST_F(QuotaTest, AMissingMinIsZeroAndAMissingMaxIsUnbounded) {
  AddElastic("-/-", "-/-");
  EXPECT_EQ(Planned("1/-"), "4/-");
  AddElastic("4/-", "-/-");
  EXPECT_EQ(Planned("1/-"), "2/-");
}

TEST_F(QuotaTest, OnlyMaxLimitsARescueAndAStaleViewBorrowsNothing) {
  AddElastic("4/1Gi", "-/3Gi");
  inputs.stale = true;
  EXPECT_EQ(Planned("1/-"), "StaleView");
  policy.clear_status();
  record.add_rescues()->set_name("app");
  record.mutable_rescues(0)->set_killed_unix_seconds(Seconds());
  *record.mutable_rescues(0)->mutable_least() = Sizes("-/4Gi -/4Gi");
  EXPECT_EQ(Planned("-/2Gi -/2Gi"), "-/3Gi -/4Gi");
}

TEST(OwnershipTest, AFieldScalerOwnsTheResourceThatItsPathEndsIn) {
  v1::Pod pod;
  AddContainer(pod, "mesh", "-/-", v1::CONTAINER_ROLE_SIDECAR);
  AddContainer(pod, "app", "-/-");
  auto scaler = std::make_shared<v1::FieldScaler>();
  scaler->mutable_target()->set_name("web");
  for (const char* path :
       {"spec.replicas", "spec.template.spec.containers.0.resources.requests.cpu",
        R"(spec.template.spec.initContainers.#(name="mesh").resources.limits.memory)"}) {
    scaler->add_policies()->set_path(path);
  }
  std::vector<std::string> owned;
  for (const planner::OtherOwner& each :
       planner::OwnedByFieldScalers({scaler}, scaler->target(), {}, pod))
    owned.push_back(each.container + " " + NameOf(each.resource));
  EXPECT_THAT(owned, testing::ElementsAre("app cpu", "mesh memory"));
  EXPECT_TRUE(planner::OwnedByFieldScalers({scaler}, v1::ObjectRef(), {}, pod).empty());
}

TEST(OwnershipTest, AMistakeInAFieldScalerFreesNoRequest) {
  v1::Pod pod;
  AddContainer(pod, "app", "-/-");
  const auto owned = [&](const std::string& update, size_t policies, const char* tier = "web") {
    const std::string policy = R"({"field": "spec.containers.0.resources.requests.cpu", )"
                               R"("update": )" +
                               update + "}";
    const JsonDocument object = Must(JsonDocument::Parse(
        absl::StrCat(R"({"spec": {"targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", )",
                     R"("selector": {"tier": "web"}}, "policy": [)",
                     absl::StrJoin(std::vector(policies, policy), ","), "]}}")));
    const auto scaler = std::make_shared<v1::FieldScaler>(
        apis::OrStandIn(apis::FieldScalerFromJson(object.root()), object.root()));
    v1::ObjectRef workload;
    workload.set_kind("Deployment");
    v1::ObjectMeta meta;
    (*meta.mutable_labels())["tier"] = tier;
    std::vector<std::string> all;
    for (const planner::OtherOwner& each :
         planner::OwnedByFieldScalers({scaler}, workload, meta, pod))
      all.push_back(each.container + "/" + NameOf(each.resource));
    return all;
  };
  for (const char* update : {"{}", R"({"mode": "onlyupscale"})", R"({"maxAllowed": "1e30"})"})
    EXPECT_THAT(owned(update, 1), testing::ElementsAre("app/cpu")) << update;
  EXPECT_THAT(owned("{}", 33), testing::ElementsAre("/cpu", "/memory"));
  EXPECT_THAT(owned("{}", 33, "db"), testing::IsEmpty());
}

TEST(OtherAutoscalerTest, RepeatedMetricsAndThoseOfOtherContainersCostAPlanNothing) {
  auto hpa = std::make_shared<v1::HorizontalScaler>();
  for (const auto& [container, value] :
       {std::pair("app", "1"), {"absent", "9"}, {"app", "3"}, {"app", "2"}}) {
    v1::Utilization& utilization = *hpa->add_utilizations();
    utilization.set_resource("cpu");
    utilization.set_container(container);
    v1::ScalePoint& point = *hpa->add_scale_points();
    point.set_resource("cpu");
    point.set_container(container);
    *point.mutable_value() = ToProto(Q(value));
  }
  const v1::Pod pod = RunningPod("1/1Gi");
  EXPECT_THAT(planner::OwnedByHpas({hpa, hpa}, pod),
              testing::ElementsAre(testing::Field(&planner::OtherOwner::container, "app")));
  const std::vector<v1::ScalePoint> points = planner::HighestScalePoints({hpa, hpa}, pod);
  ASSERT_EQ(points.size(), 1);
  EXPECT_EQ(FromProto(points.front().value()), Q("3"));
}

}  // namespace
}  // namespace snug::test
