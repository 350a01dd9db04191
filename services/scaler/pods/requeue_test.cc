#include "services/scaler/pods/requeue.h"

#include <gtest/gtest.h>

#include "libs/planner/plan_pod.h"
#include "libs/testing/builders.h"

namespace snug::test {
namespace {

constexpr absl::Duration kResync = absl::Minutes(1);

class RequeueTest : public testing::Test {
 protected:
  runtime::Requeue Next() const {
    return scaler::NextRequeue(pod, PlanPod(pod, inputs, kNow), inputs, kResync, kNow);
  }

  void Boost(absl::Duration left) {
    policy->mutable_boost()->set_seconds(100);
    pod.set_ready(true);
    pod.set_ready_unix_seconds(absl::ToUnixSeconds(kNow + left) - 100);
    pod.mutable_containers(0)->set_boosted(true);
  }

  const std::shared_ptr<v1::SizingPolicy> policy =
      std::make_shared<v1::SizingPolicy>(Advising("1/1Gi"));
  v1::Pod pod = RunningPod("1/1Gi");
  planner::PlanInputs inputs{.policy = policy};
};

TEST_F(RequeueTest, ASettledPodWaitsForAnEvent) { EXPECT_EQ(Next(), runtime::kNever); }

TEST_F(RequeueTest, APodThatWasPlannedOnAStaleViewIsNotSettled) {
  inputs.stale = true;
  EXPECT_EQ(Next(), kResync);
}

TEST_F(RequeueTest, APodWithAnObstacleIsNotSettled) {
  pod = RunningPod("-/-");
  EXPECT_EQ(Next(), kResync);
}

TEST_F(RequeueTest, AFinishedPodIsSettled) {
  pod.set_phase(v1::POD_PHASE_FINISHED);
  EXPECT_EQ(Next(), runtime::kNever);
}

TEST_F(RequeueTest, APodThatAnHpaHoldsIsSettled) {
  pod = RunningPod("2/1Gi");
  inputs.other_owners = {
      {.resource = Resource::kCpu, .name = "HorizontalPodAutoscaler web", .is_hpa = true}};
  EXPECT_EQ(PlanPod(pod, inputs, kNow).reason, planner::Reason::kOwnedElsewhere);
  EXPECT_EQ(Next(), runtime::kNever);
}

TEST_F(RequeueTest, APodWithoutANodeIsNotSettled) {
  pod.clear_node_name();
  pod.set_phase(v1::POD_PHASE_PENDING);
  pod.mutable_meta()->set_created_unix_seconds(absl::ToUnixSeconds(kNow - absl::Hours(1)));
  EXPECT_EQ(Next(), kResync);
}

TEST_F(RequeueTest, ABoostedPodIsLookedAtUntilItsBoostIsGone) {
  Boost(absl::Seconds(20));
  EXPECT_EQ(Next(), absl::Seconds(20));
  Boost(absl::Seconds(-1));
  EXPECT_EQ(Next(), kResync);
}

}  // namespace
}  // namespace snug::test
