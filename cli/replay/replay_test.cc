#include "cli/replay/replay.h"

#include <gmock/gmock.h>

#include "cli/replay/replay_report.h"
#include "cli/replay/trace.h"
#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using forecast::Recording;
using forecast::Sample;

// One core and 1e9 bytes, every five minutes from kNow on.
std::vector<Sample> Flat(int hours) {
  std::vector<Sample> samples;
  for (int step = 0; step <= hours * 12; ++step)
    samples.push_back({.at = kNow + absl::Minutes(5) * step, .cores = 1, .bytes = 1e9});
  return samples;
}

TEST(ReplayTest, GivesOneTargetForEachWholeHourThroughAGap) {
  std::vector<Sample> usage = Flat(10);
  usage.pop_back();
  usage.erase(usage.begin() + 20, usage.begin() + 80);
  usage.erase(usage.begin());
  std::vector<Sample> targets = cli::Replay({{"a", usage}}, {}).at("a");
  ASSERT_EQ(targets.size(), 10);
  // The first sample has given the first advice.
  EXPECT_EQ(targets.front().at, usage.front().at);
  targets.erase(targets.begin());
  for (int hour = 1; const Sample& target : targets) {
    EXPECT_EQ(target.at, kNow + absl::Hours(hour++));
    EXPECT_GE(target.cores, 1);
  }
}

TEST(ReplayTest, NoTargetKnowsALaterSample) {
  for (const forecast::Model model : {forecast::Model::kSnug, forecast::Model::kVpa}) {
    std::vector<Sample> usage = Flat(30);
    const std::string until_then = cli::FormatTrace(cli::Replay({{"a", usage}}, {.model = model}));
    for (const int minutes : {2, 60, 61})
      usage.push_back(
          {.at = kNow + absl::Minutes((30 * 60) + minutes), .cores = 50, .bytes = 5e10});
    const Recording targets = cli::Replay({{"a", usage}}, {.model = model});
    EXPECT_THAT(cli::FormatTrace(targets), testing::StartsWith(until_then));
    EXPECT_GE(targets.at("a").back().bytes, 5e10);
  }
}

TEST(ReplayTest, AlsoGivesEachChangeBetweenTheHours) {
  std::vector<Sample> usage = Flat(30);
  for (size_t step = (28 * 12) + 2; step < usage.size(); ++step) usage[step].cores = 3;
  const std::vector<Sample> targets = cli::Replay({{"a", usage}}, {}).at("a");
  const auto raised = std::ranges::find_if(targets, [](const Sample& at) { return at.cores >= 3; });
  ASSERT_NE(raised, targets.end());
  EXPECT_EQ(raised->at, kNow + absl::Hours(28) + absl::Minutes(10));
}

TEST(ScoreTest, LargeSeriesWeighMoreInThePooledShortfall) {
  std::vector<Sample> large = Flat(72);
  for (Sample& sample : large) sample.cores = 9;
  const cli::Score score =
      cli::ScoreOf({{"large", large}, {"small", Flat(72)}},
                   {{"large", {{kNow, 4.5, 1e9}}}, {"small", {{kNow, 1, 1e9}}}});
  EXPECT_DOUBLE_EQ(score.cpu_shortfall, 0.25);
  EXPECT_DOUBLE_EQ(score.pooled_cpu_shortfall, 0.45);
}

TEST(ScoreTest, ARequestCountsAsVpasMinimumsAtLeast) {
  const cli::Score score = cli::ScoreOf(
      {{"a", Flat(72)}}, {{"a", {{kNow, 0.005, 1e6}, {kNow + absl::Hours(60), 0.01, 2e6}}}});
  EXPECT_NEAR(score.cpu_reserved, 0.025, 1e-9);
  EXPECT_NEAR(score.memory_reserved, 250.0 * forecast::kMebibyte / 1e9, 1e-9);
  EXPECT_EQ(score.changes_per_day, 0);
}

TEST(ScoreTest, CountsFromTheEndOfTheWarmUp) {
  std::vector<Sample> usage = Flat(96);
  // The first is still warm-up. The other two close the same hour.
  for (const size_t step : {48U * 12, (49U * 12) - 1, 49U * 12})
    usage[step] = {.at = usage[step].at, .cores = 3, .bytes = 3e9};
  const std::vector<Sample> requests = {{kNow, 9, 9e9},
                                        {kNow + absl::Hours(48), 2, 2e9},
                                        {kNow + absl::Hours(60), 2, 2e9},
                                        {kNow + absl::Hours(72), 4, 2e9}};
  const cli::Score score =
      cli::ScoreOf({{"a", usage}, {"short", Flat(48)}}, {{"a", requests}, {"short", requests}});
  EXPECT_EQ(score.series, 1);
  EXPECT_EQ(score.series_days, 2);
  EXPECT_DOUBLE_EQ(score.cpu_reserved, 288.0 * (2 + 4) / 580);
  EXPECT_DOUBLE_EQ(score.memory_reserved, 576.0 * 2 / 580);
  EXPECT_DOUBLE_EQ(score.cpu_exceeded, 2.0 / 576);
  EXPECT_DOUBLE_EQ(score.cpu_shortfall, 2.0 / 580);
  EXPECT_DOUBLE_EQ(score.overruns_per_day, 0.5);
  EXPECT_DOUBLE_EQ(score.changes_per_day, 1);
  EXPECT_EQ(score.most_changes_in_a_day, 1);
}

TEST(ReplayReportTest, PutsTheScoresSideBySideOrSaysWhyThereAreNone) {
  const Recording usage = {{"a", Flat(1)}};
  EXPECT_THAT(cli::ReplayReport(usage, {.series = 1, .cpu_reserved = 1.5},
                                {.series = 1, .cpu_reserved = 2}),
              testing::ContainsRegex("CPU reserved / used +1.500 +2.000 +-25.0%"));
  EXPECT_THAT(cli::ReplayReport(usage, {}, {}), testing::HasSubstr("No series has usage to score"));
}

}  // namespace
}  // namespace snug::test
