// Simulates one fleet under one policy, so that the process's peak of memory is that policy's.

#include <sys/resource.h>

#include <iostream>
#include <map>

#include <absl/strings/str_format.h>

#include "libs/base/status.h"
#include "libs/base/time.h"
#include "libs/runtime/flags.h"
#include "libs/telemetry/log.h"
#include "simulation/simulate.h"
#include "tools/worlds/generator.h"

int main(int argc, char** argv) {
  using snug::simulation::Policy;
  const std::map<std::string, Policy> policies{
      {"unchanged", Policy::kUnchanged}, {"vpa", Policy::kVpa}, {"snug", Policy::kSnug}};
  int64_t workloads = 1000;
  auto policy = policies.find("snug");
  snug::runtime::Flags flags("snug-simulate-bench",
                             "Times the simulation of eight days of a fleet.");
  flags.Add("--workloads", workloads, 1, 100'000, "How many the fleet has");
  flags.Add("--policy", "unchanged|vpa|snug", "snug", "What sizes its pods",
            [&](const std::string& name) {
              policy = policies.find(name);
              return policy == policies.end() ? snug::Invalid("not unchanged, vpa or snug")
                                              : absl::OkStatus();
            });
  if (const std::optional<int> code = flags.Parse(argc, argv)) return *code;
  snug::log::Configure("snug-simulate-bench", snug::log::Level::kError, snug::log::Format::kText);

  const snug::simulation::Scenario fleet = snug::worlds::MakeFleet(workloads);
  const snug::Instant started = snug::Instant::Now();
  const snug::simulation::Totals totals = Simulate(fleet, policy->second).totals;
  const double seconds = absl::ToDoubleSeconds(snug::Instant::Now() - started);
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  std::cout << absl::StrFormat(
      "%5d workloads, %-9s  %6.1f s  %4d MiB  (%.0f pods, %d resizes)\n", workloads, policy->first,
      seconds, usage.ru_maxrss / 1024,
      totals.pod_hours / absl::ToDoubleHours(fleet.End() - fleet.start - fleet.warm_up),
      totals.resizes);
}
