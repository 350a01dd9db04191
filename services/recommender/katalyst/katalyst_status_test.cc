#include "services/recommender/katalyst/katalyst_status.h"

#include <nlohmann/json.hpp>

#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class KatalystStatusTest : public testing::Test {
 protected:
  KatalystStatusTest() { workload.set_opted_in(true); }

  json& Policy() { return vpa["spec"]["resourcePolicy"]["containerPolicies"][0]; }
  v1::SizingPolicy Vpa() const {
    return Must(apis::PolicyFromKatalystVpa(Parsed(vpa.dump()).root()));
  }

  void Propose(const std::string& container, absl::string_view sizes) {
    v1::ContainerSizing& entry = *proposed.Add();
    entry.set_container(container);
    *entry.mutable_requests()->mutable_target() = Sizes(sizes).requests();
    if (!Sizes(sizes).limits().empty())
      *entry.mutable_limits()->mutable_target() = Sizes(sizes).limits();
  }

  apis::SizingList Clamped() const { return recommender::Clamp(proposed, Vpa()); }
  void Run(absl::string_view sizes) {
    pods.push_back(std::make_shared<v1::Pod>(RunningPod(sizes)));
  }

  std::string Condition(const std::string& type, const v1::SizingPolicy& policy) const {
    for (const v1::Condition& each : recommender::VpaConditions(policy, &workload, pods, kNow)) {
      if (each.type() == type) return each.status() + " " + each.reason() + " " + each.message();
    }
    return "";
  }

  json vpa = json::parse(R"({"metadata": {"uid": "v1"}, "spec": {
      "targetRef": {"apiVersion": "apps/v1", "kind": "Deployment", "name": "web"},
      "resourcePolicy": {"containerPolicies": [{"containerName": "app", "controlledResources": ["cpu", "memory"],
        "minAllowed": {"cpu": "200m", "memory": "128Mi"}, "maxAllowed": {"cpu": 2, "memory": "1Gi"}}]}}})");
  apis::SizingList proposed;
  v1::Workload workload;
  PodList pods;
};

TEST_F(KatalystStatusTest, ClampsAndEchoesTheTarget) {
  Propose("app", "50m/3Gi");
  EXPECT_EQ(
      json::parse(
          apis::KatalystStatusPatch(Vpa(), Clamped(), {}).value())["status"]["containerResources"],
      json::parse(R"([{
      "containerName": "app", "requests": {
        "target": {"cpu": "200m", "memory": "1Gi"}, "uncappedTarget": {"cpu": "50m", "memory": "3Gi"},
        "lowerBound": {"cpu": "200m", "memory": "128Mi"}, "upperBound": {"cpu": "2", "memory": "1Gi"}}}])"));
  EXPECT_EQ(
      json::parse(apis::RecommendationStatusPatch({}, Clamped(), {})
                      .value())["status"]["containerRecommendations"],
      json::parse(
          R"([{"containerName": "app", "requests": {"resources": {"cpu": "200m", "memory": "1Gi"}}}])"));
}

TEST_F(KatalystStatusTest, ControlsOnlyCpuByDefault) {
  Policy().erase("controlledResources");
  Propose("app", "700m/300Mi");
  EXPECT_EQ(Show(Clamped()[0].requests().target()), "700m/-");
  EXPECT_EQ(Show(Clamped()[0].requests().uncapped_target()), "700m/300Mi");
  EXPECT_EQ(Show(Clamped()[0].requests().lower_bound()), "200m/128Mi");
}

TEST_F(KatalystStatusTest, LimitsOnlyDropsTheRequests) {
  Policy()["controlledValues"] = "LimitsOnly";
  Propose("app", "1/- 5/-");
  EXPECT_FALSE(Clamped()[0].has_requests());
  EXPECT_EQ(Show(Clamped()[0].limits().target()), "2/-");
}

TEST_F(KatalystStatusTest, HasNoWildcardTakesTheFirstDuplicateAndSortsDescending) {
  Policy()["containerName"] = "*";
  Propose("app", "3/-");
  Propose("log", "40m/-");
  Propose("app", "9/-");
  const apis::SizingList sizes = Clamped();
  ASSERT_EQ(sizes.size(), 2);
  EXPECT_EQ(sizes[0].container(), "log");
  EXPECT_EQ(Show(sizes[1].requests().target()), "3/-");
  EXPECT_TRUE(sizes[1].requests().upper_bound().empty());
}

TEST_F(KatalystStatusTest, CurrentIsTheSmallestThatDiffersAndOutlastsThePods) {
  Propose("app", "500m/-");
  apis::SizingList sizes = Clamped();
  for (const char* each : {"500m/1Gi", "800m/1Gi", "300m/1Gi", "900m/1Gi"}) Run(each);
  v1::SizingPolicy policy = Vpa();
  recommender::FillCurrent(policy, pods, sizes);
  EXPECT_EQ(Show(sizes[0].requests().current()), "300m/-");

  *policy.mutable_katalyst()->mutable_sizes() = sizes;
  sizes = Clamped();
  recommender::FillCurrent(policy, {}, sizes);
  EXPECT_EQ(apis::KatalystStatusPatch(policy, sizes, {}), std::nullopt);
}

