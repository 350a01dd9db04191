#include "libs/planner/actions/take_back.h"

#include <absl/strings/str_cat.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/gates/api_server.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/update_mode.h"

namespace snug::planner {
namespace {

bool NeedsTakingBack(const PlanContext& context) {
  const v1::Pod& pod = context.pod;
  return IsStuck(pod, context.settings(), context.now) && ResizesInPlace(context.policy()) &&
         !HasSleeper(pod) && !IsWaking(AsItRuns(pod));
}

}  // namespace

Verdict StuckResize(const PlanContext& context, const Draft& /*draft*/) {
  if (!NeedsTakingBack(context)) return kGo;
  return HoldBack(Scope::kTargets, Reason::kInfeasible,
                  "the node cannot give the pod its new size");
}

void TakeBack(const PlanContext& context, Draft& draft) {
  const auto& [pod, inputs, now] = context;
  if (!NeedsTakingBack(context)) return;
  // The refusal is recorded first, or the next plan would ask for the same size again.
  const v1::RefusedSize* refusal = RefusalOf(pod, inputs.Record());
  if (refusal == nullptr || refusal->deferred() ||
      FromProto(refusal->requests()) != TotalRequests(pod))
    return;
  v1::Pod actual = AsItRuns(pod);
  Remarks changes;
  for (int i = 0; i < pod.containers_size(); ++i) {
    v1::Requirements& after = *actual.mutable_containers(i)->mutable_resources();
    const v1::Requirements& before = pod.containers(i).resources();
    if (!inputs.cluster_lowers_memory_limits)
      Set(*after.mutable_limits(), "memory",
          std::max(Find(after.limits(), "memory"), Find(before.limits(), "memory")));
    if (!SameSizes(before, after))
      changes.push_back({Reason::kTakenBack, pod.containers(i).name(),
                         absl::StrCat("from ", Describe(before), " back to ", Describe(after))});
  }
  if (FindRefusal(pod, actual, inputs)) return;
  draft.pod = std::move(actual);
  draft.facts.takes_back = true;
  draft.remarks.insert(draft.remarks.begin(), changes.begin(), changes.end());
}

}  // namespace snug::planner
