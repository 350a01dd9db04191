#include <cmath>
#include <functional>

#include <gmock/gmock.h>

#include "libs/base/hash.h"
#include "libs/forecast/container_history.h"
#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using forecast::kMebibyte;
using forecast::Profile;
using testing::AllOf;
using testing::Ge;
using testing::Le;

struct Use {
  int64_t millicores = 1000;
  int64_t mebibytes = 1000;
};

// Takes the hour of the day.
using Load = std::function<Use(int64_t hour)>;

Use Flat(int64_t /*hour*/) { return {}; }
Use BusyEvenings(int64_t hour) { return {.millicores = hour >= 18 && hour < 22 ? 4000 : 1000}; }

// Jumps to a new level every hour, with noise on each sample.
Load Erratic() {
  return [draws = 0, level = int64_t{0}, last = int64_t{-1}](int64_t hour) mutable {
    const auto below = [&](uint64_t limit) {
      return static_cast<int64_t>(StableHash(std::to_string(++draws)) % limit);
    };
    if (std::exchange(last, hour) != hour) level = int64_t{300} << below(4);
    return Use{level + below(200), level + below(200)};
  };
}

class Simulation {
 public:
  explicit Simulation(const forecast::Settings& settings = {}) : history(settings) {}

  Simulation& Run(absl::Duration span, const Load& load) {
    for (const absl::Time end = now + span; now < end;) {
      const Use use = load(absl::ToInt64Hours(now - kNow) % 24);
      const std::pair before(Cpu(), Memory());
      now += step;
      history.AddCpu("pod", use.millicores, now);
      history.AddMemory("pod", use.mebibytes * kMebibyte, now);
      history.Refresh(now);
      if (before != std::pair(Cpu(), Memory())) changes.push_back(now);
      if (Cpu() < before.first || Memory() < before.second) shrinks.push_back(now);
      reserved += Cpu() + Memory();
    }
    return *this;
  }
  Simulation& Days(int days, const Load& load) { return Run(absl::Hours(24) * days, load); }

  forecast::Estimate Of(Resource resource) const {
    return history.EstimateFor(resource).value_or(forecast::Estimate());
  }
  int64_t Cpu() const { return Of(Resource::kCpu).target; }
  int64_t Memory() const { return Of(Resource::kMemory).target / kMebibyte; }

  size_t MostShrinksInADay() const {
    size_t most = 0;
    for (auto from = shrinks.begin(); from != shrinks.end(); ++from) {
      const auto to = std::ranges::lower_bound(shrinks, *from + absl::Hours(24));
      most = std::max(most, static_cast<size_t>(to - from));
    }
    return most;
  }

  forecast::ContainerHistory history;
  absl::Duration step = absl::Minutes(5);
  absl::Time now = kNow;
  std::vector<absl::Time> changes;
  std::vector<absl::Time> shrinks;
  int64_t reserved = 0;
};

TEST(RiskModelTest, AdvisesFromTheFirstSampleAndSettlesJustAboveFlatUse) {
  Simulation flat;
  EXPECT_GE(flat.Run(absl::Minutes(5), Flat).Memory(), 1000);
  flat.Days(2, Flat).changes.clear();
  EXPECT_THAT(flat.Cpu(), AllOf(Ge(1000), Le(1080)));
  EXPECT_THAT(flat.Memory(), AllOf(Ge(1040), Le(1150)));
  EXPECT_THAT(flat.Days(10, Flat).changes, testing::IsEmpty());
}

TEST(RiskModelTest, GrowsAheadOfADailyPeakAndShrinksAfterIt) {
  Simulation evenings;
  evenings.Days(6, BusyEvenings);
  EXPECT_LE(evenings.Run(absl::Hours(14), BusyEvenings).Cpu(), 3600);
  EXPECT_GE(evenings.Run(absl::Hours(4), BusyEvenings).Cpu(), 4000);
}

TEST(RiskModelTest, AShortDailyPeakIsFollowedAndNotKeptAllDay) {
  const Load load = [](int64_t hour) { return hour < 20 ? BusyEvenings(hour) : Use(); };
  Simulation evenings;
  evenings.Days(6, load);
  EXPECT_LE(evenings.Run(absl::Hours(14), load).Cpu(), 1100);
  EXPECT_GE(evenings.Run(absl::Hours(4) + evenings.step, load).Cpu(), 4000);
}

