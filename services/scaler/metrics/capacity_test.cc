#include "services/scaler/metrics/capacity.h"

#include <gtest/gtest.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

TEST(CapacityTest, AContainerWithoutAdviceCountsAtItsRequestAndAnInitContainerNotAtAll) {
  v1::Pod pod = RunningPod("1/1Gi");
  AddContainer(pod, "proxy", "100m/64Mi", v1::CONTAINER_ROLE_SIDECAR);
  AddContainer(pod, "setup", "4/4Gi", v1::CONTAINER_ROLE_INIT);
  const v1::SizingPolicy policy = Advising("200m/-");
  scaler::Capacity capacity;
  capacity.Add(pod, &policy, nullptr);
  EXPECT_EQ(Show(capacity.requested), "1100m/1088Mi");
  EXPECT_EQ(Show(capacity.advised), "300m/1088Mi");
}

TEST(CapacityTest, WhatSleepFreesIsNotCountedForSizing) {
  v1::Pod pod = RunningPod("1m/1Ki");
  v1::Container& app = *pod.mutable_containers(0);
  app.set_activity(v1::ACTIVITY_ASLEEP);
  *app.mutable_awake_requests() = Amounts("300m/2Gi");
  *app.mutable_original() = Sizes("1/1Gi");
  const v1::SizingPolicy policy = Advising("300m/2Gi");
  scaler::Capacity capacity;
  capacity.Add(pod, &policy, nullptr);
  EXPECT_EQ(Show(capacity.freed), "700m/-1Gi");
  EXPECT_EQ(Show(capacity.advised), "1m/1Ki");
}

TEST(CapacityTest, KatalystsSizeForOnePodBeatsThatForAll) {
  const v1::Pod pod = RunningPod("1/1Gi");
  v1::SizingPolicy policy;
  const std::pair<std::string, const char*> sizes[] = {
      {"another", "4/4Gi"}, {pod.meta().name(), "3/3Gi"}, {"", "2/2Gi"}};
  for (const auto& [name, target] : sizes) {
    v1::ContainerSizing& size = *policy.mutable_katalyst()->add_sizes();
    size.set_pod(name);
    size.set_container("app");
    *size.mutable_requests()->mutable_target() = Amounts(target);
  }
  scaler::Capacity capacity;
  capacity.Add(pod, &policy, nullptr);
  EXPECT_EQ(Show(capacity.advised), "3/3Gi");
}

TEST(CapacityTest, APodLevelRequestCountsInPlaceOfTheContainers) {
  v1::Pod pod = RunningPod("100m/1Gi");
  *pod.mutable_pod_resources() = Sizes("500m/-");
  *pod.mutable_pod_original() = Sizes("2/-");
  const v1::SizingPolicy policy = Advising("300m/2Gi");
  scaler::Capacity capacity;
  capacity.Add(pod, &policy, nullptr);
  EXPECT_EQ(Show(capacity.requested), "500m/1Gi");
  EXPECT_EQ(Show(capacity.advised), "300m/2Gi");
  EXPECT_EQ(Show(capacity.freed), "1500m/0");
}

}  // namespace
}  // namespace snug::test
