#pragma once

#include <set>
#include <utility>
#include <vector>

#include "libs/base/mutex.h"
#include "libs/runtime/environment.h"
#include "services/quota/gauges.h"
#include "services/quota/namespace_usage.h"

namespace snug::quota {

// Keeps `status.used` of every ElasticQuota equal to its namespace's usage. Its unit of work is a
// namespace.
class QuotaReconciler {
 public:
  explicit QuotaReconciler(const runtime::Environment& environment);

 private:
  void OnPod(const ObjectKey& key);
  ResourceList UsedFor(const v1::ElasticQuota& quota);
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  void Warn(const apis::Kind& kind, const v1::ElasticQuota& quota, size_t quotas_in_namespace,
            const std::stop_token& stop);
  absl::Status Sync(const apis::Kind& kind, const v1::ElasticQuota& quota, const ResourceList& used,
                    const std::stop_token& stop);

  const runtime::Environment& environment_;
  runtime::WorkQueue& queue_;
  const cluster_state::Objects<v1::Pod> pods_;
  std::vector<std::pair<apis::Kind, cluster_state::Objects<v1::ElasticQuota>>> quotas_;

  Mutex mutex_;
  // The namespaces that have a quota. Only their pods are counted.
  std::set<std::string> counted_ ABSL_GUARDED_BY(mutex_);
  NamespaceUsage usage_ ABSL_GUARDED_BY(mutex_);
  QuotaGauges gauges_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::quota