TEST(RiskModelTest, CpuStaysNearItsBusyHoursOverALongWeekendAndFallsOnceTheyAreGone) {
  Simulation evenings;
  evenings.Days(8, BusyEvenings);
  for (int hour = 0; hour < (4 * 24) + 18; ++hour)
    ASSERT_THAT(evenings.Run(absl::Hours(1), Flat).Cpu(), AllOf(Ge(3400), Le(4400))) << hour;
  EXPECT_LE(evenings.Run(absl::Hours(8), Flat).Cpu(), 1100);
}

TEST(RiskModelTest, ThreeBusyHoursADayAreKept) {
  const Load load = [](int64_t hour) { return hour < 21 ? BusyEvenings(hour) : Use(); };
  EXPECT_GE(Simulation().Days(3, load).Run(absl::Hours(6), load).Cpu(), 3400);
}

TEST(RiskModelTest, BusyHoursThatAreImportedAtNightLiftTheTarget) {
  Simulation imported;
  imported.now += absl::Hours(7 * 24);
  imported.Run(absl::Hours(2), Flat);
  forecast::ContainerHistory past({});
  for (absl::Time at = kNow; at < kNow + absl::Hours(7 * 24); at += imported.step)
    past.AddCpu("pod", BusyEvenings(absl::ToInt64Hours(at - kNow) % 24).millicores,
                at + imported.step);
  imported.history.Merge(past);
  EXPECT_GE(imported.Run(absl::Hours(1), Flat).Cpu(), 3400);
}

TEST(RiskModelTest, GrowsAheadOfANightlyMemoryPeak) {
  const Load nightly = [](int64_t hour) { return Use{.mebibytes = hour == 2 ? 6000 : 1000}; };
  EXPECT_GE(Simulation().Days(6, nightly).Run(absl::Hours(2), nightly).Memory(), 6000);
}

TEST(RiskModelTest, AStepInUseDoesNotComeBackAsADailyPeak) {
  const Load low = [](int64_t /*hour*/) { return Use{200, 200}; };
  const Load high = [](int64_t /*hour*/) { return Use{3000, 3000}; };
  for (const absl::Duration before : {absl::Hours(30), absl::Hours(30.5), absl::Hours(3)}) {
    Simulation stepped;
    stepped.Run(before, low).Run(absl::Hours(16), high);
    for (int hour = 0; hour < 72; ++hour) {
      stepped.Run(absl::Hours(1), high);
      ASSERT_THAT(stepped.Cpu(), AllOf(Ge(3000), Le(4200))) << before << " " << hour;
      ASSERT_THAT(stepped.Memory(), AllOf(Ge(3000), Le(4200))) << before << " " << hour;
    }
  }
}

TEST(RiskModelTest, ShrinksAtMost22TimesInAnyDay) {
  const Load flapping = [samples = 0](int64_t) mutable {
    return Use{.millicores = ++samples / 8 % 2 == 0 ? 100 : 8000 + (samples * 37 % 4000)};
  };
  for (const Load& load : {Erratic(), flapping}) {
    EXPECT_LE(Simulation({.profile = Profile::kLean}).Days(10, load).MostShrinksInADay(), 22);
  }
  EXPECT_GT(Simulation().Days(10, Erratic()).MostShrinksInADay(), 6);
}

TEST(RiskModelTest, GrowthDoesNotWaitForTheDaysChanges) {
  for (const bool steady : {false, true}) {
    SCOPED_TRACE(steady);
    Simulation growing({.steady = steady});
    // Sixty-four times as much after six hours.
    const Load ramp = [&](int64_t) {
      const double hours = absl::ToDoubleHours(growing.now - kNow);
      const auto amount = static_cast<int64_t>(100 * std::exp2(hours));
      return Use{amount, amount};
    };
    const size_t most = steady ? 6 : forecast::RiskModel::kMostChangesPerDay;
    while (growing.changes.size() < most) growing.Run(absl::Hours(1), ramp);
    ASSERT_LE(growing.now - kNow, absl::Hours(11));
    const int64_t high = 14 * std::max(growing.Cpu(), growing.Memory());
    const Load surge = [=](int64_t) { return Use{high, high}; };
    EXPECT_GE(growing.Run(absl::Minutes(5), surge).Memory(), high);
    EXPECT_GE(growing.Run(absl::Minutes(55), surge).Cpu(), high);

    // The changes are still spent, so neither is given back.
    growing.shrinks.clear();
    EXPECT_THAT(growing.Run(absl::Hours(12), Flat).shrinks, testing::IsEmpty());
    EXPECT_LT(growing.Days(9, Flat).Cpu(), 6400);
  }
}

