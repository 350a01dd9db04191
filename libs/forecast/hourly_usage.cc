#include "libs/forecast/hourly_usage.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "libs/base/status.h"
#include "snug/v1/saved_history.pb.h"

namespace snug::forecast {
namespace {

void RaiseTo(Hour& hour, const Hour& other) {
  std::ranges::transform(hour.cpu, other.cpu, hour.cpu.begin(), std::ranges::max);
  hour.memory = std::max(hour.memory, other.memory);
}

bool IsConsistent(const v1::SavedHours& saved) {
  const auto in_range = [&](int64_t hours) { return hours >= 0 && hours < (int64_t{1} << 40); };
  const auto is_known = [](int32_t level) { return level != kUnknown && IsLevel(level); };
  return saved.hour_millis() > 0 && saved.hour_millis() < (int64_t{1} << 40) &&
         saved.steps_size() <= kHoursKept + 1 && saved.memory_size() == saved.steps_size() &&
         saved.cpu_size() == saved.steps_size() * static_cast<int>(Hour::kCpuParts) &&
         saved.open_cpu_size() == saved.open_cpu_counts_size() && in_range(saved.hours_sampled()) &&
         std::ranges::all_of(saved.steps(), in_range) &&
         std::ranges::all_of(saved.cpu(), IsLevel) &&
         std::ranges::all_of(saved.memory(), IsLevel) &&
         std::ranges::all_of(saved.open_cpu(), is_known);
}

}  // namespace

// Short of the very top, which among a thousand pods would be one outlier.
double Hour::RankOf(size_t part) { return (static_cast<double>(part) + 0.95) / kCpuParts; }

HourlyUsage HourlyUsage::ByMinute(absl::Duration hour) {
  // Its length is saved in milliseconds.
  const absl::Duration millisecond = absl::Milliseconds(1);
  HourlyUsage minutes(std::max(absl::Trunc(hour / kMinutesPerHour, millisecond), millisecond));
  minutes.kept_ = kMinutesPerHour / 2;
  return minutes;
}

int64_t HourlyUsage::HourOf(absl::Time at) const {
  return absl::Ceil(at - absl::UnixEpoch(), hour_) / hour_;
}

void HourlyUsage::AddCpu(int64_t millicores, absl::Time at) {
  Open(HourOf(at));
  CountCpu(LevelOf(millicores), 1);
}

void HourlyUsage::AddMemory(int64_t bytes, absl::Time at) {
  Add({.number = HourOf(at), .memory = LevelOf(bytes)});
}

void HourlyUsage::Add(const Hour& hour) {
  Open(hour.number);
  if (hour.number == open_.number) return RaiseTo(open_, hour);
  if (hour.number < open_.number - kept_) return;
  const auto at = std::ranges::lower_bound(closed_, hour.number, {}, &Hour::number);
  if (at != closed_.end() && at->number == hour.number) return RaiseTo(*at, hour);
  closed_.insert(at, hour);
  ++hours_sampled_;
}

void HourlyUsage::Merge(const HourlyUsage& other) {
  if (other.open_.number == 0) return;
  for (const Hour& hour : other.closed_) Add(hour);
  Add(other.open_.number < open_.number ? other.OpenHour() : other.open_);
  if (other.open_.number == open_.number) {
    for (const auto& [level, samples] : other.open_cpu_) CountCpu(level, samples);
  }
  hours_sampled_ = std::max(hours_sampled_, other.hours_sampled_);
}

void HourlyUsage::Unite(HourlyUsage other) {
  if (other.open_.number == open_.number) {
    for (auto& [level, samples] : other.open_cpu_) {
      const auto own = std::ranges::lower_bound(open_cpu_, std::pair(level, uint32_t{0}));
      if (own != open_cpu_.end() && own->first == level) samples -= std::min(samples, own->second);
    }
  }
  Merge(other);
}

void HourlyUsage::ForgetMemoryFrom(Level level) {
  const auto forget = [level](Hour& hour) {
    if (hour.memory >= level) hour.memory = kUnknown;
  };
  std::ranges::for_each(closed_, forget);
  forget(open_);
}

void HourlyUsage::ForgetHoursBefore(int64_t first) {
  std::erase_if(closed_, [first](const Hour& hour) { return hour.number < first; });
}

void HourlyUsage::Open(int64_t number) {
  if (number <= open_.number) return;
  if (open_.number != 0) closed_.push_back(OpenHour());
  ForgetHoursBefore(number - kept_);
  open_ = {.number = number};
  open_cpu_.clear();
  ++hours_sampled_;
}

void HourlyUsage::CountCpu(Level level, uint32_t samples) {
  auto at = std::ranges::lower_bound(open_cpu_, std::pair(level, uint32_t{0}));
  if (at == open_cpu_.end() || at->first != level) at = open_cpu_.insert(at, {level, 0});
  at->second += samples;
}

Hour HourlyUsage::OpenHour() const {
  double total = 0;
  for (const auto& [level, samples] : open_cpu_) total += samples;
  Hour hour = open_;
  double seen = 0;
  size_t part = 0;
  for (const auto& [level, samples] : open_cpu_) {
    seen += samples;
    for (; part < Hour::kCpuParts && seen >= Hour::RankOf(part) * total; ++part)
      hour.cpu.at(part) = std::max(hour.cpu.at(part), level);
  }
  return hour;
}

std::vector<Hour> HourlyUsage::Until(int64_t last) const {
  const auto wanted = [&](const Hour& hour) {
    return hour.number <= last && hour.number > last - kept_;
  };
  std::vector<Hour> hours;
  hours.reserve(closed_.size() + 1);
  std::ranges::copy_if(closed_, std::back_inserter(hours), wanted);
  if (open_.number != 0 && wanted(open_)) hours.push_back(OpenHour());
  return hours;
}

int64_t HourlyUsage::NewestUntil(int64_t last) const {
  if (open_.number <= last) return open_.number;
  const auto after = std::ranges::upper_bound(closed_, last, {}, &Hour::number);
  return after == closed_.begin() ? 0 : std::prev(after)->number;
}

Level HourlyUsage::PeakSince(Resource resource, int64_t first) const {
  Level peak = kUnknown;
  const auto offer = [&](const Hour& hour) {
    peak = std::max(peak, resource == Resource::kCpu ? hour.cpu.back() : hour.memory);
  };
  if (open_.number >= first) offer(resource == Resource::kCpu ? OpenHour() : open_);
  std::for_each(std::ranges::lower_bound(closed_, first, {}, &Hour::number), closed_.end(), offer);
  return peak;
}

void HourlyUsage::Save(v1::SavedHours& saved) const {
  saved.set_hour_millis(absl::ToInt64Milliseconds(hour_));
  int64_t number = 0;
  const auto save = [&](const Hour& hour) {
    saved.add_steps(hour.number - std::exchange(number, hour.number));
    saved.mutable_cpu()->Add(hour.cpu.begin(), hour.cpu.end());
    saved.add_memory(hour.memory);
  };
  std::ranges::for_each(closed_, save);
  if (open_.number != 0) save(open_);
  for (const auto& [level, samples] : open_cpu_) {
    saved.add_open_cpu(level);
    saved.add_open_cpu_counts(samples);
  }
  saved.set_hours_sampled(hours_sampled_);
}

absl::Status HourlyUsage::Restore(const v1::SavedHours& saved) {
  if (!IsConsistent(saved)) return Invalid("its hours do not add up");
  int64_t number = 0;
  auto cpu = saved.cpu().begin();
  for (int i = 0; i < saved.steps_size(); ++i) {
    number += saved.steps(i);
    // By time, since --time-scale may have changed.
    const absl::Time end = absl::UnixEpoch() + absl::Milliseconds(saved.hour_millis()) * number;
    Hour hour{.number = HourOf(end), .memory = static_cast<Level>(saved.memory(i))};
    for (Level& level : hour.cpu) level = static_cast<Level>(*cpu++);
    if (!std::ranges::is_sorted(hour.cpu)) return Invalid("an hour's levels are out of order");
    Add(hour);
  }
  for (int i = 0; i < saved.open_cpu_size(); ++i)
    CountCpu(static_cast<Level>(saved.open_cpu(i)), saved.open_cpu_counts(i));
  hours_sampled_ = saved.hours_sampled();
  return absl::OkStatus();
}

}  // namespace snug::forecast
