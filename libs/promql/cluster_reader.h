#pragma once

#include <memory>
#include <set>
#include <stop_token>
#include <string>

#include "libs/base/time.h"
#include "libs/kube/reader.h"
#include "libs/promql/known_cluster.h"

namespace snug::promql {

// Asks the API server for what tells this cluster's present series from others, for a program that
// keeps no copy of the pods and nodes. Not thread-safe.
class ClusterReader {
 public:
  explicit ClusterReader(kube::Reader& api) : api_(api) {}

  // Lists one page of pods each time, and the nodes only if `named` has one that may be new.
  absl::StatusOr<KnownCluster> Read(const std::set<std::string>& named,
                                    const std::stop_token& stop);

 private:
  bool MayLackNodes(const std::set<std::string>& named) const;
  absl::Status ListNodes(const std::stop_token& stop);

  kube::Reader& api_;
  std::shared_ptr<const NodeNames> nodes_;
  // What the series named when the nodes were listed.
  std::set<std::string> named_then_;
  Instant listed_at_;
};

}  // namespace snug::promql
