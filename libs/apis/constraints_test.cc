#include <absl/strings/substitute.h>

#include "libs/apis/elastic_quota.h"
#include "libs/apis/limit_range.h"
#include "libs/apis/placement.h"
#include "libs/apis/pod.h"
#include "libs/apis/resource_quota.h"
#include "libs/apis/sizing_record.h"
#include "libs/apis/stand_in.h"
#include "libs/apis/vpa.h"
#include "libs/apis/vpa_admission.h"
#include "libs/apis/workload.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

JsonDocument VpaWith(const std::string& spec) {
  return Parsed(R"({"spec":{"targetRef":{"kind":"Deployment","name":"web"},)" + spec + "}}");
}

TEST(VpaSettingsTest, ReadsBudgetsRequirementsBoostsAndModelSettings) {
  const v1::SizingPolicy policy = Must(apis::PolicyFromVpa(VpaWith(R"(
      "updatePolicy": {"minReplicas": 1, "evictAfterOOMSeconds": 30,
        "evictionRequirements": [{"resources": ["memory"], "changeRequirement": "TargetHigherThanRequests"}]},
      "startupBoost": {"cpu": {"type": "Factor", "factor": 3, "durationSeconds": 10}},
      "resourcePolicy": {"containerPolicies": [{"containerName": "app", "oomBumpUpRatio": "1.5", "oomMinBumpUp": "1Mi",
        "startupBoost": {"cpu": {"type": "Quantity", "quantity": "500m"}}}]})")
                                                               .root()));
  EXPECT_EQ(policy.min_replicas(), 1);
  EXPECT_EQ(policy.quick_oom_seconds(), 30);
  EXPECT_TRUE(policy.change_requirements(0).higher());
  EXPECT_EQ(policy.boost().factor(), 3);
  EXPECT_EQ(FromProto(policy.containers(0).boost().extra()), Q("500m"));
  EXPECT_FALSE(policy.containers(0).boost().has_seconds());
  EXPECT_DOUBLE_EQ(policy.containers(0).oom_bump_ratio(), 1.5);
}

TEST(VpaAdmissionTest, NamesEveryBadField) {
  const auto container = [](const std::string& fields) {
    return R"("resourcePolicy":{"containerPolicies":[{"containerName":"*",)" + fields + "}]}";
  };
  for (const auto& [spec, fault] : std::vector<std::pair<std::string, std::string>>{
           {R"("updatePolicy":{"minReplicas":0})",
            "updateMode: is required; spec.updatePolicy.minReplicas: must be at least 1"},
           {R"("recommenders":[{},{}])", "spec.recommenders"},
           {R"("startupBoost":{"cpu":{"type":"Factor"}})", "spec.startupBoost.cpu.factor"},
           {R"("startupBoost":{"cpu":{"type":"Quantity","quantity":"1u"}})", "whole millicores"},
           {R"("resourcePolicy":{"containerPolicies":[{}]})", "containerPolicies[0].containerName"},
           {container(R"("mode":"Off","controlledValues":"RequestsAndLimits")"),
            "controlledValues"},
           {container(R"("minAllowed":{"memory":"lots"})"), "minAllowed.memory: \"lots\""},
           {container(R"("oomBumpUpRatio":"0.5")"), "oomBumpUpRatio"},
           {container(R"("oomMinBumpUp":"-1")"), "must not be negative"}}) {
    EXPECT_THAT(apis::ValidateVpaObject(VpaWith(spec).root()).denial, HasSubstr(fault));
  }
  EXPECT_EQ(apis::ValidateVpaObject(
                VpaWith(container(R"("minAllowed":{"memory":"1.2Gi"},"startupBoost":{})")).root())
                .denial,
            "");
  EXPECT_THAT(
      apis::ValidateVpaObject(VpaWith(R"("updatePolicy":{"updateMode":"Auto"})").root()).warning,
      HasSubstr("deprecated"));
}

