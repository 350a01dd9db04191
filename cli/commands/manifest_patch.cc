#include "cli/commands/manifest_patch.h"

#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/advice.h"
#include "libs/base/status.h"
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

// A custom kind's template is known only by a pod that was made from it.
v1::Pod AsTemplate(v1::Pod pod) {
  pod.clear_node_name();
  pod.clear_phase();
  return pod;
}

// When a change reaches the pods is for whoever merges it to say.
void IgnoreWhen(planner::PlanInputs& inputs) {
  inputs.paused.clear();
  inputs.frozen_until = absl::UnixEpoch();
  inputs.limit_settings.shrink_window = TimeWindows();
  // An owner that undoes resizes still follows its own object.
  auto record = std::make_shared<v1::SizingRecord>(inputs.Record());
  record->clear_owner();
  inputs.record = std::move(record);
}

struct Place {
  std::string pointer;
  Json container;
};

// NOLINTNEXTLINE(misc-no-recursion): the parser bounds the depth.
void FindContainer(Json value, const Document::json_pointer& at, const std::string& name,
                   bool is_container, std::vector<Place>& found) {
  if (is_container && value["name"].Text() == name) return found.push_back({at.to_string(), value});
  for (const auto& [key, member] : value.Members()) {
    size_t index = 0;
    for (const Json item : member.Items()) {
      FindContainer(item, at / std::string(key) / index++, name,
                    key == "containers" || key == "initContainers", found);
    }
    FindContainer(member, at / std::string(key), name, /*is_container=*/false, found);
  }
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
  if (advice.source.empty()) {
    patch.remarks.emplace_back("it has no advice");
    return patch;
  }
  const v1::Pod in_template =
      workload.pod_template ? *workload.pod_template : AsTemplate(PodAsWritten(workload, snapshot));
  auto [pod, inputs] = NewPodFrom(in_template, WithoutBoost(*advice.if_on), snapshot);
  IgnoreWhen(inputs);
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
    patch.whole.push_back({kWholePod, false, Changes({}, {}, decision.pod->pod_resources())});
  }
  for (int i = 0; i < written; ++i) {
    const v1::Container& container = pod.containers(i);
    patch.in_order.push_back({container.name(), !IsRegular(container)});
    if (FindNamed(inputs.policy->status().advice(), container.name()) != nullptr ||
        inputs.policy->has_katalyst()) {
      patch.whole.push_back({container.name(), !IsRegular(container),
                             Changes({}, {}, decision.pod->containers(i).resources()),
                             in_template.containers(i).resources()});
    }
    if (SameSizes(container.resources(), decision.pod->containers(i).resources())) continue;
    patch.containers.push_back(
        {container.name(), !IsRegular(container),
         Changes(in_template.containers(i).resources(), container.resources(),
                 decision.pod->containers(i).resources())});
  }
  return patch;
}

Document ToDocument(const v1::Requirements& resources) {
  Document document = Document::object();
  for (const auto& [name, quantity] : FromProto(resources.requests()))
    document["requests"][name] = quantity.ToString();
  for (const auto& [name, quantity] : FromProto(resources.limits()))
    document["limits"][name] = quantity.ToString();
  return document;
}

absl::StatusOr<Document> ToJsonPatch(const ManifestPatch& patch, Json object) {
  Document operations = Document::array();
  for (const ManifestPatch::Container& container : patch.whole) {
    if (container.name == kWholePod) return Invalid("it has pod-level resources; see -o helm");
    std::vector<Place> places;
    FindContainer(object["spec"], Document::json_pointer("/spec"), container.name,
                  /*is_container=*/false, places);
    if (places.size() > 1)
      return Invalid("its spec has several containers named ", container.name, "; see -o helm");
    // It may be injected.
    if (places.empty()) continue;
    const auto& [pointer, found] = places.front();
    Document resources =
        found["resources"] ? Document::parse(found["resources"].Dump()) : Document::object();
    resources.merge_patch(ToDocument(container.resources));
    operations.push_back({{"op", "test"}, {"path", pointer + "/name"}, {"value", container.name}});
    operations.push_back({{"op", "add"}, {"path", pointer + "/resources"}, {"value", resources}});
  }
  if (operations.empty()) return Invalid("its spec has none of its pods' containers; see -o helm");
  return operations;
}

Document ToDocument(const ManifestPatch& patch) {
  const workloads::WorkloadKind& kind = *workloads::FindKind(patch.workload.ToRef());
  Document document = {{"apiVersion", std::string(kind.api_version)},
                       {"kind", patch.workload.kind},
                       {"metadata", {{"name", patch.workload.name}, {"namespace", patch.ns}}}};
  Document& spec = document[Document::json_pointer(
      absl::StrCat("/", absl::StrReplaceAll(kind.template_path, {{".", "/"}}), "/spec"))];
  const auto change_of = [&](const std::string& name) {
    return std::ranges::find(patch.containers, name, &ManifestPatch::Container::name);
  };
  if (const auto whole = change_of(kWholePod); whole != patch.containers.end())
    spec["resources"] = ToDocument(whole->resources);
  // Kustomize moves the items that a patch names to the front, so a list is named whole or not at
  // all.
  for (const ManifestPatch::Container& container : patch.in_order) {
    if (std::ranges::none_of(patch.containers, [&](const ManifestPatch::Container& each) {
          return each.is_init == container.is_init && each.name != kWholePod;
        }))
      continue;
    Document entry = {{"name", container.name}};
    if (const auto change = change_of(container.name); change != patch.containers.end())
      entry["resources"] = ToDocument(change->resources);
    spec[container.is_init ? "initContainers" : "containers"].push_back(std::move(entry));
  }
  return document;
}

}  // namespace snug::cli
