#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "cli/cluster/cluster_snapshot.h"
#include "cli/cluster/session.h"

namespace snug::cli {

// Sees each object that is read for a snapshot.
using OnObject = std::function<void(const apis::Kind& kind, Json object)>;

// Lists each kind once, in `ns` or, if that is empty, everywhere. A kind that only refines the
// plans may be forbidden, which leaves a note.
absl::StatusOr<std::unique_ptr<ClusterSnapshot>> ReadSnapshot(Session& session,
                                                              const std::string& ns,
                                                              const OnObject& on_object = nullptr);
// Reads only the pods and their use again.
absl::Status RereadPods(Session& session, const std::string& ns, ClusterSnapshot& snapshot);

// By its own name, or by that of a pod or a VPA of its.
bool IsNamed(const Workload& workload, const Name& name);

struct Choice {
  std::unique_ptr<ClusterSnapshot> snapshot;
  std::vector<Name> names;
  std::vector<Workload> workloads;
};

// Connects, and finds the workloads that the names, -n, -A and -l choose. A pod's name stands for
// its workload; with `bare_pods`, it need have none.
absl::StatusOr<Choice> ChooseWorkloads(Session& session, bool bare_pods = false,
                                       const OnObject& on_object = nullptr);

// The same among ClusterSnapshot::AllWorkloads. The snapshot gets neither present use nor what Snug
// has stored.
absl::StatusOr<Choice> ChooseAmongAllWorkloads(Session& session, const OnObject& on_object);

}  // namespace snug::cli