TEST(RiskModelTest, ARampRestartsAPodLessOftenThanEveryOtherHour) {
  Simulation steady({.steady = true});
  const Load ramp = [&, start = steady.Days(3, Flat).now](int64_t) {
    const double hours = absl::ToDoubleHours(steady.now - start);
    return Use{.mebibytes = static_cast<int64_t>(1000 * std::pow(1.12, hours))};
  };
  steady.changes.clear();
  EXPECT_GE(steady.Days(1, ramp).Memory() * 110 / 100, ramp(0).mebibytes);
  EXPECT_LT(steady.changes.size(), 12);
}

TEST(RiskModelTest, CpuFollowsASurgeWithinOneSampleAndComesBackWithinHours) {
  for (const absl::Duration step : {absl::Minutes(1), absl::Minutes(5)}) {
    for (const int64_t millicores : {1400, 3000, 30000}) {
      SCOPED_TRACE(testing::Message() << step << " " << millicores);
      const Load surge = [=](int64_t) { return Use{.millicores = millicores}; };
      Simulation quick;
      quick.Days(2, Flat).step = step;
      quick.Run(absl::Minutes(10) + step, Flat);
      EXPECT_GE(quick.Run(step, surge).Cpu(), millicores);
      EXPECT_GE(quick.Run(absl::Minutes(30), surge).Cpu(), millicores);
      EXPECT_LE(quick.Run(absl::Hours(4), Flat).Cpu(), 1100);
    }
  }
}

TEST(RiskModelTest, ASteadyTargetMovesItsCpuOnlyAsAnHourEnds) {
  Simulation steady({.steady = true});
  steady.Days(2, Flat).changes.clear();
  const Load surge = [](int64_t) { return Use{.millicores = 3000}; };
  EXPECT_GE(steady.Run(absl::Hours(12), surge).Cpu(), 3000);
  for (const absl::Time at : steady.changes)
    EXPECT_EQ((at - kNow) % absl::Hours(1), absl::ZeroDuration());
}

TEST(RiskModelTest, UsualSpikesOfCpuAreNotFollowed) {
  const Load spiky = [samples = 0](int64_t) mutable {
    return Use{.millicores = ++samples % 97 == 0 ? 9000 : 1000};
  };
  Simulation spikes;
  spikes.step = absl::Minutes(1);
  spikes.Days(3, spiky);
  for (int minute = 0; minute < 24 * 60; ++minute)
    ASSERT_LT(spikes.Run(spikes.step, spiky).Cpu(), 2000) << minute;
}

TEST(RiskModelTest, AfterAGapCpuFallsOnlyOnceLowUseHasLasted) {
  const Load idle = [](int64_t) { return Use{.millicores = 10}; };
  Simulation resumed;
  resumed.Days(3, idle).Run(absl::Hours(12), Flat).now += absl::Hours(5) - absl::Minutes(5);
  EXPECT_GE(resumed.Run(absl::Minutes(10), idle).Cpu(), 1000);
  EXPECT_LT(resumed.Run(absl::Hours(2), idle).Cpu(), 500);
}

TEST(RiskModelTest, OneBusyReplicaAmongManyIsNoSurge) {
  Simulation many;
  const int64_t before = many.Days(2, Flat).Cpu();
  many.now += absl::Minutes(1);
  for (int pod = 0; pod < 20; ++pod) many.history.AddCpu("pod", pod == 0 ? 9000 : 1000, many.now);
  many.history.Refresh(many.now);
  EXPECT_EQ(many.Cpu(), before);
}

TEST(RiskModelTest, AFallInMemoryIsNoJumpiness) {
  const auto memory_after = [](int64_t mebibytes) {
    Simulation fallen;
    fallen.Run(absl::Hours(1), [=](int64_t) { return Use{.mebibytes = mebibytes}; });
    return fallen.Days(4, Flat).Memory();
  };
  EXPECT_LE(memory_after(4000), memory_after(1000) * 103 / 100);
  EXPECT_GE(memory_after(250), memory_after(1000) * 110 / 100);
}

TEST(RiskModelTest, ASteadyTargetGrowsTwiceInADayOnlyIfUseIsWellAboveIt) {
  Simulation steady({.steady = true});
  const auto use = [&](int64_t mebibytes) {
    return steady.Run(absl::Hours(2), [=](int64_t) { return Use{.mebibytes = mebibytes}; })
        .Memory();
  };
  steady.Days(3, Flat);
  const int64_t raised = use(2000);
  ASSERT_GE(raised, 2000);
  EXPECT_EQ(use(raised * 105 / 100), raised);
  EXPECT_GE(use(raised * 120 / 100), raised * 120 / 100);
}

TEST(RiskModelTest, BoundsLeaveNoRoomInPlaceSoEveryChangeReachesThePods) {
  const forecast::Estimate cpu = Simulation().Days(2, Flat).Of(Resource::kCpu);
  EXPECT_EQ(cpu.lower, cpu.target);
  EXPECT_EQ(cpu.upper, cpu.target);
}

