#include "services/scaler/pods/load_peaks.h"

#include <algorithm>
#include <cmath>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/workloads/kinds.h"

namespace snug::scaler {
namespace {

constexpr int kSlots = 6;
// One pass over a workload's pods serves the plans of all of them.
constexpr absl::Duration kMeasurementLasts = absl::Seconds(30);
// Far longer than a pod goes without a plan.
constexpr absl::Duration kFollowedFor = absl::Hours(12);

// A window is an hour, unless time is scaled.
constexpr int kWindowsInADay = 24;
constexpr size_t kMostRisesInADay = 16;

double TotalOf(const CpuLoad& load) {
  double total = 0;
  for (const auto& [name, each] : load) total += static_cast<double>(each.total_millicores);
  return total;
}

ObjectKey KeyFor(const std::string& ns, const v1::ObjectRef& workload) {
  return {.ns = ns, .name = absl::StrCat(workloads::QualifiedKind(workload), "/", workload.name())};
}

void RaiseTo(const CpuLoad& load, CpuLoad& highest) {
  for (const auto& [name, each] : load) {
    ContainerLoad& kept = highest[name];
    kept.total_millicores = std::max(kept.total_millicores, each.total_millicores);
    kept.mean_millicores = std::max(kept.mean_millicores, each.mean_millicores);
  }
}

bool IsNear(const std::optional<CpuLoad>& a, const std::optional<CpuLoad>& b) {
  if (!a || !b) return !a && !b;
  const auto near = [](int64_t one, int64_t other) { return std::abs(one - other) <= other / 32; };
  return absl::c_equal(*a, *b, [&](const auto& one, const auto& other) {
    return near(one.second.total_millicores, other.second.total_millicores) &&
           near(one.second.mean_millicores, other.second.mean_millicores);
  });
}

}  // namespace

std::optional<CpuLoad> LoadPeaks::PeakOf(const std::string& ns, const v1::ObjectRef& workload,
                                         absl::Time now) {
  const ObjectKey key = KeyFor(ns, workload);
  MutexLock lock(mutex_);
  ForgetUnasked(now);
  Followed& followed = followed_.try_emplace(key, Followed{.workload = workload}).first->second;
  followed.asked = now;
  if (now - followed.measured < kMeasurementLasts) return followed.peak;
  lock.Unlock();
  Remeasure(key, workload, now);
  lock.Lock();
  const auto found = followed_.find(key);
  return found == followed_.end() ? std::nullopt : found->second.peak;
}

void LoadPeaks::NoteRise(const std::string& ns, const v1::ObjectRef& workload, absl::Time now) {
  const MutexLock lock(mutex_);
  const auto found = followed_.find(KeyFor(ns, workload));
  if (found == followed_.end() || !found->second.peak) return;
  Followed& followed = found->second;
  std::deque<Rise>& rises = followed.rises;
  // Its pods grow one by one.
  if (!rises.empty() && now - rises.back().at < kMeasurementLasts) return;
  const absl::Duration day = kWindowsInADay * window_;
  rises.push_back({now, std::exchange(followed.surged, false)});
  while (rises.size() > kMostRisesInADay || now - rises.front().at > day) rises.pop_front();
  const bool surges_again =
      rises.back().was_surge && absl::c_count_if(rises, std::mem_fn(&Rise::was_surge)) > 1;
  if (!surges_again && rises.size() < kMostRisesInADay) return;
  followed.pinned = followed.peak.value_or(CpuLoad());
  followed.pinned_until = now + day;
}

bool LoadPeaks::FollowsAnyIn(const std::string& ns) const {
  const MutexLock lock(mutex_);
  const auto first = followed_.lower_bound({.ns = ns});
  return first != followed_.end() && first->first.ns == ns;
}

std::vector<v1::ObjectRef> LoadPeaks::Update(const std::string& ns, absl::Time now) {
  std::vector<v1::ObjectRef> workloads;
  MutexLock lock(mutex_);
  ForgetUnasked(now);
  for (auto at = followed_.lower_bound({.ns = ns}); at != followed_.end() && at->first.ns == ns;
       ++at)
    workloads.push_back(at->second.workload);
  lock.Unlock();
  std::vector<v1::ObjectRef> moved;
  for (v1::ObjectRef& workload : workloads) {
    const ObjectKey key = KeyFor(ns, workload);
    Remeasure(key, workload, now);
    const MutexLock again(mutex_);
    const auto found = followed_.find(key);
    if (found == followed_.end() || IsNear(found->second.peak, found->second.announced)) continue;
    Followed& followed = found->second;
    followed.surged = followed.peak && followed.announced &&
                      TotalOf(*followed.peak) > 2 * TotalOf(*followed.announced);
    followed.announced = followed.peak;
    moved.push_back(std::move(workload));
  }
  return moved;
}

// The pass over one workload's pods must not hold up the plans of all.
void LoadPeaks::Remeasure(const ObjectKey& key, const v1::ObjectRef& workload, absl::Time now) {
  const std::optional<CpuLoad> load = measure_(key.ns, workload);
  const MutexLock lock(mutex_);
  const auto found = followed_.find(key);
  if (found == followed_.end()) return;
  Followed& followed = found->second;
  followed.measured = now;
  followed.peak = load;
  std::deque<Slot>& slots = followed.slots;
  while (!slots.empty() && now - slots.front().began > window_) slots.pop_front();
  if (!load) return;
  if (slots.empty() || now - slots.back().began >= window_ / kSlots) slots.push_back({now});
  RaiseTo(*load, slots.back().highest);
  for (const Slot& slot : slots) RaiseTo(slot.highest, *followed.peak);
  if (now >= followed.pinned_until) return;
  RaiseTo(followed.pinned, *followed.peak);
  followed.pinned = *followed.peak;
}

void LoadPeaks::ForgetUnasked(absl::Time now) {
  if (now - swept_ < absl::Hours(1)) return;
  swept_ = now;
  std::erase_if(followed_,
                [&](const auto& each) { return now - each.second.asked > kFollowedFor; });
}

}  // namespace snug::scaler
