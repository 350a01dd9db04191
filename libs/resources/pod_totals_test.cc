#include "libs/resources/pod_totals.h"

#include <gtest/gtest.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

constexpr auto kInit = v1::CONTAINER_ROLE_INIT;
constexpr auto kSidecar = v1::CONTAINER_ROLE_SIDECAR;

TEST(PodTotalsTest, TakesTheLargerOfRunningAndStartingPerResource) {
  v1::Pod pod;
  AddContainer(pod, "migrate", "1/100Mi", kInit);
  AddContainer(pod, "unpack", "200m/2Gi", kInit);
  AddContainer(pod, "app", "300m/200Mi");
  AddContainer(pod, "proxy", "400m/300Mi");
  EXPECT_EQ(Show(ChargedRequests(pod)), "1/2Gi");
}

TEST(PodTotalsTest, AnInitContainerRunsBesideTheSidecarsBeforeIt) {
  v1::Pod pod;
  AddContainer(pod, "mesh", "200m/-", kSidecar);
  AddContainer(pod, "migrate", "900m/-", kInit);
  AddContainer(pod, "app", "600m/-");
  EXPECT_EQ(Show(ChargedRequests(pod)), "1100m/-");
  pod.mutable_containers()->SwapElements(0, 1);
  EXPECT_EQ(Show(ChargedRequests(pod)), "900m/-");
}

TEST(PodTotalsTest, OverheadIsChargedButIsNoPartOfTheSpecTotal) {
  v1::Pod pod = RunningPod("500m/512Mi");
  *pod.mutable_overhead() = Amounts("250m/120Mi");
  EXPECT_EQ(Show(ChargedRequests(pod)), "750m/632Mi");
  EXPECT_EQ(Show(TotalRequests(pod)), "500m/512Mi");
}

TEST(PodTotalsTest, PodLevelValuesReplaceTheSum) {
  v1::Pod pod = RunningPod("300m/128Mi");
  AddContainer(pod, "proxy", "200m/128Mi");
  *pod.mutable_pod_resources() = Sizes("2/-");
  EXPECT_EQ(Show(ChargedRequests(pod)), "2/256Mi");
}

TEST(PodTotalsTest, ChargesTheMostOfAResizeInFlightUnlessItIsInfeasible) {
  const auto charged = [](const char* spec, const char* allocated, const char* in_force,
                          bool infeasible) {
    v1::Pod pod = RunningPod(spec);
    *pod.mutable_containers(0)->mutable_allocated() = Amounts(allocated);
    *pod.mutable_containers(0)->mutable_in_force() = Sizes(in_force);
    pod.set_resize_infeasible(infeasible);
    return Show(ChargedRequests(pod));
  };
  EXPECT_EQ(charged("1m/-", "1m/-", "400m/-", false), "400m/-");
  EXPECT_EQ(charged("64/-", "2/-", "2/-", false), "64/-");
  EXPECT_EQ(charged("64/-", "2/-", "2/-", true), "2/-");
}

}  // namespace
}  // namespace snug::test
