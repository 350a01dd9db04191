#include "cli/simulate/cluster_input.h"
#include "libs/base/status.h"

namespace snug::cli {

absl::StatusOr<ClusterInput> ReadLiveInput(Session& session) {
  ClusterInput input{.live = true};
  const auto add = [&](const apis::Kind& kind, Json object) { input.details.Add(kind, object); };
  SNUG_ASSIGN_OR_RETURN(input.choice, ChooseAmongAllWorkloads(session, add));
  const std::string& ns = session.ns();
  const Session::Options& options = session.options();
  if (input.choice.workloads.empty()) {
    if (!options.selector.empty()) return NoneLabelled(options.selector);
    if (ns.empty()) return absl::NotFoundError("the cluster has no workload");
    return absl::NotFoundError("namespace " + ns +
                               " has no workload; choose one with -n, or give -A");
  }

  const absl::Status listed = session.List(
      apis::kDisruptionBudget, ns, [&](Json object) { add(apis::kDisruptionBudget, object); });
  if (absl::IsPermissionDenied(listed)) {
    session.Note("you may not list poddisruptionbudgets, so none holds back an eviction");
  } else {
    SNUG_RETURN_IF_ERROR(listed);
  }
  if (!ns.empty() || !options.selector.empty()) {
    session.Note(
        "only a part of the cluster is simulated, so its pods have the nodes and the "
        "quotas to themselves");
  }
  return input;
}

}  // namespace snug::cli
