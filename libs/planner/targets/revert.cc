#include "libs/planner/targets/revert.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/memory_in_use.h"
#include "libs/planner/gates/api_server.h"
#include "libs/planner/targets/zeropod.h"

namespace snug::planner {
namespace {

// A limit that the container lacked at first came from a LimitRange or by hand, and stays.
Size OriginalSize(const v1::Container& container, Resource resource) {
  const Size present = SizeOf(container.resources(), resource);
  if (!container.has_original()) return present;
  const Size first = SizeOf(container.original(), resource);
  return {.request = first.request, .limit = first.limit ? first.limit : present.limit};
}

std::optional<Remark> WhyLimitStays(const v1::Container& container, const Quantity& limit,
                                    const PlanInputs& inputs) {
  const auto stays = [&](Reason reason, absl::string_view why) {
    return Remark{
        reason, container.name(),
        absl::StrCat("memory limit does not go back to ", limit.ToString(), ", as ", why)};
  };
  if (!inputs.cluster_lowers_memory_limits)
    return stays(Reason::kCannotResize, "this Kubernetes version lowers none in place");
  const std::optional<Quantity> safe = SafeMemoryLimit(container.name(), inputs);
  if (!safe && inputs.ignore_waits) return std::nullopt;
  if (!safe) return stays(Reason::kMemoryInUse, "the container's use is not known");
  if (*safe > limit) return stays(Reason::kMemoryInUse, "the container uses too much for that");
  return std::nullopt;
}

Size RevertedSize(const v1::Container& container, Resource resource, const PlanInputs& inputs,
                  Draft& draft) {
  const Size present = SizeOf(container.resources(), resource);
  Size size = OriginalSize(container, resource);
  if (size == present) return present;
  const auto keep = [&](Reason reason, absl::string_view why) {
    draft.Note(
        {reason, container.name(), absl::StrCat(NameOf(resource), " does not go back, as ", why)});
    return present;
  };
  if (!size.request) return keep(Reason::kCannotResize, "only a new pod can lose a request");
  if (RestartsFor(container, resource))
    return keep(Reason::kWouldRestart, "its resizePolicy would restart the container");
  if (inputs.stale && IsSmaller(size, present))
    return keep(Reason::kStaleView, "Snug is out of sync");
  if (resource != Resource::kMemory || !size.limit || size.limit >= present.limit) return size;
  if (std::optional<Remark> why = WhyLimitStays(container, *size.limit, inputs)) {
    draft.Note(*std::move(why));
    // Apart, the two could change the pod's QoS class.
    if (size.request == size.limit) return present;
    size.limit = present.limit;
  }
  return size;
}

Remark RevertRemark(const v1::Container& container, const v1::Requirements& after) {
  return {Reason::kReverted, container.name(),
          absl::StrCat("from ", Describe(container.resources()), " back to ", Describe(after))};
}

void RevertSizes(const PlanInputs& inputs, Draft& draft) {
  if (!draft.pod.original_error().empty())
    return draft.Note({Reason::kBadAnnotation, "", draft.pod.original_error()});
  for (v1::Container& container : *draft.pod.mutable_containers()) {
    v1::Requirements after = container.resources();
    for (const Resource resource : kResources)
      SetSize(after, resource, RevertedSize(container, resource, inputs, draft));
    if (SameSizes(container.resources(), after)) continue;
    draft.Note(RevertRemark(container, after));
    draft.facts.urgent = true;
    *container.mutable_resources() = std::move(after);
  }
}

v1::Pod AsAwake(v1::Pod pod) {
  for (v1::Container& container : *pod.mutable_containers()) {
    if (container.activity() == v1::ACTIVITY_ASLEEP) container.set_activity(v1::ACTIVITY_AWAKE);
  }
  return pod;
}

}  // namespace

void Revert(const PlanContext& context, Draft& draft) {
  const auto& [pod, inputs, now] = context;
  if (!draft.holds.Has(Scope::kPolicy) || inputs.restore != v1::RESTORE_ORIGINAL) return;
  Draft reverted = draft;
  RevertSizes(inputs, reverted);
  std::optional<Remark> refusal = FindRefusal(draft.pod, reverted.pod, inputs);
  if (!refusal && Resizes(draft.pod, reverted.pod)) refusal = WhyNotInPlace(pod, inputs);
  // A revert that the API server would refuse must not keep a container at the floor.
  if (refusal) return draft.Note(*std::move(refusal));
  draft = std::move(reverted);
}

void WakeSleepersToRestore(const PlanContext& context, Draft& draft) {
  if (IsBeingRestored(context, draft)) draft.pod = AsAwake(std::move(draft.pod));
}

void KeepAsleep(const PlanContext& context, Draft& draft) {
  if (!IsBeingRestored(context, draft)) return;
  const v1::Pod& pod = context.pod;
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& sleeper = pod.containers(i);
    if (sleeper.activity() != v1::ACTIVITY_ASLEEP) continue;
    v1::Container& planned = *draft.pod.mutable_containers(i);
    planned.set_activity(v1::ACTIVITY_ASLEEP);
    std::erase_if(draft.remarks, [&](const Remark& remark) {
      return remark.container == sleeper.name() && IsChange(remark.reason);
    });
    if (!SameSizes(sleeper.resources(), planned.resources()))
      draft.Note(RevertRemark(sleeper, planned.resources()));
  }
}

bool IsBeingRestored(const PlanContext& context, const Draft& draft) {
  return context.running() && draft.holds.Has(Scope::kPolicy) &&
         !IsRestored(context.pod, context.inputs.restore);
}

bool IsRestored(const v1::Pod& pod, v1::Restore restore) {
  if (restore == v1::RESTORE_UNSPECIFIED) return true;
  if (IsWaking(AsAwake(pod)) || (HasSleeper(pod) && !pod.sleep_error().empty())) return false;
  if (restore == v1::RESTORE_SLEEPERS) return true;
  if (pod.has_pod_original() && !SameSizes(pod.pod_original(), pod.pod_resources())) return false;
  return pod.original_error().empty() &&
         absl::c_all_of(pod.containers(), [](const v1::Container& container) {
           return absl::c_all_of(kResources, [&](Resource resource) {
             return OriginalSize(container, resource) == SizeOf(container.resources(), resource);
           });
         });
}

v1::Restore WiderOf(v1::Restore a, v1::Restore b) {
  for (const v1::Restore restore : {v1::RESTORE_ORIGINAL, v1::RESTORE_SLEEPERS}) {
    if (a == restore || b == restore) return restore;
  }
  return v1::RESTORE_UNSPECIFIED;
}

}  // namespace snug::planner
