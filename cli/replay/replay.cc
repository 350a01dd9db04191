#include "cli/replay/replay.h"

#include <algorithm>

#include "libs/forecast/advice.h"

namespace snug::cli {
namespace {

using forecast::Sample;

// The median, which gaps do not move.
absl::Duration UsualStep(const std::vector<Sample>& samples) {
  if (samples.size() < 2) return absl::Minutes(1);
  std::vector<absl::Duration> steps;
  steps.reserve(samples.size());
  for (size_t i = 1; i < samples.size(); ++i) steps.push_back(samples[i].at - samples[i - 1].at);
  const auto middle = steps.begin() + (std::ssize(steps) / 2);
  std::ranges::nth_element(steps, middle);
  return *middle;
}

Sample TargetAt(absl::Time at, const forecast::WorkloadHistory& history) {
  const forecast::AdviceList advice = Advise(history, v1::SizingPolicy::default_instance());
  const auto amount = [&](Resource resource) {
    return static_cast<double>(
        ToAmount(resource, Find(advice[0].target(), NameOf(resource)).value_or(Quantity())));
  };
  return {.at = at, .cores = amount(Resource::kCpu) / 1000, .bytes = amount(Resource::kMemory)};
}

std::vector<Sample> ReplaySeries(const std::vector<Sample>& samples,
                                 const forecast::Settings& settings) {
  forecast::WorkloadHistory history;
  forecast::ContainerHistory& container = history.try_emplace("app", settings).first->second;
  const absl::Duration step = UsualStep(samples);
  std::vector<Sample> targets;
  absl::Time hour =
      absl::UnixEpoch() + absl::Ceil(samples.front().at - absl::UnixEpoch(), settings.hour);
  const auto refresh = [&](absl::Time at) {
    const bool moved = container.Refresh(at);
    const bool on_the_hour = at == hour;
    if (on_the_hour) hour += settings.hour;
    // Upstream's target drifts with every sample, and its updater acts on little of that.
    if (settings.model == forecast::Model::kVpa ? on_the_hour : moved || targets.empty()) {
      targets.push_back(TargetAt(at, history));
    } else if (on_the_hour) {
      targets.push_back({.at = at, .cores = targets.back().cores, .bytes = targets.back().bytes});
    }
  };
  for (const Sample& sample : samples) {
    while (hour < sample.at) refresh(hour);
    // A target would hold for nothing after the last one.
    if (&sample == &samples.back()) break;
    container.AddRecorded(sample, step);
    refresh(sample.at);
  }
  return targets;
}

}  // namespace

forecast::Recording Replay(const forecast::Recording& usage, const forecast::Settings& settings) {
  forecast::Recording targets;
  for (const auto& [name, samples] : usage) {
    if (!samples.empty()) targets[name] = ReplaySeries(samples, settings);
  }
  return targets;
}

}  // namespace snug::cli
