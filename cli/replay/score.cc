#include "cli/replay/score.h"

#include <algorithm>
#include <map>
#include <set>

#include "libs/forecast/settings.h"

namespace snug::cli {
namespace {

using forecast::Sample;

constexpr absl::Duration kDay = absl::Hours(24);

Sample AtLeastTheMinimums(const Sample& request) {
  const forecast::Settings vpa{.model = forecast::Model::kVpa};
  return {.at = request.at,
          .cores = std::max(request.cores.value(),
                            static_cast<double>(vpa.Minimum(Resource::kCpu)) / 1000),
          .bytes =
              std::max(request.bytes.value(), static_cast<double>(vpa.Minimum(Resource::kMemory)))};
}

// Sums over the scored part of one series.
struct Tally {
  double samples = 0;
  double cores_used = 0;
  double cores_requested = 0;
  double cores_short = 0;
  double samples_short = 0;
  double bytes_used = 0;
  double bytes_requested = 0;
  std::set<int64_t> days;
  std::set<int64_t> overrun_hours;
  std::map<int64_t, int64_t> changes_by_day;

  void Add(const Sample& use, const Sample& request, absl::Duration since_warm_up) {
    const double excess = use.cores.value() - request.cores.value();
    ++samples;
    cores_used += use.cores.value();
    cores_requested += request.cores.value();
    cores_short += std::max(excess, 0.0);
    samples_short += excess > 0 ? 1 : 0;
    bytes_used += use.bytes.value();
    bytes_requested += request.bytes.value();
    // A sample on the hour belongs to the hour that it closes.
    const absl::Duration within = since_warm_up - absl::Nanoseconds(1);
    days.insert(days.end(), within / kDay);
    if (use.bytes > request.bytes) overrun_hours.insert(absl::ToInt64Hours(within));
  }
};

Tally TallyOf(const std::vector<Sample>& usage, std::vector<Sample> requests) {
  Tally tally;
  if (requests.empty()) return tally;
  std::ranges::transform(requests, requests.begin(), AtLeastTheMinimums);
  const absl::Time start = usage.front().at + kWarmUp;
  size_t held = 0;
  for (const Sample& use : usage) {
    while (held + 1 < requests.size() && requests[held + 1].at < use.at) {
      const Sample& old = requests[held];
      const Sample& next = requests[++held];
      if (next.at >= start && (next.cores != old.cores || next.bytes != old.bytes))
        ++tally.changes_by_day[(next.at - start) / kDay];
    }
    if (use.at > start) tally.Add(use, requests[held], use.at - start);
  }
  return tally;
}

}  // namespace

Score ScoreOf(const forecast::Recording& usage, const forecast::Recording& requests) {
  Score score;
  double samples = 0;
  double cores_used = 0;
  for (const auto& [name, series] : requests) {
    const Tally tally = TallyOf(usage.at(name), series);
    if (tally.cores_used == 0 || tally.bytes_used == 0) continue;
    ++score.series;
    score.series_days += std::ssize(tally.days);
    samples += tally.samples;
    cores_used += tally.cores_used;
    score.pooled_cpu_shortfall += tally.cores_short;
    score.cpu_reserved += tally.cores_requested / tally.cores_used;
    score.memory_reserved += tally.bytes_requested / tally.bytes_used;
    score.cpu_exceeded += tally.samples_short;
    score.cpu_shortfall += tally.cores_short / tally.cores_used;
    score.overruns_per_day += static_cast<double>(tally.overrun_hours.size());
    for (const auto& [day, changes] : tally.changes_by_day) {
      score.changes_per_day += static_cast<double>(changes);
      score.most_changes_in_a_day = std::max(score.most_changes_in_a_day, changes);
    }
  }
  if (score.series == 0) return score;
  score.cpu_reserved /= static_cast<double>(score.series);
  score.memory_reserved /= static_cast<double>(score.series);
  score.cpu_shortfall /= static_cast<double>(score.series);
  score.pooled_cpu_shortfall /= cores_used;
  score.cpu_exceeded /= samples;
  score.overruns_per_day /= static_cast<double>(score.series_days);
  score.changes_per_day /= static_cast<double>(score.series_days);
  return score;
}

}  // namespace snug::cli
