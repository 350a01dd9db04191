#pragma once

#include <string>

#include <absl/status/status.h>
#include <prometheus/counter.h>
#include <prometheus/family.h>
#include <prometheus/gauge.h>
#include <prometheus/histogram.h>
#include <prometheus/registry.h>

namespace snug {

using Counters = prometheus::Family<prometheus::Counter>;
using Gauges = prometheus::Family<prometheus::Gauge>;

// A process's metrics. Thread-safe. Asking for a name again gives the same family.
class Registry {
 public:
  Counters& Counter(const std::string& name, const std::string& help);
  Gauges& Gauge(const std::string& name, const std::string& help);
  // Buckets from 100 microseconds to 10 seconds.
  prometheus::Histogram& Timer(const std::string& name, const std::string& help);

  // In Prometheus' text format.
  std::string Render() const;

 private:
  prometheus::Registry registry_;
};

// Counts and logs the bad input of one source, which the caller then skips.
class MalformedInput {
 public:
  MalformedInput(Registry& registry, std::string source);

  void Report(absl::string_view what, const absl::Status& why) const;

 private:
  std::string source_;
  prometheus::Counter* count_;
};

}  // namespace snug
