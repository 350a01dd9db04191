#pragma once

#include "libs/planner/step.h"

// Some pods are admitted at more than they then shrink to. If a node was added for one, its shrink
// lets the node autoscaler drain that node, and the pod's replacement needs a new one again.
namespace snug::planner {

inline bool HadToWaitForANode(const v1::Pod& pod) {
  // A scheduler that has a node takes a moment, and no new node is this quick.
  constexpr int64_t kLongestSchedulingSeconds = 20;
  const int64_t created = pod.meta().created_unix_seconds();
  return created != 0 && pod.started_unix_seconds() - created > kLongestSchedulingSeconds;
}

// A pod that joins its group only after admission is admitted at the whole workload's size. It must
// follow its group's advice in the end, so this only slows that cycle.
inline Verdict JoinedItsGroupOnANewNode(const PlanContext& context, const Draft& /*draft*/) {
  const auto& [pod, inputs, now] = context;
  const absl::Time until = absl::FromUnixSeconds(pod.meta().created_unix_seconds()) +
                           FromProto(context.settings().retry_delay());
  if (!inputs.group || inputs.group->known_at_creation || inputs.ignore_waits || now >= until ||
      !HadToWaitForANode(pod))
    return kGo;
  return HoldBack(Scope::kShrinks, Reason::kStartingUp,
                  "the pod had to wait for a node, and so would its replacement after a drain",
                  until);
}

}  // namespace snug::planner
