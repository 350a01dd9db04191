#include "cli/commands/restoring.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/read_snapshot.h"
#include "libs/base/status.h"
#include "libs/planner/actions/resize.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/targets/hpa_load.h"
#include "libs/planner/targets/revert.h"
#include "libs/planner/targets/zeropod.h"

namespace snug::cli {
namespace {

bool IsTouched(const v1::Pod& pod, Owed owed, const ClusterSnapshot& snapshot) {
  const bool is_sized = pod.has_pod_original() ||
                        absl::c_any_of(pod.containers(), std::mem_fn(&v1::Container::has_original));
  if (owed == Owed::kCpuUnderHpa) {
    return is_sized && !planner::ReportsActivity(pod) &&
           absl::c_any_of(snapshot.InputsFor(pod).other_owners, planner::IsCpuTarget);
  }
  if (planner::ReportsActivity(pod))
    return settings::Serves(snapshot.installation().settings, "zeropod");
  return owed == Owed::kOriginalSize && (is_sized || !pod.original_error().empty());
}

// The kernel rounds what is in force, so the allocation and the kubelet's conditions have to do.
bool IsApplied(const v1::Pod& pod) {
  const auto applied = [](const v1::Container& container) {
    return container.allocated().empty() || absl::c_all_of(kResources, [&](Resource resource) {
             return Find(container.allocated(), NameOf(resource)) ==
                    SizeOf(container.resources(), resource).request;
           });
  };
  return !planner::IsResizing(pod) && absl::c_all_of(pod.containers(), applied);
}

std::string WhyNotApplied(const v1::Pod& pod) {
  if (pod.resize_infeasible()) return absl::StrCat("node ", pod.node_name(), " refuses the size");
  if (pod.resize_deferred_unix_seconds() != 0)
    return absl::StrCat("node ", pod.node_name(), " has no room for it yet");
  return absl::StrCat("node ", pod.node_name(), " has yet to apply the size");
}

std::string Join(const planner::Remarks& remarks, bool (*is_wanted)(planner::Reason)) {
  std::vector<std::string> texts;
  for (const planner::Remark& remark : remarks) {
    if (is_wanted(remark.reason) && !absl::c_linear_search(texts, remark.ToString()))
      texts.push_back(remark.ToString());
  }
  return absl::StrJoin(texts, "; ");
}

v1::Restore RestoreFor(Owed owed) {
  return owed == Owed::kOriginalSize ? v1::RESTORE_ORIGINAL : v1::RESTORE_SLEEPERS;
}

bool IsBackInSpec(const v1::Pod& pod, Owed owed, const ClusterSnapshot& snapshot) {
  if (owed != Owed::kCpuUnderHpa) return planner::IsRestored(pod, RestoreFor(owed));
  return !planner::HasLentCpu(pod, snapshot.InputsFor(pod));
}

Restoring::Pod AssessPod(const v1::Pod& pod, const ClusterSnapshot& snapshot, Owed owed,
                         absl::Time now) {
  Restoring::Pod assessed{.key = KeyOf(pod.meta())};
  if (IsBackInSpec(pod, owed, snapshot)) {
    assessed.obstacle = WhyNotApplied(pod);
    assessed.under_way = !pod.resize_infeasible();
    return assessed;
  }
  planner::PlanInputs inputs = snapshot.InputsFor(pod);
  inputs.paused = "it";
  inputs.restore = RestoreFor(owed);
  const planner::Decision decision = PlanPod(pod, inputs, now);
  if (decision.resizes) assessed.change = Join(decision.remarks, planner::IsChange);
  assessed.obstacle = Join(decision.remarks, planner::IsObstacle);
  // The scaler may have a sample that this user cannot see, or get one soon.
  inputs.ignore_waits = true;
  assessed.under_way = PlanPod(pod, inputs, now).resizes;
  return assessed;
}

std::string WhyNotThere(const Restoring::Pod& pod) {
  if (pod.change.empty()) return pod.obstacle;
  return "the scaler has not acted; see `kubectl snug status` and the pod's Events";
}

}  // namespace

std::string Restoring::Tally() const {
  return absl::StrCat(touched - pods.size(), " of ", Count(touched, "pod"));
}

Restoring Assess(const ClusterSnapshot& snapshot, const PauseTargets& targets, Owed owed,
                 absl::Time now) {
  Restoring restoring;
  for (const auto& pod : PodsBelow(targets, snapshot)) {
    if (!IsTouched(*pod, owed, snapshot)) continue;
    ++restoring.touched;
    if (!IsBackInSpec(*pod, owed, snapshot) || !IsApplied(*pod))
      restoring.pods.push_back(AssessPod(*pod, snapshot, owed, now));
  }
  return restoring;
}

absl::StatusOr<Restoring> AwaitRestoring(Session& session, const std::string& ns,
                                         ClusterSnapshot& snapshot, const PauseTargets& targets,
                                         Owed owed, absl::Duration timeout) {
  const Instant deadline = Instant::Now() + timeout;
  // The scaler may make one more change before it hears of the pause, so one look is not enough.
  for (int calm_looks = 0;;) {
    const Instant started = Instant::Now();
    SNUG_RETURN_IF_ERROR(RereadPods(session, ns, snapshot));
    Restoring restoring = Assess(snapshot, targets, owed, absl::Now());
    const auto under_way = std::ranges::count_if(restoring.pods, &Restoring::Pod::under_way);
    calm_looks = under_way == 0 ? calm_looks + 1 : 0;
    if (calm_looks == 2 || Instant::Now() >= deadline) return restoring;
    session.terminal().Progress("Waiting for the scaler: done with " + restoring.Tally());
    // A large cluster is listed less often.
    absl::SleepFor(std::min(std::max(absl::Seconds(1), (Instant::Now() - started) * 3),
                            deadline - Instant::Now()));
  }
}

Table ToTable(const Restoring& restoring, bool dry_run) {
  Table table = {{"NAMESPACE", "POD", dry_run ? "WHAT WOULD HAPPEN" : "WHY NOT"}};
  for (const Restoring::Pod& pod : restoring.pods) {
    const bool both = !pod.change.empty() && !pod.obstacle.empty();
    table.push_back(
        {pod.key.ns, pod.key.name,
         dry_run ? absl::StrCat(pod.change, both ? "; " : "", pod.obstacle) : WhyNotThere(pod)});
  }
  return table;
}

Document ToDocument(const Restoring& restoring, bool dry_run) {
  Document pods = Document::array();
  for (const Restoring::Pod& pod : restoring.pods) {
    pods.push_back({{"namespace", pod.key.ns},
                    {"name", pod.key.name},
                    {"change", pod.change},
                    {"obstacle", dry_run ? pod.obstacle : WhyNotThere(pod)}});
  }
  return {{"restored", restoring.touched - restoring.pods.size()}, {"notRestored", pods}};
}

}  // namespace snug::cli
