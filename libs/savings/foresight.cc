#include "libs/savings/foresight.h"

#include <absl/strings/str_cat.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/pod_totals.h"
#include "libs/workloads/custom_owners.h"

namespace snug::savings {

using planner::Reason;

planner::Decision Foresee(const v1::Pod& pod, const planner::PlanInputs& inputs,
                          const cluster_state::ClusterView& view, absl::Time now) {
  const auto hold = [](const planner::Remark& why) {
    planner::Decision decision;
    decision.blocked = true;
    decision.reason = why.reason;
    decision.remarks.push_back(why);
    return decision;
  };
  if (!settings::Serves(view.settings(), "zeropod") && planner::ReportsActivity(pod))
    return hold({Reason::kOwnedElsewhere, "", "the pod is left to zeropod's own manager"});
  planner::Decision decision = PlanPod(pod, inputs, now);
  if (!decision.Disrupts()) return decision;
  rollout::PermitAnswer permit =
      RequestRestartPermit(pod, view.SiblingsUnder(inputs, now), inputs, now);
  if (const std::optional<std::string> unsafe =
          workloads::WhyEvictionIsUnsafe(pod, view.policies().WorkloadsIn(pod.meta().namespace_()));
      unsafe && decision.evicts)
    permit.wait = {Reason::kCannotEvict, "", *unsafe};
  if (!permit.wait) return decision;
  if (!IsObstacle(permit.wait->reason)) {
    decision.remarks.push_back(*permit.wait);
    return decision;
  }
  const planner::Remark refusal{
      decision.evicts ? Reason::kCannotEvict : Reason::kWouldRestart, "",
      absl::StrCat(permit.wait->detail, "; wanted: ", decision.Explain())};
  if (decision.evicts) return hold(refusal);
  // What needs no restart goes ahead.
  planner::PlanInputs refused = inputs;
  refused.may_restart = false;
  decision = PlanPod(pod, refused, now);
  decision.remarks.push_back(refusal);
  return decision;
}

bool TookAPermit(const planner::Decision& foreseen) {
  return foreseen.Disrupts() || foreseen.reason == Reason::kCannotEvict;
}

bool FaresLike(const v1::Pod& sibling, const v1::Pod& pod) {
  return !Resizes(pod, sibling) && sibling.meta().paused() == pod.meta().paused() &&
         sibling.phase() == pod.phase() && !planner::IsResizing(pod);
}

}  // namespace snug::savings
