#include "libs/forecast/advice.h"

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using forecast::kMebibyte;

class AdviceTest : public testing::Test {
 protected:
  forecast::ContainerHistory& History(const std::string& container = "app") {
    return history.try_emplace(container, settings).first->second;
  }

  void Steady(int samples, int64_t millicores, int64_t mebibytes,
              const std::string& container = "app") {
    for (int minute = 0; minute < samples; ++minute) {
      History(container).AddCpu("pod", millicores, kNow + absl::Minutes(minute));
      History(container).AddMemory("pod", mebibytes * kMebibyte, kNow + absl::Minutes(minute));
    }
  }

  v1::ContainerAdvice Advice(int index = 0) { return Advise(history, policy, settings).at(index); }

  v1::ContainerPolicy& PolicyOf(const std::string& container) {
    policy.add_containers()->set_name(container);
    return *policy.mutable_containers()->rbegin();
  }

  forecast::Settings settings;
  forecast::WorkloadHistory history;
  v1::SizingPolicy policy;
};

TEST_F(AdviceTest, AfterADayTheUpperBoundIsTwiceTheTarget) {
  Steady(1441, 237, 400);
  EXPECT_EQ(Show(Advice().target()), "296m/511772986");
  EXPECT_EQ(Show(Advice().lower_bound()), "295m/510750973");
  EXPECT_EQ(Show(Advice().upper_bound()), "592m/1023545972");
}

TEST_F(AdviceTest, AfterAnHourTheBoundsAreWide) {
  Steady(61, 237, 400);
  EXPECT_EQ(Show(Advice().target()), "296m/511772986");
  EXPECT_EQ(Show(Advice().lower_bound()), "282m/488064752");
  EXPECT_EQ(Show(Advice().upper_bound()), "7400m/12794324650");
}

TEST_F(AdviceTest, OneSampleGivesATargetAndNoBounds) {
  Steady(1, 237, 400);
  EXPECT_EQ(Show(Advice().target()), "296m/511772986");
  EXPECT_EQ(Show(Advice().lower_bound()), "25m/250Mi");
  EXPECT_EQ(Show(Advice().upper_bound()), "100G/97656250000Ki");
}

TEST_F(AdviceTest, ContainersShareThePodMinimumAndThePolicyComesLast) {
  Steady(10, 3, 40, "a");
  Steady(10, 3, 40, "b");
  Steady(10, 3, 40, "c");
  *PolicyOf("a").mutable_min_allowed() = Amounts("50m/-");
  PolicyOf("c").set_off(true);
  ASSERT_EQ(Advise(history, policy, settings).size(), 2);
  EXPECT_EQ(Show(Advice(0).target()), "50m/125Mi");
  EXPECT_EQ(Show(Advice(0).uncapped_target()), "12m/125Mi");
  EXPECT_EQ(Show(Advice(1).target()), "12m/125Mi");
}

TEST_F(AdviceTest, OldSamplesFadeByHalfEachDay) {
  for (const auto& [days, target] : {std::pair(3, "920m/-"), std::pair(4, "126m/-")}) {
    history.clear();
    for (int pod = 0; pod < 10; ++pod) {
      History().AddCpu(absl::StrCat(pod), 800, kNow);
      History().AddCpu(absl::StrCat(pod), 100, kNow + absl::Hours(24) * days);
    }
    EXPECT_EQ(Show(Advice().target()), target);
  }
}

TEST_F(AdviceTest, AnOomKillRaisesThePeakOnce) {
  History().AddMemory("pod", 400 * kMebibyte, kNow);
  for (const int minutes : {1, 2}) {
    History().AddOomKill("pod", 600 * kMebibyte, kNow + absl::Minutes(minutes));
    EXPECT_EQ(Show(Advice().target()), "-/920733364");
  }
}

TEST_F(AdviceTest, AnIdleFirstSampleDoesNotHideTheRestOfItsWindow) {
  History().AddMemory("pod", 0, kNow);
  History().AddMemory("pod", 400 * kMebibyte, kNow + absl::Minutes(1));
  EXPECT_EQ(Show(Advice().target()), "-/511772986");
}

TEST_F(AdviceTest, IgnoresRepeatedLateAndNegativeSamples) {
  Steady(1, 237, 400);
  History().AddCpu("pod", 4000, kNow);
  History().AddCpu("pod", -1, kNow + absl::Minutes(1));
  History().AddMemory("pod", 4000 * kMebibyte, kNow - absl::Minutes(1));
  EXPECT_EQ(Show(Advice().target()), "296m/511772986");
}

TEST_F(AdviceTest, RoundsBeforeItAppliesBounds) {
  Steady(1, 237, 400);
  settings.memory.round_up_to = kMebibyte;
  settings.allow_whole_cpus = true;
  policy.add_whole_cpu_containers("app");
  EXPECT_EQ(Show(Advice().target()), "1/489Mi");
  settings.cpu.max_allowed = Q("900m");
  settings.memory.max_allowed = Q("100Mi");
  *PolicyOf("*").mutable_max_allowed() = Amounts("-/0.4Gi");
  EXPECT_EQ(Show(Advice().target()), "900m/429496729600m");
}

TEST_F(AdviceTest, LeavesOutAResourceThatIsNotControlled) {
  Steady(1, 237, 400);
  PolicyOf("app").set_leaves_cpu(true);
  EXPECT_EQ(Show(Advice().target()), "-/511772986");
}

TEST_F(AdviceTest, ExpiresAfterEightWindowsWithoutASample) {
  Steady(1, 237, 400);
  EXPECT_FALSE(History().Expired(kNow + absl::Hours(8 * 24) - absl::Seconds(1)));
  EXPECT_TRUE(History().Expired(kNow + absl::Hours(8 * 24)));
}

TEST_F(AdviceTest, AFasterClockGainsConfidenceSooner) {
  settings = settings.Faster(24);
  Steady(61, 237, 400);
  EXPECT_EQ(Show(Advice().upper_bound()), "592m/1023545972");
}

}  // namespace
}  // namespace snug::test
