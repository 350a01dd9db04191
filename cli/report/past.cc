#include "cli/report/past.h"

#include "cli/cluster/past_hours.h"
#include "libs/savings/in_force.h"
#include "libs/savings/log_entries.h"

namespace snug::cli {
namespace {

// The containers' peaks in each hour, added up, from that hour's start.
Timeline::Points UseOf(const v1::SavedHistory& past, Resource resource) {
  std::map<int64_t, double> by_start;
  for (const v1::SavedContainer& container : past.containers()) {
    const absl::Duration length = absl::Milliseconds(container.hours().hour_millis());
    std::map<int64_t, double> own;
    for (const PastHour& hour : PastHoursOf(container, resource))
      own[absl::ToUnixSeconds(hour.end - length)] = hour.amount;
    for (const auto& [start, amount] : own) by_start[start] += amount;
  }
  return {by_start.begin(), by_start.end()};
}

void AddLogged(const apis::SizingLog& log, Resource resource, Timeline& timeline) {
  for (const auto& [since, sums] : log.sizes) {
    if (sums.pods <= 0) continue;
    const int64_t at = absl::ToUnixSeconds(since);
    // Before the log began, the pods had their template's request.
    if (timeline.request.empty())
      timeline.request.emplace_back(0, savings::Of(sums.templates, resource) / sums.pods);
    timeline.request.emplace_back(at, savings::Of(sums.requests, resource) / sums.pods);
    timeline.limit.emplace_back(at, savings::Of(sums.limits, resource) / sums.pods);
  }
}

}  // namespace

void AddRealisedHours(const apis::SizingLog& log, bool is_kept, absl::Time now, WorkloadRow& row) {
  if (log.sizes.empty()) return;
  const absl::Time end = is_kept || !row.totals.realised.IsZero() ? now : log.sizes.back().since;
  const apis::CpuAndMemory saved = savings::SavedHours(log, end, now);
  row.totals.realised_hours = {saved.cores, saved.bytes};
}

void AddTimelines(const v1::SavedHistory& past, const apis::SizingLog* log, absl::Time now,
                  WorkloadRow& row) {
  for (const Resource resource : kResources) {
    Timeline& timeline = row.timelines.at(static_cast<size_t>(resource));
    timeline.use = UseOf(past, resource);
    if (log != nullptr) AddLogged(*log, resource, timeline);
    const int64_t since = timeline.request.empty() ? 0 : absl::ToUnixSeconds(now);
    timeline.request.emplace_back(since, row.per_pod.requested[resource]);
    timeline.limit.emplace_back(since, row.per_pod.limits[resource]);
  }
}

}  // namespace snug::cli
