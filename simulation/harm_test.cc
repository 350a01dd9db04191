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

TEST_F(HarmsOfTest, OneMoreKillCountsHoweverManyThereWere) {
  for (const int64_t kills : {0, 1000}) {
    after.oom_kills = before.oom_kills = kills;
    EXPECT_THAT(Harms(), IsEmpty());
    ++after.oom_kills;
    EXPECT_THAT(Harms(), ElementsAre("OOMKills"));
  }
}

TEST_F(HarmsOfTest, AKillIsNoHarmToAWorkloadThatNeverRanBefore) {
  before = {.pending_pod_hours = 100};
  after.oom_kills = 1;
  EXPECT_THAT(Harms(), IsEmpty());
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
