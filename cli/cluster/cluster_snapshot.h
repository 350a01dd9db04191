#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "cli/cluster/installation.h"
#include "cli/cluster/names.h"
#include "libs/cluster_state/cluster_view.h"
#include "libs/cluster_state/listing.h"
#include "snug/v1/saved_history.pb.h"
#include "snug/v1/usage.pb.h"

namespace snug::cli {

using Policy = cluster_state::ClusterView::Policy;

// The target of the policy that governs its pods, or else what a label would enrol.
struct Workload {
  std::string ns;
  v1::ObjectRef ref;
  // Both are null for a custom kind, which is known only by its pods.
  std::shared_ptr<const v1::Workload> object;
  std::shared_ptr<const v1::Pod> pod_template;
  // Those that have not ended.
  PodList pods;
  // The one that governs, or null, and all that target it, in order of rank.
  Policy policy;
  PolicyList policies;

  Name name() const { return Name::Of(ref); }
};

// A namespace or the cluster at one moment, and the decisions that the scaler would make for it.
// No I/O: see ReadSnapshot.
class ClusterSnapshot {
 public:
  explicit ClusterSnapshot(Installation installation);
  ClusterSnapshot(const ClusterSnapshot&) = delete;
  ClusterSnapshot& operator=(const ClusterSnapshot&) = delete;

  // Takes in an object as the API server gave it, unless the scaler would not see it. A malformed
  // one is an error, and still counts as it does in the services.
  absl::Status Add(const apis::Kind& kind, Json object);
  // A custom workload, as the watcher would publish it.
  void AddCustom(v1::Workload workload);
  void ForgetPods();
  // A pod of another namespace, which counts only on its node.
  void AddNeighbour(const v1::Pod& pod) { neighbours_.push_back(pod); }
  // Derives what the pods hold of their nodes, as the watcher does. Call it after adding pods.
  void CountPodsOnNodes();
  void SetUsage(const ObjectKey& pod, v1::PodUsage usage) { usage_[pod] = std::move(usage); }
  // The hours behind a workload's advice.
  void SetPast(const std::string& ns, const v1::ObjectRef& workload, v1::SavedHistory past);
  // From now on, no advice but that of these histories counts as Snug's.
  void ReplaceHistories(std::vector<v1::UsageSummary> histories);

  // In order of namespace, kind and name.
  std::vector<Workload> Workloads() const;
  // Also the Jobs that have no pod now, and each pod without a controller, under the kind "Pod".
  std::vector<Workload> AllWorkloads() const;
  // The messages that were added for that kind, in order of namespace and name.
  template <typename Message>
  ObjectList<Message> ListAll(const apis::Kind& kind) const {
    return listing_.Add<Message>(kind.Id()).ListAll();
  }
  // A custom workload goes by the labels of its pods.
  const v1::ObjectMeta& LabelsOf(const Workload& workload) const;
  PodList Pods() const { return pods_.ListAll(); }
  std::shared_ptr<const v1::Pod> FindPod(const ObjectKey& key) const { return pods_.Find(key); }
  const v1::Namespace& NamespaceOf(const std::string& ns) const;
  // Null if it was not measured.
  const v1::ContainerUsage* UsageOf(const v1::Pod& pod, const std::string& container) const;
  // Empty if they are not known.
  const v1::SavedHistory& PastOf(const Workload& workload) const;

  // As the scaler sees a running pod, or would if that policy governed it.
  planner::PlanInputs InputsFor(const v1::Pod& pod, std::optional<Policy> policy = {}) const;
  // The planner's, with what the workload's budget for restarts says to it.
  planner::Decision Plan(const v1::Pod& pod, const planner::PlanInputs& inputs,
                         absl::Time now) const;

  const Installation& installation() const { return installation_; }
  const cluster_state::ClusterView& view() const { return view_; }
  bool histories_replaced() const { return histories_replaced_; }

 private:
  // What the services leave out of a workload.
  struct Manifest {
    v1::ObjectMeta labels;
    std::shared_ptr<const v1::Pod> pod_template;
  };

  absl::Status AddWorkload(const workloads::WorkloadKind& kind, Json object);
  std::optional<CpuLoad> CpuLoadUnder(const v1::SizingPolicy& policy) const;
  void AddWorkloadsIn(const std::string& ns, std::vector<Workload>& workloads) const;

  const Installation installation_;
  // Asking for a handle makes an entry for its kind.
  mutable cluster_state::Listing listing_;
  const cluster_state::ClusterView view_;
  const cluster_state::Listing::Handle<v1::Pod> pods_;
  const cluster_state::Listing::Handle<v1::Namespace> namespaces_;
  std::vector<v1::Pod> neighbours_;
  std::set<std::string> inhabited_;
  // By UID, of the workloads that have no built-in controller.
  std::map<std::string, Manifest> manifests_;
  std::map<ObjectKey, v1::PodUsage> usage_;
  std::map<ObjectKey, v1::SavedHistory> pasts_;
  // By namespace, kind and name, so that a workload's pods are added up once.
  mutable std::map<std::pair<std::string, std::pair<std::string, std::string>>,
                   std::optional<CpuLoad>>
      loads_;
  bool histories_replaced_ = false;
};

}  // namespace snug::cli
