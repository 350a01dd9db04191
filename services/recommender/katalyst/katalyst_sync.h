#pragma once

#include <functional>

#include "libs/base/mutex.h"
#include "libs/cluster_state/policy_view.h"
#include "libs/runtime/environment.h"
#include "services/recommender/katalyst/katalyst_status.h"

namespace snug::recommender {

// Carries Katalyst's recommendations into their VPAs and back. Its unit of work is a namespace. A
// pass writes each object at most once, and the write brings about the next pass.
class KatalystSync {
 public:
  using Advise = std::function<forecast::AdviceList(const v1::SizingPolicy&)>;

  KatalystSync(const runtime::Environment& environment, const cluster_state::PolicyView& view,
               cluster_state::Objects<v1::Pod> pods, Advise advise);

  void OnChange(const std::string& ns);
  void OnPodChange(const std::string& ns);

 private:
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  absl::Status SyncVpa(const v1::SizingPolicy& vpa, const v1::Recommendation* recommendation,
                       const std::stop_token& stop);
  absl::Status Refuse(const v1::SizingPolicy& vpa, const std::string& why,
                      const std::stop_token& stop);
  // Returns whether it wrote the recommendation.
  absl::StatusOr<bool> Recommend(const v1::SizingPolicy& vpa,
                                 const v1::Recommendation* recommendation,
                                 const std::stop_token& stop);
  absl::Status MarkUnused(const v1::Recommendation& recommendation, const PolicyList& vpas,
                          const std::stop_token& stop);
  absl::Status LinkWorkloads(const std::string& ns, const PolicyList& vpas,
                             const std::stop_token& stop);
  absl::Status WriteStatus(const apis::Kind& kind, const v1::ObjectMeta& object,
                           const std::optional<std::string>& patch, const std::stop_token& stop);

  PodList PodsOf(const v1::SizingPolicy& vpa, const v1::Workload* workload) const;
  absl::StatusOr<bool> CrdLosesFields(const std::stop_token& stop);

  const runtime::Environment& environment_;
  const cluster_state::PolicyView& view_;
  const cluster_state::Objects<v1::Pod> pods_;
  const Advise advise_;
  runtime::WorkQueue& queue_;
  const cluster_state::Objects<v1::Recommendation> recommendations_;
  prometheus::Histogram& sync_time_;

  Mutex mutex_;
  bool crd_loses_fields_ ABSL_GUARDED_BY(mutex_) = false;
  Instant crd_known_until_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::recommender
