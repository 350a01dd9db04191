#include "libs/planner/previous/actions/resize.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/previous/bounds/limit_range.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"

namespace snug::previous {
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

std::optional<Remark> WhyNotInPlace(const v1::Pod& pod, const PlanInputs& inputs) {
  if (!inputs.cluster_resizes)
    return Remark{Reason::kCannotResize, "", "this cluster does not resize pods in place"};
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

std::optional<Remark> WaitsForHeadroom(const v1::Pod& pod, const v1::Settings& settings,
                                       absl::Time now) {
  const int64_t since = pod.resize_deferred_unix_seconds();
  if (since == 0 ||
      Since(since, now) <= std::min(FromProto(settings.deferral_timeout()), absl::Seconds(5)))
    return std::nullopt;
  return Remark{
      Reason::kNodeFull, "",
      absl::StrCat("node ", pod.node_name(), " has no room for ", Describe(TotalRequests(pod)))};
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
  return found == record.refused().end() ? nullptr : &*found;
}

std::optional<Remark> RepeatsRefusal(const v1::Pod& pod, const v1::Pod& planned,
                                     const v1::SizingRecord& record) {
  constexpr double kNearly = 0.9;
  const v1::RefusedSize* refusal = RefusalOf(pod, record);
  if (refusal == nullptr) return std::nullopt;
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

}  // namespace snug::previous
