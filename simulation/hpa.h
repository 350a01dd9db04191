#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "libs/resources/size.h"

// What Kubernetes' HorizontalPodAutoscaler controller computes. No I/O.
namespace snug::simulation {

struct Hpa {
  // A `Resource` or `ContainerResource` metric.
  struct Metric {
    Resource resource = Resource::kCpu;
    // Empty for the whole pod.
    std::string container;
    // `averageUtilization` in percent if that is positive, and else `averageValue` in millicores or
    // bytes.
    int64_t utilization = 0;
    int64_t average_value = 0;
  };

  // One direction of `spec.behavior`.
  struct Rules {
    struct Policy {
      bool percent = false;
      int64_t value = 0;
      absl::Duration period;
    };
    enum class Select : uint8_t { kMax, kMin, kDisabled };

    absl::Duration stabilization;
    Select select = Select::kMax;
    std::vector<Policy> policies;
    double tolerance = 0.1;
  };

  int64_t min_replicas = 1;
  int64_t max_replicas = 1;
  std::vector<Metric> metrics;
  // Without `spec.behavior`, the controller has an older limit on scaling out.
  bool has_behavior = false;
  // The API server's defaults.
  Rules up{.policies = {{.value = 4, .period = absl::Seconds(15)},
                        {.percent = true, .value = 100, .period = absl::Seconds(15)}}};
  Rules down{.stabilization = absl::Minutes(5),
             .policies = {{.percent = true, .value = 100, .period = absl::Seconds(15)}}};
};

// One pod, as one metric sees it. Amounts are millicores or bytes.
struct PodMetric {
  // It is Pending, or, for CPU, has not been ready for a whole sample.
  bool unready = false;
  std::optional<int64_t> use;
  // From the spec. Nothing if a container that counts has none.
  std::optional<int64_t> request;
};

// Nothing if the metric cannot be computed.
std::optional<int64_t> DesiredReplicas(const Hpa& hpa, const Hpa::Metric& metric, int64_t replicas,
                                       std::span<const PodMetric> pods);

// Applies the stabilisation windows, the limits on the rate of change, and the bounds.
class HpaHistory {
 public:
  // `desired` is nothing if the metrics give no answer.
  int64_t Next(const Hpa& hpa, int64_t replicas, std::optional<int64_t> desired, absl::Time now);

 private:
  struct Entry {
    absl::Time at;
    int64_t replicas = 0;
  };

  int64_t Stabilized(const Hpa& hpa, int64_t replicas, int64_t desired, absl::Time now);
  // The most, or the fewest, that the policies of that direction allow.
  int64_t Limit(const Hpa::Rules& rules, bool up, int64_t replicas, absl::Time now) const;

  // Each with the last time that it was wished for.
  std::deque<Entry> wishes_;
  // Each with the number that it added, or took away.
  std::deque<Entry> changes_;
};

}  // namespace snug::simulation
