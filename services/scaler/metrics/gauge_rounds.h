#pragma once

#include <set>
#include <utility>

#include "libs/telemetry/metrics.h"

namespace snug::scaler {

// Series that are set in rounds. One that a round leaves out is removed.
class GaugeRounds {
 public:
  void Set(Gauges& family, const prometheus::Labels& labels, double value) {
    prometheus::Gauge& gauge = family.Add(labels);
    gauge.Set(value);
    present_.emplace(&family, &gauge);
  }

  void Finish() {
    for (const Series& series : earlier_) {
      if (!present_.contains(series)) series.first->Remove(series.second);
    }
    earlier_ = std::exchange(present_, {});
  }

 private:
  using Series = std::pair<Gauges*, prometheus::Gauge*>;

  std::set<Series> earlier_;
  std::set<Series> present_;
};

}  // namespace snug::scaler
