#include "libs/planner/bounds/free_on_node.h"

#include <algorithm>
#include <iterator>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/headroom.h"
#include "libs/planner/conditions.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"
#include "libs/resources/update_mode.h"

namespace snug::planner {
namespace {

bool IsDeferred(const v1::Pod& pod) { return pod.resize_deferred_unix_seconds() != 0; }

bool RequestsMore(const v1::Pod& pod, const v1::Pod& planned) {
  if (!Grows(pod, planned)) return false;
  const ResourceList before = ChargedRequests(pod);
  const ResourceList after = ChargedRequests(planned);
  return std::ranges::any_of(kResources, [&](Resource resource) {
    return FindOrZero(after, NameOf(resource)) > FindOrZero(before, NameOf(resource));
  });
}

Ceilings FreeCeilings(const PlanContext& context) {
  const auto& [pod, inputs, now] = context;
  // The kubelet has the last word, even if the node seems to have room.
  const v1::RefusedSize* refusal = RefusalOf(pod, inputs.Record());
  const bool refused =
      refusal != nullptr && refusal->deferred() &&
      Since(refusal->refused_unix_seconds(), now) >= KubeletLag(context.settings());
  const std::optional<NodeRoom> room = refused ? NodeRoom() : inputs.room_on_node();
  Ceilings ceilings;
  for (const Resource resource : kResources) {
    if (!room || (!refused && !room->allocatable.contains(NameOf(resource)))) continue;
    // Such a pod's request could go back only with its limit.
    if (resource == Resource::kMemory && IsDeferred(pod) && !inputs.cluster_lowers_memory_limits &&
        QosClassOf(pod) == QosClass::kGuaranteed)
      continue;
    ceilings.push_back({.resource = resource,
                        .most = FindOrZero(room->left, NameOf(resource)),
                        .reason = Reason::kNodeFull,
                        .source = "node " + pod.node_name()});
  }
  return ceilings;
}

// A resize that somebody else has asked for is theirs to withdraw.
bool MayWithdraw(const PlanContext& context, const Draft& draft) {
  return ReportsActivity(context.pod) || (UnderPolicy(context, draft) && IsOn(context.policy()) &&
                                          context.policy().mode() != v1::UPDATE_MODE_INITIAL);
}

void KeepSizes(const v1::Pod& from, v1::Pod& planned) {
  for (int i = 0; i < from.containers_size(); ++i)
    *planned.mutable_containers(i)->mutable_resources() = from.containers(i).resources();
}

// Where the cluster lowers no memory limit, one that waits with the request must stay.
void KeepMemoryLimits(const v1::Pod& pod, v1::Pod& planned) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    QuantityMap& limits = *planned.mutable_containers(i)->mutable_resources()->mutable_limits();
    Set(limits, "memory",
        std::max(Find(limits, "memory"), Find(pod.containers(i).resources().limits(), "memory")));
  }
}

}  // namespace

void TakeWhatIsLeftOnNode(const PlanContext& context, Draft& draft) {
  const auto& [pod, inputs, now] = context;
  if (pod.node_name().empty() || (!IsDeferred(pod) && !Grows(pod, draft.pod))) return;
  if (IsDeferred(pod) && !Resizes(pod, draft.pod) && !MayWithdraw(context, draft)) return;
  const v1::Pod actual = IsDeferred(pod) ? AsItRuns(pod) : pod;
  if (!RequestsMore(actual, draft.pod)) return;
  Ceilings ceilings = FreeCeilings(context);
  if (!FindExcess(ceilings, actual, draft.pod)) return;

  // Snug may soon be gone, so a pod that is being restored leaves its whole size with the kubelet,
  // after it has taken any part that fits.
  const bool restores =
      inputs.restore != v1::RESTORE_UNSPECIFIED && draft.holds.Has(Scope::kPolicy);
  if (restores && !IsDeferred(pod)) return;
  const std::optional<Draft> whole_size = restores ? std::optional(draft) : std::nullopt;

  const v1::Pod wanted = draft.pod;
  // A limit that was to shrink may now stay, and no longer pay for one that grows.
  std::ranges::move(inputs.headroom({.wanted = &wanted,
                                     .trigger = inputs.trigger,
                                     .urgent = draft.facts.urgent,
                                     .rescues = draft.facts.rescues}),
                    std::back_inserter(ceilings));
  StayWithin(ceilings, inputs.limit_ranges, actual, draft);
  RaiseLimitsAlone(wanted, ceilings, context, draft);
  // Katalyst's sizes are taken whole or not at all.
  const bool whole = UnderKatalyst(context, draft) && !ReportsActivity(pod);
  if (whole || (!inputs.may_restart && Restarts(actual, draft.pod, now))) {
    KeepSizes(actual, draft.pod);
    draft.canary.Clear();
  }
  if (whole_size && !RequestsMore(actual, draft.pod)) {
    draft = *whole_size;
    return;
  }
  RememberShortfall(actual, wanted, draft.pod);
  if (!IsDeferred(pod)) return;
  if (!inputs.cluster_lowers_memory_limits) KeepMemoryLimits(pod, draft.pod);
  if (!Resizes(pod, draft.pod)) return;
  draft.facts.takes_back = !Restarts(actual, draft.pod, now);
  draft.facts.urgent = true;
  draft.Note({ReportsActivity(pod) ? Reason::kWokeUp : Reason::kTakenBack, "",
              "the pod takes as much as fits"});
}

bool FitsOnNode(const v1::Pod& pod, const v1::Pod& planned, const PlanContext& context) {
  return !RequestsMore(pod, planned) || !FindExcess(FreeCeilings(context), pod, planned);
}

absl::Duration KubeletLag(const v1::Settings& settings) {
  return std::min(FromProto(settings.deferral_timeout()), absl::Seconds(5));
}

absl::Duration WaitForRoom(const v1::Settings& settings) {
  return std::max(FromProto(settings.deferral_timeout()),
                  FromProto(settings.canary_window()) + absl::Seconds(10));
}

bool HasWaitedForRoom(const PlanContext& context) {
  return context.inputs.ignore_waits ||
         std::ranges::any_of(context.inputs.Record().starved(), [&](const v1::StarvedPod& each) {
           return each.pod_uid() == context.pod.meta().uid() &&
                  Since(each.since_unix_seconds(), context.now) >= WaitForRoom(context.settings());
         });
}

}  // namespace snug::planner
