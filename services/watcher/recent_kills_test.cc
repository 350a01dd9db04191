#include "services/watcher/recent_kills.h"

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

namespace snug::watcher {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

constexpr size_t kMib = size_t{1} << 20;

RecentKills::Kill KillOf(const std::string& ns, int pod, int second, size_t bytes = 1000) {
  return {.ns = ns,
          .container_id = absl::StrCat(ns, pod),
          .at = absl::FromUnixSeconds(second),
          .message = std::string(bytes, 'x')};
}

std::vector<std::string> SendAll(RecentKills& kills) {
  std::vector<std::string> sent;
  while (const std::optional<RecentKills::Kill> kill = kills.NextUnsent()) {
    sent.push_back(absl::StrCat(kill->container_id, "@", absl::ToUnixSeconds(kill->at)));
    kills.MarkSent(*kill);
  }
  return sent;
}

// It is second 3000.
std::vector<int64_t> KillsSince(int oldest, const v1::Pod& pod,
                                const std::optional<v1::Pod>& earlier = std::nullopt) {
  std::vector<int64_t> seconds;
  for (const KilledContainer& kill : LatestKillsOf(
           pod, [&] { return earlier; }, absl::FromUnixSeconds(3000), absl::Seconds(3000 - oldest)))
    seconds.push_back(absl::ToUnixSeconds(kill.at));
  return seconds;
}

TEST(LatestKillsOfTest, AHugePodReportsOnlyItsLatestKillsAndNoneThatIsTooOld) {
  v1::Pod pod;
  for (int second = 1; second < 500; ++second)
    pod.add_containers()->mutable_oom_kill()->set_killed_unix_seconds(second);
  pod.add_containers()->set_evicted_at_bytes(1);
  pod.set_evicted_unix_seconds(2000);
  EXPECT_THAT(KillsSince(498, pod), ElementsAre(2000, 499, 498));
  EXPECT_EQ(KillsSince(1, pod).size(), kMostKillsOfAPod);
  EXPECT_EQ(KillsSince(1, pod).front(), 2000);

  pod.add_containers();
  EXPECT_THAT(KillsSince(1, pod), testing::IsEmpty());
}

TEST(LatestKillsOfTest, AKillThatHasJustAppearedIsNewWhateverItsDate) {
  v1::Pod healthy;
  healthy.mutable_meta()->set_uid("a");
  healthy.add_containers();
  healthy.add_containers();
  v1::Pod killed = healthy;
  killed.mutable_containers(1)->mutable_oom_kill()->set_killed_unix_seconds(5);
  EXPECT_THAT(KillsSince(1000, killed, healthy), ElementsAre(3000));
  EXPECT_THAT(KillsSince(1000, killed, killed), testing::IsEmpty());
  EXPECT_THAT(KillsSince(1000, healthy, killed), testing::IsEmpty());

  healthy.mutable_meta()->set_uid("its predecessor");
  EXPECT_THAT(KillsSince(1000, killed, healthy), testing::IsEmpty());
}

TEST(RecentKillsTest, FiveThousandPodsInALoopTakeNoMoreAfterAnHourThanAtFirst) {
  RecentKills kills(16 * kMib);
  std::vector<size_t> bytes;
  // The kubelet backs off for five minutes.
  for (int second = 0; second < 3600; second += 300) {
    for (int pod = 0; pod < 5000; ++pod) kills.Add(KillOf("storm", pod, second));
    EXPECT_EQ(SendAll(kills).size(), 5000);
    bytes.push_back(kills.bytes());
  }
  EXPECT_THAT(bytes, testing::Each(bytes.front()));
}

TEST(RecentKillsTest, AStormOfNewOrHugePodsPushesOutOnlyItsOwnKills) {
  for (const size_t bytes : {size_t{1000}, kMib / 2}) {
    RecentKills kills(kMib);
    kills.Add(KillOf("quiet", 1, 0));
    for (int pod = 0; pod < 2000; ++pod) {
      kills.Add(KillOf("storm", pod, 1 + pod, bytes));
      ASSERT_LE(kills.bytes(), kMib);
    }
    kills.Add(KillOf("quiet", 2, 0));
    EXPECT_THAT(SendAll(kills), testing::IsSupersetOf({"quiet1@0", "quiet2@0", "storm1999@2000"}));
  }
}

TEST(RecentKillsTest, WhatWasSentMakesRoomFirst) {
  RecentKills kills(kMib);
  kills.Add(KillOf("a", 1, 9, kMib / 3));
  SendAll(kills);
  kills.Add(KillOf("a", 2, 1, kMib / 3));
  kills.Add(KillOf("a", 3, 2, kMib / 3));
  kills.MarkAllUnsent();
  EXPECT_THAT(SendAll(kills), ElementsAre("a2@1", "a3@2"));
}

TEST(RecentKillsTest, NamespacesTakeTurnsAndEachSendsItsOldestFirst) {
  RecentKills kills(kMib);
  for (const int pod : {1, 2, 3}) kills.Add(KillOf("a", pod, 10 - pod));
  kills.Add(KillOf("b", 1, 20));
  EXPECT_THAT(SendAll(kills), ElementsAre("a3@7", "b1@20", "a2@8", "a1@9"));
  EXPECT_THAT(SendAll(kills), IsEmpty());
}

TEST(RecentKillsTest, AKillThatComesWhileTheEarlierIsOnItsWayIsSentToo) {
  RecentKills kills(kMib);
  kills.Add(KillOf("a", 1, 1));
  const RecentKills::Kill on_its_way = kills.NextUnsent().value();
  EXPECT_TRUE(kills.Has("a", "a1", absl::FromUnixSeconds(1)));
  EXPECT_FALSE(kills.Has("a", "a1", absl::FromUnixSeconds(2)));
  kills.Add(KillOf("a", 1, 2));
  kills.MarkSent(on_its_way);
  EXPECT_THAT(SendAll(kills), ElementsAre("a1@2"));
}

TEST(RecentKillsTest, ForgetsOldKillsWhetherSentOrNot) {
  RecentKills kills(kMib);
  kills.Add(KillOf("a", 1, 1));
  kills.Add(KillOf("a", 2, 5));
  SendAll(kills);
  kills.Add(KillOf("b", 1, 4));
  kills.ForgetBefore(absl::FromUnixSeconds(5));
  kills.MarkAllUnsent();
  EXPECT_THAT(SendAll(kills), ElementsAre("a2@5"));
  kills.ForgetBefore(absl::InfiniteFuture());
  EXPECT_EQ(kills.bytes(), 0);
}

}  // namespace
}  // namespace snug::watcher
