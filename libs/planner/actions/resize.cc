#include "libs/planner/actions/resize.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/bounds/free_on_node.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"
#include "libs/resources/whole_pod.h"

namespace snug::planner {
namespace {

// The kernel rounds CPU, so the allocation is the better guide if it is still that of the old size.
Size SizeInForce(const v1::Container& container, Resource resource, bool old_allocation,
                 bool guaranteed) {
  Size size = SizeOf(container.resources(), resource);
  const Size in_force = SizeOf(container.in_force(), resource);
  const std::optional<Quantity> allocated =
      old_allocation ? Find(container.allocated(), NameOf(resource)) : std::nullopt;
  if (allocated || in_force.request) size.request = allocated ? allocated : in_force.request;
  if (size.limit && in_force.limit)
    size.limit = guaranteed ? size.request : std::max(size.request, in_force.limit);
  return size;
}

}  // namespace

void DropImpossibleResize(const PlanContext& context, Draft& draft) {
  if (!Resizes(*draft.awake, draft.pod)) return;
  // Checked at waking sizes, so that no sleeper remembers a size that it could not wake to.
  std::optional<Remark> obstacle =
      context.running() ? WhyNotInPlace(context.pod, context.inputs) : std::nullopt;
  if (!obstacle) obstacle = FindViolation(draft.pod, context.inputs.limit_ranges);
  if (!obstacle) return;
  const Remarks said = draft.remarks;
  draft.StartOver(*draft.awake);
  if (const Hold* refused = draft.holds.On(Scope::kAdvisedSizes)) draft.Note(refused->why);
  draft.Note(*obstacle);
  for (const Remark& remark : said) {
    if (IsChange(remark.reason))
      draft.Note({obstacle->reason, remark.container, "does not go " + remark.detail});
  }
}

void AwaitDeferredResize(const PlanContext& context, Draft& draft) {
  const v1::Pod& pod = context.pod;
  const int64_t since = pod.resize_deferred_unix_seconds();
  if (since == 0 || Since(since, context.now) <= KubeletLag(context.settings()) ||
      Resizes(pod, draft.pod) || draft.facts.awaits.Has(Awaited::kKubelet) ||
      draft.facts.awaits.Has(Awaited::kRoom))
    return;
  draft.Note(
      {Reason::kNodeFull, "",
       absl::StrCat("node ", pod.node_name(), " has no room for ", Describe(TotalRequests(pod)))});
}

bool Restarts(const v1::Pod& pod, const v1::Pod& planned, absl::Time now) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& container = pod.containers(i);
    for (const Resource resource : kResources) {
      if (RestartsFor(container, resource) && !WasJustKilled(container, now) &&
          SizeOf(container.resources(), resource) !=
              SizeOf(planned.containers(i).resources(), resource))
        return true;
    }
  }
  return false;
}

std::optional<Remark> WhyNotInPlace(const v1::Pod& pod, const PlanInputs& inputs) {
  if (inputs.resize_rejected)
    return Remark{Reason::kCannotResize, "", "the API server refuses to resize the pod"};
  if (!inputs.cluster_resizes)
    return Remark{Reason::kCannotResize, "", "this cluster does not resize pods in place"};
  if (IsOneContainerForAll(pod) && !inputs.cluster_resizes_pod_level)
    return Remark{Reason::kCannotResize, "",
                  "this cluster resizes no pod-level resources in place"};
  if (pod.fixed_size())
    return Remark{Reason::kCannotResize, "", "static pods and Windows pods cannot be resized"};
  if (inputs.only_at_creation) {
    return Remark{
        Reason::kOwnScheduler, "",
        "a pod under an ElasticQuota with a scheduler of its own is sized only at creation"};
  }
  if (QosClassOf(pod) == QosClass::kBestEffort)
    return Remark{Reason::kQosClass, "", "a BestEffort pod can be given requests only at creation"};
  return FindMissingDefault(pod, inputs.limit_ranges);
}

v1::Pod AsItRuns(const v1::Pod& pod) {
  v1::Pod actual = pod;
  actual.set_resize_infeasible(false);
  const bool guaranteed = QosClassOf(pod) == QosClass::kGuaranteed;
  const bool old_allocation = pod.resize_infeasible() || pod.resize_deferred_unix_seconds() != 0;
  for (v1::Container& container : *actual.mutable_containers()) {
    if (!IsLongLived(container) || !container.has_in_force()) continue;
    for (const Resource resource : kResources) {
      const Size size = SizeInForce(container, resource, old_allocation, guaranteed);
      SetSize(*container.mutable_resources(), resource, size);
    }
  }
  return actual;
}

bool IsResizing(const v1::Pod& pod) {
  return pod.resize_infeasible() || pod.resize_deferred_unix_seconds() != 0 ||
         pod.resizing_unix_seconds() != 0;
}

bool WaitedTooLong(const v1::Pod& pod, const v1::Settings& settings, absl::Time now) {
  return pod.resize_deferred_unix_seconds() != 0 &&
         Since(pod.resize_deferred_unix_seconds(), now) > FromProto(settings.deferral_timeout());
}

bool IsStuck(const v1::Pod& pod, const v1::Settings& settings, absl::Time now) {
  if (pod.resize_infeasible()) return true;
  return pod.resizing_unix_seconds() != 0 &&
         Since(pod.resizing_unix_seconds(), now) > (pod.resize_fails()
                                                        ? FromProto(settings.deferral_timeout())
                                                        : FromProto(settings.resize_timeout()));
}

const v1::RefusedSize* RefusalOf(const v1::Pod& pod, const v1::SizingRecord& record) {
  const auto found =
      std::ranges::find(record.refused(), pod.meta().uid(), &v1::RefusedSize::pod_uid);
  return found == record.refused().end() || found->pod_uid().empty() ? nullptr : &*found;
}

std::optional<Remark> RepeatsRefusal(const v1::Pod& pod, const v1::Pod& planned,
                                     const v1::SizingRecord& record) {
  constexpr double kNearly = 0.9;
  const v1::RefusedSize* refusal = RefusalOf(pod, record);
  if (refusal == nullptr || refusal->deferred()) return std::nullopt;
  const ResourceList present = TotalRequests(pod);
  const ResourceList wanted = TotalRequests(planned);
  const ResourceList refused = FromProto(refusal->requests());
  const auto goes_as_far = [&](Resource resource) {
    const auto move = [&](const ResourceList& to) {
      return (FindOrZero(to, NameOf(resource)) - FindOrZero(present, NameOf(resource))).ToDouble();
    };
    return move(refused) == 0 || move(wanted) / move(refused) >= kNearly;
  };
  // If only limits were refused, other requests make it another size.
  if (refused == present ? wanted != present : !absl::c_all_of(kResources, goes_as_far))
    return std::nullopt;

  return Remark{Reason::kInfeasible, "",
                absl::StrCat("the node could not give the pod ", Describe(refused))};
}

}  // namespace snug::planner