TEST(HugeQuantityTest, HidesNoQuotaLimitRangeOrNode) {
  const JsonDocument object = Parsed(R"({
      "spec": {"hard": {"cpu": "2", "ephemeral-storage": "1e30"},
               "max": {"cpu": "2", "memory": "1e30"},
               "limits": [{"type": "Container", "max": {"cpu": "2", "memory": "1e30"}}]},
      "status": {"used": {"ephemeral-storage": "1e30"},
                 "allocatable": {"cpu": "2", "example.com/gpu": "1e30"}}})");
  EXPECT_EQ(Find(Must(apis::ResourceQuotaFromJson(object.root())).hard().requests(), "cpu"),
            Q("2"));
  EXPECT_EQ(Find(Must(apis::NodeFromJson(object.root())).allocatable(), "cpu"), Q("2"));
  EXPECT_EQ(Find(Must(apis::ElasticQuotaFromJson(object.root())).max(), "memory"),
            Quantity::Largest());
  EXPECT_EQ(Find(Must(apis::LimitRangeFromJson(object.root())).per_container(0).max(), "memory"),
            Quantity::Largest());
}

// Over 512 KiB of names, each with `after` and a comma behind it.
std::string ManyNames(absl::string_view after) {
  std::string names;
  for (int i = 0; i < 10'000; ++i)
    absl::StrAppend(&names, "\"a.example/", std::string(50, 'x'), i, "\"", after, ",");
  return names;
}

TEST(MalformedBoundsTest, ALimitRangeOfAnySizeBinds) {
  const std::string list = "{" + ManyNames(R"(: "1")") + R"("cpu": "2", "memory": "3"})";
  const JsonDocument object = Parsed(absl::Substitute(
      R"({"spec": {"limits": [{"type": "Pod", "min": $0}, {"type": "Container", "max": $0,
          "maxLimitRequestRatio": $0, "default": $0, "defaultRequest": $0}]}})",
      list));
  const v1::LimitRange range =
      apis::OrStandIn(apis::LimitRangeFromJson(object.root()), object.root());
  EXPECT_LT(range.ByteSizeLong(), 512 * 1024);
  ASSERT_EQ(range.per_container_size(), 1);
  const v1::LimitRangeItem& item = range.per_container(0);
  for (const QuantityMap& each :
       {range.per_pod(0).min(), item.max(), item.max_limit_request_ratio(),
        item.defaults().limits(), item.defaults().requests()})
    EXPECT_EQ(Show(each), "2/3");
  EXPECT_EQ(item.defaults().limits().size(), 102);
}

TEST(MalformedBoundsTest, AResourceQuotaWithTooManyScopesBindsEveryPod) {
  const JsonDocument object = Parsed(absl::Substitute(
      R"({"spec": {"hard": {"cpu": "2"}, "scopeSelector": {"matchExpressions": [
            {"scopeName": "PriorityClass", "operator": "In", "values": [$0 "high"]}]}},
          "status": {"used": {"cpu": "1"}}})",
      ManyNames("")));
  const v1::ResourceQuota quota =
      apis::OrStandIn(apis::ResourceQuotaFromJson(object.root()), object.root());
  EXPECT_THAT(quota.meta().problem(), HasSubstr("over 512 KiB"));
  EXPECT_EQ(Show(quota.hard().requests()), "2/-");
  EXPECT_EQ(Show(quota.used().requests()), "1/-");
  EXPECT_EQ(quota.scopes_size(), 0);
}

TEST(MalformedBoundsTest, AnElasticQuotaKeepsItsValidMaxAndLendsNothing) {
  for (const std::string& mistake :
       {std::string(R"("memory": "-1",)"), std::string(R"("memory": "1e1.5",)"),
        std::string(R"("example.com/gpu": -1,)"), ManyNames(": 1")}) {
    const JsonDocument object = Parsed(
        absl::Substitute(R"({"spec": {"min": {"memory": "1Gi"}, "max": {$0 "cpu": 2}}})", mistake));
    const v1::ElasticQuota quota =
        apis::OrStandIn(apis::ElasticQuotaFromJson(object.root()), object.root());
    EXPECT_NE(quota.meta().problem(), "");
    EXPECT_EQ(quota.min_size(), 0);
    EXPECT_EQ(Show(quota.max()), "2/-");
  }
}

