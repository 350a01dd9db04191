#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "libs/forecast/histogram.h"
#include "libs/forecast/settings.h"

namespace snug::v1 {
class SavedPercentileModel;
}  // namespace snug::v1

namespace snug::forecast {

// Upstream VPA's model, `--model vpa`: a percentile of a decaying histogram, plus a margin. A
// sample that is repeated or out of order is ignored.
class PercentileModel {
 public:
  explicit PercentileModel(const Settings& settings);

  void AddCpu(const std::string& pod_uid, int64_t millicores, absl::Time at);
  void AddMemory(const std::string& pod_uid, int64_t bytes, absl::Time at,
                 const Settings& settings);
  // Counts as a peak somewhat above `bytes`. Repeats at one size do not compound.
  void AddOomKill(const std::string& pod_uid, int64_t bytes, absl::Time at,
                  const Settings& settings);

  // Frees what is kept per pod. What those pods used stays in the histograms.
  void ForgetPodsOtherThan(const std::set<std::string>& pod_uids);

  // Both are nothing without samples.
  std::optional<Estimate> EstimateFor(Resource resource, const Settings& settings) const;
  std::optional<int64_t> Percentile(Resource resource, double fraction) const;

  void Merge(const PercentileModel& other);
  // A histogram cannot tell which samples it shares, so of two that overlap the fuller one stays.
  void Unite(const PercentileModel& other);
  void Save(v1::SavedPercentileModel& saved) const;
  absl::Status Restore(const v1::SavedPercentileModel& saved);

 private:
  struct PodState {
    absl::Time last_cpu = absl::InfinitePast();
    absl::Time last_memory = absl::InfinitePast();
    absl::Time window_end = absl::InfinitePast();
    int64_t usage_peak = 0;
    int64_t oom_peak = 0;
  };

  // True if `bytes` is now the peak of the pod's window.
  bool OfferPeak(PodState& pod, int64_t bytes, absl::Time at, const Settings& settings);
  double Confidence(absl::Duration interval) const;

  DecayingHistogram cores_;
  DecayingHistogram peak_bytes_;
  absl::Time first_cpu_ = absl::InfiniteFuture();
  absl::Time last_cpu_ = absl::InfinitePast();
  int64_t cpu_samples_ = 0;
  std::map<std::string, PodState> pods_;
};

}  // namespace snug::forecast
