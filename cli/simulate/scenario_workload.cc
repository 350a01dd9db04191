#include "cli/simulate/scenario_workload.h"

#include <algorithm>

#include "libs/apis/placement.h"
#include "libs/forecast/evidence.h"
#include "libs/planner/pod_level.h"

namespace snug::cli {
namespace {

// Controllers add these to tell pods and revisions apart.
constexpr const char* kLabelsOfOnePod[] = {
    "pod-template-hash", "rollouts-pod-template-hash", "controller-revision-hash",
    "statefulset.kubernetes.io/pod-name", "apps.kubernetes.io/pod-index"};

const v1::Pod* NewestOf(const PodList& pods) {
  const auto newest = std::ranges::max_element(pods, {}, [](const auto& pod) {
    return std::pair(pod->meta().created_unix_seconds(), pod->meta().name());
  });
  return newest == pods.end() ? nullptr : newest->get();
}

v1::Container AsInTemplate(const v1::Container& running) {
  v1::Container container;
  container.set_name(running.name());
  container.set_role(running.role());
  *container.mutable_restarts_on_resize() = running.restarts_on_resize();
  if (running.has_runtime()) *container.mutable_runtime() = running.runtime();
  *container.mutable_resources() = running.resources();
  const v1::Requirements original = forecast::TemplateOf(running);
  for (const Resource resource : kResources)
    SetSize(*container.mutable_resources(), resource, SizeOf(original, resource));
  return container;
}

// Without its containers.
v1::Pod AsTemplate(const v1::Pod& running) {
  v1::Pod pod;
  *pod.mutable_meta()->mutable_labels() = running.meta().labels();
  for (const char* label : kLabelsOfOnePod) pod.mutable_meta()->mutable_labels()->erase(label);
  if (running.has_pod_resources())
    *pod.mutable_pod_resources() = planner::WithTemplatesRequests(running).pod_resources();
  *pod.mutable_placement() = running.placement();
  // Such a term ties a daemon's pod to its node.
  if (std::ranges::any_of(running.placement().terms(),
                          [](const auto& term) { return !term.fields().empty(); }))
    pod.mutable_placement()->clear_terms();
  pod.set_fixed_size(running.fixed_size());
  pod.set_own_scheduler(running.own_scheduler());
  pod.set_priority_class(running.priority_class());
  pod.set_has_deadline(running.has_deadline());
  pod.set_do_not_disrupt(running.do_not_disrupt());
  pod.set_hard_to_place(running.hard_to_place());
  return pod;
}

// Admission adds sidecars and overhead to every pod.
void AddWhatItLacks(const v1::Pod& running, v1::Pod& pod) {
  for (const v1::Container& container : running.containers()) {
    if (FindNamed(pod.containers(), container.name()) == nullptr)
      *pod.add_containers() = AsInTemplate(container);
  }
  // Init containers come first.
  const auto containers = std::exchange(*pod.mutable_containers(), {});
  for (const bool regular : {false, true}) {
    for (const v1::Container& container : containers) {
      if (IsRegular(container) == regular) *pod.add_containers() = container;
    }
  }
  *pod.mutable_overhead() = running.overhead();
}

v1::Workload MadeUpObject(const Workload& workload, const v1::Pod& pod) {
  v1::Workload object;
  object.set_kind(workload.ref.kind());
  object.set_group(workload.ref.group());
  object.mutable_meta()->set_namespace_(workload.ns);
  object.mutable_meta()->set_name(workload.ref.name());
  object.mutable_meta()->set_uid(
      MadeUpUid(workloads::QualifiedKind(workload.ref), KeyOf(object.meta())));
  object.set_replicas(std::ssize(workload.pods));
  for (const auto& [key, value] :
       std::map<std::string, std::string>(pod.meta().labels().begin(), pod.meta().labels().end()))
    object.mutable_selector()->Add(apis::Requirement(key, "In", {value}));
  return object;
}

}  // namespace

simulation::Workload WorkloadToSimulate(const Workload& workload, const ClusterDetails& details) {
  simulation::Workload result;
  const v1::Pod* newest = NewestOf(workload.pods);
  result.pod_template = workload.pod_template ? *workload.pod_template : AsTemplate(*newest);
  result.pod_template.clear_node_name();
  if (newest != nullptr) AddWhatItLacks(*newest, result.pod_template);
  result.object = workload.object ? *workload.object : MadeUpObject(workload, result.pod_template);

  const ClusterDetails::Run& run =
      details.runs.at(workload.object ? workload.object->meta().uid() : newest->meta().uid());
  result.start_time = run.start_time;
  result.restarts_containers = run.restarts_containers;
  result.backoff_limit = run.backoff_limit.value_or(result.backoff_limit);
  const int64_t replicas = result.object.replicas();
  result.object.set_replicas(std::min(replicas, run.completions.value_or(replicas)));
  return result;
}

bool RunsToCompletion(const simulation::Workload& workload) {
  const v1::ObjectRef ref = workloads::RefOf(workload.object);
  return IsOrIsNamedAfter(ref, workloads::kJob) || IsOrIsNamedAfter(ref, workloads::kCronJob);
}

bool IsDaemon(const simulation::Workload& workload) {
  return IsOrIsNamedAfter(workloads::RefOf(workload.object), workloads::kDaemonSet);
}

}  // namespace snug::cli
