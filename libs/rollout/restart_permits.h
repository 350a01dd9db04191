#pragma once

#include <functional>
#include <optional>

#include "libs/planner/decision.h"
#include "libs/rollout/signs.h"

// A workload's budget for evictions, and for resizes that restart a container.
namespace snug::rollout {

// A pod that has not come back in this time no longer holds up the others.
inline constexpr absl::Duration kPermitLifetime = absl::Minutes(10);

struct Siblings {
  // All pods of the workload.
  PodList pods;
  // How many it wants, if it says.
  std::optional<int64_t> replicas;
  // Whether a pod's plan would be an eviction, once it has waited.
  std::function<bool(const v1::Pod&)> is_due;
  SignsLookup signs_of = [](const v1::Pod&) { return PodSigns(); };
  // Whether that node has gone, or its taints would keep this pod away, as when it is drained.
  std::function<bool(const std::string& node, const v1::Pod&)> is_closed_to =
      [](const std::string&, const v1::Pod&) { return false; };
  // Whether an HPA scales them on their use of CPU.
  std::function<bool()> scale_on_cpu = [] { return false; };
};

struct PermitAnswer {
  // If set, the pod does not go now. An obstacle is one that will last.
  std::optional<planner::Remark> wait;
  // If set, the pod has a permit once this is recorded.
  std::optional<v1::RestartRound> round;
};

// The first pod goes alone. The others follow once one has come back ready and with the wanted
// size, as many at a time as the budget allows. If one comes back without it, no more go for an
// hour.
[[nodiscard]] PermitAnswer RequestRestartPermit(const v1::Pod& pod, const Siblings& siblings,

                                                const planner::PlanInputs& inputs, absl::Time now);

// Takes in what has become of the pods that have had a permit.
void UpdateRound(v1::RestartRound& round, const Siblings& siblings,
                 const planner::PlanInputs& inputs, absl::Time now);

// Whether a pod that had a permit has yet to be back.
bool IsRecovering(const v1::RestartRound& round, const Siblings& siblings);

}  // namespace snug::rollout
