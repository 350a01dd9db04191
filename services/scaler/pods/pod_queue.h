#pragma once

#include <map>
#include <set>

#include "libs/base/mutex.h"
#include "services/scaler/context.h"
#include "services/scaler/pods/load_peaks.h"

namespace snug::scaler {

// Turns each change in the cluster into the pods that it concerns, and has those planned.
class PodQueue {
 public:
  PodQueue(const Context& context, LoadPeaks& loads, runtime::Reconcile plan_pod);

  void Add(const v1::Pod& pod);
  void AddAll();
  // A null pod is gone.
  void OnPod(const ObjectKey& key, const v1::Pod* pod);
  // Samples of the namespace have come, which may move the load on an HPA.
  void OnUsage(const std::string& ns);
  // Until it is next planned, the pod is queued when the headroom of its quotas may have changed.
  void WatchHeadroomFor(const ObjectKey& pod);

  // The same for what is free on its node.
  void WatchNodeFor(const v1::Pod& pod);

 private:
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);
  void AddByKey(const ObjectKey& pod);
  void OnHeadroom(const std::string& ns);
  void OnNodeUsage(const std::string& node);
  runtime::Requeue AddWorkload(const ObjectKey& workload);
  void AddPodsOf(const std::string& ns, const v1::ObjectRef& workload);
  void AddWaiting(const std::string& ns);

  const Context& context_;
  LoadPeaks& loads_;
  const runtime::Reconcile plan_pod_;
  runtime::WorkQueue& queue_;
  const cluster_state::Objects<v1::Pod> pods_;

  Mutex mutex_;
  std::set<ObjectKey> watching_headroom_ ABSL_GUARDED_BY(mutex_);
  // By node.
  std::map<std::string, std::set<ObjectKey>> watching_nodes_ ABSL_GUARDED_BY(mutex_);
  std::set<std::string> full_nodes_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::scaler
