#pragma once

#include <atomic>
#include <memory>

#include "libs/cluster_state/pod_namers.h"
#include "libs/promql/known_cluster.h"
#include "libs/runtime/source.h"
#include "services/recommender/history/histories.h"

namespace snug::recommender {

// What the recommender's copy of the cluster says about whose series are whose. For one thread.
class ClusterFacts {
 public:
  ClusterFacts(runtime::Source& source, const cluster_state::PolicyView& view,
               const cluster_state::Objects<v1::Pod>& pods)
      : source_(source),
        view_(view),
        pods_(pods),
        nodes_(source.AddWhole<v1::Node>(apis::kNode.Id(),
                                         [this](const ObjectKey&) { nodes_changed_ = true; })) {}

  // Until then, a rival that has yet to arrive would be overlooked.
  bool AreCurrent(const std::string& ns) const { return source_.InSync() && source_.Covers(ns); }

  promql::KnownCluster About(const WorkloadKey& workload) {
    if (nodes_changed_.exchange(false)) {
      auto names = std::make_shared<promql::NodeNames>();
      for (const ObjectKey& key : nodes_.AllKeys()) {
        if (const auto node = nodes_.Find(key)) names->Add(node->meta());
      }
      node_names_ = std::move(names);
    }
    return {.nodes = node_names_,
            .find_pod = [this](const ObjectKey& key) { return pods_.Find(key); },
            .pods = view_.PodsOf(workload.ns, workload.ToRef(), pods_),
            .workloads = cluster_state::PodNamersFor(view_, workload.ns, workload.ToRef())};
  }

 private:
  const runtime::Source& source_;
  const cluster_state::PolicyView& view_;
  const cluster_state::Objects<v1::Pod>& pods_;
  std::atomic<bool> nodes_changed_ = true;
  const cluster_state::Objects<v1::Node> nodes_;
  std::shared_ptr<const promql::NodeNames> node_names_;
};

}  // namespace snug::recommender
