#include "libs/forecast/advice.h"

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using forecast::kMebibyte;

// Upstream's model, unrounded, so that the figures can be compared with upstream's own.
class AdviceTest : public testing::Test {
 protected:
  AdviceTest() {
    settings.model = forecast::Model::kVpa;
    settings.memory.round_up_to = 1;
  }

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

  forecast::AdviceList AllAdvice() {
    for (auto& [name, container] : history)
      container.Configure(SettingsFor(settings, policy, name, advised_containers));
    return Advise(history, policy);
  }

  v1::ContainerAdvice Advice(int index = 0) { return AllAdvice().at(index); }

  v1::ContainerPolicy& PolicyOf(const std::string& container) {
    policy.add_containers()->set_name(container);
    return *policy.mutable_containers()->rbegin();
  }

  forecast::Settings settings;
  forecast::WorkloadHistory history;
  v1::SizingPolicy policy;
  int64_t advised_containers = 1;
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
  advised_containers = 2;
  ASSERT_EQ(AllAdvice().size(), 2);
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
    History().AddOomKill("pod",
                         {.at = kNow + absl::Minutes(minutes), .request_bytes = 600 * kMebibyte});
    EXPECT_EQ(Show(Advice().target()), "-/920733364");
  }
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
  EXPECT_EQ(Show(Advice().target()), "900m/409Mi");
}

TEST_F(AdviceTest, IsInWholeMebibytesAndMillicoresAndWithinItsBoundsAfterRounding) {
  Steady(1, 237, 400);
  settings.memory = forecast::Settings().memory;
  const struct {
    const char* min;
    const char* max;
    const char* target;
  } cases[] = {{"-/-", "-/-", "296m/489Mi"},          {"300500u/1.2Gi", "-/-", "301m/1229Mi"},
               {"-/-", "200500u/500M", "200m/476Mi"}, {"-/1G", "-/1G", "296m/1000000000"},
               {"-/-", "-/1Ki", "296m/1Ki"},          {"-/8Ei", "8Ei/2Gi", "296m/2Gi"}};
  v1::ContainerPolicy& bounds = PolicyOf("app");
  for (const auto& [min, max, target] : cases) {
    *bounds.mutable_min_allowed() = Amounts(min);
    *bounds.mutable_max_allowed() = Amounts(max);
    EXPECT_EQ(Show(Advice().target()), target) << min << ' ' << max;
  }
}

TEST_F(AdviceTest, APolicyTakesThePlaceOfTheFlagsForItsContainer) {
  v1::ContainerPolicy& own = PolicyOf("app");
  own.set_oom_bump_ratio(2);
  own.set_oom_min_bump_bytes(0);
  own.set_memory_window_seconds(3600);
  own.set_memory_window_count(3);
  policy.set_profile("lean");
  const forecast::Settings app = SettingsFor(settings.Faster(60), policy, "app", 1);
  EXPECT_EQ(app.Bumped(kMebibyte), 2 * kMebibyte);
  EXPECT_EQ(app.memory_window * app.window_count, absl::Minutes(3));
  EXPECT_EQ(app.profile, forecast::Profile::kLean);
  EXPECT_EQ(SettingsFor(settings, policy, "other", 1).Bumped(kMebibyte), 101 * kMebibyte);
}

TEST_F(AdviceTest, LeavesOutAResourceThatIsNotControlled) {
  Steady(1, 237, 400);
  PolicyOf("app").set_leaves_cpu(true);
  EXPECT_EQ(Show(Advice().target()), "-/511772986");
}

TEST_F(AdviceTest, ExpiresAfterEightWindowsWithoutASample) {
  Steady(1, 237, 400);
  EXPECT_EQ(History().ExpiresAt(), kNow + absl::Hours(8 * 24));
}

TEST_F(AdviceTest, AFasterClockGainsConfidenceSooner) {
  settings = settings.Faster(24);
  Steady(61, 237, 400);
  EXPECT_EQ(Show(Advice().upper_bound()), "592m/1023545972");
}

}  // namespace
}  // namespace snug::test
