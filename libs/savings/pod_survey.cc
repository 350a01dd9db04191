#include "libs/savings/pod_survey.h"

#include <absl/algorithm/container.h>

#include "libs/resources/pod_totals.h"
#include "libs/savings/in_force.h"

namespace snug::savings {
namespace {

// So that they fit in one message on the bus.
constexpr int kMostAlike = 500;

bool HaveSameLabels(const v1::ObjectMeta& a, const v1::ObjectMeta& b) {
  return a.labels().size() == b.labels().size() &&
         absl::c_all_of(a.labels(), [&](const auto& label) {
           const auto other = b.labels().find(label.first);
           return other != b.labels().end() && other->second == label.second;
         });
}

bool AreAlike(const v1::Pod& a, const v1::Pod& b) {
  return workloads::IsSame(a.meta().controller(), b.meta().controller()) &&
         HaveSameLabels(a.meta(), b.meta()) && a.meta().problem() == b.meta().problem() &&
         a.do_not_disrupt() == b.do_not_disrupt() &&
         a.placement().SerializeAsString() == b.placement().SerializeAsString() &&
         a.needs().SerializeAsString() == b.needs().SerializeAsString();
}

v1::PodsAlike Like(const v1::Pod& pod, const ResourceList& other_requests,
                   const cluster_state::PolicyView& policies) {
  v1::PodsAlike alike;
  v1::Pod& shared = *alike.mutable_shared();
  v1::ObjectMeta& meta = *shared.mutable_meta();
  meta.set_namespace_(pod.meta().namespace_());
  meta.set_problem(pod.meta().problem());
  *meta.mutable_labels() = pod.meta().labels();
  if (pod.meta().has_controller()) {
    *meta.mutable_controller() = pod.meta().controller();
    const auto controller = policies.WorkloadsIn(meta.namespace_())(meta.controller());
    alike.set_are_pinned(controller && controller->pins_its_pods());
    if (controller && controller->pod_template().has_placement())
      *alike.mutable_next_placement() = controller->pod_template().placement();
  }
  if (pod.placement().ByteSizeLong() > 0) *shared.mutable_placement() = pod.placement();
  if (pod.has_needs()) *shared.mutable_needs() = pod.needs();
  shared.set_do_not_disrupt(pod.do_not_disrupt());
  *alike.mutable_other_requests() = ToProto(other_requests);
  return alike;
}

void SetSizes(const v1::Pod& pod, const apis::CpuAndMemory& requests,
              const std::optional<Policy>& promised, Replacements& replacements,
              v1::SizesToMove& sizes) {
  sizes.set_cores(requests.cores);
  sizes.set_bytes(requests.bytes);
  if (IsDaemon(pod.meta()) || !pod.meta().has_controller()) return;
  const auto [cores, bytes] = replacements.RequestsFor(pod, promised);
  sizes.set_replacement_cores(cores);
  sizes.set_replacement_bytes(bytes);
}

}  // namespace

std::vector<v1::PodsAlike> SurveyPods(const PodList& pods, const PodPromises& promises,
                                      const cluster_state::PolicyView& policies,
                                      InputsFor inputs_for, absl::Time now) {
  Replacements replacements(pods, policies, std::move(inputs_for), now);
  std::vector<v1::PodsAlike> all;
  for (const auto& pod : pods) {
    if (pod->node_name().empty() || pod->meta().deleting() ||
        pod->phase() == v1::POD_PHASE_FINISHED)
      continue;
    ResourceList other = ChargedRequests(*pod);
    const apis::CpuAndMemory requests = CpuAndMemoryOf(other);
    std::erase_if(other, [](const auto& each) {
      return each.first == "cpu" || each.first == "memory" || !each.second.IsPositive();
    });
    // Replicas mostly follow each other in order of name.
    if (all.empty() || all.back().pods_size() == kMostAlike ||
        !AreAlike(all.back().shared(), *pod) || FromProto(all.back().other_requests()) != other)
      all.push_back(Like(*pod, other, policies));
    v1::SurveyedPod& each = *all.back().add_pods();
    each.set_name(pod->meta().name());
    each.set_node_name(pod->node_name());
    SetSizes(*pod, requests, std::nullopt, replacements, *each.mutable_now());
    const auto promise = promises.find(each.name());
    if (promise == promises.end()) continue;
    const auto& [policy, fall] = promise->second;
    SetSizes(*pod, {requests.cores - fall.cores, requests.bytes - fall.bytes}, policy, replacements,
             *each.mutable_after());
    if (each.after().SerializeAsString() == each.now().SerializeAsString()) each.clear_after();
  }
  return all;
}

// A static pod's mirror belongs to its node.
bool IsDaemon(const v1::ObjectMeta& pod) {
  return IsOrIsNamedAfter(pod.controller(), workloads::kDaemonSet) ||
         pod.controller().kind() == apis::kNode.name;
}

}  // namespace snug::savings
