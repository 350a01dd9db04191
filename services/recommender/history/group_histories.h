#pragma once

#include <set>

#include "libs/cluster_state/pod_groups.h"
#include "services/recommender/history/history_store.h"

namespace snug::recommender {

// The histories of the groups into which uneven workloads fall. A group's advice is published by
// saving its history. Thread-safe for distinct namespaces.
class GroupHistories {
 public:
  GroupHistories(const runtime::Environment& environment, const forecast::Settings& flags,
                 const cluster_state::PolicyView& view, HistoryStore& store);

  // Those that the pod's samples and kills count for, ready to learn.
  Histories::List Of(const v1::Pod& pod, History& workload);
  // The groups by template of a custom workload's pods. They learn if there are several.
  std::set<std::string> NoteTemplates(History& workload, const PodList& pods) const;
  // Why `snug.dev/size-by` puts none of the pods in a group. Empty if it does, or is not set.
  std::string WhyNoGroups(History& workload, const PodList& pods) const;
  // Brings those of the workload up to date, and frees any that has lost its pods.
  absl::Status Sync(History& workload, const PodList& pods, const std::stop_token& stop);
  void RetireAllBut(const std::string& ns, const std::set<WorkloadKey>& served,
                    const std::stop_token& stop);
  // The workloads with a group whose samples could change its advice.
  std::set<WorkloadKey> WithNews(const std::string& ns);
  // Frees those of the partitions, and returns the ones that can be saved.
  Histories::List Leave(bus::Partitions partitions);

 private:
  std::vector<std::string> NamedBy(const std::string& size_by, const v1::Pod& pod) const;
  absl::Status SyncGroup(History& group, const PodList& pods, const std::stop_token& stop);
  void Retire(History& group, const std::stop_token& stop);

  const runtime::Environment& environment_;
  const forecast::Settings flags_;
  const cluster_state::PolicyView& view_;
  HistoryStore& store_;
  const cluster_state::Objects<v1::Node> nodes_;
  Histories histories_{flags_};
};

}  // namespace snug::recommender
