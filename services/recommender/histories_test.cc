#include "services/recommender/histories.h"

#include <gmock/gmock.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

class HistoriesTest : public testing::Test {
 protected:
  void Sample(absl::Time at) {
    v1::PodUsage usage;
    usage.set_sampled_unix_millis(absl::ToUnixMillis(at));
    usage.add_containers()->set_name("app");
    usage.mutable_containers(0)->set_cpu_millicores(237);
    histories.AddUsage(web, pod, usage);
  }

  std::string Target() const {
    v1::SizingPolicy policy;
    policy.mutable_meta()->set_namespace_(web.ns);
    policy.mutable_target()->set_kind(web.kind);
    policy.mutable_target()->set_name(web.name);
    const forecast::AdviceList advice = histories.Advise(policy);
    return advice.empty() ? "none" : Show(advice[0].target());
  }

  const recommender::WorkloadKey web{"shop", "Deployment", "web"};
  v1::Pod pod = RunningPod("1/1Gi");
  forecast::Settings settings;
  recommender::Histories histories{settings};
};

TEST_F(HistoriesTest, LeavesOutSleepAndAPredecessorsSamples) {
  Sample(kNow - absl::Hours(2));
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_ASLEEP);
  Sample(kNow);
  EXPECT_EQ(Target(), "none");
  pod.mutable_containers(0)->set_activity(v1::ACTIVITY_AWAKE);
  Sample(kNow);
  EXPECT_EQ(Target(), "296m/-");
}

TEST_F(HistoriesTest, AKillCountsFromTheRequestInForce) {
  v1::OomKill kill;
  kill.set_container("app");
  *pod.mutable_containers(0)->mutable_in_force() = Sizes("-/600Mi");
  *kill.mutable_pod() = pod;
  histories.AddKill(web, kill);
  EXPECT_EQ(Target(), "-/920733364");
}

TEST_F(HistoriesTest, OutlastsItsPodsUntilItExpires) {
  Sample(kNow);
  EXPECT_TRUE(histories.Sweep("shop", {}, kNow + absl::Hours(24)));
  EXPECT_FALSE(histories.Sweep("other", {}, kNow + absl::Hours(24 * 8)));
  EXPECT_EQ(Target(), "296m/-");
  EXPECT_FALSE(histories.Sweep("shop", {}, kNow + absl::Hours(24 * 8)));
  EXPECT_EQ(histories.size(), 0);
}

}  // namespace
}  // namespace snug::test
