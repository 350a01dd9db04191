#include "simulation/harm.h"

#include <gmock/gmock.h>

namespace snug::test {
namespace {

using simulation::Totals;
using testing::ElementsAre;
using testing::IsEmpty;

class HarmsOfTest : public testing::Test {
 protected:
  std::vector<std::string> Harms() const {
    std::vector<std::string> names;
    for (const simulation::Harm& harm : HarmsOf(workload, after, before))
      names.emplace_back(NameOf(harm.kind));
    return names;
  }

  simulation::Workload workload{.hpa = simulation::Hpa()};
  Totals before{.pod_hours = 100, .started_pod_hours = 100, .demand_core_hours = 100};
  Totals after = before;
};

TEST_F(HarmsOfTest, OneMoreKillCountsUnlessThereWereMany) {
  EXPECT_THAT(Harms(), IsEmpty());
  for (const int64_t kills : {0, 19, 100}) {
    before.oom_kills = kills;
    after.oom_kills = kills + 1;
    EXPECT_EQ(Harms().size(), kills < 20 ? 1 : 0) << kills;
  }
}

TEST_F(HarmsOfTest, RunningLongerExplainsKillsOnlyInAWorkloadThatHadThem) {
  after.started_pod_hours = 200;
  after.oom_kills = 20;
  EXPECT_THAT(Harms(), ElementsAre("OOMKills"));
  before.oom_kills = 10;
  EXPECT_THAT(Harms(), IsEmpty());
}

TEST_F(HarmsOfTest, DrainsExplainKillsOnlyInACrashLoop) {
  after.drains = 10;
  before.oom_kills = 400;
  after.oom_kills = 450;
  EXPECT_THAT(Harms(), IsEmpty());
  after.oom_kills = 500;
  EXPECT_THAT(Harms(), ElementsAre("OOMKills"));
  before.oom_kills = 10;
  after.oom_kills = 11;
  EXPECT_THAT(Harms(), ElementsAre("OOMKills"));
}

TEST_F(HarmsOfTest, ThrottlingIsNoHarmToDemandThatFoundNoPodBefore) {
  after.throttled_core_hours = 2;
  EXPECT_THAT(Harms(), ElementsAre("Throttling"));
  before.unserved_core_hours = 50;
  EXPECT_THAT(Harms(), IsEmpty());
}

TEST_F(HarmsOfTest, MoreReplicasCountUnlessTheHpaWasHeldBack) {
  after.pod_hours = 110;
  EXPECT_THAT(Harms(), ElementsAre("Replicas"));
  before.throttled_core_hours = 10;
  EXPECT_THAT(Harms(), IsEmpty());
}

}  // namespace
}  // namespace snug::test
