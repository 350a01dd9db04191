#include "libs/rollout/refusals.h"

#include <absl/algorithm/container.h>

#include "libs/planner/actions/resize.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/update_mode.h"
#include "libs/rollout/record_entries.h"

namespace snug::rollout {

void UpdateRefusals(const PodList& pods, const planner::PlanInputs& inputs, absl::Time now,
                    v1::SizingRecord& record) {
  EraseIf(*record.mutable_refused(), [&](const v1::RefusedSize& refused) {
    return planner::Since(refused.refused_unix_seconds(), now) >=
               FromProto(inputs.settings->retry_delay()) ||
           absl::c_none_of(pods,
                           [&](const auto& pod) { return pod->meta().uid() == refused.pod_uid(); });
  });
  for (const auto& pod : pods) {
    if (!ResizesInPlace(*inputs.policy) || !planner::IsStuck(*pod, *inputs.settings, now)) continue;
    const ResourceList requests = TotalRequests(*pod);
    const v1::RefusedSize* known = planner::RefusalOf(*pod, record);
    const v1::Pod actual = planner::AsItRuns(*pod);
    // The kubelet's verdict outlasts the spec that it was about by a moment.
    if ((known != nullptr && FromProto(known->requests()) == requests) || !Resizes(*pod, actual) ||
        (known != nullptr && TotalRequests(actual) == requests))
      continue;
    EraseIf(*record.mutable_refused(),
            [&](const auto& each) { return each.pod_uid() == pod->meta().uid(); });
    v1::RefusedSize& refused = *record.add_refused();
    refused.set_pod_uid(pod->meta().uid());
    refused.set_refused_unix_seconds(absl::ToUnixSeconds(now));
    *refused.mutable_requests() = ToProto(requests);
  }
}

}  // namespace snug::rollout
