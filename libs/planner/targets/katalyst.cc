#include "libs/planner/targets/katalyst.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/actions/evict.h"
#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/free_on_node.h"
#include "libs/planner/bounds/headroom.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/bounds/limits.h"
#include "libs/planner/bounds/memory_in_use.h"
#include "libs/planner/original_size.h"
#include "libs/planner/targets/advice.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/containers.h"
#include "libs/resources/qos.h"
#include "libs/resources/size.h"
#include "libs/resources/update_mode.h"
#include "libs/workloads/kinds.h"

namespace snug::planner {
namespace {

const v1::ContainerSizing* EntryFor(const v1::KatalystSizing& katalyst, const std::string& pod,
                                    const std::string& container) {
  const auto found = absl::c_find_if(katalyst.sizes(), [&](const v1::ContainerSizing& entry) {
    return entry.pod() == pod && entry.container() == container;
  });
  return found == katalyst.sizes().end() ? nullptr : &*found;
}

const v1::ContainerSizing* OwnEntry(const v1::KatalystSizing& katalyst, const v1::Pod& pod,
                                    const v1::Container& container) {
  return pod.meta().name().empty() ? nullptr
                                   : EntryFor(katalyst, pod.meta().name(), container.name());
}

QuantityMap AsStored(QuantityMap quantities) {
  for (auto& [name, quantity] : quantities) quantity = ToProto(FromProto(quantity).AsStored());
  return quantities;
}

// The pod's own entry, else the workload's, else the pod's annotation. Layers are never merged.
std::optional<v1::Requirements> Wanted(const v1::KatalystSizing& katalyst, const v1::Pod& pod,
                                       const v1::Container& container) {
  const v1::ContainerSizing* entry = OwnEntry(katalyst, pod, container);
  if (entry == nullptr && !katalyst.only_named_pods())
    entry = EntryFor(katalyst, "", container.name());
  if (entry == nullptr && !container.has_wanted()) return std::nullopt;
  v1::Requirements wanted;
  *wanted.mutable_requests() =
      AsStored(entry == nullptr ? container.wanted().requests() : entry->requests().target());
  *wanted.mutable_limits() =
      AsStored(entry == nullptr ? container.wanted().limits() : entry->limits().target());
  return wanted;
}

bool MayRestart(const v1::SizingPolicy& policy, const v1::Container& container) {
  const v1::ContainerPolicy* entry = FindNamed(policy.containers(), container.name());
  return entry != nullptr && entry->may_restart();
}

// The pod with its wanted sizes, and with annotations of them.
v1::Pod Overlay(const v1::Pod& pod, const v1::SizingPolicy& policy) {
  v1::Pod sized = pod;
  for (v1::Container& container : *sized.mutable_containers()) {
    const std::optional<v1::Requirements> wanted = Wanted(policy.katalyst(), pod, container);
    if (!wanted || !IsRegular(container)) continue;
    for (const Resource resource : kResources) {
      Size size = SizeOf(container.resources(), resource);
      const auto [request, limit] = SizeOf(*wanted, resource);
      if (limit && !limit->IsZero()) size.limit = limit;
      // The API server would fill in a missing request in the same way.
      if (request || !size.request) size.request = request ? request : size.limit;
      SetSize(*container.mutable_resources(), resource, size);
    }
    *container.mutable_wanted() = *wanted;
    container.set_wants_restart(MayRestart(policy, container));
  }
  return sized;
}

// In Katalyst's order and words.
std::optional<Remark> Illegality(const v1::Pod& pod, const v1::Pod& sized) {
  if (QosClassOf(sized) != QosClassOf(pod)) return Remark{Reason::kQosClass, "", "qos changed"};
  for (const v1::Container& container : sized.containers()) {
    for (const Resource resource : kResources) {
      const auto fault = [&](Reason reason, const char* what) {
        return Remark{reason, container.name(),
                      absl::StrCat("resource ", NameOf(resource), " ", what)};
      };
      const auto [request, limit] = SizeOf(container.resources(), resource);
      if (request && *request < Quantity())
        return fault(Reason::kInvalidAdvice, "request value is negative");
      if (limit && *limit < Quantity())
        return fault(Reason::kInvalidAdvice, "limit value is negative");
      if (limit && request > limit) return fault(Reason::kOwnLimit, "request greater than limit");
    }
  }
  return std::nullopt;
}

// Whether `holds` is true of any container's sizes before and after, for either resource.
template <typename Predicate>
bool AnyChange(const v1::Pod& pod, const v1::Pod& sized, const Predicate& holds) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    for (const Resource resource : kResources) {
      const Size before = SizeOf(pod.containers(i).resources(), resource);
      const Size after = SizeOf(sized.containers(i).resources(), resource);
      if (before != after && holds(pod.containers(i), resource, before, after)) return true;
    }
  }
  return false;
}

bool WouldRestart(const v1::Pod& pod, const v1::Pod& sized, const v1::SizingPolicy& policy,
                  bool with_leave) {
  return AnyChange(
      pod, sized, [&](const v1::Container& container, Resource resource, auto&, auto&) {
        return RestartsFor(container, resource) && MayRestart(policy, container) == with_leave;
      });
}

