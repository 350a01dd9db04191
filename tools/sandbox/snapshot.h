#pragma once

#include <memory>
#include <vector>

#include "cli/cluster/cluster_snapshot.h"
#include "libs/kube/client.h"
#include "libs/planner/decision.h"

namespace snug::sandbox {

// The cluster's objects at one moment, read straight from the API server.
struct Snapshot {
  // Those that run, and are not being deleted.
  std::vector<v1::Pod> pods;
  // Those that are wanted, or there, but do not run.
  int64_t missing_pods = 0;
  std::vector<v1::ElasticQuota> quotas;
  // Without SizingRecords, so that a plan is what comes after any canary.
  std::shared_ptr<const cli::ClusterSnapshot> cluster;

  static absl::StatusOr<Snapshot> Read(kube::Client& client, const std::stop_token& stop);

  // Of a running pod.
  planner::PlanInputs InputsFor(const v1::Pod& pod) const;
  // What a label would enrol, or else the pod itself.
  v1::ObjectRef WorkloadOf(const v1::Pod& pod) const;
};

}  // namespace snug::sandbox
