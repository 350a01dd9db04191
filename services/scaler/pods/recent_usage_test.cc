#include "services/scaler/pods/recent_usage.h"

#include <gmock/gmock.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using testing::IsEmpty;

TEST(RecentUsageTest, KnowsOnlyFreshUseOfThisPodWhileAwake) {
  v1::Pod pod = RunningPod("-/1Gi -/2Gi");
  v1::PodUsage usage;
  usage.set_sampled_unix_millis(absl::ToUnixMillis(kNow));
  usage.add_containers()->set_name("app");
  usage.mutable_containers(0)->set_memory_bytes(7);
  scaler::RecentUsage memory;
  memory.Record(pod, usage);
  EXPECT_EQ(memory.MemoryOf(pod, kNow + absl::Minutes(3)).at("app"), 7);
  EXPECT_THAT(memory.MemoryOf(pod, kNow + absl::Seconds(181)), IsEmpty());

  v1::Pod successor = pod;
  successor.set_started_unix_seconds(absl::ToUnixSeconds(kNow) + 1);
  EXPECT_THAT(memory.MemoryOf(successor, kNow), IsEmpty());

  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_ASLEEP);
  memory.Record(pod, usage);
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_AWAKE);
  EXPECT_THAT(memory.MemoryOf(pod, kNow), IsEmpty());
  EXPECT_EQ(memory.Of(pod, kNow).value().containers(0).memory_bytes(), 7);
  memory.Record(pod, usage);
  EXPECT_EQ(memory.MemoryOf(pod, kNow).at("app"), 7);
}

}  // namespace
}  // namespace snug::test
