#include "libs/runtime/schedule.h"

#include <gtest/gtest.h>

namespace snug::runtime {
namespace {

constexpr Instant At(int seconds) { return Instant(absl::Seconds(seconds)); }

class ScheduleTest : public testing::Test {
 protected:
  const ObjectKey a{"shop", "a"};
  const ObjectKey b{"shop", "b"};
  Schedule schedule;
};

TEST_F(ScheduleTest, AKeyWaitsOnceForItsEarliestTime) {
  for (const int due : {5, 3, 9}) schedule.Add(a, At(due));
  EXPECT_EQ(schedule.Take(At(2)), std::nullopt);
  EXPECT_EQ(schedule.Take(At(3)), a);
  schedule.Finish(a, Instant::Never());
  EXPECT_EQ(schedule.NextDue(), Instant::Never());
}

TEST_F(ScheduleTest, AKeyThatIsAddedWhileActiveComesAgainAfterwards) {
  schedule.Add(a, At(0));
  EXPECT_EQ(schedule.Take(At(0)), a);
  schedule.Add(a, At(0));
  EXPECT_EQ(schedule.Take(At(0)), std::nullopt);
  schedule.Finish(a, At(60));
  EXPECT_EQ(schedule.Take(At(0)), a);
}

TEST_F(ScheduleTest, CountsOnlyTheKeysThatAreDueAndNotActive) {
  schedule.Add(a, At(0));
  schedule.Add(b, At(5));
  EXPECT_EQ(schedule.CountDue(At(4)), 1);
  EXPECT_EQ(schedule.Take(At(5)), a);
  EXPECT_EQ(schedule.CountDue(At(5)), 1);
}

TEST_F(ScheduleTest, ABetterPriorityGoesFirstHoweverLongTheOthersHaveWaited) {
  const ObjectKey c{"shop", "c"};
  schedule.Add(a, At(0));
  schedule.AddNow(b, Priority::kHigh, At(100'000));
  schedule.AddNow(c, Priority::kUrgent, At(200'000));
  schedule.Add(c, At(0));
  EXPECT_EQ(schedule.CountDue(At(200'000)), 3);
  for (const ObjectKey& key : {c, b, a}) EXPECT_EQ(schedule.Take(At(200'000)), key);
}

TEST_F(ScheduleTest, APriorityLastsForOnePass) {
  schedule.AddNow(b, Priority::kUrgent, At(0));
  EXPECT_EQ(schedule.Take(At(0)), b);
  schedule.Finish(b, At(2));
  schedule.Add(a, At(1));
  EXPECT_EQ(schedule.Take(At(2)), a);
}

TEST_F(ScheduleTest, AFailingKeyBacksOffAlone) {
  schedule.Add(a, At(0));
  for (int failure = 0; failure < 10; ++failure) {
    ASSERT_EQ(schedule.Take(At(60)), a);
    schedule.Fail(a, At(0));
  }
  schedule.Add(b, At(1));
  EXPECT_EQ(schedule.Take(At(7)), b);
  EXPECT_EQ(schedule.Take(At(7)), std::nullopt);
  EXPECT_EQ(schedule.Take(At(10)), a);
}

class FairScheduleTest : public testing::Test {
 protected:
  void AddBacklog(const std::string& ns, Priority priority, int second) {
    for (int i = 0; i < 1000; ++i) schedule.AddNow({ns, std::to_string(i)}, priority, At(second));
  }

  // The namespaces of the next keys. Each pass takes a second, or with `finish` off, for ever.
  std::string Next(int count, bool finish = true) {
    std::string taken;
    for (int i = 0; i < count; ++i) {
      const std::optional<ObjectKey> key = schedule.Take(At(now));
      taken += key ? key->ns : "-";
      if (!key || !finish) continue;
      schedule.Finish(*key, Instant::Never());
      ++now;
    }
    return taken;
  }

  Schedule schedule;
  int now = 10;
};

TEST_F(FairScheduleTest, NamespacesTakeTurnsHoweverOldABacklogIs) {
  AddBacklog("a", Priority::kNormal, 0);
  AddBacklog("b", Priority::kNormal, 5);
  schedule.Add({"c", "only"}, At(9));
  EXPECT_EQ(Next(7), "abcabab");
}

TEST_F(FairScheduleTest, EndlessUrgentKeysGetNoMoreThanEveryOtherTurn) {
  AddBacklog("a", Priority::kUrgent, 0);
  AddBacklog("b", Priority::kNormal, 1);
  AddBacklog("c", Priority::kNormal, 2);
  EXPECT_EQ(Next(9), "aabacabac");
}

TEST_F(FairScheduleTest, AnUrgentKeyDoesNotWaitForEachNamespaceThatHasABacklog) {
  for (const char* ns : {"a", "b", "c", "d"}) AddBacklog(ns, Priority::kNormal, 0);
  EXPECT_EQ(Next(1), "a");
  schedule.AddNow({"z", "killed"}, Priority::kUrgent, At(now));
  EXPECT_EQ(Next(3), "zbc");
}

TEST_F(FairScheduleTest, SlowPassesLeaveWorkersForOtherNamespaces) {
  AddBacklog("a", Priority::kUrgent, 0);
  EXPECT_EQ(Next(5, /*finish=*/false), "aaaa-");
  AddBacklog("b", Priority::kNormal, 0);
  EXPECT_EQ(Next(2, /*finish=*/false), "b-");
  EXPECT_EQ(schedule.NextDue(), Instant::Never());
  EXPECT_TRUE(schedule.HasDue(At(now)));
  EXPECT_EQ(schedule.CountDue(At(now)), 1995);

  AddBacklog("c", Priority::kNormal, 0);
  EXPECT_EQ(Next(3), "ccc");
  schedule.Finish({"a", "0"}, Instant::Never());
  schedule.Finish({"a", "1"}, Instant::Never());
  EXPECT_EQ(Next(1), "a");
}

}  // namespace
}  // namespace snug::runtime
