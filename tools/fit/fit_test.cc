#include <cmath>

#include <gmock/gmock.h>

#include "libs/testing/builders.h"
#include "libs/testing/status.h"
#include "tools/fit/constants.h"
#include "tools/fit/search.h"
#include "tools/fit/sources.h"

namespace snug::test {
namespace {

using forecast::Tuning;
using testing::HasSubstr;

// Three days of flat use.
std::vector<forecast::Sample> Flat(double cores) {
  std::vector<forecast::Sample> samples;
  samples.reserve(size_t{72} * 4);
  for (int step = 0; step < 72 * 4; ++step)
    samples.push_back({.at = kNow + absl::Minutes(15) * step, .cores = cores, .bytes = 1e9});
  return samples;
}

std::vector<double> CoresIn(fit::Half half) {
  const fit::Source source = Must(fit::MakeSource(
      "two files", {{{"a", Flat(1)}, {"b", Flat(2)}, {"c", Flat(3)}}, {{"a", Flat(4)}}}, half));
  std::vector<double> cores;
  for (const auto& [name, samples] : source.usage) cores.push_back(samples.at(0).cores.value());
  return cores;
}

TEST(FitTest, NoSeriesIsInBothHalves) {
  EXPECT_THAT(CoresIn(fit::Half::kFitted), testing::ElementsAre(1, 3));
  EXPECT_THAT(CoresIn(fit::Half::kHeldOut), testing::ElementsAre(2, 4));
  EXPECT_THAT(ErrorOf(fit::MakeSource("one", {{{"a", Flat(1)}}}, fit::Half::kHeldOut)),
              HasSubstr("one has no series"));
}

TEST(FitTest, TheConstantsReachTheModel) {
  const std::vector sources = {Must(fit::MakeSource("flat", {{{"a", Flat(1)}}}, fit::Half::kBoth))};
  EXPECT_FALSE(sources[0].has_memory);
  Tuning blurred = forecast::kFittedTuning;
  Must(fit::SetConstant(blurred, "cpu.blur=0.1"));
  EXPECT_GT(fit::Evaluate(sources, {.tuning = &blurred}).at(0).snug.cpu_reserved,
            fit::Evaluate(sources, {}).at(0).snug.cpu_reserved + 0.1);
}

TEST(FitTest, SnugsConstantsAreInRangeAndOthersAreRefused) {
  Tuning tuning = forecast::kFittedTuning;
  for (const fit::Constant& each : fit::ConstantsOf(tuning))
    EXPECT_THAT(*each.value, testing::AllOf(testing::Ge(each.least), testing::Le(each.most)));
  for (const char* bad : {"cpu.blur", "cpu.blur=0", "cpu.blur=nan", "cpu.blur=9"})
    EXPECT_THAT(ErrorOf(fit::SetConstant(tuning, bad)), HasSubstr("cpu.blur must be from")) << bad;
  EXPECT_THAT(ErrorOf(fit::SetConstant(tuning, "gpu.blur=1")), HasSubstr("no constant"));
}

TEST(FitTest, ASavingDoesNotPayForTwiceTheRisk) {
  const fit::Source source{.has_memory = true,
                           .vpa = {.series_days = 100,
                                   .cpu_reserved = 2,
                                   .memory_reserved = 2,
                                   .cpu_shortfall = 0.01,
                                   .pooled_cpu_shortfall = 0.01,
                                   .overruns_per_day = 1,
                                   .changes_per_day = 10}};
  const auto loss = [&](const cli::Score& snug) {
    return fit::Loss(std::vector<fit::Result>{{&source, snug}}, 1, 10);
  };
  cli::Score lean = source.vpa;
  lean.cpu_reserved = 1;
  EXPECT_LT(loss(lean), loss(source.vpa));
  for (const auto risk : {&cli::Score::cpu_shortfall, &cli::Score::pooled_cpu_shortfall,
                          &cli::Score::overruns_per_day, &cli::Score::changes_per_day}) {
    cli::Score risky = lean;
    risky.*risk *= 2;
    EXPECT_GT(loss(risky), loss(source.vpa));
  }
}

TEST(FitTest, TheSearchFindsTheLeastLossAndMovesOnlyWhatItMay) {
  const std::vector<std::string> vary = {"cpu.fade", "cpu.miss_price"};
  const Tuning best = Must(fit::Search(forecast::kFittedTuning, vary, 60, [](const Tuning& each) {
    return std::pow(std::log(each.cpu.fade / 1.5), 2) +
           std::pow(std::log(each.cpu.miss_price / 12), 2) + each.cpu.blur;
  }));
  EXPECT_NEAR(best.cpu.fade, 1.5, 0.05);
  EXPECT_NEAR(best.cpu.miss_price, 12, 0.5);
  EXPECT_EQ(best.cpu.blur, forecast::kFittedTuning.cpu.blur);
}

}  // namespace
}  // namespace snug::test
