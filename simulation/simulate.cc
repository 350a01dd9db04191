#include "simulation/simulate.h"

#include <memory>

#include "simulation/snug_autoscaler.h"
#include "simulation/upstream_vpa.h"

namespace snug::simulation {

Outcome Simulate(const Scenario& scenario, Policy policy, const Observer& observer) {
  constexpr Seconds kHour = 60 * kMinute;
  std::unique_ptr<Autoscaler> autoscaler;
  World::Hooks hooks{.observe = observer.on_happening};
  if (policy != Policy::kUnchanged) hooks.admit = [&](Pod& pod) { autoscaler->Admit(pod); };
  World world(scenario, std::move(hooks));
  if (policy == Policy::kVpa) autoscaler = MakeUpstreamVpa(world);
  if (policy == Policy::kSnug) autoscaler = MakeSnug(world);

  while (world.Advance()) {
    if (autoscaler) autoscaler->Poll();
    world.Step();
    if (autoscaler) {
      autoscaler->React();
    } else {
      world.TakeChanges();
    }
    if (observer.on_minute && world.IsTimeToPoll()) observer.on_minute(world);
    if (observer.on_progress && world.now() % kHour == 0) {
      observer.on_progress(absl::FDivDuration(absl::FromUnixSeconds(world.now()) - scenario.start,
                                              scenario.End() - scenario.start));
    }
  }
  if (observer.on_progress) observer.on_progress(1);
  return world.Finish();
}

}  // namespace snug::simulation
