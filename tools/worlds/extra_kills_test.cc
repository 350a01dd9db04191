#include "tools/worlds/extra_kills.h"

#include <gmock/gmock.h>

namespace snug::test {
namespace {

using testing::HasSubstr;

class ExtraKillsTest : public testing::Test {
 protected:
  // Of a hundred pod-hours.
  std::string CauseOf(int64_t kills, int64_t kills_before) {
    after.totals.oom_kills = after.timeline[0].oom_kills = kills;
    before.totals.oom_kills = before.timeline[0].oom_kills = kills_before;
    return worlds::CauseOfExtraKills(workload, after, before);
  }

  simulation::Workload workload;
  simulation::WorkloadOutcome before{.totals = {.started_pod_hours = 100},
                                     .timeline = {{.pods = 2}}};
  simulation::WorkloadOutcome after = before;
};

TEST_F(ExtraKillsTest, OneMoreHasNoCauseIfAllElseIsTheSame) {
  workload.hpa.emplace();
  workload.behaviour.leak_bytes_per_hour = 1;
  for (const int64_t kills : {0, 10, 1000}) EXPECT_EQ(CauseOf(kills + 1, kills), "");
}

TEST_F(ExtraKillsTest, ReplicasExplainOnlyTheirShare) {
  workload.hpa.emplace();
  after.timeline[0].pods = 4;
  EXPECT_THAT(CauseOf(20, 10), HasSubstr("replicas"));
  EXPECT_EQ(CauseOf(21, 10), "");
  EXPECT_EQ(CauseOf(1, 0), "");
}

TEST_F(ExtraKillsTest, MoreDrainsOrHoursExplainKillsOnlyInACrashLoop) {
  after.totals.drains = 10;
  EXPECT_THAT(CauseOf(450, 400), HasSubstr("back-off"));
  EXPECT_EQ(CauseOf(451, 400), "");
  after.totals.started_pod_hours = 120;
  EXPECT_THAT(CauseOf(480, 400), HasSubstr("waits less"));
  EXPECT_EQ(CauseOf(481, 400), "");
  EXPECT_EQ(CauseOf(11, 10), "");
}

TEST_F(ExtraKillsTest, ADrainSparesALeakAsMuchOfAKillAsItWasNearOne) {
  before.totals.drains = after.totals.drains = 5;
  before.totals.limits_drained = 3.5;
  after.totals.limits_drained = 0.7;
  EXPECT_EQ(CauseOf(3, 0), "");
  workload.behaviour.leak_bytes_per_hour = 1;
  EXPECT_THAT(CauseOf(3, 0), HasSubstr("leak"));
  EXPECT_EQ(CauseOf(4, 0), "");
}

}  // namespace
}  // namespace snug::test
