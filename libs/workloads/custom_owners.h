#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libs/workloads/owner_chain.h"
#include "snug/v1/pod.pb.h"

// The custom kinds in an owner chain, and which link is the workload that a label enrols.
namespace snug::workloads {

// A longer chain is treated like a cycle.
inline constexpr int kMostCustomOwners = 8;

// So is a pod that owns others, as a Spark driver does. A Node, which owns the mirrors of its
// static pods, is not.
inline bool IsCustom(const v1::ObjectRef& ref) {
  if (ref.group().empty()) return ref.kind() == apis::kPod.name;
  return IsCustomGroup(ref.group()) && !IsBuiltIn(ref);
}

bool IsAmong(const v1::ObjectRef& ref, const std::vector<v1::ObjectRef>& refs);

// The object's owners, nearest first, up to one that is built-in or cannot be read.
std::vector<v1::ObjectRef> CustomOwnersOf(const v1::ObjectMeta& owned,
                                          const WorkloadLookup& lookup);

// The workload of the pods that this custom object controls: the top of its chain, or the nearest
// link whose `snug.dev/mode` differs from that of the links above. In a cycle, it is the object.
v1::ObjectRef WorkloadAtOrAbove(const v1::ObjectRef& custom, const WorkloadLookup& lookup);

// The pod's top-most built-in controller, unless it has none, or that is a ReplicaSet which lasts
// for one rollout of a custom owner. Nothing for a pod that no workload selects.
std::optional<v1::ObjectRef> WorkloadOf(const v1::ObjectMeta& pod, const WorkloadLookup& lookup);

// Whether the VPA is one that the label has made, and the pod is part of a workload below its
// target. Such a workload has a VPA of its own, or has opted out.
bool IsKeptFrom(const v1::SizingPolicy& policy, const v1::ObjectMeta& pod,
                const WorkloadLookup& lookup);

// If the link is a pod of a built-in workload, that workload. It has other pods, and so is not the
// workload of those that the link owns, but its label, annotations and pause reach them.
std::shared_ptr<const v1::Workload> WorkloadOfOwningPod(const v1::ObjectRef& link,
                                                        const WorkloadLookup& lookup);

// The workload, with each label or annotation of enrolment that it lacks and a custom owner has.
std::shared_ptr<const v1::Workload> WithInherited(std::shared_ptr<const v1::Workload> workload,
                                                  const WorkloadLookup& lookup);

// The workload if it is custom, or else its custom controller, as "Cluster db". Empty if neither.
std::string CustomOwnerOf(const v1::ObjectRef& workload, const WorkloadLookup& lookup);

// Nothing if the pod's controller is known to replace it: it is built-in, or keeps the replicas of
// a scale subresource that counts this pod.
std::optional<std::string> WhyEvictionIsUnsafe(const v1::Pod& pod, const WorkloadLookup& lookup);

// A VPA has this condition while the watcher may not read its target, or an owner of that. The CLI
// may be allowed to, and learns from it what the services do not see.
inline constexpr const char* kOwnerUnreadable = "OwnerUnreadable";
std::string UnreadableMessage(const v1::ObjectRef& owner);
// That message, or nothing if the whole chain could be read.
std::string WhatIsUnreadable(const v1::ObjectRef& workload, const WorkloadLookup& lookup);

}  // namespace snug::workloads
