#include "tools/bench/stored.h"

#include <absl/strings/str_format.h>
#include <nlohmann/json.hpp>

#include "libs/apis/pod.h"
#include "libs/apis/usage_history.h"
#include "libs/apis/vpa.h"
#include "libs/base/hash.h"
#include "libs/base/time.h"
#include "libs/workloads/stored_names.h"
#include "services/recommender/history/learner.h"
#include "tools/sandbox/kubelet_model.h"

namespace snug::bench {
namespace {

using nlohmann::json;

json Stamped(json object, absl::Time now) {
  json& metadata = object["metadata"];
  const uint64_t hash = StableHash(metadata.dump());
  metadata.update({{"uid", absl::StrFormat("%08x-0000-4000-8000-%012x", hash >> 32, hash >> 16)},
                   {"resourceVersion", absl::StrCat(hash % 100'000'000)},
                   {"generation", 1},
                   {"creationTimestamp", FormatSeconds(now - absl::Hours(1))}});
  return object;
}

// The generator's own objects always parse.
template <typename Adapter>
auto Read(const json& object, Adapter adapt) {
  return adapt(JsonDocument::Parse(object.dump()).value().root()).value();
}

json RunningPod(const Fleet& fleet, const Workload& workload, int64_t serial, absl::Time now) {
  json pod = Stamped(SettledPod(fleet, workload, serial), now);
  pod["status"] =
      sandbox::StepPod(pod, Read(pod, apis::PodFromJson), {}, {}, now - absl::Hours(1)).status;
  return pod;
}

v1::PodUsage SampleOf(const ObjectKey& pod, absl::Time now) {
  v1::PodUsage usage;
  usage.set_sampled_unix_millis(absl::ToUnixMillis(now));
  for (const auto& [name, used] : UsageOf(pod, 0)) {
    v1::ContainerUsage& container = *usage.add_containers();
    container.set_name(name);
    container.set_cpu_millicores(used.at("cpu").Millis());
    container.set_memory_bytes(used.at("memory").Units());
  }
  return usage;
}

// Adds the pods, and what the recommender makes of their first samples.
void AddAdvised(const Fleet& fleet, const Workload& workload, json vpa, absl::Time now,
                const AddObject& add) {
  const auto policy = std::make_shared<v1::SizingPolicy>(Read(vpa, apis::PolicyFromVpa));
  const forecast::Settings settings;
  recommender::Learner learner(settings);
  learner.Follow(policy);
  learner.Begin(/*fetch_past=*/false, now);
  PodList pods;
  for (int64_t serial = 0; serial < workload.replicas; ++serial) {
    const json pod = RunningPod(fleet, workload, serial, now);
    add(apis::kPod, pod);
    pods.push_back(std::make_shared<v1::Pod>(Read(pod, apis::PodFromJson)));
    learner.AddUsage(*pods.back(), SampleOf(workload.PodKey(serial), now), now);
  }
  learner.Refresh(pods, now);

  recommender::Findings findings = learner.FindingsFor(*policy, now);
  findings.containers = {"app", "proxy"};
  vpa["status"] = json::parse(
      apis::VpaStatusPatch(policy->meta(), NextStatus(*policy, findings, now).value()))["status"];
  add(apis::kVerticalPodAutoscaler, vpa);

  recommender::Learner::Snapshot snapshot = learner.TakeSnapshot(now);
  *snapshot.summary.mutable_target() = policy->target();
  snapshot.summary.mutable_meta()->set_name(
      workloads::StoredName(apis::kUsageHistory, policy->target()));
  json history = json::parse(apis::UsageHistoryToJson(snapshot.summary, snapshot.state));
  history["metadata"]["namespace"] = workload.key.ns;
  add(apis::kUsageHistory, Stamped(history, now));
}

}  // namespace

void ForEachStoredObject(const Fleet& fleet, absl::Time now, const AddObject& add) {
  for (int64_t node = 0; node < fleet.nodes(); ++node) {
    const std::string name = absl::StrCat("simulated-", node);
    add(apis::kNode,
        Stamped({{"metadata", {{"name", name}, {"labels", {{"kubernetes.io/hostname", name}}}}},
                 {"status", {{"allocatable", {{"cpu", "16"}, {"memory", "64Gi"}}}}}},
                now));
  }
  for (int64_t ns = 0; ns < fleet.namespaces; ++ns)
    add(apis::kNamespace, Stamped({{"metadata", {{"name", fleet.NamespaceOf(ns)}}}}, now));
  for (int64_t index = 0; index < fleet.workloads(); ++index) {
    const Workload workload = fleet.WorkloadAt(index);
    ForEachObjectOf(workload, [&](const apis::Kind& kind, const json& object) {
      if (kind.name != apis::kVerticalPodAutoscaler.name) return add(kind, Stamped(object, now));
      AddAdvised(fleet, workload, Stamped(object, now), now, add);
    });
  }
}

}  // namespace snug::bench
