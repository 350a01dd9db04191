#include "libs/forecast/container_history.h"

#include <absl/strings/str_cat.h>

#include "libs/testing/builders.h"
#include "libs/testing/status.h"
#include "snug/v1/saved_history.pb.h"

namespace snug::test {
namespace {

using forecast::ContainerHistory;
using forecast::kMebibyte;
using forecast::Model;
using testing::AllOf;
using testing::Ge;
using testing::Le;

constexpr absl::Duration kDay = absl::Hours(24);

v1::SavedContainer Saved(const ContainerHistory& history) {
  v1::SavedContainer saved;
  history.Save(saved);
  return saved;
}

std::vector<int64_t> Estimates(const ContainerHistory& history) {
  std::vector<int64_t> amounts;
  for (const Resource resource : kResources) {
    const forecast::Estimate estimate = history.EstimateFor(resource).value();
    amounts.insert(amounts.end(), {estimate.lower, estimate.target, estimate.upper});
  }
  return amounts;
}

// Use that varies from sample to sample, with 6Gi every night at two.
void Feed(ContainerHistory& history, absl::Time from, absl::Time to,
          const std::string& pod = "pod") {
  for (absl::Time at = from + absl::Minutes(10); at <= to; at += absl::Minutes(10)) {
    const int64_t minute = absl::ToInt64Minutes(at - kNow);
    history.AddCpu(pod, 200 + (minute * minute % 777), at);
    history.AddMemory(pod, (minute % 1440 == 120 ? 6144 : 500 + (minute % 70)) * kMebibyte, at);
    history.Refresh(at);
  }
}

class BothModelsTest : public testing::TestWithParam<Model> {
 protected:
  const forecast::Settings settings{.model = GetParam()};
  ContainerHistory history{settings};
};

INSTANTIATE_TEST_SUITE_P(, BothModelsTest, testing::Values(Model::kSnug, Model::kVpa),
                         [](const auto& each) { return each.index == 0 ? "Snug" : "Vpa"; });

TEST_P(BothModelsTest, ARestartChangesNoAdviceThenOrLater) {
  absl::Time now = kNow + 8 * kDay + absl::Minutes((12 * 60) + 20);
  Feed(history, kNow, now);
  ContainerHistory restarted = Must(ContainerHistory::Restore(Saved(history), settings));
  restarted.Refresh(now);
  for (int hour = 0; hour < 48; ++hour, now += absl::Hours(1)) {
    ASSERT_EQ(Estimates(restarted), Estimates(history)) << hour;
    ASSERT_EQ(restarted.MemoryLimitFloor(now), history.MemoryLimitFloor(now));
    Feed(history, now, now + absl::Hours(1));
    Feed(restarted, now, now + absl::Hours(1));
  }
}

TEST_P(BothModelsTest, ARestartKeepsAKillOfTheFirstDay) {
  Feed(history, kNow, kNow + absl::Hours(1));
  history.AddOomKill(
      "pod", {.at = kNow + absl::Hours(1), .reached_bytes = 2000 * kMebibyte, .evicted = true});
  const ContainerHistory restarted = Must(ContainerHistory::Restore(Saved(history), settings));
  EXPECT_GE(restarted.EstimateFor(Resource::kMemory).value().target, 2400 * kMebibyte);
}

TEST_P(BothModelsTest, TheLimitFloorIsTheHighestUseOfEightDaysPlus15Percent) {
  EXPECT_EQ(history.MemoryLimitFloor(kNow), 0);
  history.AddMemory("pod", 1000 * kMebibyte, kNow);
  history.AddMemory("pod", 100 * kMebibyte, kNow + 8 * kDay);
  EXPECT_THAT(history.MemoryLimitFloor(kNow + 8 * kDay) / kMebibyte, AllOf(Ge(1150), Le(1174)));
  EXPECT_THAT(history.MemoryLimitFloor(kNow + 8 * kDay + absl::Hours(1)) / kMebibyte,
              AllOf(Ge(115), Le(118)));
}

TEST_P(BothModelsTest, ALimitThatKilledIsNeitherAPeakNorInTheFloor) {
  history.AddMemory("pod", 450 * kMebibyte, kNow);
  history.AddOomKill("pod", {.at = kNow, .reached_bytes = 6144 * kMebibyte});
  EXPECT_EQ(history.last_kill(), kNow);
  EXPECT_THAT(history.Peak(Resource::kMemory, kNow), testing::Optional(Le(460 * kMebibyte)));
  EXPECT_LE(history.MemoryLimitFloor(kNow), 530 * kMebibyte);
}

TEST_P(BothModelsTest, StateStaysUnder16KiBHoweverManyDaysAndPods) {
  absl::Time now = kNow;
  for (int pod = 0; pod < 30 * 24; ++pod, now += absl::Hours(1))
    Feed(history, now, now + absl::Hours(1), absl::StrCat(std::string(33, 'u'), pod));
  for (int level = 0; level < 700; ++level) {
    const auto millicores = static_cast<int64_t>(forecast::ValueOf(level));
    history.AddCpu(absl::StrCat(level), millicores, now);
    history.AddMemory(absl::StrCat(std::string(33, 'v'), level), millicores * kMebibyte, now);
  }
  // As base64.
  EXPECT_LE(Saved(history).ByteSizeLong() * 4 / 3, 16 * 1024);
}

TEST_P(BothModelsTest, DaysMergedNewestFirstGiveWhatTheyWouldHaveInOrder) {
  ContainerHistory merged(settings);
  for (int day = 7; day >= 0; --day) {
    ContainerHistory one(settings);
    Feed(one, kNow + day * kDay, kNow + (day + 1) * kDay);
    merged.Merge(one);
  }
  Feed(history, kNow, kNow + 8 * kDay);
  for (ContainerHistory* each : {&merged, &history}) {
    each->Reconsider();
    each->Refresh(kNow + 9 * kDay);
  }
  EXPECT_EQ(Estimates(merged), Estimates(history));
  EXPECT_FALSE(merged.IsThin());
}

TEST_P(BothModelsTest, AnImportKeepsARareAndFadedPeakInTheFloor) {
  ContainerHistory upstream({.model = Model::kVpa});
  upstream.AddMemory("odd", 6144 * kMebibyte, kNow);
  for (absl::Time at = kNow; at <= kNow + 7 * kDay; at += absl::Minutes(30))
    upstream.AddRecorded({.at = at, .cores = 1, .bytes = 500 * kMebibyte}, absl::Minutes(5));
  const absl::Time now = kNow + 7 * kDay;
  EXPECT_GE(
      Must(ContainerHistory::Import(Saved(upstream).vpa(), settings, now)).MemoryLimitFloor(now),
      7066 * kMebibyte);
}

TEST_P(BothModelsTest, AnImportKeepsWhatUpstreamLearned) {
  ContainerHistory upstream({.model = Model::kVpa});
  for (absl::Time at = kNow; at <= kNow + 3 * kDay; at += absl::Minutes(5))
    upstream.AddRecorded({.at = at, .cores = 2, .bytes = 6144 * kMebibyte}, absl::Minutes(5));
  const absl::Time now = kNow + 4 * kDay;
  history.Merge(Must(ContainerHistory::Import(Saved(upstream).vpa(), settings, now)));
  history.AddCpu("pod", 100, now);
  history.AddMemory("pod", 500 * kMebibyte, now);
  history.Refresh(now);
  EXPECT_FALSE(history.IsThin());
  EXPECT_THAT(history.EstimateFor(Resource::kCpu).value().target, AllOf(Ge(2000), Le(2500)));
  EXPECT_GE(history.EstimateFor(Resource::kMemory).value().target, 6144 * kMebibyte);
  EXPECT_GE(history.MemoryLimitFloor(now), 7066 * kMebibyte);

  EXPECT_THAT(ErrorOf(ContainerHistory::Import(Saved(upstream).vpa(), settings, now + 8 * kDay)),
              testing::HasSubstr("over eight days old"));
}

TEST(ContainerHistoryTest, IsThinUntilItSpansADayAndHasSeenADaysHours) {
  ContainerHistory service({});
  Feed(service, kNow, kNow + kDay);
  EXPECT_TRUE(service.IsThin());
  Feed(service, kNow + kDay, kNow + kDay + absl::Minutes(10));
  EXPECT_FALSE(service.IsThin());

  ContainerHistory daily_job({});
  for (int day = 0; day < 24; ++day) {
    EXPECT_TRUE(daily_job.IsThin());
    daily_job.AddCpu("pod", 100, kNow + day * kDay);
  }
  EXPECT_FALSE(daily_job.IsThin());
}

TEST(ContainerHistoryTest, AWeekendDoesNotCountTowardAWorkingDay) {
  const absl::Time friday_evening = kNow - absl::Hours(54);
  ContainerHistory history({});
  history.AddCpu("pod", 100, friday_evening);
  history.AddCpu("pod", 100, kNow + absl::Hours(18) - absl::Seconds(1));
  EXPECT_TRUE(history.LacksAWorkingDay());
  history.AddCpu("pod", 100, kNow + absl::Hours(18));
  EXPECT_FALSE(history.LacksAWorkingDay());

  ContainerHistory faster({.hour = absl::Seconds(1)});
  faster.AddCpu("pod", 100, friday_evening);
  EXPECT_FALSE(faster.LacksAWorkingDay());
}

TEST(ContainerHistoryTest, SwitchingToSnugsModelKeepsTheHours) {
  ContainerHistory before({.model = Model::kVpa});
  Feed(before, kNow, kNow + 3 * kDay);
  ContainerHistory after = Must(ContainerHistory::Restore(Saved(before), {}));
  after.Refresh(kNow + 3 * kDay);
  EXPECT_FALSE(after.IsThin());
  EXPECT_GE(after.EstimateFor(Resource::kMemory).value().target, 570 * kMebibyte);
}

TEST(ContainerHistoryTest, RefusesStateThatDoesNotAddUp) {
  ContainerHistory history({});
  Feed(history, kNow, kNow + kDay);
  const std::function<void(v1::SavedContainer&)> damages[] = {
      [](auto& saved) { saved.clear_hours(); },
      [](auto& saved) { saved.mutable_hours()->add_cpu(1); },
      [](auto& saved) { saved.mutable_hours()->set_cpu(0, 1000); },
      [](auto& saved) { saved.mutable_hours()->set_memory(0, 5000); },
      [](auto& saved) { saved.mutable_hours()->set_steps(1, -1); },
      [](auto& saved) { saved.mutable_minutes()->set_cpu(0, 5000); },
      [](auto& saved) { saved.mutable_snug()->set_cpu_level(-2); }};
  for (const auto& damage : damages) {
    v1::SavedContainer saved = Saved(history);
    damage(saved);
    EXPECT_FALSE(ContainerHistory::Restore(saved, {}).ok()) << &damage - damages;
  }
}

}  // namespace
}  // namespace snug::test
