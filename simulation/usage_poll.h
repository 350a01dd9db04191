#pragma once

#include <span>
#include <string>

#include "simulation/world.h"

// What Snug's watcher gets from metrics-server each minute, by namespace. Most of it repeats what
// the services know, and to hand them all would take most of a simulation's time.
namespace snug::simulation {

// The scaler hears of a pod at least this often.
inline constexpr Seconds kLongestSilence = 60 * kMinute;

// The first sample of each step, as the demand holds through a step and the model weighs all
// samples alike. A Job's pod gives one when it has become ready, or its first step would
// never be seen. Of replicas that have run for a while and read the same, one stands for all.
v1::UsageBatch PollForRecommender(const World& world, const std::string& ns,
                                  std::span<const Controller* const> workloads);

// The samples after an event, and those that have moved notably or reached a CPU limit.
v1::UsageBatch PollForScaler(const World& world, const std::string& ns,
                             std::span<const Controller* const> workloads);
// The scaler has lost its samples, so the next of each pod is news.
void ForgetWhatWasTold(World& world);

}  // namespace snug::simulation