TEST(ReplicasTest, ASurgeRoundsUp) {
  const v1::Workload workload = Must(apis::ReplicatedFromJson(
      Parsed(R"({"spec":{"replicas":5,"strategy":{"rollingUpdate":{"maxSurge":"25%"}}}})").root()));
  EXPECT_EQ(workload.replicas(), 5);
  EXPECT_EQ(workload.surge(), 2);
  EXPECT_TRUE(Must(apis::WorkloadFromScale({}, Parsed("{}").root())).selector().empty());
  EXPECT_THAT(
      ErrorOf(apis::WorkloadFromScale({}, Parsed(R"({"status":{"selector":"a in ("}})").root())),
      HasSubstr("status.selector"));
}

TEST(HpaTest, OnlyUtilisationDependsOnRequests) {
  const v1::HorizontalScaler hpa =
      Must(apis::HorizontalScalerFromJson(Parsed(R"({"spec":{"metrics":[
      {"resource":{"name":"cpu","target":{"averageValue":"1"}}},
      {"containerResource":{"name":"memory","container":"app","target":{"averageUtilization":60}}}]}})")
                                              .root()));
  ASSERT_EQ(hpa.utilizations_size(), 1);
  EXPECT_EQ(hpa.utilizations(0).container(), "app");
}

TEST(HpaTest, AnAverageValueOfAResourceIsAScalePoint) {
  const auto read = [](const std::string& metrics) {
    return apis::HorizontalScalerFromJson(
        Parsed(R"({"spec":{"metrics":[)" + metrics + "]}}").root());
  };
  const v1::HorizontalScaler hpa = Must(read(R"(
      {"resource":{"name":"cpu","target":{"averageValue":"650m"}}},
      {"containerResource":{"name":"memory","container":"app","target":{"averageValue":"1Gi"}}},
      {"resource":{"name":"memory","target":{"averageUtilization":60}}},
      {"pods":{"metric":{"name":"cpu"},"target":{"averageValue":"9"}}})"));
  std::vector<std::string> points;
  for (const v1::ScalePoint& point : hpa.scale_points())
    points.push_back(point.container() + ":" + point.resource() + "=" +
                     FromProto(point.value()).ToString());
  EXPECT_THAT(points, testing::ElementsAre(":cpu=650m", "app:memory=1Gi"));
  EXPECT_THAT(read(R"({"resource":{"target":{"averageValue":"lots"}}})").status().ToString(),
              testing::HasSubstr("averageValue"));
}

TEST(PlacementTest, ACordonedOrUnreadyNodeIsTaintedBeforeKubernetesSaysSo) {
  const auto node = [](const std::string& text) {
    return Must(apis::NodeFromJson(Parsed(text).root()));
  };
  const v1::Placement usual = apis::PlacementFromJson(Parsed(R"({"tolerations":[
      {"key":"node.kubernetes.io/not-ready","operator":"Exists","effect":"NoExecute"}]})")
                                                          .root());
  EXPECT_TRUE(
      Allows(usual, node(R"({"status":{"conditions":[{"type":"Ready","status":"True"}]}})")));
  EXPECT_FALSE(AllowsOnceHealthy(usual, node(R"({"spec":{"unschedulable":true}})")));
  EXPECT_FALSE(AllowsOnceHealthy(
      usual,
      node(
          R"({"spec":{"taints":[{"key":"node.kubernetes.io/lifecycle","effect":"NoSchedule"}]}})")));
  for (
      const char* text :
      {R"({"status":{"conditions":[{"type":"Ready","status":"False"}]}})",
       R"({"status":{"conditions":[{"type":"Ready","status":"Unknown"}]}})",
       R"({"spec":{"taints":[{"key":"node.kubernetes.io/disk-pressure","effect":"NoSchedule"}]}})"}) {
    EXPECT_FALSE(Allows(usual, node(text))) << text;
    EXPECT_TRUE(AllowsOnceHealthy(usual, node(text))) << text;
  }
}

