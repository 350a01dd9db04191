#pragma once

#include <map>
#include <set>

#include "libs/base/mutex.h"
#include "libs/rollout/record_update.h"
#include "services/scaler/context.h"
#include "snug/v1/usage.pb.h"

namespace snug::scaler {

// Null if no policy targets the workload whose record has that key.
std::shared_ptr<const v1::SizingPolicy> PolicyOfRecord(const cluster_state::ClusterView& view,
                                                       const ObjectKey& record);

// Keeps each workload's SizingRecord. Like a pod's annotations, a record is written before it is
// acted on: the write comes back as an event, and the decisions after that see it. Thread-safe.
class RecordReconciler {
 public:
  explicit RecordReconciler(const Context& context);

  void OnKill(const v1::OomKill& kill);
  // The pod's samples show something that its workload's record may have to answer.
  void OnSigns(const v1::Pod& pod);
  // Has the record updated if there is one, or if the pod calls for one.
  void Notice(const v1::Pod& pod, const planner::PlanInputs& inputs, absl::Time now);

  // Keeps the time since which a pod has lacked room on its node.
  absl::Status NoteStarvation(const v1::Pod& pod, bool starved, const planner::PlanInputs& inputs,
                              const std::stop_token& stop);

  // Notes a resize before it is made, if a custom owner's answer to it is to be watched. Returns
  // whether it must wait for that write to come back.
  absl::StatusOr<bool> NoteResize(const v1::Pod& pod, const v1::Pod& planned,
                                  const planner::PlanInputs& inputs, const std::stop_token& stop);

  // False while a write over the record in `inputs` has yet to come back.
  bool IsCurrent(const planner::PlanInputs& inputs) const;
  // Replaces the record in `inputs`, and fails with a conflict if that is no longer the stored one.
  absl::Status Store(const planner::PlanInputs& inputs, v1::SizingRecord next,
                     const std::string& why, const std::stop_token& stop);

 private:
  struct Overwritten {
    std::string version;
    Instant until;
  };

  // Empty if the workload has none.
  std::string CustomOwnerUnder(const v1::SizingPolicy& policy) const;
  void OnRecord(const ObjectKey& key);
  // A key without a name stands for the kills in its namespace.
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  PodList KilledIn(const std::string& ns, absl::Time now);
  // Frees the workload's place among the recovering. Returns when to look again.
  absl::StatusOr<runtime::Requeue> FreePlace(const ObjectKey& key, const std::stop_token& stop);
  absl::Status CountRollbackOf(const ObjectKey& key, const std::stop_token& stop);

  const Context& context_;
  runtime::WorkQueue& queue_;
  prometheus::Counter& rollbacks_;

  mutable Mutex mutex_;
  std::map<ObjectKey, Overwritten> overwritten_ ABSL_GUARDED_BY(mutex_);
  // Workloads with a rollback that has yet to reach the cluster's budget.
  std::set<ObjectKey> uncounted_ ABSL_GUARDED_BY(mutex_);
  // Pods as they were at their latest kill, by namespace and UID.
  std::map<ObjectKey, std::shared_ptr<const v1::Pod>> killed_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::scaler
