#include "libs/workloads/custom_owners.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/apis/enrolment.h"
#include "libs/resources/selector.h"

namespace snug::workloads {
namespace {

struct Chain {
  std::vector<v1::ObjectRef> links;
  // It is a cycle, or too long to follow.
  bool endless = false;
};

Chain ChainFrom(const v1::ObjectRef& custom, const WorkloadLookup& lookup) {
  Chain chain{.links = {custom}};
  while (const std::shared_ptr<const v1::Workload> link = lookup(chain.links.back())) {
    const v1::ObjectRef& owner = link->meta().controller();
    // A Deployment up there is the operator's own, and has other pods.
    if (!link->meta().has_controller() || IsBuiltIn(owner)) break;
    chain.endless = IsAmong(owner, chain.links) || std::ssize(chain.links) == kMostCustomOwners;
    if (chain.endless) break;
    chain.links.push_back(owner);
  }
  return chain;
}

// From `custom` up to its workload.
std::vector<v1::ObjectRef> LinksUpToWorkload(const v1::ObjectRef& custom,
                                             const WorkloadLookup& lookup) {
  auto [links, endless] = ChainFrom(custom, lookup);
  if (endless) return {custom};
  if (const auto top = lookup(links.back());
      links.size() > 1 && (!IsCustom(links.back()) || (top && !top->meta().problem().empty())))
    links.pop_back();
  // Operators copy labels down, and such a copy makes no workload.
  std::string mode_above;
  for (size_t at = links.size(); at-- > 0;) {
    const auto link = lookup(links[at]);
    if (!link || !link->enrolment().contains(apis::kModeLabel)) continue;
    const std::string& mode = link->enrolment().at(apis::kModeLabel);
    if (std::exchange(mode_above, mode) != mode) links.resize(at + 1);
  }
  return links;
}

// The last is the pod's workload.
std::vector<v1::ObjectRef> LinksOfWorkload(const v1::ObjectMeta& pod,
                                           const WorkloadLookup& lookup) {
  const std::vector<v1::ObjectRef> targets = TargetsOf(pod, lookup);
  if (targets.empty()) return {};
  const v1::ObjectRef& first = targets.front();
  if (!IsBuiltIn(first)) return LinksUpToWorkload(first, lookup);
  const auto replica_set = Is(first, kReplicaSet) ? lookup(first) : nullptr;
  if (!replica_set || !replica_set->meta().has_controller()) return {first};
  return LinksUpToWorkload(replica_set->meta().controller(), lookup);
}

}  // namespace

bool IsAmong(const v1::ObjectRef& ref, const std::vector<v1::ObjectRef>& refs) {
  return absl::c_any_of(refs, std::bind_front(IsSame, std::cref(ref)));
}

std::vector<v1::ObjectRef> CustomOwnersOf(const v1::ObjectMeta& owned,
                                          const WorkloadLookup& lookup) {
  if (!owned.has_controller() || IsBuiltIn(owned.controller())) return {};
  return ChainFrom(owned.controller(), lookup).links;
}

v1::ObjectRef WorkloadAtOrAbove(const v1::ObjectRef& custom, const WorkloadLookup& lookup) {
  return LinksUpToWorkload(custom, lookup).back();
}

std::optional<v1::ObjectRef> WorkloadOf(const v1::ObjectMeta& pod, const WorkloadLookup& lookup) {
  const std::vector<v1::ObjectRef> links = LinksOfWorkload(pod, lookup);
  return links.empty() ? std::nullopt : std::optional(links.back());
}

// A link below the workload counts too, as the CLI may see further up than the watcher does.
bool IsKeptFrom(const v1::SizingPolicy& policy, const v1::ObjectMeta& pod,
                const WorkloadLookup& lookup) {
  return policy.enrolled() && !IsBuiltIn(policy.target()) &&
         !IsAmong(policy.target(), LinksOfWorkload(pod, lookup));
}

std::shared_ptr<const v1::Workload> WorkloadOfOwningPod(const v1::ObjectRef& link,
                                                        const WorkloadLookup& lookup) {
  const auto pod = link.group().empty() && link.kind() == apis::kPod.name ? lookup(link) : nullptr;
  if (!pod || !IsBuiltIn(pod->meta().controller())) return nullptr;
  return lookup(TopBuiltInOf(pod->meta().controller(), lookup));
}

std::shared_ptr<const v1::Workload> WithInherited(std::shared_ptr<const v1::Workload> workload,
                                                  const WorkloadLookup& lookup) {
  if (!workload) return workload;
  std::vector<v1::ObjectRef> owners = CustomOwnersOf(workload->meta(), lookup);
  if (const auto above =
          owners.empty() && workload->kind() != apis::kPod.name
              ? nullptr
              : WorkloadOfOwningPod(owners.empty() ? RefOf(*workload) : owners.back(), lookup))
    owners.push_back(RefOf(*above));
  for (const v1::ObjectRef& ref : owners) {
    const auto owner = lookup(ref);
    if (!owner || owner->enrolment().empty()) continue;
    auto heir = std::make_shared<v1::Workload>(*workload);
    heir->mutable_enrolment()->insert(owner->enrolment().begin(), owner->enrolment().end());
    workload = std::move(heir);
  }
  return workload;
}

std::string CustomOwnerOf(const v1::ObjectRef& workload, const WorkloadLookup& lookup) {
  v1::ObjectMeta below;
  *below.mutable_controller() = workload;
  const std::vector<v1::ObjectRef> links = OwnersOf(below, lookup);
  const auto found = absl::c_find_if_not(links, IsBuiltIn);
  const v1::ObjectRef& owner = found == links.end() ? workload : *found;
  return IsCustom(owner) ? absl::StrCat(owner.kind(), " ", owner.name()) : "";
}

std::optional<std::string> WhyEvictionIsUnsafe(const v1::Pod& pod, const WorkloadLookup& lookup) {
  const v1::ObjectRef& owner = pod.meta().controller();
  if (IsBuiltIn(owner)) return std::nullopt;
  if (pod.runs_to_completion()) return "a pod that runs to completion is not interrupted";
  if (const auto scale = lookup(owner); scale && Selects(*scale, pod.meta())) return std::nullopt;
  return absl::StrCat(owner.kind(), " ", owner.name(),
                      " has no scale subresource that selects the pod, so it may not replace it");
}

std::string UnreadableMessage(const v1::ObjectRef& owner) {
  return absl::StrCat("snug-watcher may not get ", owner.kind(), ".", owner.group(),
                      ", so it sees neither the labels, the pause nor the owner of such an object");
}

std::string WhatIsUnreadable(const v1::ObjectRef& workload, const WorkloadLookup& lookup) {
  auto last = lookup(workload);
  if (!last) return "";
  if (const auto owners = CustomOwnersOf(last->meta(), lookup); !owners.empty())
    last = lookup(owners.back());
  return last && last->forbidden() ? UnreadableMessage(RefOf(*last)) : "";
}

}  // namespace snug::workloads
