#include "libs/planner/actions/shrink_to_schedule.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/bounds/headroom.h"
#include "libs/planner/gates/api_server.h"
#include "libs/planner/gates/pod_state.h"
#include "libs/planner/original_size.h"
#include "libs/resources/first_size.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/update_mode.h"

namespace snug::planner {
namespace {

bool LowersMemoryLimit(const v1::Pod& pod, const v1::Pod& planned) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    if (SizeOf(planned.containers(i).resources(), Resource::kMemory).limit <
        SizeOf(pod.containers(i).resources(), Resource::kMemory).limit)
      return true;
  }
  return false;
}

// One container may have gained less than another has given up.
bool IsLargerThanItsTemplate(const v1::Pod& pod) {
  const ResourceList first = TotalRequests(WithFirstSizes(pod));
  return absl::c_any_of(TotalRequests(pod), [&](const auto& request) {
    return request.second > FindOrZero(first, request.first);
  });
}

}  // namespace

void ShrinkToSchedule(const PlanContext& context, Draft& draft) {
  const auto& [pod, inputs, now] = context;
  if (!IsUnschedulable(pod, context.settings(), now) || !IsOn(context.policy()) || inputs.stale)
    return;
  if (context.policy().mode() == v1::UPDATE_MODE_INITIAL && !IsLargerThanItsTemplate(pod)) return;
  const v1::Pod least = WithoutGrowth(draft.pod);
  if (!Resizes(least, draft.pod)) return;
  Ceilings ceilings = inputs.headroom({&draft.pod, inputs.trigger});
  std::erase_if(ceilings, [](const Ceiling& each) {
    return each.reason != Reason::kNodeFull && each.reason != Reason::kNodeSize;
  });
  if (!FindExcess(ceilings, least, draft.pod)) return;

  Draft fitted{.pod = draft.pod};
  StayWithin(ceilings, inputs.limit_ranges, least, fitted);
  RaiseLimitsAlone(draft.pod, ceilings, context, fitted);
  if (!Resizes(pod, fitted.pod) || FindRefusal(pod, fitted.pod, inputs) ||
      (!inputs.cluster_lowers_memory_limits && LowersMemoryLimit(pod, fitted.pod)))
    return;
  draft.StartOver(std::move(fitted.pod));
  draft.facts.takes_back = draft.facts.urgent = true;
  draft.Note({Reason::kTakenBack, "",
              absl::StrCat("no node has room for ", Describe(TotalRequests(pod)),
                           ", so it requests ", Describe(TotalRequests(draft.pod)))});
}

}  // namespace snug::planner
