#include "cli/simulate/time_grid.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <map>

namespace snug::cli {
namespace {

int64_t Rounded(absl::Duration span, absl::Duration unit) {
  return std::llround(absl::FDivDuration(span, unit));
}

// The steps that the time from `from` to `until` stands for: those whose middle it covers, or else
// the one that its own middle is in.
std::pair<int64_t, int64_t> StepsOf(const TimeGrid& grid, absl::Time from, absl::Time until) {
  int64_t first = Rounded(from - grid.start, grid.step);
  int64_t end = Rounded(until - grid.start, grid.step);
  if (first == end) {
    first = absl::Floor(from + (until - from) / 2 - grid.start, grid.step) / grid.step;
    end = first + 1;
  }
  return {std::max<int64_t>(first, 0), std::min(end, grid.steps)};
}

}  // namespace

absl::Duration UsualInterval(std::span<const Samples> series, absl::Duration otherwise) {
  std::map<int64_t, size_t> by_seconds;
  size_t total = 0;
  for (const Samples samples : series) {
    for (size_t i = 1; i < samples.size(); ++i, ++total)
      ++by_seconds[Rounded(samples[i].at - samples[i - 1].at, absl::Seconds(1))];
  }
  for (size_t seen = 0; const auto& [seconds, count] : by_seconds) {
    seen += count;
    if (2 * seen >= total) return absl::Seconds(std::max<int64_t>(seconds, 1));
  }
  return otherwise;
}

TimeGrid TimeGrid::Covering(std::span<const Samples> series, absl::Duration interval) {
  constexpr absl::Duration kMinute = absl::Minutes(1);
  absl::Time first = absl::InfiniteFuture();
  absl::Time last = absl::InfinitePast();
  for (const Samples samples : series) {
    first = std::min(first, samples.front().at);
    last = std::max(last, samples.back().at);
  }
  // An export of whole days has a sample at both ends, and the first is of the day before.
  if ((last - first) % absl::Hours(24) != absl::ZeroDuration()) first -= interval;
  TimeGrid grid;
  grid.step = kMinute * std::clamp<int64_t>(Rounded(interval, kMinute), 1, 5);
  grid.start = absl::UnixEpoch() + kMinute * Rounded(first - absl::UnixEpoch(), kMinute);
  grid.steps = Rounded(last - grid.start, grid.step);
  return grid;
}

simulation::Demand TimeGrid::Resample(Samples samples, absl::Duration interval) const {
  const std::vector unknown(static_cast<size_t>(steps), std::numeric_limits<double>::quiet_NaN());
  simulation::Demand demand{.cores = unknown, .bytes = unknown};
  std::vector<double> counts(unknown.size());
  absl::Time before = absl::InfinitePast();
  for (const forecast::Sample& sample : samples) {
    // A sample that is a little late leaves no gap.
    const bool follows = sample.at - before < 1.5 * interval;
    const auto [first, end] = StepsOf(*this, follows ? before : sample.at - interval, sample.at);
    before = sample.at;
    for (auto i = static_cast<size_t>(first); std::cmp_less(i, end); ++i) {
      if (sample.bytes) demand.bytes[i] = std::fmax(demand.bytes[i], sample.bytes.value());
      if (!sample.cores) continue;
      const double mean = ++counts[i] == 1 ? 0 : demand.cores[i];
      demand.cores[i] = mean + ((sample.cores.value() - mean) / counts[i]);
    }
  }
  return demand;
}

}  // namespace snug::cli