std::optional<Remark> WhyNoResize(const v1::Pod& pod, const v1::Pod& sized,
                                  const PlanInputs& inputs, absl::Time now) {
  if (std::optional<Remark> why = WhyNotInPlace(pod, inputs)) return why;
  if (WouldRestart(pod, sized, *inputs.policy, /*with_leave=*/false))
    return Remark{Reason::kWouldRestart, "", "a resizePolicy would restart a container"};
  if (!pod.do_not_disrupt().empty() && Restarts(pod, sized, now))
    return Remark{Reason::kWouldRestart, "",
                  absl::StrCat("a resize would restart a container, which ", pod.do_not_disrupt(),
                               " forbids")};
  if (const PlanContext context{pod, inputs, now};
      HasWaitedForRoom(context) && !FitsOnNode(pod, sized, context))
    return Remark{Reason::kNodeFull, "", "the node has no room for the new size"};
  if (!Resizes(pod, sized) && WaitedTooLong(pod, *inputs.settings, now))
    return Remark{Reason::kCannotResize, "", "the node has no room for the new size"};
  return std::nullopt;
}

// The size is taken whole or not at all, so it must fit where it is to run.
std::optional<Remark> LacksHeadroom(const v1::Pod& pod, const v1::Pod& sized,
                                    const PlanInputs& inputs) {
  if (!Grows(pod, sized)) return std::nullopt;
  if (inputs.policy->mode() != v1::UPDATE_MODE_RECREATE)
    return FindExcess(inputs.headroom({.wanted = &sized,
                                       .trigger = inputs.trigger,
                                       .is_replacement = inputs.Record().has_round()}),
                      pod, sized);
  v1::Pod replacement = sized;
  replacement.clear_node_name();
  replacement.mutable_meta()->clear_uid();
  return FindExcess(
      inputs.headroom(
          {.wanted = &replacement, .trigger = Trigger::kAdmission, .is_replacement = true}),
      pod, sized);
}

// Evicts only if the pod's replacement would get the wanted sizes, and nothing is lost on the way.
void Replace(const PlanContext& context, v1::Pod sized, const std::string& why, Draft& draft) {
  const v1::Pod& pod = context.pod;
  const v1::SizingPolicy& policy = context.policy();
  const auto cannot = [&](const std::string& cause) {
    draft.Note({Reason::kCannotEvict, "", absl::StrCat(why, ", but ", cause)});
  };
  const bool keeps_name = Is(pod.meta().controller(), workloads::kStatefulSet);
  if (const std::optional<std::string> never = WhyNeverEvicted(pod)) return cannot(*never);
  if (policy.katalyst().pod_age() == v1::POD_AGE_OLDER)
    return cannot("the policy would not size a new pod");
  for (const v1::Container& container : pod.containers()) {
    if (!keeps_name && OwnEntry(policy.katalyst(), pod, container) != nullptr) {
      return cannot("a new pod would have another name, and so not this pod's entry");
    }
  }
  for (v1::Container& container : *sized.mutable_containers()) container.clear_in_force();
  if (const std::optional<std::string> stays = WhyNotReplaced(pod, sized, context.inputs))
    return cannot(*stays);
  draft.facts.evicts = true;
  draft.Note({Reason::kEvicted, "",
              absl::StrCat(why, ", so the pod makes way for one sized by ", policy.meta().name())});
}

void ReplaceInstead(const PlanContext& context, const v1::Pod& sized, const Remark& obstacle,
                    Draft& draft) {
  if (context.policy().mode() == v1::UPDATE_MODE_IN_PLACE) return draft.Note(obstacle);
  // It is starved until it has gone.
  if (obstacle.reason == Reason::kNodeFull) draft.facts.awaits.Add(Awaited::kRoom);
  Replace(context, sized, obstacle.detail, draft);
}

void KeepClearOfMemoryInUse(const v1::Pod& pod, const PlanInputs& inputs, v1::Pod& sized,
                            Draft& draft) {
  for (int i = 0; i < pod.containers_size(); ++i) {
    v1::Requirements& resources = *sized.mutable_containers(i)->mutable_resources();
    const std::optional<Quantity> present =
        SizeOf(pod.containers(i).resources(), Resource::kMemory).limit;
    Size size = SizeOf(resources, Resource::kMemory);
    const std::optional<Quantity> safe = SafeMemoryLimit(pod.containers(i).name(), inputs);
    const bool can_lower =
        inputs.cluster_lowers_memory_limits || RestartsFor(pod.containers(i), Resource::kMemory);
    if (!size.limit || (present && size.limit >= present) ||
        (can_lower && safe && size.limit >= safe))
      continue;
    size.limit = present;
    SetSize(resources, Resource::kMemory, size);
    draft.Note({can_lower ? Reason::kMemoryInUse : Reason::kCannotResize, pod.containers(i).name(),
                can_lower ? "memory limit stays clear of what the container may be using"
                          : "this Kubernetes version lowers no memory limit in place"});
  }
}

