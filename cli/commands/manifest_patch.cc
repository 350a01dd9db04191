#include "cli/commands/manifest_patch.h"

#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/advice.h"
#include "libs/planner/plan_pod.h"
#include "libs/resources/whole_pod.h"

namespace snug::cli {
namespace {

// A boost is for one pod's start, and has no place in a manifest.
Policy WithoutBoost(const v1::SizingPolicy& policy) {
  auto steady = std::make_shared<v1::SizingPolicy>(policy);
  steady->clear_boost();
  for (v1::ContainerPolicy& container : *steady->mutable_containers()) container.clear_boost();
  return steady;
}

v1::Requirements Changes(const v1::Requirements& in_template, const v1::Requirements& admitted,
                         const v1::Requirements& planned) {
  v1::Requirements changes;
  for (const Resource resource : kResources) {
    const Size from = SizeOf(admitted, resource);
    Size to = SizeOf(planned, resource);
    if (to == from) continue;
    // A request that the template leaves out would follow a new limit.
    if (to.request == SizeOf(in_template, resource).request) to.request.reset();
    if (to.limit == from.limit) to.limit.reset();
    SetSize(changes, resource, to);
  }
  return changes;
}

}  // namespace

ManifestPatch PatchFor(const Workload& workload, const ClusterSnapshot& snapshot, absl::Time now) {
  ManifestPatch patch;
  patch.ns = workload.ns;
  patch.workload = workload.name();
  if (std::string malformed = WhatIsMalformed(workload, snapshot); !malformed.empty()) {
    patch.remarks.push_back(std::move(malformed));
    return patch;
  }
  const Advice advice = AdviceOn(workload, snapshot);
  if (advice.source.empty() || !workload.pod_template) {
    patch.remarks.emplace_back(advice.source.empty()
                                   ? "it has no advice"
                                   : "Snug does not know where this kind has its template");
    return patch;
  }
  auto [pod, inputs] = NewPodFrom(*workload.pod_template, WithoutBoost(*advice.if_on), snapshot);
  inputs.paused.clear();
  const int written = pod.containers_size();
  // The pod level must hold what is injected, whose requests no patch of the template can lower.
  if (pod.has_pod_resources()) pod = PodAsWritten(workload, snapshot);
  for (int i = written; i < pod.containers_size(); ++i) {
    for (const Resource resource : kResources)
      inputs.other_owners.push_back({pod.containers(i).name(), resource, "its injector"});
  }
  // A rollout replaces pods, so no quota needs headroom for one more.
  if (!workload.pods.empty()) pod.mutable_meta()->set_uid(workload.pods.front()->meta().uid());
  const planner::Decision decision = PlanPod(pod, inputs, now);
  for (const planner::Remark& remark : decision.remarks) patch.remarks.push_back(remark.ToString());
  if (!decision.resizes || !decision.pod) return patch;
  if (!SameSizes(pod.pod_resources(), decision.pod->pod_resources())) {
    patch.containers.push_back(
        {kWholePod, false,
         Changes(pod.pod_resources(), pod.pod_resources(), decision.pod->pod_resources())});
  }
  for (int i = 0; i < written; ++i) {
    const v1::Container& container = pod.containers(i);
    if (SameSizes(container.resources(), decision.pod->containers(i).resources())) continue;
    patch.containers.push_back(
        {container.name(), !IsRegular(container),
         Changes(workload.pod_template->containers(i).resources(), container.resources(),
                 decision.pod->containers(i).resources())});
  }
  return patch;
}

Document ToDocument(const ManifestPatch& patch) {
  const workloads::WorkloadKind& kind = *workloads::FindKind(patch.workload.ToRef());
  Document document = {{"apiVersion", std::string(kind.api_version)},
                       {"kind", patch.workload.kind},
                       {"metadata", {{"name", patch.workload.name}, {"namespace", patch.ns}}}};
  Document& spec = document[Document::json_pointer(
      absl::StrCat("/", absl::StrReplaceAll(kind.template_path, {{".", "/"}}), "/spec"))];
  for (const ManifestPatch::Container& container : patch.containers) {
    Document entry = {{"name", container.name}};
    for (const auto& [name, quantity] : FromProto(container.resources.requests()))
      entry["resources"]["requests"][name] = quantity.ToString();
    for (const auto& [name, quantity] : FromProto(container.resources.limits()))
      entry["resources"]["limits"][name] = quantity.ToString();
    if (container.name == kWholePod) {
      spec["resources"] = entry["resources"];
    } else {
      spec[container.is_init ? "initContainers" : "containers"].push_back(entry);
    }
  }
  return document;
}

}  // namespace snug::cli
