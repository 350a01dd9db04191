#include "libs/forecast/risk_model.h"

#include <algorithm>
#include <cmath>

#include "libs/base/status.h"
#include "libs/forecast/daily_cycle.h"
#include "libs/forecast/tuning.h"
#include "snug/v1/saved_history.pb.h"

namespace snug::forecast {
namespace {

// While use stays below the target, CPU is reviewed this often. More reviews save nothing more.
constexpr int64_t kMinutesBetweenReviews = 30;
// CPU use that is 22% above both the target and the last day's peak is followed at once. A spike
// of the usual size is only priced, or a bursty series would spend the day's changes on its spikes.
constexpr int kLevelsOfASurge = 10;
// CPU follows use down only once that has been sampled for this long.
constexpr int64_t kMinutesToFall = 15;
// CPU stays within 15% of its busy hours' use. What pods give up at night is filled by the
// scheduler or removed by a node autoscaler, and a pod that needs it back brings no new node.
constexpr int kLevelsBelowBusyHours = 8;
// That bound wavers from hour to hour, so it lifts only a target that is 10% below it.
constexpr int kLevelsOfWavering = 5;
// The last of the day's changes are kept for rises of CPU.
constexpr size_t kChangesKeptForRises = 2;
// The first half of the day's changes add next to nothing to the blur.
constexpr int kBusyPower = 6;
// Growth past the day's changes takes 22% more, so that a ramp needs few further ones.
constexpr int kLevelsToLast = 10;

// What the profiles make of the price of risk.
constexpr double kSafeRiskFactor = 2;
constexpr double kLeanRiskFactor = 0.5;
// When use passes a safe target, this much is added so that a ramp does not move it every minute.
constexpr int kSafeLevelsAbovePeak = 5;

// A steady target has to last for days, so it minds the whole history and no time of day.
constexpr Pricing kSteadyCpu{
    .fade = 0.1, .blur = 0.014, .miss_price = 6.24, .shortfall_price = 8.71};
constexpr Pricing kSteadyMemory{
    .fade = 0.1, .blur = 0.007, .jumpy_blur = 0.028, .leap_chance = 0.015, .miss_price = 67};
constexpr double kSteadyMemoryWeight = 0.1;
constexpr size_t kMostSteadyChanges = 6;
constexpr double kSteadyLeastSaving = 0.15;
constexpr double kSteadyLowerBound = 0.9;
constexpr double kSteadyUpperBound = 1.5;
// Growth past the budget restarts such a pod, so use must be 10% above its target.
constexpr int kSteadyLevelsOutgrown = 5;
constexpr int kSteadyLevelsToLast = 20;

Pricing PricingFor(Resource resource, size_t changes, const Settings& settings) {
  const bool is_cpu = resource == Resource::kCpu;
  Pricing pricing = is_cpu ? settings.tuning->cpu : settings.tuning->memory;
  if (settings.steady) {
    pricing = is_cpu ? kSteadyCpu : kSteadyMemory;
  } else if (is_cpu) {
    const double spent = static_cast<double>(changes) / RiskModel::kMostChangesPerDay;
    pricing.blur += settings.tuning->busy_blur * std::pow(spent, kBusyPower);
  }
  double factor = 1;
  if (settings.profile == Profile::kSafe) factor = kSafeRiskFactor;
  if (settings.profile == Profile::kLean) factor = kLeanRiskFactor;
  pricing.miss_price *= factor;
  pricing.shortfall_price *= factor;
  return pricing;
}

Level Above(Level level, int levels) {
  return static_cast<Level>(std::min<int>(level + levels, kHighestLevel));
}

// Never zero.
int StanceOf(const RiskModel::Situation& situation) {
  return 1 + (4 * static_cast<int>(situation.settings.profile)) +
         (situation.settings.steady ? 2 : 0) + (situation.thin ? 1 : 0);
}

Level CpuPeakOf(std::span<const Hour> hours) {
  Level peak = kUnknown;
  for (const Hour& hour : hours) peak = std::max(peak, hour.cpu.back());
  return peak;
}

// A target does not fall below present use, and follows a surge however short that may be.
Level LowestCpu(const Past& past, Level held) {
  const auto last_hours = [&](size_t count) {
    return past.hours.last(std::min(count, past.hours.size()));
  };
  const Level use = past.minutes.empty() ? kUnknown : past.minutes.back().MedianCpu();
  if (use > std::max(held, CpuPeakOf(last_hours(kHoursPerDay))) + kLevelsOfASurge) return use;
  // After an import or a gap, the first few samples would outweigh all that came before.
  const bool is_brief = past.minutes.empty() ||
                        past.minutes.back().number - past.minutes.front().number < kMinutesToFall;
  const Level lowest = is_brief ? std::max(use, CpuPeakOf(last_hours(2))) : use;
  return held == kUnknown ? lowest : std::min(lowest, held);
}

Level LowestForBusyHours(std::span<const Hour> hours, absl::Duration hour, Level held) {
  const auto lowest = static_cast<Level>(BusyHoursCpu(hours, hour) - kLevelsBelowBusyHours);
  return held + kLevelsOfWavering < lowest ? lowest : std::min(lowest, held);
}

size_t MostChanges(const Settings& settings) {
  return settings.steady ? kMostSteadyChanges : RiskModel::kMostChangesPerDay;
}

double MemoryWeight(const Settings& settings) {
  return settings.steady ? kSteadyMemoryWeight : settings.tuning->memory_weight;
}

bool IsWorthAChange(double saving, bool cpu_rises, size_t changes,
                    const RiskModel::Situation& situation) {
  const Settings& settings = situation.settings;
  if (changes >= MostChanges(settings)) return false;
  if (settings.steady) return (changes == 0 || situation.thin) && saving > kSteadyLeastSaving;
  if (!cpu_rises && changes + kChangesKeptForRises >= RiskModel::kMostChangesPerDay) return false;
  const Tuning& tuning = *settings.tuning;
  return saving > tuning.least_saving * std::pow(tuning.least_saving_growth, changes) *
                      (cpu_rises ? tuning.rise_share : 1);
}

}  // namespace

bool RiskModel::Refresh(const Situation& situation) {
  const std::array<Level, 2> before = levels_;
  const Settings& settings = situation.settings;
  const absl::Time now = situation.now;
  std::erase_if(changes_, [&](absl::Time at) { return now - at >= settings.hour * kHoursPerDay; });
  ForgetKillUpTo(now - settings.memory_window * settings.window_count);

  const int64_t unfinished = situation.usage.HourOf(now + absl::Nanoseconds(1));
  const int64_t finished = situation.usage.NewestUntil(unfinished - 1);
  if (finished != 0 && (finished != reviewed_hour_ || stance_ != StanceOf(situation)))
    ReviewHour(situation, finished);
  if (!settings.steady) ReviewMinute(situation, finished != 0 ? finished : unfinished);

  for (const Resource resource : kResources) {
    if (Held(resource) != kUnknown) continue;
    if (const auto first = OfferFor(resource, situation.usage.Until(unfinished), situation))
      Move(resource, first->cheapest, now);
  }
  if (settings.profile == Profile::kSafe) CoverDailyPeak(situation, unfinished);
  RaiseMemoryEarly(situation, unfinished);
  return levels_ != before;
}

bool RiskModel::HasNews(const Situation& situation) const {
  const HourlyUsage& usage = situation.usage;
  const int64_t unfinished = usage.HourOf(situation.now + absl::Nanoseconds(1));
  const auto is_passed = [&](Resource resource) {
    return usage.PeakSince(resource, unfinished) > Held(resource);
  };
  const bool safe = situation.settings.profile == Profile::kSafe;
  return usage.NewestUntil(unfinished - 1) != reviewed_hour_ ||
         ((safe || raised_early_in_hour_ != unfinished) && is_passed(Resource::kMemory)) ||
         ((safe || Held(Resource::kCpu) == kUnknown) && is_passed(Resource::kCpu));
}

void RiskModel::ReviewHour(const Situation& situation, int64_t hour) {
  const bool may_change = changes_.size() < MostChanges(situation.settings);
  if (std::exchange(reviewed_hour_, hour) == hour && !may_change) return;
  reviewed_minute_ = situation.minutes.OpenHour().number;
  const std::vector<Hour> hours = situation.usage.Until(hour);
  const Offer cpu = OfferFor(Resource::kCpu, hours, situation).value_or(Offer());
  const Offer memory = OfferFor(Resource::kMemory, hours, situation).value_or(Offer());
  const double saving = cpu.saving + (MemoryWeight(situation.settings) * memory.saving);
  const bool new_stance =
      may_change && std::exchange(stance_, StanceOf(situation)) != StanceOf(situation);
  const bool worth_it = new_stance || IsWorthAChange(saving, cpu.cheapest > Held(Resource::kCpu),
                                                     changes_.size(), situation);
  const Hour& last = hours.back();
  const int ahead = LevelsAhead(situation.settings);
  if (worth_it || IsOutgrown(Resource::kCpu, last.MedianCpu(), cpu, situation.settings))
    Move(Resource::kCpu, Above(cpu.cheapest, ahead), situation.now);
  if (worth_it || IsOutgrown(Resource::kMemory, last.memory, memory, situation.settings))
    Move(Resource::kMemory, Above(memory.cheapest, ahead), situation.now);
}

// A minute is looked at once, as the replicas report together, unless a later sample is a surge.
void RiskModel::ReviewMinute(const Situation& situation, int64_t hour) {
  const Hour minute = situation.minutes.OpenHour();
  const Level held = Held(Resource::kCpu);
  const int64_t last = std::exchange(reviewed_minute_, minute.number);
  const bool is_due = minute.MedianCpu() > held + kLevelsOfASurge ||
                      (minute.number != last && minute.cpu.back() > held) ||
                      minute.number / kMinutesBetweenReviews != last / kMinutesBetweenReviews;
  if (!is_due || changes_.size() >= kMostChangesPerDay) return;
  const auto offer = OfferFor(Resource::kCpu, situation.usage.Until(hour), situation);
  if (offer && IsWorthAChange(offer->saving, offer->cheapest > held, changes_.size(), situation))
    Move(Resource::kCpu, offer->cheapest, situation.now);
}

// Such growth needs none of the day's changes. It still counts as one, so that a shrink does not
// undo it sooner.
bool RiskModel::IsOutgrown(Resource resource, Level use, const Offer& offer,
                           const Settings& settings) const {
  return std::min(use, offer.cheapest) >
         Held(resource) + (settings.steady ? kSteadyLevelsOutgrown : 0);
}

int RiskModel::LevelsAhead(const Settings& settings) const {
  if (changes_.size() < MostChanges(settings)) return 0;
  return settings.steady ? kSteadyLevelsToLast : kLevelsToLast;
}

// Once in an hour, or one ramp would take all of a day's changes.
void RiskModel::RaiseMemoryEarly(const Situation& situation, int64_t hour) {
  const Level held = Held(Resource::kMemory);
  const Level peak = situation.usage.PeakSince(Resource::kMemory, hour);
  if (raised_early_in_hour_ == hour || peak <= held) return;
  const auto offer = OfferFor(Resource::kMemory, situation.usage.Until(hour), situation);
  if (!offer || offer->cheapest <= held) return;
  if (!IsOutgrown(Resource::kMemory, peak, *offer, situation.settings) &&
      !IsWorthAChange(MemoryWeight(situation.settings) * offer->saving, /*cpu_rises=*/false,
                      changes_.size(), situation))
    return;
  raised_early_in_hour_ = hour;
  Move(Resource::kMemory, Above(offer->cheapest, LevelsAhead(situation.settings)), situation.now);
}

void RiskModel::CoverDailyPeak(const Situation& situation, int64_t hour) {
  for (const Resource resource : kResources) {
    const Level peak = situation.usage.PeakSince(resource, hour - kHoursPerDay);
    if (peak > Held(resource)) Move(resource, Above(peak, kSafeLevelsAbovePeak), situation.now);
  }
}

std::optional<Offer> RiskModel::OfferFor(Resource resource, const std::vector<Hour>& hours,
                                         const Situation& situation) const {
  if (hours.empty()) return std::nullopt;
  const Settings& settings = situation.settings;
  // Just under the minimum, to which the advice is then raised exactly.
  auto lowest = static_cast<Level>(std::max(LevelOf(settings.Minimum(resource)) - 1, 0));
  // Memory that is in use cannot be taken back, whatever it costs.
  if (resource == Resource::kMemory)
    lowest = std::max({lowest, hours.back().memory, LevelOf(kill_needs_bytes_)});
  if (settings.profile == Profile::kSafe) {
    lowest =
        std::max(lowest, situation.usage.PeakSince(resource, hours.back().number - kHoursPerDay));
  }
  std::vector<Hour> minutes;
  if (resource == Resource::kCpu && !settings.steady) {
    minutes = situation.minutes.Until(situation.minutes.HourOf(situation.now));
    lowest = std::max({lowest, LowestCpu({.hours = hours, .minutes = minutes}, Held(resource)),
                       LowestForBusyHours(hours, settings.hour, Held(resource))});
  }
  return Price({.hours = hours, .minutes = minutes}, resource,
               PricingFor(resource, changes_.size(), settings), lowest, Held(resource));
}

void RiskModel::Move(Resource resource, Level level, absl::Time now) {
  if (level == kUnknown || level == Held(resource)) return;
  levels_.at(static_cast<size_t>(resource)) = level;
  // Both resources go in one resize.
  if (!changes_.empty() && changes_.back() >= now) return;
  if (changes_.size() >= kMostChangesPerDay) changes_.erase(changes_.begin());
  changes_.push_back(now);
}

void RiskModel::ForgetTarget() {
  levels_.fill(kUnknown);
  raised_early_in_hour_ = 0;
  Reconsider();
}

void RiskModel::ForgetKillUpTo(absl::Time at) {
  if (kill_at_ <= at) kill_needs_bytes_ = 0;
}

void RiskModel::AddOomKill(int64_t needs_bytes, absl::Time at) {
  if (needs_bytes < kill_needs_bytes_) return;
  kill_needs_bytes_ = needs_bytes;
  kill_at_ = std::max(kill_at_, at);
  Move(Resource::kMemory, std::max(Held(Resource::kMemory), LevelOf(needs_bytes)), at);
}

std::optional<Estimate> RiskModel::EstimateFor(Resource resource, const Settings& settings) const {
  if (Held(resource) == kUnknown) return std::nullopt;
  const int64_t target = AmountOf(Held(resource));
  if (!settings.steady) return Estimate{.target = target, .lower = target, .upper = target};
  const auto times = [target](double factor) {
    return std::min(static_cast<int64_t>(static_cast<double>(target) * factor), kLargestAmount);
  };
  return Estimate{
      .target = target, .lower = times(kSteadyLowerBound), .upper = times(kSteadyUpperBound)};
}

void RiskModel::Merge(const RiskModel& other) {
  for (size_t i = 0; i < levels_.size(); ++i) {
    if (levels_.at(i) == kUnknown) levels_.at(i) = other.levels_.at(i);
  }
  if (other.kill_needs_bytes_ > 0) AddOomKill(other.kill_needs_bytes_, other.kill_at_);
}

void RiskModel::Save(v1::SavedRiskModel& saved) const {
  saved.set_cpu_level(Held(Resource::kCpu));
  saved.set_memory_level(Held(Resource::kMemory));
  for (const absl::Time at : changes_) saved.add_changes_unix_millis(absl::ToUnixMillis(at));
  saved.set_reviewed_hour(reviewed_hour_);
  saved.set_reviewed_minute(reviewed_minute_);
  saved.set_raised_early_in_hour(raised_early_in_hour_);
  saved.set_stance(stance_);
  saved.set_kill_needs_bytes(kill_needs_bytes_);
  saved.set_kill_unix_millis(absl::ToUnixMillis(kill_at_));
}

absl::Status RiskModel::Restore(const v1::SavedRiskModel& saved) {
  if (!IsLevel(saved.cpu_level()) || !IsLevel(saved.memory_level()))
    return Invalid("its target is out of range");
  levels_ = {static_cast<Level>(saved.cpu_level()), static_cast<Level>(saved.memory_level())};
  for (const int64_t at : saved.changes_unix_millis()) changes_.push_back(absl::FromUnixMillis(at));
  reviewed_hour_ = saved.reviewed_hour();
  reviewed_minute_ = saved.reviewed_minute();
  raised_early_in_hour_ = saved.raised_early_in_hour();
  stance_ = saved.stance();
  kill_needs_bytes_ = saved.kill_needs_bytes();
  kill_at_ = absl::FromUnixMillis(saved.kill_unix_millis());
  return absl::OkStatus();
}

}  // namespace snug::forecast
