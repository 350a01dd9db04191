#include "libs/bus/follower.h"

#include <gtest/gtest.h>

namespace snug::bus {
namespace {

v1::Tick Tick(uint64_t epoch, uint64_t number, int64_t view_age_millis = 0) {
  v1::Tick tick;
  tick.set_epoch(epoch);
  tick.set_number(number);
  tick.set_view_age_millis(view_age_millis);
  return tick;
}

// Starts out replaying epoch 5, of which it has heard tick 10.
class FollowerTest : public testing::Test {
 protected:
  FollowerTest() {
    Hear(Tick(5, 10));
    EXPECT_EQ(Replay(), 5);
  }

  void Hear(const v1::Tick& tick) { follower.Hear(tick, now, now); }
  uint64_t Replay() { return follower.Next(now).replay_epoch; }
  void Pass(absl::Duration span) { now = now + span; }
  bool Meet(const v1::Tick& tick, bool matches) {
    Hear(tick);
    follower.NoteProgress(now);
    return follower.ReadTick(tick, matches, now);
  }

  Instant now{absl::ZeroDuration()};
  Follower follower;
};

TEST_F(FollowerTest, AsksForTicksUntilOneMatches) {
  EXPECT_TRUE(follower.Next(now).request_tick);
  EXPECT_TRUE(follower.ReadTick(Tick(5, 10), true, now));
  EXPECT_TRUE(follower.InSync(now));
  EXPECT_FALSE(follower.Next(now).request_tick);
}

TEST_F(FollowerTest, ATickThatItNeverHeardProvesNothing) {
  EXPECT_FALSE(follower.ReadTick(Tick(5, 9), true, now));
  EXPECT_FALSE(follower.InSync(now));
}

TEST_F(FollowerTest, LagGoesOnGrowingOnceTheBusIsLost) {
  EXPECT_EQ(follower.Lag(now), absl::InfiniteDuration());
  follower.ReadTick(Tick(5, 10, 2000), true, now);
  follower.Abandon();
  Pass(absl::Seconds(30));
  EXPECT_EQ(follower.Lag(now), absl::Seconds(32));
}

TEST_F(FollowerTest, AgeCountsFromTheWatchersViewAndNotFromReading) {
  Pass(absl::Seconds(4));
  follower.ReadTick(Tick(5, 10, 10'000), true, now);
  EXPECT_TRUE(follower.InSync(now + absl::Milliseconds(999)));
  EXPECT_FALSE(follower.InSync(now + absl::Seconds(1)));
}

TEST_F(FollowerTest, TicksThatHaveWaitedAreStaleThoughTheyComeInOrder) {
  Pass(absl::Minutes(1));
  for (uint64_t number = 11; number < 20; ++number) {
    Pass(absl::Seconds(5));
    follower.Hear(Tick(5, number), now - absl::Seconds(20), now);
    EXPECT_TRUE(follower.ReadTick(Tick(5, number), true, now));
    EXPECT_FALSE(follower.InSync(now));
    EXPECT_EQ(follower.Lag(now), absl::Seconds(20));
    EXPECT_EQ(Replay(), 0);
  }
  Meet(Tick(5, 20), true);
  EXPECT_TRUE(follower.InSync(now));
}

TEST_F(FollowerTest, ATickIsNoFresherForNotHavingBeenHeard) {
  Pass(absl::Minutes(1));
  Hear(Tick(5, 12));
  follower.ReadTick(Tick(5, 11), true, now);
  EXPECT_EQ(follower.Lag(now), absl::Minutes(1));
  follower.ReadTick(Tick(5, 13), true, now - absl::Seconds(20));
  EXPECT_EQ(follower.Lag(now), absl::Seconds(20));
}

TEST_F(FollowerTest, FollowsTheHighestEpochUnlessThatGoesSilent) {
  Meet(Tick(5, 11), true);
  Hear(Tick(4, 99));
  EXPECT_EQ(Replay(), 0);
  Hear(Tick(6, 1));
  EXPECT_FALSE(follower.InSync(now));
  EXPECT_EQ(Replay(), 6);
  Pass(Follower::kStaleAfter);
  Hear(Tick(5, 12));
  EXPECT_EQ(Replay(), 5);
}

TEST_F(FollowerTest, ReplaysOnALastingMismatchAndReportsOneThatSurvivesAReplay) {
  Meet(Tick(5, 11), true);
  uint64_t number = 11;
  for (const uint64_t damaged : {0U, 5U}) {
    for (int mismatch = 0; mismatch < 3; ++mismatch) {
      EXPECT_EQ(Replay(), 0);
      Meet(Tick(5, ++number), false);
      EXPECT_FALSE(follower.InSync(now));
      Pass(absl::Seconds(1));
    }
    const Follower::Action action = follower.Next(now);
    EXPECT_EQ(action.replay_epoch, 5);
    EXPECT_EQ(action.damaged_epoch, damaged);
  }
}

TEST_F(FollowerTest, LetsASlowReplayGoOnAndRestartsADeadOne) {
  for (uint64_t second = 0; second < 60; ++second) {
    Hear(Tick(5, 100 + second));
    follower.NoteProgress(now);
    follower.ReadTick(Tick(5, 10 + second), false, now);
    Pass(absl::Seconds(1));
    ASSERT_EQ(Replay(), 0);
  }
  Pass(Follower::kStalledAfter);
  EXPECT_EQ(Replay(), 5);
}

TEST_F(FollowerTest, NeverResumesAfterLosingTheBus) {
  Meet(Tick(5, 11), true);
  follower.Abandon();
  EXPECT_FALSE(follower.ReadTick(Tick(5, 12), true, now));
  EXPECT_EQ(Replay(), 0);
  Hear(Tick(5, 13));
  EXPECT_EQ(Replay(), 5);
}

}  // namespace
}  // namespace snug::bus
