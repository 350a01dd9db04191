#include "integration-tests/faults/evicted_workload.h"

#include <map>

#include <absl/algorithm/container.h>

namespace snug::test {

EvictedWorkload::EvictedWorkload(kube::Client& client)
    : api_(client), starting_(std::bind_front(&EvictedWorkload::StartPods, this)) {}

void EvictedWorkload::Begin(const ObjectKey& next) {
  if (const ObjectKey earlier = key(); !earlier.name.empty()) {
    api_.Delete(apis::kVerticalPodAutoscaler, earlier);
    api_.Delete(kDeployment, earlier);
  }
  slow_to_start_ = false;
  {
    const MutexLock lock(mutex_);
    key_ = next;
  }
  api_.CreateNamespace(next.ns);
  api_.Create(kDeployment, next.ns,
              Deployment{.name = next.name,
                         .replicas = kReplicas,
                         .sizes = "100m/512Mi",
                         .pod_spec = R"({"schedulingGates": [{"name": "example.com/start"}]})"}
                  .Manifest());
  Await("the pods that will be evicted run", [&] {
    const JsonDocument pods = api_.Get(apis::kPod, {.ns = next.ns});
    first_uids_.clear();
    for (const Json pod : LivePodsOf(next, pods)) {
      if (IsReady(pod)) first_uids_.insert(pod["metadata"]["uid"].String());
    }
    return first_uids_.size() == kReplicas;
  });
  slow_to_start_ = true;
  RestoreAdvice();
}

void EvictedWorkload::RestoreAdvice() const {
  const ObjectKey workload = key();
  if (workload.name.empty()) return;
  api_.Create(apis::kVerticalPodAutoscaler, workload.ns,
              Vpa{.name = workload.name, .mode = "Recreate", .recommender = "other"}.Manifest());
  api_.Patch(apis::kVerticalPodAutoscaler, workload, AdvicePatch(kAdvised), "status");
}

void EvictedWorkload::LiftRightfulStop() const {
  const ObjectKey workload = key();
  const JsonDocument record = api_.GetIfExists(apis::kSizingRecord, RecordOf(workload));
  if (!record["spec"]["restarts"]["stoppedAt"]) return;
  const JsonDocument pods = api_.Get(apis::kPod, {.ns = workload.ns});
  if (absl::c_any_of(LivePodsOf(workload, pods), [&](Json pod) {
        return !first_uids_.contains(pod["metadata"]["uid"].String()) && !HasAdvisedSize(pod);
      }))
    api_.Delete(apis::kSizingRecord, RecordOf(workload));
}

ObjectKey EvictedWorkload::key() const {
  const MutexLock lock(mutex_);
  return key_;
}

// A simulated node starts a pod at once, so a scheduling gate holds it back instead.
void EvictedWorkload::StartPods(const std::stop_token& stop) const {
  constexpr absl::Duration kStartUp = absl::Milliseconds(500);
  std::map<ObjectKey, Instant> first_seen;
  ObjectKey finished;
  while (os::Sleep(absl::Milliseconds(100), stop)) {
    const ObjectKey workload = key();
    if (workload == finished) continue;
    try {
      const JsonDocument pods = api_.Get(apis::kPod, {.ns = workload.ns});
      const std::vector<Json> live = LivePodsOf(workload, pods);
      // A ReplicaSet that has lost the API server may make one pod too many for a moment, so the
      // count can be full while an old pod has yet to go.
      if (CountBack(workload, pods) == kReplicas && live.size() == kReplicas) finished = workload;
      for (const Json pod : live) {
        if (!pod["spec"]["schedulingGates"]) continue;
        const Instant seen = first_seen.try_emplace(KeyOfObject(pod), Instant::Now()).first->second;
        if (slow_to_start_ && Instant::Now() - seen < kStartUp) continue;
        api_.Patch(apis::kPod, KeyOfObject(pod), R"({"spec": {"schedulingGates": null}})");
      }
    } catch (const std::runtime_error&) {
      continue;  // The fault may be that the server is gone.
    }
  }
}

std::vector<Json> LivePodsOf(const ObjectKey& workload, const JsonDocument& pods) {
  std::vector<Json> live = pods["items"].Items();
  std::erase_if(live, [&](Json pod) {
    return pod["metadata"]["labels"]["app"].Text() != workload.name ||
           pod["metadata"]["deletionTimestamp"];
  });
  return live;
}

bool IsReady(Json pod) {
  return absl::c_any_of(pod["status"]["conditions"].Items(), [](Json condition) {
    return condition["type"].Text() == "Ready" && condition["status"].Text() == "True";
  });
}

bool HasAdvisedSize(Json pod) {
  return ShowSizes(pod["spec"]["containers"].Items().at(0)["resources"]) ==
         EvictedWorkload::kAdvised;
}

int64_t CountBack(const ObjectKey& workload, const JsonDocument& pods) {
  return absl::c_count_if(LivePodsOf(workload, pods),
                          [](Json pod) { return IsReady(pod) && HasAdvisedSize(pod); });
}

ObjectKey RecordOf(const ObjectKey& workload) {
  return {.ns = workload.ns, .name = "deployment-" + workload.name};
}

}  // namespace snug::test
