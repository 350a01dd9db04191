#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "libs/forecast/histogram.h"
#include "libs/forecast/settings.h"

namespace snug::forecast {

// No estimate exceeds this; an upper bound without any confidence equals it.
inline constexpr int64_t kLargestAmount = 100'000'000'000'000;

// In millicores or bytes.
struct Estimate {
  int64_t target = 0;
  int64_t lower = 0;
  int64_t upper = 0;
};

// What the containers of one name, in all pods of one workload, have used. A sample that is
// negative, repeated or out of order is ignored. `settings` must outlive the history.
class ContainerHistory {
 public:
  explicit ContainerHistory(const Settings& settings);

  void AddCpu(const std::string& pod_uid, int64_t millicores, absl::Time at);
  void AddMemory(const std::string& pod_uid, int64_t bytes, absl::Time at);
  // Counts as a peak somewhat above `bytes`. Repeats at one size do not compound.
  void AddOomKill(const std::string& pod_uid, int64_t bytes, absl::Time at);

  // Frees what is kept per pod. What those pods used stays in the history.
  void ForgetPodsOtherThan(const std::set<std::string>& pod_uids);
  bool Expired(absl::Time now) const;

  // Nothing without samples: an empty history means unknown, not zero.
  std::optional<Estimate> EstimateFor(Resource resource) const;

 private:
  struct PodState {
    absl::Time last_cpu = absl::InfinitePast();
    absl::Time last_memory = absl::InfinitePast();
    absl::Time window_end = absl::InfinitePast();
    int64_t usage_peak = 0;
    int64_t oom_peak = 0;
  };

  // True if `bytes` is now the peak of the pod's window.
  bool OfferPeak(PodState& pod, int64_t bytes, absl::Time at);
  double Confidence(absl::Duration interval) const;

  const Settings* settings_;
  DecayingHistogram cores_;
  DecayingHistogram peak_bytes_;
  absl::Time first_cpu_ = absl::InfiniteFuture();
  absl::Time last_cpu_ = absl::InfinitePast();
  absl::Time last_sample_ = absl::InfinitePast();
  int64_t cpu_samples_ = 0;
  std::map<std::string, PodState> pods_;
};

}  // namespace snug::forecast
