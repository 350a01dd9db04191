#include <gmock/gmock.h>

#include "libs/telemetry/log.h"
#include "tools/worlds/generator.h"
#include "tools/worlds/play.h"

namespace snug::test {
namespace {

using simulation::Policy;
using testing::HasSubstr;

class WorldsTest : public testing::Test {
 protected:
  WorldsTest() { log::Configure("test", log::Level::kError, log::Format::kText); }

  static void ExpectToHold(uint64_t seed) {
    for (const worlds::Violation& violation : worlds::Play(worlds::MakeWorld(seed)).violations)
      ADD_FAILURE() << worlds::Explain(seed, violation, 40);
  }
};

TEST_F(WorldsTest, AHundredHold) {
  for (uint64_t seed = 1; seed <= 100; ++seed) ExpectToHold(seed);
}

// Each has a quota, an HPA or a node at a corner that the first hundred do not reach.
TEST_F(WorldsTest, SoDoSomeRareOnes) {
  for (const uint64_t seed : {1255U, 2101U, 2162U, 2708U, 3656U, 3731U, 4143U, 4516U})
    ExpectToHold(seed);
}

TEST_F(WorldsTest, TheSameSeedGivesTheSameHistory) {
  for (uint64_t seed = 1; seed <= 5; ++seed) {
    const std::string workload = worlds::MakeWorld(seed).workloads.front().Name();
    const auto history = [&] {
      return worlds::TimelineOf(worlds::MakeWorld(seed), Policy::kSnug, workload, 0);
    };
    EXPECT_THAT(history(), testing::AllOf(testing::Not(testing::IsEmpty()), history()));
  }
}

// It lowers limits, fights HPAs, and knows neither quotas nor nodes.
TEST_F(WorldsTest, TheChecksFindFaultWithUpstreamsVpa) {
  std::set<std::string> rules;
  for (uint64_t seed = 1; seed <= 30; ++seed) {
    for (const auto& violation : worlds::Play(worlds::MakeWorld(seed), Policy::kVpa).violations)
      rules.insert(violation.rule);
  }
  EXPECT_THAT(rules, testing::IsSupersetOf({"Bounds", "Budget", "Invalid", "OOMKills", "Owner",
                                            "Pending", "Replicas", "Throttling"}));
}

TEST_F(WorldsTest, AFailureTellsItsSeedAndWhatLedToIt) {
  const std::string workload = worlds::MakeWorld(7).workloads.front().Name();
  const std::string text =
      worlds::Explain(7, {.rule = "Bounds", .workload = workload, .what = "too much"}, 1'000'000);
  EXPECT_THAT(text, testing::StartsWith("seed 7: Bounds: " + workload + ": too much\n"));
  EXPECT_THAT(text, HasSubstr("day 0 00:00:00  node cpu"));
  EXPECT_THAT(text, HasSubstr(" is created (app: cpu "));
}

}  // namespace
}  // namespace snug::test
