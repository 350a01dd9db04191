#pragma once

#include <array>
#include <optional>
#include <vector>

#include "libs/forecast/hourly_usage.h"
#include "libs/forecast/pricing.h"
#include "libs/forecast/settings.h"

namespace snug::v1 {
class SavedRiskModel;
}  // namespace snug::v1

namespace snug::forecast {

// Snug's own model, `--model snug`. It holds a target, and moves it to the cheapest request when
// the saving is worth one of the day's changes. Growth that use calls for does not wait for
// one.
class RiskModel {
 public:
  static constexpr size_t kMostChangesPerDay = 24;

  struct Situation {
    const HourlyUsage& usage;
    // The latest CPU samples.
    const HourlyUsage& minutes;
    const Settings& settings;
    // There is too little history to shrink on.
    bool thin;
    absl::Time now;
  };

  // Call it as often as you like: it decides on both resources once for each finished hour, on CPU
  // a few times in between, and on use that the target does not cover at once. Returns whether the
  // target has moved.
  bool Refresh(const Situation& situation);
  // Whether an hour has finished, or use has reached a peak that others may need to know.
  bool HasNews(const Situation& situation) const;
  // Makes the next review move to the cheapest request, however little that saves.
  void Reconsider() { stance_ = 0; }
  // Makes the next refresh choose a target, however many changes the day has had.
  void ForgetTarget();
  // Raises the target at once, and keeps it there for as long as the kill counts.
  void AddOomKill(int64_t needs_bytes, absl::Time at);
  void ForgetKillUpTo(absl::Time at);

  std::optional<Estimate> EstimateFor(Resource resource, const Settings& settings) const;

  // The target of `other` is taken only where there is none.
  void Merge(const RiskModel& other);
  void Save(v1::SavedRiskModel& saved) const;
  absl::Status Restore(const v1::SavedRiskModel& saved);

 private:
  void ReviewHour(const Situation& situation, int64_t hour);
  void ReviewMinute(const Situation& situation, int64_t hour);
  bool IsOutgrown(Resource resource, Level use, const Offer& offer, const Settings& settings) const;
  int LevelsAhead(const Settings& settings) const;
  void RaiseMemoryEarly(const Situation& situation, int64_t hour);
  void CoverDailyPeak(const Situation& situation, int64_t hour);
  std::optional<Offer> OfferFor(Resource resource, const std::vector<Hour>& hours,
                                const Situation& situation) const;
  void Move(Resource resource, Level level, absl::Time now);
  Level Held(Resource resource) const { return levels_.at(static_cast<size_t>(resource)); }

  std::array<Level, 2> levels_{kUnknown, kUnknown};
  // Those of the last day, oldest first.
  std::vector<absl::Time> changes_;
  int64_t reviewed_hour_ = 0;
  int64_t reviewed_minute_ = 0;
  int64_t raised_early_in_hour_ = 0;
  // Stands for the settings under which the target was chosen.
  int stance_ = 0;
  int64_t kill_needs_bytes_ = 0;
  absl::Time kill_at_ = absl::UnixEpoch();
};

}  // namespace snug::forecast
