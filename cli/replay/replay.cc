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

Sample TargetAt(absl::Time hour, const forecast::WorkloadHistory& history) {
  const forecast::AdviceList advice = Advise(history, v1::SizingPolicy::default_instance());
  const auto amount = [&](Resource resource) {
    return static_cast<double>(
        ToAmount(resource, Find(advice[0].target(), NameOf(resource)).value_or(Quantity())));
  };
  return {.at = hour, .cores = amount(Resource::kCpu) / 1000, .bytes = amount(Resource::kMemory)};
}

std::vector<Sample> ReplaySeries(const std::vector<Sample>& samples,
                                 const forecast::Settings& settings) {
  forecast::WorkloadHistory history;
  forecast::ContainerHistory& container = history.try_emplace("app", settings).first->second;
  const absl::Duration step = UsualStep(samples);
  std::vector<Sample> targets;
  auto next = samples.begin();
  for (absl::Time hour =
           absl::UnixEpoch() + absl::Ceil(next->at - absl::UnixEpoch(), settings.hour);
       hour < samples.back().at; hour += settings.hour) {
    for (; next != samples.end() && next->at <= hour; ++next) {
      container.AddRecorded(*next, step);
      container.Refresh(next->at);
    }
    container.Refresh(hour);
    targets.push_back(TargetAt(hour, history));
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
