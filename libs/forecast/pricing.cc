#include "libs/forecast/pricing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace snug::forecast {
namespace {

// The hours of each earlier day that stand for the coming ones, and how fast their weight halves.
constexpr int64_t kHoursAhead = 6;
constexpr double kAheadHalfLife = 2;
// How much of the difference between today and that day is expected to last.
constexpr double kCarryOver = 0.4;
// The typical steps between hourly peaks, as logarithms, from which a series has its full blur and
// its full chance of a leap.
constexpr double kBlurredStep = 0.04;
constexpr double kLeapingStep = 0.1;
// The mean size of a leap, as a logarithm.
constexpr double kLeap = 1;
// No request this far above all that was seen is worth its price: 3.3 times.
constexpr int kLevelsAboveUse = 60;

const double kLevelStep = std::log(kLevelRatio);

double MeanLevel(std::span<const Level> levels) {
  return std::accumulate(levels.begin(), levels.end(), 0.0) / static_cast<double>(levels.size());
}

// How likely each level is in the coming hours.
class Forecast {
 public:
  void Add(std::span<const Level> levels, double weight, int shift = 0) {
    for (const Level seen : levels) {
      const int level = std::clamp<int>(seen + shift, 0, kHighestLevel);
      weights_[static_cast<size_t>(level)] += weight;
      total_ += weight;
      lowest_ = std::min(lowest_, level);
      highest_ = std::max(highest_, level);
    }
  }

  bool empty() const { return total_ == 0; }
  int lowest() const { return lowest_; }
  int highest() const { return highest_; }
  double ChanceOf(int level) const { return weights_[static_cast<size_t>(level)] / total_; }

 private:
  std::vector<double> weights_ = std::vector<double>(kHighestLevel + 1);
  double total_ = 0;
  int lowest_ = kHighestLevel;
  int highest_ = 0;
};

// The level that use has kept, in three of four hours, since hour `first`. Zero if it is unknown.
double LevelKeptSince(std::span<const Hour> hours, Resource resource, int64_t first) {
  std::vector<double> means;
  for (const Hour& hour : hours) {
    if (hour.number >= first && !hour.LevelsOf(resource).empty())
      means.push_back(MeanLevel(hour.LevelsOf(resource)));
  }
  if (means.empty()) return 0;
  const auto quartile = means.begin() + std::ssize(means) / 4;
  std::ranges::nth_element(means, quartile);
  return *quartile;
}

// What followed this time of day before, moved toward how today compares with that day.
void AddEarlierDays(std::span<const Hour> hours, Resource resource, double weight,
                    Forecast& forecast) {
  const Hour& now = hours.back();
  if (weight == 0 || now.LevelsOf(resource).empty()) return;
  for (auto then = hours.begin(); then != hours.end() - 1; ++then) {
    if ((now.number - then->number) % kHoursPerDay != 0 || then->LevelsOf(resource).empty())
      continue;
    const double present = MeanLevel(now.LevelsOf(resource));
    // A rise that has lasted ever since is in today's level already, and must not be added to it.
    const double kept = LevelKeptSince(hours, resource, then->number + kHoursAhead + 1);
    const double today =
        present - std::max(MeanLevel(then->LevelsOf(resource)), std::min(kept, present));
    for (auto next = then + 1; next->number - then->number <= kHoursAhead; ++next) {
      const auto ahead = static_cast<double>(next->number - then->number - 1);
      forecast.Add(next->LevelsOf(resource), weight * std::exp2(-ahead / kAheadHalfLife),
                   static_cast<int>(std::lround(kCarryOver * today)));
    }
  }
}

Forecast ForecastOf(std::span<const Hour> hours, Resource resource, const Pricing& pricing) {
  Forecast forecast;
  for (const Hour& hour : hours) {
    const auto age = static_cast<double>(hours.back().number - hour.number);
    forecast.Add(hour.LevelsOf(resource), std::pow(1 + age, -pricing.fade));
  }
  AddEarlierDays(hours, resource, pricing.daily_weight, forecast);
  return forecast;
}

double MeanUse(std::span<const Hour> hours, Resource resource) {
  double sum = 0;
  double count = 0;
  for (const Hour& hour : hours) {
    for (const Level level : hour.LevelsOf(resource)) {
      sum += ValueOf(level);
      ++count;
    }
  }
  return sum / count;
}

// The root mean square of the steps between hourly peaks, as a logarithm.
double TypicalStep(std::span<const Hour> hours, Resource resource) {
  double squares = 0;
  double steps = 0;
  Level before = kUnknown;
  for (const Hour& hour : hours) {
    if (hour.LevelsOf(resource).empty()) continue;
    const Level peak = hour.LevelsOf(resource).back();
    if (before != kUnknown) {
      squares += (peak - before) * (peak - before);
      ++steps;
    }
    before = peak;
  }
  // A series that has yet to take a step has not shown that it is calm.
  return steps == 0 ? kLeapingStep : std::sqrt(squares / steps) * kLevelStep;
}

// For each level from `first` to `last`, the chance that use is above it.
std::vector<double> Risks(const Forecast& forecast, const Pricing& pricing, double step, int first,
                          int last) {
  const double blur = pricing.blur + (pricing.jumpy_blur * std::min(step / kBlurredStep, 1.0));
  const double blur_decay = std::exp(-kLevelStep / blur);
  const double leap_decay = std::exp(-kLevelStep / kLeap);
  const double leap_chance = pricing.leap_chance * std::pow(std::min(step / kLeapingStep, 1.0), 2);

  std::vector<double> risks;
  double above = 1;
  double blurred = 0;
  double leapt = 0;
  for (int level = first; level <= last; ++level) {
    const double chance = forecast.ChanceOf(level);
    above -= chance;
    blurred = (blurred + chance) * blur_decay;
    leapt = (leapt + chance) * leap_decay;
    risks.push_back(above + std::lerp(blurred, leapt, leap_chance));
  }
  return risks;
}

}  // namespace

std::optional<Offer> Price(std::span<const Hour> hours, Resource resource, const Pricing& pricing,
                           Level lowest, Level held) {
  if (hours.empty()) return std::nullopt;
  const Forecast forecast = ForecastOf(hours, resource, pricing);
  if (forecast.empty()) return std::nullopt;

  const Level allowed = std::max(held, lowest);
  const int first = std::min<int>(forecast.lowest(), allowed);
  const int last = std::clamp<int>(forecast.highest() + kLevelsAboveUse, allowed, kHighestLevel);
  const std::vector<double> risks =
      Risks(forecast, pricing, TypicalStep(hours, resource), first, last);
  const double mean = MeanUse(hours, resource);

  Offer offer;
  double least_cost = std::numeric_limits<double>::infinity();
  double held_cost = least_cost;
  double shortfall = 0;
  for (int level = last; level >= std::max<int>(first, lowest); --level) {
    const double risk = risks[static_cast<size_t>(level - first)];
    shortfall += risk * ValueOf(level) * (kLevelRatio - 1) / mean;
    const double cost = (ValueOf(level) / mean) + (pricing.miss_price * risk) +
                        (pricing.shortfall_price * shortfall);
    if (level == held) held_cost = cost;
    if (cost < least_cost) {
      least_cost = cost;
      offer.cheapest = static_cast<Level>(level);
    }
  }
  offer.saving = held_cost - least_cost;
  return offer;
}

}  // namespace snug::forecast
