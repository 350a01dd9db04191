#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <utility>
#include <vector>

#include <absl/status/status.h>
#include <absl/time/time.h>

#include "libs/forecast/levels.h"
#include "libs/resources/size.h"

namespace snug::v1 {
class SavedHours;
}  // namespace snug::v1

namespace snug::forecast {

inline constexpr int64_t kMinutesPerHour = 60;
inline constexpr int64_t kHoursPerDay = 24;
inline constexpr int64_t kHoursKept = 8 * kHoursPerDay;

// What all containers of one name used in one hour.
struct Hour {
  static constexpr size_t kCpuParts = 6;

  // Hours from 1970 to this one's end. A sample on the hour belongs to the hour that it closes.
  int64_t number = 0;
  // The samples in order of size, cut into equal parts: the level near the top of each.
  std::array<Level, kCpuParts> cpu{kUnknown, kUnknown, kUnknown, kUnknown, kUnknown, kUnknown};
  // The peak.
  Level memory = kUnknown;

  // Rising; empty if the resource was not sampled.
  std::span<const Level> LevelsOf(Resource resource) const {
    const std::span<const Level> levels =
        resource == Resource::kCpu ? std::span<const Level>(cpu) : std::span(&memory, 1);
    return levels.front() == kUnknown ? std::span<const Level>() : levels;
  }
  Level MedianCpu() const { return cpu.at((kCpuParts / 2) - 1); }
  // Where in the order of size, from 0 to 1, a part's level is read.
  static double RankOf(size_t part);
};

// The last eight days of one container name, in a size that depends on neither the number of pods
// nor the number of samples.
class HourlyUsage {
 public:
  explicit HourlyUsage(absl::Duration hour) : hour_(hour) {}
  // The same for the last half hour, with a minute wherever this class says "hour".
  static HourlyUsage ByMinute(absl::Duration hour);

  int64_t HourOf(absl::Time at) const;

  // A CPU sample that comes after its hour has closed counts in the open one.
  void AddCpu(int64_t millicores, absl::Time at);
  void AddMemory(int64_t bytes, absl::Time at);
  // Where an hour is known twice, the higher levels stand.
  void Add(const Hour& hour);
  void Merge(const HourlyUsage& other);
  // The same, but the two may have samples in common.
  void Unite(HourlyUsage other);
  // Both leave the hours counted as sampled.
  void ForgetMemoryFrom(Level level);
  void ForgetHoursBefore(int64_t first);

  // The sampled hours among those that are kept up to `last`, oldest first.
  std::vector<Hour> Until(int64_t last) const;
  // The newest sampled hour up to `last`; zero if there is none.
  int64_t NewestUntil(int64_t last) const;
  // The newest hour, finished or not. Its number is zero if there is none.
  Hour OpenHour() const;
  // From the hour `first` on, the open one included.
  Level PeakSince(Resource resource, int64_t first) const;
  // Ever, not only among those that are kept.
  int64_t hours_sampled() const { return hours_sampled_; }

  void Save(v1::SavedHours& saved) const;
  absl::Status Restore(const v1::SavedHours& saved);

 private:
  void Open(int64_t number);
  void CountCpu(Level level, uint32_t samples);

  absl::Duration hour_;
  int64_t kept_ = kHoursKept;
  std::vector<Hour> closed_;
  // The newest hour. Its CPU samples are also counted by level until it closes.
  Hour open_;
  std::vector<std::pair<Level, uint32_t>> open_cpu_;
  int64_t hours_sampled_ = 0;
};

}  // namespace snug::forecast
