#include "libs/apis/elastic_quota.h"
#include "libs/apis/limit_range.h"
#include "libs/apis/pod_metrics.h"
#include "libs/apis/vpa.h"
#include "libs/apis/workload.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

absl::StatusOr<v1::SizingPolicy> Vpa(const std::string& spec, const std::string& status = "{}") {
  return apis::PolicyFromVpa(Parsed(R"({"spec":{"targetRef":{"kind":"Deployment","name":"web"})" +
                                    spec + R"(},"status":)" + status + "}")
                                 .root());
}

TEST(VpaTest, FillsInDefaults) {
  const v1::SizingPolicy policy = Must(Vpa(""));
  EXPECT_EQ(policy.mode(), v1::UPDATE_MODE_RECREATE);
  EXPECT_EQ(policy.recommender(), "default");
}

TEST(VpaTest, ReadsContainerPoliciesWithBareNumbers) {
  const v1::ContainerPolicy policy = Must(Vpa(R"(,"resourcePolicy":{"containerPolicies":[{
      "containerName":"*","maxAllowed":{"cpu":1,"memory":"500Mi"},
      "controlledResources":["cpu"],"controlledValues":"RequestsOnly"}]})"))
                                         .containers(0);
  EXPECT_EQ(Show(policy.max_allowed()), "1/500Mi");
  EXPECT_FALSE(policy.leaves_cpu());
  EXPECT_TRUE(policy.leaves_memory());
  EXPECT_TRUE(policy.leaves_limits());
}

TEST(VpaTest, NamesTheFieldThatItCannotRead) {
  EXPECT_THAT(ErrorOf(Vpa(R"(,"updatePolicy":{"updateMode":"Soon"})")), HasSubstr("updateMode"));
  EXPECT_THAT(
      ErrorOf(Vpa(R"(,"resourcePolicy":{"containerPolicies":[{"minAllowed":{"cpu":"1e1.5"}}]})")),
      HasSubstr("containerPolicies[0]: minAllowed.cpu: \"1e1.5\""));
  EXPECT_THAT(ErrorOf(apis::PolicyFromVpa(Parsed("{}").root())), HasSubstr("spec.targetRef"));
}

TEST(VpaTest, RefusesOverAThousandContainerPolicies) {
  std::string entries = "{}";
  for (int i = 0; i < 1000; ++i) entries += ",{}";
  EXPECT_THAT(ErrorOf(Vpa(R"(,"resourcePolicy":{"containerPolicies":[)" + entries + "]}")),
              HasSubstr("over 1000 entries"));
}

TEST(VpaTest, ReadsBackTheStatusThatItWrites) {
  v1::PolicyStatus status = Advising("296m/511772986", "25m/250Mi", "100G/97656250000Ki").status();
  status.set_observed_generation(3);
  status.add_conditions()->set_changed_unix_seconds(60);
  const std::string written = Parsed(apis::VpaStatusPatch({}, status))["status"].Dump();
  EXPECT_EQ(Must(Vpa("", written)).status().DebugString(), status.DebugString());
}

TEST(WorkloadTest, ReadsBothFormsOfSelector) {
  const auto selector = [](auto adapter, const std::string& text) {
    return Must(adapter(Parsed(R"({"spec":{"selector":)" + text + "}}").root())).selector();
  };
  EXPECT_EQ(selector(apis::ReplicationControllerFromJson, R"({"app":"web"})").at(0).values(0),
            "web");
  const auto both = selector(apis::ReplicatedFromJson, R"({"matchLabels":{"app":"web"},
      "matchExpressions":[{"key":"tier","operator":"Exists"}]})");
  ASSERT_EQ(both.size(), 2);
  EXPECT_EQ(both[1].operator_(), v1::LABEL_OPERATOR_EXISTS);
}

TEST(LimitRangeTest, KeepsContainerAndPodItems) {
  const v1::LimitRange range = Must(apis::LimitRangeFromJson(Parsed(R"({"spec":{"limits":[
      {"type":"PersistentVolumeClaim"}, {"type":"Pod","max":{"cpu":"2"}},
      {"type":"Container","maxLimitRequestRatio":{"memory":"4"}}]}})")
                                                                 .root()));
  ASSERT_EQ(range.per_container_size(), 1);
  EXPECT_EQ(Show(range.per_container(0).max_limit_request_ratio()), "-/4");
  EXPECT_EQ(Show(range.per_pod(0).max()), "2/-");
}

TEST(ElasticQuotaTest, APatchRemovesNamesThatWentAway) {
  const v1::ElasticQuota quota = Must(apis::ElasticQuotaFromJson(
      Parsed(R"({"status":{"used":{"cpu":"1e1.5","nvidia.com/gpu":1}}})").root()));
  EXPECT_EQ(Parsed(apis::UsedPatch(quota, {{"cpu", Q("750m")}}))["status"].Dump(),
            R"({"used":{"cpu":"750m","nvidia.com/gpu":null}})");
}

absl::StatusOr<v1::PodUsage> Usage(const std::string& timestamp, const std::string& usage) {
  return apis::UsageFromPodMetrics(
      Parsed(R"({"timestamp":")" + timestamp + R"(","containers":[{"usage":)" + usage + "}]}")
          .root(),
      kNow);
}

TEST(PodMetricsTest, RoundsUpAndLeavesWhatIsMissingUnset) {
  const v1::ContainerUsage usage =
      Must(Usage("2026-03-02T00:00:00Z", R"({"cpu":"236400001n"})")).containers(0);
  EXPECT_EQ(usage.cpu_millicores(), 237);
  EXPECT_FALSE(usage.has_memory_bytes());
}

TEST(PodMetricsTest, RefusesNonsense) {
  EXPECT_THAT(ErrorOf(Usage("yesterday", "{}")), HasSubstr("RFC 3339"));
  EXPECT_THAT(ErrorOf(Usage("2036-03-02T00:00:00Z", "{}")), HasSubstr("future"));
  EXPECT_THAT(ErrorOf(Usage("2026-03-02T00:00:00Z", R"({"cpu":"-1"})")), HasSubstr("negative"));
  EXPECT_THAT(ErrorOf(Usage("2026-03-02T00:00:00Z", R"({"cpu":"NaN"})")), HasSubstr("usage.cpu"));
}

}  // namespace
}  // namespace snug::test
