#include "tools/sandbox/snapshot.h"

#include <algorithm>
#include <set>

#include "libs/apis/kinds.h"
#include "libs/base/status.h"
#include "libs/workloads/custom_owners.h"
#include "libs/workloads/custom_reader.h"

namespace snug::sandbox {
namespace {

int64_t MissingPodsOf(const apis::Kind& kind, Json workload) {
  const Json status = workload["status"];
  if (kind.name != workloads::kDaemonSet.name)
    return std::max<int64_t>(workload["spec"]["replicas"].Int() - status["replicas"].Int(), 0);
  if (!status["observedGeneration"]) return 1;
  return std::max<int64_t>(
      status["desiredNumberScheduled"].Int() - status["currentNumberScheduled"].Int(), 0);
}

// Those of `owned`, and theirs in turn.
void ReadCustomOwners(kube::Client& client, const std::stop_token& stop,
                      std::vector<v1::ObjectMeta> owned, cli::ClusterSnapshot& cluster) {
  const auto fetch = [&](const std::string& path) {
    return client.Fetch({.path = path, .stop = stop});
  };
  const workloads::CustomApi api{
      .resources = [&](const apis::Kind& kind) { return fetch(kind.GroupPath()); },
      .metadata = fetch,
      .scale = fetch};
  std::set<ObjectKey> seen;
  for (size_t next = 0; next < owned.size(); ++next) {
    const auto owner = workloads::CustomControllerOf(owned[next]);
    if (!owner || !seen.insert(owner->Key()).second) continue;
    absl::StatusOr<v1::Workload> read = workloads::ReadCustom(*owner, api);
    if (!read.ok()) continue;
    owned.push_back(read->meta());
    cluster.AddCustom(*std::move(read));
  }
}

}  // namespace

absl::StatusOr<Snapshot> Snapshot::Read(kube::Client& client, const std::stop_token& stop) {
  const auto cluster = std::make_shared<cli::ClusterSnapshot>(cli::Installation());
  Snapshot snapshot{.cluster = cluster};
  std::vector<v1::ObjectMeta> owned;
  std::vector<apis::Kind> kinds{apis::kPod,          apis::kPodMetrics,
                                apis::kNamespace,    apis::kNode,
                                apis::kLimitRange,   apis::kHorizontalPodAutoscaler,
                                apis::kUsageHistory, apis::kVerticalPodAutoscaler,
                                apis::kKatalystVpa};
  kinds.insert(kinds.end(), std::begin(apis::kElasticQuotas), std::end(apis::kElasticQuotas));
  kinds.insert(kinds.end(), std::begin(workloads::kKinds), std::end(workloads::kKinds));
  for (const apis::Kind& kind : kinds) {
    SNUG_ASSIGN_OR_RETURN(const JsonDocument list, client.FetchIfExists(kind.Path(), stop));
    for (const Json item : list["items"].Items()) {
      if (!cluster->Add(kind, item).ok()) continue;
      const auto* workload_kind = workloads::FindKind(kind.Group(), kind.name);
      if (workload_kind == nullptr) continue;
      SNUG_ASSIGN_OR_RETURN(const v1::Workload workload, workloads::FromJson(*workload_kind, item));
      owned.push_back(workload.meta());
      if (!workload.meta().has_controller()) snapshot.missing_pods += MissingPodsOf(kind, item);
    }
  }
  for (const auto& pod : cluster->Pods()) {
    if (pod->meta().deleting() || pod->phase() == v1::POD_PHASE_FINISHED) continue;
    owned.push_back(pod->meta());
    if (pod->phase() == v1::POD_PHASE_RUNNING) {
      snapshot.pods.push_back(*pod);
    } else {
      ++snapshot.missing_pods;
    }
  }
  for (const apis::Kind& kind : apis::kElasticQuotas) {
    for (const auto& quota : cluster->ListAll<v1::ElasticQuota>(kind))
      snapshot.quotas.push_back(*quota);
  }
  ReadCustomOwners(client, stop, std::move(owned), *cluster);
  cluster->CountPodsOnNodes();
  return snapshot;
}

planner::PlanInputs Snapshot::InputsFor(const v1::Pod& pod) const {
  return cluster->InputsFor(pod);
}

v1::ObjectRef Snapshot::WorkloadOf(const v1::Pod& pod) const {
  return workloads::WorkloadOf(pod.meta(),
                               cluster->view().policies().WorkloadsIn(pod.meta().namespace_()))
      .value_or(workloads::Ref(apis::kPod, pod.meta().name()));
}

}  // namespace snug::sandbox
