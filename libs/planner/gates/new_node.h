#pragma once

#include <algorithm>

#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/step.h"

namespace snug::planner {

// Some pods are admitted at more than they then shrink to. If a node was added for one, its shrink
// lets the node autoscaler drain that node, and the pod's replacement needs a new one again.
inline Verdict WaitedForItsNode(const PlanContext& context, const Draft& /*draft*/) {
  // A scheduler that has a node takes a moment, and no new node is this quick.
  constexpr int64_t kLongestSchedulingSeconds = 20;
  const auto& [pod, inputs, now] = context;
  const int64_t created = pod.meta().created_unix_seconds();
  const absl::Time until =
      absl::FromUnixSeconds(created) + FromProto(context.settings().retry_delay());
  const bool comes_larger = std::ranges::any_of(inputs.other_owners, IsCpuTarget) ||
                            (inputs.group && !inputs.group->known_at_creation);
  if (!comes_larger || inputs.ignore_waits || now >= until ||
      pod.started_unix_seconds() - created <= kLongestSchedulingSeconds)
    return kGo;
  return HoldBack(Scope::kShrinks, Reason::kStartingUp,
                  "the pod had to wait for a node, and so would its replacement after a drain",
                  until);
}

}  // namespace snug::planner