TEST(RiskModelTest, APodThatMustRestartGetsAdviceThatCoversTheWholeDayAndStays) {
  Simulation steady({.steady = true});
  steady.Days(2, BusyEvenings).changes.clear();
  EXPECT_THAT(steady.Days(6, BusyEvenings).changes, testing::IsEmpty());
  const forecast::Estimate cpu = steady.Of(Resource::kCpu);
  EXPECT_GE(cpu.target, 4000);
  EXPECT_LT(cpu.lower, cpu.target);
  EXPECT_GT(cpu.upper, cpu.target);

  steady.shrinks.clear();
  EXPECT_LE(steady.Days(6, Erratic()).MostShrinksInADay(), 1);
  EXPECT_THAT(steady.changes.size(), AllOf(Ge(1), Le(6)));
}

TEST(RiskModelTest, ProfilesTradeReservationForRisk) {
  const auto reserved = [](Profile profile) {
    return Simulation({.profile = profile}).Days(5, Erratic()).reserved;
  };
  EXPECT_LT(reserved(Profile::kLean), reserved(Profile::kBalanced));
  EXPECT_LT(reserved(Profile::kBalanced), reserved(Profile::kSafe));
}

TEST(RiskModelTest, SafeNeverGoesBelowTheDailyPeak) {
  Simulation safe({.profile = Profile::kSafe});
  safe.Days(3, Flat).Run(absl::Minutes(5), [](int64_t) { return Use{9000, 9000}; });
  for (int hour = 0; hour <= 24; ++hour) {
    EXPECT_GE(safe.Cpu(), 9000) << hour;
    EXPECT_GE(safe.Memory(), 9000) << hour;
    safe.Run(absl::Hours(1), Flat);
  }
}

TEST(RiskModelTest, ANewProfileAppliesAtOnce) {
  Simulation evenings;
  evenings.Days(6, BusyEvenings).Run(absl::Hours(14), BusyEvenings);
  evenings.history.Configure({.profile = Profile::kSafe});
  evenings.history.Refresh(evenings.now);
  EXPECT_GE(evenings.Cpu(), 4000);
}

TEST(RiskModelTest, MemoryAboveTheTargetRaisesItWithinTheHourButOnlyOnce) {
  Simulation ramp;
  ramp.Days(3, Flat).changes.clear();
  int64_t mebibytes = 1000;
  const Load rising = [&](int64_t) { return Use{.mebibytes = mebibytes += 500}; };
  EXPECT_GE(ramp.Run(absl::Minutes(5), rising).Memory(), 1500);
  EXPECT_EQ(ramp.Run(absl::Minutes(50), rising).changes.size(), 1);
}

TEST(RiskModelTest, AnEvictionRaisesTheTargetAtOnceAndForEightDays) {
  Simulation killed;
  killed.Days(3, Flat).history.AddOomKill(
      "pod", {.at = killed.now, .reached_bytes = 2000 * kMebibyte, .evicted = true});
  EXPECT_THAT(killed.Memory(), AllOf(Ge(2400), Le(2450)));
  EXPECT_GE(killed.Days(7, Flat).Memory(), 2400);
  EXPECT_LE(killed.Days(2, Flat).Memory(), 1150);
}

TEST(RiskModelTest, KillsWithoutALimitDoNotCompoundThroughTheRequest) {
  Simulation killed;
  killed.Days(3, Flat);
  for (int kill = 0; kill < 5; ++kill) {
    killed.history.AddOomKill("pod",
                              {.at = killed.now, .request_bytes = killed.Memory() * kMebibyte});
    EXPECT_THAT(killed.Days(1, Flat).Memory(), AllOf(Ge(1200), Le(1250)));
  }
}

TEST(RiskModelTest, HoldsWhileNoSamplesCome) {
  Simulation paused;
  const int64_t before = paused.Days(3, Erratic()).Cpu();
  paused.history.Refresh(paused.now + absl::Hours(100));
  EXPECT_EQ(paused.Cpu(), before);
}

TEST(RiskModelTest, TakesTheSmallestAndTheLargestUse) {
  EXPECT_THAT(Simulation().Days(2, [](int64_t) { return Use{0, 0}; }).Cpu(), Le(5));
  const Load huge = [](int64_t) { return Use{.millicores = std::numeric_limits<int64_t>::max()}; };
  EXPECT_EQ(Simulation().Days(2, huge).Cpu(), forecast::kLargestAmount);
}

}  // namespace
}  // namespace snug::test
