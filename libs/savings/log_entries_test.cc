#include "libs/savings/log_entries.h"

#include <random>

#include <gmock/gmock.h>

#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::DoubleNear;
using testing::ElementsAre;

apis::LoggedSizes Saving(double cores, absl::Time since) {
  return {since, {.pods = 2, .requests = {10 - cores, 1e9}, .templates = {10, 2e9}}};
}

apis::LoggedChange Change(const std::string& reason, const std::string& pod,
                          const std::string& message, int minute = 0) {
  return {.at = kNow + absl::Minutes(minute),
          .reason = reason,
          .message = message,
          .result = "InForce",
          .pods = {pod}};
}

TEST(LogEntriesTest, PodsThatChangeAlikeShareAnEntryAndAnUndoIsAResult) {
  apis::SizingLog log;
  for (const char* pod : {"a", "b", "c", "d"})
    savings::AddChange(Change("Advised", pod, "down"), log);
  savings::AddChange(Change("Undone", "a", "up", 1), log);
  savings::AddChange(Change("Advised", "a", "down", 600), log);
  ASSERT_EQ(log.changes.size(), 3);
  EXPECT_EQ(log.changes[0].count, 4);
  EXPECT_THAT(log.changes[0].pods, ElementsAre("a", "b", "c"));
  EXPECT_EQ(log.changes[0].result, "Undone");
  EXPECT_EQ(log.changes[2].result, "InForce");
}

TEST(LogEntriesTest, AnEntryHasTheTimeOfItsLatestPod) {
  apis::SizingLog log;
  savings::AddChange(Change("SizedAtCreation", "a", "down"), log);
  savings::AddChange(Change("SizedAtCreation", "b", "down", 6000), log);
  EXPECT_EQ(log.changes.at(0).at, kNow + absl::Minutes(6000));
}

TEST(LogEntriesTest, OnlyTheNewestChangesStay) {
  apis::SizingLog log;
  for (int i = 0; i < 1000; ++i)
    savings::AddChange(Change("Advised", "a", absl::StrCat(i), i), log);
  EXPECT_EQ(log.changes.size(), savings::kMostLoggedChanges);
  EXPECT_EQ(log.changes.back().message, "999");
}

TEST(LogEntriesTest, SavingsAreNetOfGrowthAndOfTheLastThirtyDays) {
  apis::SizingLog log;
  savings::AddSizes(Saving(4, kNow - absl::Hours(40 * 24)), log);
  savings::AddSizes(Saving(-1, kNow - absl::Hours(10)), log);
  EXPECT_EQ(savings::SavedHours(log, kNow, kNow).cores, (4 * 710) - 10);
  EXPECT_EQ(savings::SavedHours(log, kNow - absl::Hours(10), kNow).cores, 4 * 710);
}

TEST(LogEntriesTest, AMonthOfChangesStaysSmallAndAddsUpTheSameWhenStored) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed,cert-msc32-c,cert-msc51-cpp)
  apis::SizingLog log;
  double expected = 0;
  absl::Time at = kNow;
  while (at < kNow + absl::Hours(29 * 24)) {
    const auto cores = static_cast<double>(random() % 9) - 2;
    const absl::Duration lasts = absl::Minutes(1 + (random() % 60));
    savings::AddSizes(Saving(cores, at), log);
    expected += cores * absl::ToDoubleHours(lasts);
    at += lasts;
  }
  EXPECT_EQ(log.sizes.size(), savings::kMostLoggedSizes);
  const std::string stored = apis::SizingLogToJson(log, {});
  EXPECT_LT(stored.size(), 32 * 1024);
  const apis::SizingLog read = Must(apis::SizingLogFromJson(Parsed(stored).root()));
  EXPECT_THAT(savings::SavedHours(read, at, at).cores, DoubleNear(expected, 1));
  savings::AddSizes(Saving(9, at + absl::Hours(31 * 24)), log);
  EXPECT_EQ(log.sizes.size(), 2);
}

TEST(LogEntriesTest, AChangeOfSeveralPodsIsInForceOnceNoneOfThemWaits) {
  std::map<std::string, v1::Pod> pods{{"a", RunningPod("1/1Gi")}, {"b", RunningPod("1/1Gi")}};
  pods["b"].set_resize_deferred_unix_seconds(1);
  const auto find = [&](const std::string& name) {
    return pods.contains(name) ? std::make_shared<const v1::Pod>(pods[name]) : nullptr;
  };
  std::vector<apis::LoggedChange> changes{
      {.at = kNow, .result = "Requested", .pods = {"a", "b", "gone"}}};
  EXPECT_TRUE(savings::FollowUp(changes, find, [] { return true; }));
  EXPECT_EQ(changes[0].result, "Deferred");
  EXPECT_FALSE(savings::FollowUp(changes, find, [] { return true; }));
  pods["b"].clear_resize_deferred_unix_seconds();
  EXPECT_TRUE(savings::FollowUp(changes, find, [] { return true; }));
  pods.clear();
  EXPECT_FALSE(savings::FollowUp(changes, find, [] { return true; }));
  EXPECT_EQ(changes[0].result, "InForce");
}

}  // namespace
}  // namespace snug::test
