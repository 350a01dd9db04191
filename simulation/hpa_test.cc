#include "simulation/hpa.h"

#include <gmock/gmock.h>

namespace snug::test {
namespace {

using simulation::Hpa;
using simulation::PodMetric;
using Pods = std::vector<PodMetric>;

const Hpa::Metric kSeventyPercent{.utilization = 70};

Pods Using(size_t pods, int64_t use, int64_t request) {
  return Pods(pods, {.use = use, .request = request});
}

Pods operator+(Pods pods, const Pods& more) {
  pods.insert(pods.end(), more.begin(), more.end());
  return pods;
}

std::optional<int64_t> Desired(const Pods& pods, const Hpa::Metric& metric = kSeventyPercent) {
  return DesiredReplicas({}, metric, std::ssize(pods), pods);
}

TEST(DesiredReplicasTest, WeighsPodsByTheirRequestsAndToleratesATenth) {
  EXPECT_EQ(Desired(Using(8, 700, 1000)), 8);
  EXPECT_EQ(Desired(Using(7, 700, 1000) + Using(1, 700, 800)), 8);
  EXPECT_EQ(Desired(Using(8, 700, 800)), 10);
  EXPECT_EQ(Desired(Using(8, 770, 1000)), 8);
  EXPECT_EQ(Desired(Using(8, 100, 1000)), 2);
}

TEST(DesiredReplicasTest, AnAverageValueNeverReadsRequests) {
  EXPECT_EQ(Desired(Pods(4, {.use = 1400}), {.average_value = 700}), 8);
  EXPECT_EQ(Desired(Pods(4, {.use = 1400})), std::nullopt);
}

TEST(DesiredReplicasTest, PodsWithoutASampleDampEitherDirection) {
  const Pods unmeasured(2, {.request = 1000});
  EXPECT_EQ(Desired(Using(2, 2800, 1000) + unmeasured), 8);
  EXPECT_EQ(Desired(Using(2, 1000, 1000) + unmeasured), 4);
  EXPECT_EQ(Desired(Using(8, 100, 1000) + unmeasured), 4);
  EXPECT_EQ(Desired(unmeasured), std::nullopt);
}

TEST(DesiredReplicasTest, UnreadyPodsCountOnlyAgainstScalingOut) {
  const Pods unready(2, {.unready = true, .use = 5000, .request = 1000});
  EXPECT_EQ(Desired(Using(2, 1400, 1000) + unready), 4);
  EXPECT_EQ(Desired(Using(2, 350, 1000) + unready), 1);
}

class HpaHistoryTest : public testing::Test {
 protected:
  // Returns the replicas after that many passes.
  int64_t Wish(std::optional<int64_t> desired, int passes = 1) {
    for (; passes > 0; --passes, now += absl::Seconds(15))
      replicas = history.Next(hpa, replicas, desired, now);
    return replicas;
  }

  Hpa hpa{.min_replicas = 1, .max_replicas = 100};
  simulation::HpaHistory history;
  int64_t replicas = 1;
  absl::Time now;
};

TEST_F(HpaHistoryTest, ScalesOutAtOnceByAboutDoubleAndInAfterFiveMinutes) {
  EXPECT_EQ(Wish(30), 4);
  EXPECT_EQ(Wish(30), 8);
  EXPECT_EQ(Wish(30, 2), 30);
  EXPECT_EQ(Wish(2, 19), 30);
  EXPECT_EQ(Wish(2), 2);
}

TEST_F(HpaHistoryTest, KeepsToItsBoundsEvenWithoutMetrics) {
  hpa.min_replicas = 3;
  EXPECT_EQ(Wish(std::nullopt), 3);
  EXPECT_EQ(Wish(1000, 10), 100);
}

TEST_F(HpaHistoryTest, FollowsTheBehavior) {
  hpa.has_behavior = true;
  hpa.up.stabilization = absl::Minutes(1);
  hpa.down = {.policies = {{.value = 1, .period = absl::Minutes(1)}}};
  EXPECT_EQ(Wish(20, 4), 1);
  EXPECT_EQ(Wish(20), 5);
  EXPECT_EQ(Wish(20, 2), 20);
  EXPECT_EQ(Wish(20, 4), 20);
  EXPECT_EQ(Wish(1, 4), 19);
  EXPECT_EQ(Wish(1), 18);
  hpa.down.select = Hpa::Rules::Select::kDisabled;
  EXPECT_EQ(Wish(1, 40), 18);
}

}  // namespace
}  // namespace snug::test
