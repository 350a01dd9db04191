#include "libs/resources/qos.h"

#include <gtest/gtest.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

TEST(QosTest, FollowsRequestsAndLimits) {
  EXPECT_EQ(QosClassOf(RunningPod("-/-")), QosClass::kBestEffort);
  EXPECT_EQ(QosClassOf(RunningPod("0/0")), QosClass::kBestEffort);
  EXPECT_EQ(QosClassOf(RunningPod("1m/-")), QosClass::kBurstable);
  EXPECT_EQ(QosClassOf(RunningPod("1/1Gi 1/-")), QosClass::kBurstable);
  EXPECT_EQ(QosClassOf(RunningPod("1/1Gi 1000m/1024Mi")), QosClass::kGuaranteed);
}

TEST(QosTest, CountsInitContainers) {
  v1::Pod pod = RunningPod("1/1Gi 1/1Gi");
  AddContainer(pod, "migrate", "-/-", v1::CONTAINER_ROLE_INIT);
  EXPECT_EQ(QosClassOf(pod), QosClass::kBurstable);
}

}  // namespace
}  // namespace snug::test
