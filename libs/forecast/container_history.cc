#include "libs/forecast/container_history.h"

#include <algorithm>
#include <cmath>

namespace snug::forecast {
namespace {

constexpr double kFirstBucketCores = 0.01;
constexpr double kFirstBucketBytes = 1e7;
constexpr double kCpuSampleWeight = 0.1;
constexpr double kPeakWeight = 1;
constexpr double kMillicoresPerCore = 1000;

int64_t Truncate(double amount) {
  return static_cast<int64_t>(std::clamp(amount, 0.0, static_cast<double>(kLargestAmount)));
}

// Zero stays zero even if the factor is infinite.
int64_t Scale(int64_t amount, double factor) {
  return amount == 0 ? 0 : Truncate(static_cast<double>(amount) * factor);
}

}  // namespace

ContainerHistory::ContainerHistory(const Settings& settings)
    : settings_(&settings),
      cores_(kFirstBucketCores, settings.cpu.half_life),
      peak_bytes_(kFirstBucketBytes, settings.memory.half_life) {}

void ContainerHistory::AddCpu(const std::string& pod_uid, int64_t millicores, absl::Time at) {
  PodState& pod = pods_[pod_uid];
  if (millicores < 0 || at <= pod.last_cpu) return;
  pod.last_cpu = at;
  cores_.Add(static_cast<double>(millicores) / kMillicoresPerCore, kCpuSampleWeight, at);
  first_cpu_ = std::min(first_cpu_, at);
  last_cpu_ = std::max(last_cpu_, at);
  last_sample_ = std::max(last_sample_, at);
  ++cpu_samples_;
}

void ContainerHistory::AddMemory(const std::string& pod_uid, int64_t bytes, absl::Time at) {
  PodState& pod = pods_[pod_uid];
  if (bytes < 0 || at < pod.last_memory) return;
  pod.last_memory = at;
  if (OfferPeak(pod, bytes, at)) pod.usage_peak = bytes;
}

void ContainerHistory::AddOomKill(const std::string& pod_uid, int64_t bytes, absl::Time at) {
  PodState& pod = pods_[pod_uid];
  if (at < pod.window_end - settings_->memory_window) return;
  const int64_t used = std::min(std::max(bytes, pod.usage_peak), kLargestAmount);
  const int64_t needed =
      std::max(used + settings_->oom_min_bump_bytes, Scale(used, settings_->oom_bump_ratio));
  if (OfferPeak(pod, needed, at)) pod.oom_peak = needed;
}

bool ContainerHistory::OfferPeak(PodState& pod, int64_t bytes, absl::Time at) {
  const absl::Duration window = settings_->memory_window;
  last_sample_ = std::max(last_sample_, at);
  if (pod.window_end == absl::InfinitePast()) pod.window_end = at;
  if (at >= pod.window_end) {
    pod.window_end += absl::Floor(at - pod.window_end, window) + window;
    pod.usage_peak = pod.oom_peak = 0;
  } else {
    const int64_t peak = std::max(pod.usage_peak, pod.oom_peak);
    if (bytes <= peak) return false;
    // Upstream never replaces a peak of zero, and so ignores a whole window after an idle start.
    peak_bytes_.Subtract(static_cast<double>(peak), kPeakWeight, pod.window_end);
  }
  peak_bytes_.Add(static_cast<double>(bytes), kPeakWeight, pod.window_end);
  return true;
}

void ContainerHistory::ForgetPodsOtherThan(const std::set<std::string>& pod_uids) {
  std::erase_if(pods_, [&](const auto& pod) { return !pod_uids.contains(pod.first); });
}

bool ContainerHistory::Expired(absl::Time now) const {
  return now - last_sample_ >= settings_->memory_window * settings_->window_count;
}

double ContainerHistory::Confidence(absl::Duration interval) const {
  if (cpu_samples_ == 0) return 0;
  // Full confidence takes both the span and one sample for each minute of it.
  return std::min(absl::FDivDuration(last_cpu_ - first_cpu_, interval),
                  static_cast<double>(cpu_samples_) / absl::ToDoubleMinutes(interval));
}

std::optional<Estimate> ContainerHistory::EstimateFor(Resource resource) const {
  const ResourceSettings& settings = settings_->For(resource);
  const bool cpu = resource == Resource::kCpu;
  const DecayingHistogram& histogram = cpu ? cores_ : peak_bytes_;
  if (!histogram.Percentile(0)) return std::nullopt;

  const auto with_margin = [&](double percentile) {
    const double value = histogram.Percentile(percentile).value_or(0);
    const int64_t amount = Truncate(cpu ? value * kMillicoresPerCore : value);
    return std::min(amount + Scale(amount, settings_->margin), kLargestAmount);
  };
  const double confidence = Confidence(settings.confidence_interval);
  return Estimate{.target = with_margin(settings.target_percentile),
                  .lower = Scale(with_margin(settings.lower_percentile),
                                 std::pow(1 + (0.001 / confidence), -2)),
                  .upper = Scale(with_margin(settings.upper_percentile), 1 + (1 / confidence))};
}

}  // namespace snug::forecast