void TakeSizes(const v1::Pod& sized, const PlanInputs& inputs, Draft& draft) {
  v1::Pod& awake = draft.pod;
  for (int i = 0; i < awake.containers_size(); ++i) {
    v1::Container& container = *awake.mutable_containers(i);
    if (SameSizes(container.resources(), sized.containers(i).resources())) continue;
    draft.Note(ChangeRemark(Reason::kAdvised, container, sized.containers(i).resources(),
                            AsAdvisedBy(*inputs.policy)));
    if (inputs.trigger == Trigger::kRunning) RememberOriginal(container);
    *container.mutable_resources() = sized.containers(i).resources();
  }
}

// The annotations are written once something differs, and are then kept up to date.
void TakeAnnotations(const v1::Pod& sized, v1::Pod& awake) {
  if (!Resizes(awake, sized) &&
      absl::c_none_of(awake.containers(), std::mem_fn(&v1::Container::has_wanted)))
    return;
  for (int i = 0; i < awake.containers_size(); ++i) {
    if (!sized.containers(i).has_wanted()) continue;
    *awake.mutable_containers(i)->mutable_wanted() = sized.containers(i).wanted();
    awake.mutable_containers(i)->set_wants_restart(sized.containers(i).wants_restart());
  }
}

}  // namespace

Verdict KatalystWithheld(const PlanContext& context, const Draft& /*draft*/) {
  const v1::Pod& pod = context.pod;
  const v1::SizingPolicy& policy = context.policy();
  const bool created = context.running();
  const auto order = pod.meta().created_unix_seconds() <=> policy.meta().created_unix_seconds();
  const v1::PodAge age = policy.katalyst().pod_age();
  const bool reached =
      age == v1::POD_AGE_UNSPECIFIED ||
      (age == v1::POD_AGE_NEWER ? !created || std::is_gt(order) : created && std::is_lt(order));
  if (!reached || !IsOn(policy)) {
    return HoldBack(Scope::kPolicy, Reason::kUpdateMode,
                    absl::StrCat("the strategies of ", policy.meta().name(), " leave it alone"));
  }
  for (const std::string* error : {&pod.wanted_error(), &pod.original_error()}) {
    if (!error->empty()) return HoldBack(Scope::kPolicy, Reason::kBadAnnotation, *error);
  }
  if (created && pod.phase() != v1::POD_PHASE_RUNNING)
    return HoldBack(Scope::kPolicy, Reason::kNotRunning, "the pod is not running");
  // The annotation outlives a deleted recommendation, whose sizes must not.
  if (created && policy.katalyst().sizes().empty())
    return HoldBack(Scope::kPolicy, Reason::kNoAdvice,
                    policy.meta().name() + " has no recommendation");
  return kGo;
}

void FollowKatalyst(const PlanContext& context, Draft& draft) {
  const auto& [pod, inputs, now] = context;
  v1::Pod& awake = draft.pod;
  v1::Pod sized = Overlay(awake, *inputs.policy);
  const bool differs = Resizes(awake, sized);
  std::optional<Remark> obstacle = differs ? Illegality(pod, sized) : std::nullopt;
  draft.facts.invalid = obstacle;
  if (differs && !obstacle) obstacle = FindViolation(sized, inputs.limit_ranges);
  if (differs && !obstacle) obstacle = LacksHeadroom(awake, sized, inputs);
  if (obstacle) return draft.Note(*std::move(obstacle));
  if (inputs.trigger == Trigger::kAdmission) return TakeSizes(sized, inputs, draft);

  if (inputs.stale && (differs || pod.resize_deferred_unix_seconds() != 0)) {
    return draft.Note({Reason::kStaleView, "", "nothing changes while Snug is out of sync"});
  }
  const v1::UpdateMode mode = inputs.policy->mode();
  if (mode == v1::UPDATE_MODE_RECREATE) {
    if (differs) Replace(context, sized, "its size is not the wanted one", draft);
    return;
  }
  TakeAnnotations(sized, awake);
  // A new pod of that size might fit no node, so this is no reason to evict.
  if (!differs && pod.resize_infeasible())
    return draft.Note({Reason::kCannotResize, "", "the node can never give the new size"});
  if (!differs && pod.resize_deferred_unix_seconds() == 0) return;
  if (const std::optional<Remark> why = WhyNoResize(awake, sized, inputs, now)) {
    return ReplaceInstead(context, sized, *why, draft);
  }
  if ((!inputs.may_restart || IsWaking(pod)) &&
      WouldRestart(awake, sized, *inputs.policy, /*with_leave=*/true))
    return draft.Note({Reason::kWouldRestart, "", "the restart waits for its turn"});
  KeepClearOfMemoryInUse(awake, inputs, sized, draft);
  if (QosClassOf(sized) == QosClassOf(pod)) TakeSizes(sized, inputs, draft);
}

}  // namespace snug::planner
