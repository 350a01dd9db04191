#include "cli/commands/hpa_conversion.h"

#include <gmock/gmock.h>

#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

v1::Pod WithSidecar(absl::string_view sizes) {
  v1::Pod pod = RunningPod("1/1Gi");
  AddContainer(pod, "proxy", sizes, v1::CONTAINER_ROLE_SIDECAR);
  AddContainer(pod, "setup", "8/8Gi", v1::CONTAINER_ROLE_INIT);
  return pod;
}

constexpr const char* kHpa =
    R"({"metadata": {"name": "web", "namespace": "shop"}, "spec": {"metrics": [
  {"type": "Resource", "resource": {"name": "cpu", "target": {"type": "Utilization", "averageUtilization": 70}}},
  {"type": "External", "external": {"metric": {"name": "queue"}}},
  {"type": "ContainerResource", "containerResource": {"name": "memory", "container": "app",
    "target": {"type": "Utilization", "averageUtilization": 50}}}]}})";

TEST(ConvertHpaTest, KeepsTheScalePointAndEveryOtherMetric) {
  const cli::HpaConversion conversion = cli::ConvertHpa(Parsed(kHpa).root(), WithSidecar("100m/-"));
  const cli::Document& metrics = conversion.patch["spec"]["metrics"];
  EXPECT_EQ(metrics[0]["resource"]["target"].dump(),
            R"({"type":"AverageValue","averageValue":"770m"})");
  EXPECT_EQ(metrics[1]["external"]["metric"]["name"], "queue");
  EXPECT_EQ(metrics[2]["containerResource"]["target"]["averageValue"], "512Mi");
  EXPECT_THAT(conversion.remarks,
              ElementsAre("cpu from 70% of 1100m to an average of 770m",
                          "app: memory from 50% of 1Gi to an average of 512Mi"));
}

// The metric fails today, and would begin to act.
TEST(ConvertHpaTest, LeavesAMetricThatLacksARequest) {
  const cli::HpaConversion conversion = cli::ConvertHpa(Parsed(kHpa).root(), WithSidecar("-/-"));
  EXPECT_EQ(conversion.patch["spec"]["metrics"][0]["resource"]["target"]["type"], "Utilization");
  EXPECT_THAT(conversion.remarks.at(0), HasSubstr("cpu is not converted"));
  EXPECT_TRUE(cli::ConvertHpa(Parsed(kHpa).root(), v1::Pod()).patch.is_null());
}

TEST(ConvertHpaTest, APodLevelRequestTakesThePlaceOfTheSum) {
  v1::Pod pod = WithSidecar("-/-");
  *pod.mutable_pod_resources() = Sizes("2/-");
  EXPECT_THAT(cli::ConvertHpa(Parsed(kHpa).root(), pod).remarks.at(0), HasSubstr("of 1400m"));
}

TEST(ConvertScaledObjectTest, ConvertsTriggersOfBothSpellings) {
  const JsonDocument object = Parsed(R"({"metadata": {"name": "web"}, "spec": {"triggers": [
    {"type": "cpu", "metricType": "Utilization", "metadata": {"value": "60", "containerName": "proxy"}},
    {"type": "cpu", "metadata": {"type": "Utilization", "value": "50"}},
    {"type": "cron", "metadata": {"desiredReplicas": "10"}}]}})");
  const cli::Document patch = cli::ConvertScaledObject(object.root(), WithSidecar("100m/-")).patch;
  EXPECT_EQ(patch["apiVersion"], "keda.sh/v1alpha1");
  const cli::Document& triggers = patch["spec"]["triggers"];
  EXPECT_EQ(triggers[0]["metricType"], "AverageValue");
  EXPECT_EQ(triggers[0]["metadata"]["value"], "60m");
  EXPECT_EQ(triggers[1]["metricType"], "AverageValue");
  EXPECT_EQ(triggers[1]["metadata"].dump(), R"({"value":"550m"})");
  EXPECT_EQ(triggers[2]["metadata"]["desiredReplicas"], "10");
}

}  // namespace
}  // namespace snug::test
