#pragma once

#include <map>

#include "cli/cluster/cluster_snapshot.h"
#include "cli/cluster/session.h"
#include "libs/apis/sizing_log.h"

namespace snug::cli {

// The SizingLogs of the session's namespace, or of all.
class SizingLogs {
 public:
  // One that is malformed leaves a note.
  static absl::StatusOr<SizingLogs> Read(Session& session);

  // Null if it has none.
  const apis::SizingLog* Of(const Workload& workload) const;
  std::vector<const apis::SizingLog*> All() const;

 private:
  // By the namespace and name of the workload.
  std::multimap<ObjectKey, apis::SizingLog> logs_;
};

}  // namespace snug::cli
