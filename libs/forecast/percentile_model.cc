#include "libs/forecast/percentile_model.h"

#include <algorithm>
#include <cmath>

#include "libs/base/status.h"
#include "libs/forecast/levels.h"
#include "snug/v1/saved_history.pb.h"

namespace snug::forecast {
namespace {

constexpr double kFirstBucketCores = 0.01;
constexpr double kFirstBucketBytes = 1e7;
constexpr double kCpuSampleWeight = 0.1;
constexpr double kPeakWeight = 1;
constexpr double kMillicoresPerCore = 1000;
// Bounds the saved state. After a restart, a further pod's window starts afresh.
constexpr int kMostSavedWindows = 32;

int64_t Truncate(double amount) {
  return static_cast<int64_t>(std::clamp(amount, 0.0, static_cast<double>(kLargestAmount)));
}

// Zero stays zero even if the factor is infinite.
int64_t Scale(int64_t amount, double factor) {
  return amount == 0 ? 0 : Truncate(static_cast<double>(amount) * factor);
}

}  // namespace

PercentileModel::PercentileModel(const Settings& settings)
    : cores_(kFirstBucketCores, settings.cpu.half_life),
      peak_bytes_(kFirstBucketBytes, settings.memory.half_life) {}

void PercentileModel::AddCpu(const std::string& pod_uid, int64_t millicores, absl::Time at) {
  PodState& pod = pods_[pod_uid];
  if (at <= pod.last_cpu) return;
  pod.last_cpu = at;
  cores_.Add(static_cast<double>(millicores) / kMillicoresPerCore, kCpuSampleWeight, at);
  first_cpu_ = std::min(first_cpu_, at);
  last_cpu_ = std::max(last_cpu_, at);
  ++cpu_samples_;
}

void PercentileModel::AddMemory(const std::string& pod_uid, int64_t bytes, absl::Time at,
                                const Settings& settings) {
  PodState& pod = pods_[pod_uid];
  if (at < pod.last_memory) return;
  pod.last_memory = at;
  if (OfferPeak(pod, bytes, at, settings)) pod.usage_peak = bytes;
}

void PercentileModel::AddOomKill(const std::string& pod_uid, int64_t bytes, absl::Time at,
                                 const Settings& settings) {
  PodState& pod = pods_[pod_uid];
  if (at < pod.window_end - settings.memory_window) return;
  const int64_t needed = settings.Bumped(std::max(bytes, pod.usage_peak));
  if (OfferPeak(pod, needed, at, settings)) pod.oom_peak = needed;
}

bool PercentileModel::OfferPeak(PodState& pod, int64_t bytes, absl::Time at,
                                const Settings& settings) {
  const absl::Duration window = settings.memory_window;
  if (pod.window_end == absl::InfinitePast()) pod.window_end = at;
  if (at >= pod.window_end) {
    pod.window_end += absl::Floor(at - pod.window_end, window) + window;
    pod.usage_peak = pod.oom_peak = 0;
  } else {
    const int64_t peak = std::max(pod.usage_peak, pod.oom_peak);
    // Upstream never replaces a peak of zero, so the recommender passes on no sample of zero.
    if (bytes <= peak || peak == 0) return false;
    peak_bytes_.Subtract(static_cast<double>(peak), kPeakWeight, pod.window_end);
  }
  peak_bytes_.Add(static_cast<double>(bytes), kPeakWeight, pod.window_end);
  return true;
}

void PercentileModel::ForgetPodsOtherThan(const std::set<std::string>& pod_uids) {
  std::erase_if(pods_, [&](const auto& pod) { return !pod_uids.contains(pod.first); });
}

double PercentileModel::Confidence(absl::Duration interval) const {
  if (cpu_samples_ == 0) return 0;
  // Full confidence takes both the span and one sample for each minute of it.
  return std::min(absl::FDivDuration(last_cpu_ - first_cpu_, interval),
                  static_cast<double>(cpu_samples_) / absl::ToDoubleMinutes(interval));
}

std::optional<Estimate> PercentileModel::EstimateFor(Resource resource,
                                                     const Settings& settings) const {
  const ResourceSettings& own = settings.For(resource);
  if (!Percentile(resource, 0)) return std::nullopt;

  const auto with_margin = [&](double percentile) {
    const int64_t amount = Percentile(resource, percentile).value_or(0);
    return std::min(amount + Scale(amount, settings.margin), kLargestAmount);
  };
  const double confidence = Confidence(own.confidence_interval);
  return Estimate{
      .target = with_margin(own.target_percentile),
      .lower = Scale(with_margin(own.lower_percentile), std::pow(1 + (0.001 / confidence), -2)),
      .upper = Scale(with_margin(own.upper_percentile), 1 + (1 / confidence))};
}

std::optional<int64_t> PercentileModel::Percentile(Resource resource, double fraction) const {
  const bool cpu = resource == Resource::kCpu;
  const std::optional<double> value = (cpu ? cores_ : peak_bytes_).Percentile(fraction);
  if (!value) return std::nullopt;
  return Truncate(cpu ? *value * kMillicoresPerCore : *value);
}

void PercentileModel::Merge(const PercentileModel& other) {
  cores_.Merge(other.cores_);
  peak_bytes_.Merge(other.peak_bytes_);
  first_cpu_ = std::min(first_cpu_, other.first_cpu_);
  last_cpu_ = std::max(last_cpu_, other.last_cpu_);
  cpu_samples_ += other.cpu_samples_;
  pods_.insert(other.pods_.begin(), other.pods_.end());
}

void PercentileModel::Unite(const PercentileModel& other) {
  if (other.first_cpu_ > last_cpu_ || first_cpu_ > other.last_cpu_) return Merge(other);
  if (other.cpu_samples_ > cpu_samples_) *this = other;
}

void PercentileModel::Save(v1::SavedPercentileModel& saved) const {
  cores_.Save(*saved.mutable_cores());
  peak_bytes_.Save(*saved.mutable_peak_bytes());
  if (cpu_samples_ > 0) {
    saved.set_cpu_samples(cpu_samples_);
    saved.set_first_cpu_unix_millis(absl::ToUnixMillis(first_cpu_));
    saved.set_last_cpu_unix_millis(absl::ToUnixMillis(last_cpu_));
  }
  for (const auto& [uid, pod] : pods_) {
    if (saved.windows_size() == kMostSavedWindows) break;
    if (pod.window_end == absl::InfinitePast()) continue;
    v1::SavedPercentileModel::Window& window = *saved.add_windows();
    window.set_pod_uid(uid);
    window.set_end_unix_millis(absl::ToUnixMillis(pod.window_end));
    window.set_usage_peak_bytes(pod.usage_peak);
    window.set_oom_peak_bytes(pod.oom_peak);
  }
}

absl::Status PercentileModel::Restore(const v1::SavedPercentileModel& saved) {
  SNUG_RETURN_IF_ERROR(cores_.Restore(saved.cores()));
  SNUG_RETURN_IF_ERROR(peak_bytes_.Restore(saved.peak_bytes()));
  if (saved.cpu_samples() > 0) {
    cpu_samples_ = std::min(saved.cpu_samples(), kLargestAmount);
    first_cpu_ = absl::FromUnixMillis(saved.first_cpu_unix_millis());
    last_cpu_ = absl::FromUnixMillis(saved.last_cpu_unix_millis());
    if (last_cpu_ < first_cpu_) return Invalid("its last sample is before its first");
  }
  for (const v1::SavedPercentileModel::Window& window : saved.windows()) {
    pods_[window.pod_uid()] = {.window_end = absl::FromUnixMillis(window.end_unix_millis()),
                               .usage_peak = window.usage_peak_bytes(),
                               .oom_peak = window.oom_peak_bytes()};
  }
  return absl::OkStatus();
}

}  // namespace snug::forecast