TEST(ResourceQuotaTest, TakesTheStricterOfBothSpellings) {
  const v1::ResourceQuota quota = Must(apis::ResourceQuotaFromJson(
      Parsed(R"({"spec":{"hard":{"cpu":"2","requests.cpu":"3","limits.memory":"1Gi","pods":"9"}}})")
          .root()));
  EXPECT_EQ(Show(quota.hard()), "2/- -/1Gi");
}

TEST(PlacementTest, IgnoresPassingTaintsAndKnowsEveryOperator) {
  const v1::Node node = Must(apis::NodeFromJson(
      Parsed(R"({"metadata":{"name":"n","labels":{"cores":"8"}},"spec":{"taints":[
      {"key":"node.kubernetes.io/not-ready","effect":"NoExecute"},{"key":"gpu","value":"big","effect":"NoSchedule"}]}})")
          .root()));
  const auto allows = [&](const std::string& term, const std::string& toleration) {
    return AllowsOnceHealthy(
        apis::PlacementFromJson(
            Parsed(
                R"({"affinity":{"nodeAffinity":{"requiredDuringSchedulingIgnoredDuringExecution":{"nodeSelectorTerms":[)" +
                term + R"(]}}},"tolerations":[)" + toleration + "]}")
                .root()),
        node);
  };
  const std::string any = R"({"operator":"Exists"})";
  EXPECT_TRUE(
      allows(R"({"matchExpressions":[{"key":"cores","operator":"Gt","values":["4"]}]})", any));
  EXPECT_FALSE(
      allows(R"({"matchExpressions":[{"key":"cores","operator":"Lt","values":["4"]}]})", any));
  EXPECT_FALSE(
      allows(R"({"matchFields":[{"key":"metadata.name","operator":"In","values":["m"]}]})", any));
  EXPECT_TRUE(allows("", R"({"key":"gpu","value":"big"})"));
  EXPECT_FALSE(allows("", R"({"key":"gpu","value":"small"})"));
}

TEST(PodStatusTest, ReadsTheUseThatLedToAnEvictionForMemory) {
  const v1::Pod pod = Must(apis::PodFromJson(
      Parsed(R"({"spec":{"containers":[{"name":"app"},{"name":"log"}]},"status":{"reason":"Evicted",
      "message":"The node was low on resource: memory. Container app was using 900Mi, request is 0, has larger consumption of memory. "}})")
          .root()));
  EXPECT_EQ(pod.containers(0).evicted_at_bytes(), 900 << 20);
  EXPECT_EQ(pod.containers(1).evicted_at_bytes(), 0);
}

TEST(SizingRecordTest, ReadsBackWhatItWrites) {
  const std::string spec =
      R"({"refused":[{"podUID":"u","refusedAt":"2026-03-02T00:00:00Z","requests":{"cpu":"8"}}],)"
      R"("rescues":[{"container":"app","killedAt":"2026-03-02T00:00:00Z","killedRequest":"1Mi","least":{"limits":{"memory":"2Mi"}}}],)"
      R"("restarts":{"firstSize":"1","newestUIDs":["u"],"pods":2,"proven":true,"turns":[{"grantedAt":"2026-03-02T00:00:00Z","podUID":"u"}],"wanted":"18446744073709551615"},)"
      R"("targetRef":{"kind":"Deployment","name":"web"},)"
      R"("trial":{"podUID":"u","shrinks":[{"container":"app","from":{"requests":{"cpu":"2"}},"to":{"requests":{"cpu":"1"}}}],"startedAt":"2026-03-02T00:00:00Z","staysReady":true},)"
      R"("undos":[{"container":"app","least":{"requests":{"cpu":"2"}},"undoneAt":"2026-03-02T00:00:00Z","why":"a kill"}]})";
  const v1::SizingRecord record =
      Must(apis::RecordFromJson(Parsed(R"({"spec":)" + spec + "}").root()));
  EXPECT_EQ(Parsed(apis::NewRecord(record, {}))["spec"].Dump(), spec);
}

}  // namespace
}  // namespace snug::test
