#include "libs/forecast/pricing.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>
#include <vector>

namespace snug::forecast {
namespace {

// The hours of each earlier day that stand for the coming ones.
constexpr int64_t kHoursAhead = 6;
// An hour that weighs less moves no price, and is not worth the time.
constexpr double kLeastWeight = 1e-4;
// The typical rises between hourly peaks, as logarithms, from which a series has its full blur and
// its full chance of a leap.
constexpr double kBlurredRise = 0.04;
constexpr double kLeapingRise = 0.1;
// The mean size of a leap, as a logarithm.
constexpr double kLeap = 1;
// No request this far above all that was seen is worth its price: 3.3 times.
constexpr int kLevelsAboveUse = 60;

const double kLevelStep = std::log(kLevelRatio);

// Without the ends of an hour's CPU, as one spike would move that by a sixth of its height.
double MeanLevel(std::span<const Level> levels) {
  if (levels.size() > 2) levels = levels.subspan(1, levels.size() - 2);
  return std::accumulate(levels.begin(), levels.end(), 0) / static_cast<double>(levels.size());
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
  means.reserve(hours.size());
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
void AddEarlierDays(std::span<const Hour> hours, Resource resource, const Pricing& pricing,
                    Forecast& forecast) {
  const Hour& now = hours.back();
  if (pricing.daily_weight == 0 || now.LevelsOf(resource).empty()) return;
  const double present = MeanLevel(now.LevelsOf(resource));
  for (auto then = hours.begin(); then != hours.end() - 1; ++then) {
    if ((now.number - then->number) % kHoursPerDay != 0 || then->LevelsOf(resource).empty())
      continue;
    double today = present - MeanLevel(then->LevelsOf(resource));
    // A rise that has lasted ever since is in today's level already, and must not be added to it.
    if (today > 0) {
      const double kept = LevelKeptSince(hours, resource, then->number + kHoursAhead + 1);
      today = std::clamp(present - kept, 0.0, today);
    }
    for (auto next = then + 1; next->number - then->number <= kHoursAhead; ++next) {
      const auto ahead = static_cast<double>(next->number - then->number - 1);
      const double weight = pricing.daily_weight * std::exp2(-ahead / pricing.ahead_half_life);
      if (weight < kLeastWeight) break;
      forecast.Add(next->LevelsOf(resource), weight,
                   static_cast<int>(std::lround(pricing.carry_over * today)));
    }
  }
}

// Their weight together does not depend on how often use is sampled.
void AddMinutes(std::span<const Hour> minutes, Resource resource, const Pricing& pricing,
                Forecast& forecast) {
  if (pricing.recent_weight == 0) return;
  const auto share = [&](const Hour& minute) {
    return std::exp2(static_cast<double>(minute.number - minutes.back().number) /
                     pricing.recent_half_life);
  };
  double shares = 0;
  for (const Hour& minute : minutes) shares += share(minute);
  for (const Hour& minute : minutes)
    forecast.Add(minute.LevelsOf(resource), pricing.recent_weight * share(minute) / shares);
}

Forecast ForecastOf(const Past& past, Resource resource, const Pricing& pricing) {
  Forecast forecast;
  for (auto hour = past.hours.rbegin(); hour != past.hours.rend(); ++hour) {
    const auto age = static_cast<double>(past.hours.back().number - hour->number);
    const double weight = std::pow(1 + age, -pricing.fade);
    if (weight < kLeastWeight && !forecast.empty()) break;
    forecast.Add(hour->LevelsOf(resource), weight);
  }
  if (forecast.empty()) return forecast;
  AddEarlierDays(past.hours, resource, pricing, forecast);
  AddMinutes(past.minutes, resource, pricing, forecast);
  return forecast;
}

double MeanUse(std::span<const Hour> hours, Resource resource) {
  const std::span<const double> values = LevelValues();
  double sum = 0;
  size_t count = 0;
  for (const Hour& hour : hours) {
    const std::span<const Level> levels = hour.LevelsOf(resource);
    double of_hour = 0;
    for (const Level level : levels) of_hour += values[static_cast<size_t>(level)];
    sum += of_hour;
    count += levels.size();
  }
  return sum / static_cast<double>(count);
}

// The root mean square of the rises between hourly peaks, as a logarithm, where half of all steps
// are taken to be rises. A fall, as at a restart, overruns no request.
double TypicalRise(std::span<const Hour> hours, Resource resource) {
  double squares = 0;
  double steps = 0;
  Level before = kUnknown;
  for (const Hour& hour : hours) {
    if (hour.LevelsOf(resource).empty()) continue;
    const Level peak = hour.LevelsOf(resource).back();
    if (before != kUnknown) {
      const int rise = std::max(peak - before, 0);
      squares += rise * rise;
      ++steps;
    }
    before = peak;
  }
  // A series that has yet to take a step has not shown that it is calm.
  return steps == 0 ? kLeapingRise : std::sqrt(2 * squares / steps) * kLevelStep;
}

// For each level from `first` to `last`, the chance that use is above it.
std::vector<double> Risks(const Forecast& forecast, const Pricing& pricing, double rise, int first,
                          int last) {
  const double blur = pricing.blur + (pricing.jumpy_blur * std::min(rise / kBlurredRise, 1.0));
  const double blur_decay = std::exp(-kLevelStep / blur);
  const double leap_decay = std::exp(-kLevelStep / kLeap);
  const double leap_chance = pricing.leap_chance * std::pow(std::min(rise / kLeapingRise, 1.0), 2);

  std::vector<double> risks;
  risks.reserve(static_cast<size_t>(last - first) + 1);
  double above = 1;
  double blurred = 0;
  double leapt = 0;
  for (int level = first; level <= last; ++level) {
    const double chance = forecast.ChanceOf(level);
    above -= chance;
    blurred = (blurred + chance) * blur_decay;
    leapt = (leapt + chance) * leap_decay;
    risks.push_back(above + blurred + (leap_chance * (leapt - blurred)));
  }
  return risks;
}

}  // namespace

std::optional<Offer> Price(const Past& past, Resource resource, const Pricing& pricing,
                           Level lowest, Level held) {
  const Forecast forecast = ForecastOf(past, resource, pricing);
  if (forecast.empty()) return std::nullopt;

  const Level allowed = std::max(held, lowest);
  const int first = std::min<int>(forecast.lowest(), allowed);
  const int last = std::clamp<int>(forecast.highest() + kLevelsAboveUse, allowed, kHighestLevel);
  const bool minds_jumps = pricing.jumpy_blur > 0 || pricing.leap_chance > 0;
  const std::vector<double> risks =
      Risks(forecast, pricing, minds_jumps ? TypicalRise(past.hours, resource) : 0, first, last);
  const std::span<const double> values = LevelValues();
  const double per_mean = 1 / MeanUse(past.hours, resource);

  Offer offer;
  double least_cost = std::numeric_limits<double>::infinity();
  double held_cost = least_cost;
  double shortfall = 0;
  for (int level = last; level >= std::max<int>(first, lowest); --level) {
    const double risk = risks[static_cast<size_t>(level - first)];
    const double size = values[static_cast<size_t>(level)] * per_mean;
    shortfall += risk * size * (kLevelRatio - 1);
    const double cost = size + (pricing.miss_price * risk) + (pricing.shortfall_price * shortfall);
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
