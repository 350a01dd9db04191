#include "simulation/outcome.h"

namespace snug::simulation {

Totals& Totals::operator+=(const Totals& other) {
  for (const auto field :
       {&Totals::cpu_core_hours, &Totals::memory_gib_hours, &Totals::pod_hours,
        &Totals::started_pod_hours, &Totals::demand_core_hours, &Totals::throttled_core_hours,
        &Totals::unserved_core_hours, &Totals::contended_core_hours, &Totals::pending_pod_hours,
        &Totals::memory_pressure_pod_hours, &Totals::hours_at_cpu_limit,
        &Totals::hours_at_memory_limit, &Totals::limits_drained})
    this->*field += other.*field;
  for (const auto field : {&Totals::oom_kills, &Totals::failed_starts, &Totals::evictions,
                           &Totals::resizes, &Totals::drains})
    this->*field += other.*field;
  return *this;
}

}  // namespace snug::simulation
