#pragma once

#include "simulation/outcome.h"
#include "simulation/pod.h"

namespace snug::simulation {

// The length of each point of the scenario's timelines. It is a multiple of the step.
absl::Duration IntervalOf(const Scenario& scenario);

// Adds up one workload's outcome, from rates that hold until they are set again. They must be set
// at least once in each step.
class Meter {
 public:
  struct Rates {
    // Without `peak_demand`.
    Point::Amounts cpu;
    Point::Amounts memory;
    double pods = 0;
    double started_pods = 0;
    double pending_pods = 0;
    double throttled_cores = 0;
    double unserved_cores = 0;
    bool at_cpu_limit = false;
    bool at_memory_limit = false;
  };

  explicit Meter(const Scenario& scenario);

  void Set(const Rates& rates, Seconds now);
  // Both do nothing to the totals during the warm-up.
  void Count(int64_t Totals::* total, Seconds now);
  void Add(double Totals::* total, double amount, Seconds now);
  void CountEvent(const std::string& reason, const std::string& message, bool warning, Seconds now);
  void NoteObstacle(std::string why) { outcome_.obstacle = std::move(why); }

  WorkloadOutcome Finish();

 private:
  Point& PointAt(Seconds time);

  const Seconds start_;
  const Seconds counted_from_;
  const Seconds end_;
  const Seconds interval_;
  Rates rates_;
  Seconds since_;
  WorkloadOutcome outcome_;
};

}  // namespace snug::simulation
