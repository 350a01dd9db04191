#pragma once

#include <map>
#include <memory>
#include <vector>

#include "libs/base/object_key.h"
#include "libs/kube/client.h"
#include "libs/planner/decision.h"
#include "libs/workloads/owner_chain.h"
#include "snug/v1/usage.pb.h"

namespace snug::sandbox {

// The cluster's objects at one moment, read straight from the API server.
struct Snapshot {
  // Those that run, and are not being deleted.
  std::vector<v1::Pod> pods;
  // Those that are wanted, or there, but do not run.
  int64_t missing_pods = 0;
  PolicyList policies;
  planner::LimitRanges limit_ranges;
  std::vector<std::shared_ptr<const v1::Workload>> workloads;
  std::vector<v1::ElasticQuota> quotas;
  std::map<ObjectKey, v1::PodUsage> usage;

  static absl::StatusOr<Snapshot> Read(kube::Client& client, const std::stop_token& stop);

  // Of a running pod.
  planner::PlanInputs InputsFor(const v1::Pod& pod) const;
  // What a label would enrol, or else the pod itself.
  v1::ObjectRef WorkloadOf(const v1::Pod& pod) const;

 private:
  workloads::WorkloadLookup WorkloadsIn(const std::string& ns) const;
};

}  // namespace snug::sandbox