TEST_F(KatalystStatusTest, SaysHowFarThePodsHaveFollowed) {
  EXPECT_THAT(Condition("NoPodsMatched", Vpa()),
              HasSubstr("True NoPodsMatched No pods match this VPA object, label selector:"));
  v1::Pod behind = RunningPod("100m/- 1/-");
  *behind.mutable_containers(0)->mutable_wanted() = Sizes("350m/-");
  pods = {std::make_shared<v1::Pod>(behind)};
  EXPECT_EQ(Condition("NoPodsMatched", Vpa()), "False PodsMatched Pods match this VPA object");
  EXPECT_EQ(Condition("RecommendationUpdated", Vpa()), "True Updated ");
  EXPECT_EQ(Condition("RecommendationApplied", Vpa()),
            "False PodSpecNoUpdate failed to update 1 pods, active 1 pods, total 1 pods");

  vpa["spec"]["updatePolicy"]["podUpdatingStrategy"] = "Inplace";
  Propose("app", "2/-");
  v1::SizingPolicy illegal = Vpa();
  *illegal.mutable_katalyst()->mutable_sizes() = Clamped();
  EXPECT_THAT(Condition("RecommendationUpdated", illegal),
              HasSubstr("False Illegal failed to update pod annotations: app: resource cpu"));
  vpa["spec"]["targetRef"]["kind"] = "Widget";
  EXPECT_THAT(Condition("NoPodsMatched", Vpa()),
              HasSubstr("Unsupported targetRef kind: apps/v1, Kind=Widget"));
}

TEST_F(KatalystStatusTest, DefaultsInCodeAndAcceptsBothSpellings) {
  EXPECT_EQ(Vpa().mode(), v1::UPDATE_MODE_OFF);
  EXPECT_EQ(Vpa().katalyst().pod_age(), v1::POD_AGE_UNSPECIFIED);
  for (const char* spelling : {"ForFreshPod", "PodMatchingStrategyForFreshPod"}) {
    vpa["spec"]["updatePolicy"]["podMatchingStrategy"] = spelling;
    EXPECT_EQ(Vpa().katalyst().pod_age(), v1::POD_AGE_NEWER);
  }
}

TEST_F(KatalystStatusTest, ValidatesInUpstreamsOrder) {
  const auto fault = [&](bool taken) {
    return ErrorOf(apis::ValidateKatalystVpa(Parsed(vpa.dump()).root(), taken));
  };
  EXPECT_EQ(fault(false), "");
  Policy()["minAllowed"]["cpu"] = 3;
  EXPECT_THAT(fault(false), HasSubstr("minAllowed > maxAllowed in container policy"));
  EXPECT_EQ(Vpa().katalyst().problem(), fault(false));
  Policy()["controlledResources"] = {"gpu"};
  EXPECT_THAT(fault(false), HasSubstr("gpu is not a supported controlled resource"));
  EXPECT_EQ(fault(true), "different vpa have same target reference");
  Policy()["containerName"] = "";
  EXPECT_EQ(fault(true), "container name in pod policy can't be nil");
}

TEST_F(KatalystStatusTest, UsesOnlyARecommendationThatHasItsUid) {
  recommender::Recommendations all;
  for (const auto& [name, owner] :
       {std::pair("a", "old"), std::pair("b", "v1"), std::pair("c", "v1")}) {
    auto recommendation = std::make_shared<v1::Recommendation>();
    recommendation->mutable_meta()->set_name(name);
    recommendation->set_owner_uid(owner);
    all.push_back(recommendation);
  }
  for (const auto& [named, used] : {std::pair("a", "b"), std::pair("c", "c")}) {
    vpa["metadata"]["annotations"]["vpa.katalyst.kubewharf.io/recName"] = named;
    EXPECT_EQ(recommender::RecommendationOf(Vpa(), all)->meta().name(), used);
  }
}

TEST_F(KatalystStatusTest, ProposesOneEntryForEachContainerAndIgnoresSmallMoves) {
  const auto advice = [](absl::string_view app) {
    forecast::AdviceList list;
    for (const auto& [name, target] :
         {std::pair<std::string, absl::string_view>("app", app), {"log", "10m/-"}}) {
      v1::ContainerAdvice& each = *list.Add();
      each.set_name(name);
      *each.mutable_uncapped_target() = Amounts(target);
    }
    return list;
  };
  proposed = recommender::Propose(advice("100m/-"), {}).value();
  ASSERT_EQ(proposed.size(), 2);
  EXPECT_EQ(proposed[0].container() + proposed[1].container(), "applog");
  EXPECT_FALSE(recommender::Propose(advice("109m/-"), proposed));
  EXPECT_FALSE(recommender::Propose({}, proposed));
  EXPECT_TRUE(recommender::Propose(advice("111m/-"), proposed));
  EXPECT_EQ(Show(recommender::Propose(advice("101m/1Gi"), proposed).value()[0].requests().target()),
            "100m/1Gi");
}

}  // namespace
}  // namespace snug::test
