#include "libs/rollout/refusals.h"

#include <absl/algorithm/container.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/free_on_node.h"
#include "libs/planner/gates/refused_replacement.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/update_mode.h"
#include "libs/rollout/record_entries.h"

namespace snug::rollout {

namespace {

const v1::Pod* FindPod(const PodList& pods, const std::string& uid) {
  const auto found =
      absl::c_find_if(pods, [&](const auto& pod) { return pod->meta().uid() == uid; });
  return found == pods.end() ? nullptr : found->get();
}

// A deferral is noted at once, and counts only if the size is still deferred a moment later.
bool IsOver(const v1::RefusedSize& refused, const v1::Pod& pod, const v1::Settings& settings,
            absl::Time now) {
  const absl::Duration age = planner::Since(refused.refused_unix_seconds(), now);
  if (!refused.deferred()) return age >= FromProto(settings.retry_delay());
  if (FromProto(refused.requests()) == TotalRequests(pod))
    return pod.resize_deferred_unix_seconds() == 0;
  return age < planner::KubeletLag(settings) || age >= planner::WaitForRoom(settings);
}

// Whether a pod that Snug has evicted is gone, and the workload is short of one.
bool LacksReplacement(const Siblings& siblings, const v1::RestartRound& round) {
  return std::ssize(siblings.pods) < std::min(round.pods(), siblings.replicas.value_or(0)) &&
         absl::c_any_of(
             round.permits(),
             [&](const v1::RestartPermit& permit) {
               return FindPod(siblings.pods, permit.pod_uid()) == nullptr;
             });
}

// It is noted at once, and counts only if the replacement is still missing after a while.
void UpdateRefusedReplacement(const Siblings& siblings, const v1::Settings& settings,
                              absl::Time now, v1::SizingRecord& record) {
  const bool missing = LacksReplacement(siblings, record.round());
  EraseIf(*record.mutable_refused(), [&](const v1::RefusedSize& refused) {
    const absl::Duration age = planner::Since(refused.refused_unix_seconds(), now);
    return refused.pod_uid().empty() && (age >= FromProto(settings.retry_delay()) ||
                                         (!missing && age < planner::WaitForReplacement(settings)));
  });
  if (missing &&
      absl::c_none_of(record.refused(), [](const auto& each) { return each.pod_uid().empty(); }))
    record.add_refused()->set_refused_unix_seconds(absl::ToUnixSeconds(now));
}

void Add(const v1::Pod& pod, bool deferred, absl::Time now, v1::SizingRecord& record) {
  EraseIf(*record.mutable_refused(),
          [&](const auto& each) { return each.pod_uid() == pod.meta().uid(); });
  v1::RefusedSize& refused = *record.add_refused();
  refused.set_pod_uid(pod.meta().uid());
  refused.set_refused_unix_seconds(absl::ToUnixSeconds(now));
  refused.set_deferred(deferred);
  *refused.mutable_requests() = ToProto(TotalRequests(pod));
}

}  // namespace

void UpdateRefusals(const Siblings& siblings, const planner::PlanInputs& inputs, absl::Time now,
                    v1::SizingRecord& record) {
  const PodList& pods = siblings.pods;
  UpdateRefusedReplacement(siblings, *inputs.settings, now, record);
  EraseIf(*record.mutable_refused(), [&](const v1::RefusedSize& refused) {
    if (refused.pod_uid().empty()) return false;
    const v1::Pod* pod = FindPod(pods, refused.pod_uid());
    return pod == nullptr || IsOver(refused, *pod, *inputs.settings, now);
  });
  EraseIf(*record.mutable_starved(),
          [&](const v1::StarvedPod& each) { return FindPod(pods, each.pod_uid()) == nullptr; });
  for (const auto& pod : pods) {
    if (IsOn(*inputs.policy) && pod->resize_deferred_unix_seconds() != 0) {
      const v1::RefusedSize* known = planner::RefusalOf(*pod, record);
      if ((known == nullptr || !known->deferred()) && Resizes(*pod, planner::AsItRuns(*pod)))
        Add(*pod, /*deferred=*/true, now, record);
    }
    if (!ResizesInPlace(*inputs.policy) || inputs.policy->has_katalyst() ||
        !planner::IsStuck(*pod, *inputs.settings, now))
      continue;
    const ResourceList requests = TotalRequests(*pod);
    const v1::RefusedSize* known = planner::RefusalOf(*pod, record);
    const v1::Pod actual = planner::AsItRuns(*pod);
    // The kubelet's verdict outlasts the spec that it was about by a moment.
    if ((known != nullptr && FromProto(known->requests()) == requests) || !Resizes(*pod, actual) ||
        (known != nullptr && TotalRequests(actual) == requests))
      continue;
    Add(*pod, /*deferred=*/false, now, record);
  }
}

}  // namespace snug::rollout
