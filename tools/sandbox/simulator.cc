#include "tools/sandbox/simulator.h"

#include <thread>

#include <absl/time/clock.h>

#include "libs/apis/pod.h"
#include "libs/base/mutex.h"
#include "libs/base/status.h"
#include "libs/kube/reflector.h"
#include "libs/runtime/work_queue.h"
#include "libs/telemetry/log.h"
#include "tools/sandbox/kubectl.h"
#include "tools/sandbox/kubelet_model.h"
#include "tools/sandbox/metrics_api.h"

namespace snug::sandbox {
namespace {

using nlohmann::json;

constexpr int kWorkers = 4;

ResourceList Allocatable() {
  return {{"cpu", Quantity::FromUnits(16, Notation::kDecimal)},
          {"memory", Quantity::FromUnits(int64_t{64} << 30, Notation::kBinary)},
          {"ephemeral-storage", Quantity::FromUnits(int64_t{1} << 40, Notation::kBinary)},
          {"pods", Quantity::FromUnits(1000, Notation::kDecimal)}};
}

class Kubelets {
 public:
  Kubelets(kube::Client& client, Registry& registry)
      : client_(client), registry_(registry), queue_(registry, "pods") {}

  void Run(const std::stop_token& stop) {
    std::vector<std::jthread> workers;
    workers.reserve(kWorkers);
    for (int i = 0; i < kWorkers; ++i) {
      workers.emplace_back([&] { queue_.Work(std::bind_front(&Kubelets::Sync, this), stop); });
    }
    kube::Reflector(client_, registry_,
                    {.kind = apis::kPod, .selector = "fieldSelector=spec.nodeName%21%3D"},
                    {.project = kube::KeepJson,
                     .replace = std::bind_front(&Kubelets::Replace, this),
                     .update = std::bind_front(&Kubelets::Update, this)})
        .Run(stop);
  }

  Samples Usage() {
    Samples samples;
    const absl::Time now = absl::Now();
    const MutexLock lock(mutex_);
    for (const auto& [key, pod] : running_) {
      if (!pod.usage.empty()) samples[key] = {.at = now, .containers = pod.usage};
    }
    return samples;
  }

 private:
  struct Running {
    std::string uid;
    std::string node;
    Demand default_demand;
    Demand usage;
    ResourceList allocated;
  };

  void Replace(kube::Reflector::Objects objects) {
    const MutexLock lock(mutex_);
    objects_ = std::move(objects);
    for (const auto& [key, object] : objects_) queue_.Add(key);
    for (const auto& [key, pod] : running_) queue_.Add(key);
  }

  void Update(const ObjectKey& key, std::optional<std::string> object) {
    const MutexLock lock(mutex_);
    objects_.erase(key);
    if (object) objects_[key] = *std::move(object);
    queue_.Add(key);
  }

  absl::StatusOr<runtime::Requeue> Sync(const ObjectKey& key, const std::stop_token& stop) {
    MutexLock lock(mutex_);
    if (!objects_.contains(key)) {
      Release(key);
      return runtime::kNever;
    }
    const std::string text = objects_.at(key);
    lock.Unlock();
    SNUG_ASSIGN_OR_RETURN(const JsonDocument document, JsonDocument::Parse(text));
    SNUG_ASSIGN_OR_RETURN(const v1::Pod pod, apis::PodFromJson(document.root()));
    if (pod.meta().deleting() || pod.phase() == v1::POD_PHASE_FINISHED) return End(key, pod, stop);

    const json object = json::parse(text);
    const KubeletStep step =
        Step(key, object, pod, document["metadata"]["annotations"]["sandbox.snug.dev/usage"]);
    if (step.status != object.value("status", json())) {
      json updated = object;
      updated["status"] = step.status;
      SNUG_RETURN_IF_ERROR(client_
                               .Send({.method = "PUT",
                                      .path = apis::kPod.Path(key, "status"),
                                      .body = updated.dump(),
                                      .stop = stop})
                               .status());
    }
    return step.pending ? absl::Milliseconds(250) : runtime::kNever;
  }

  // Under one lock, so that two pods cannot both take the last of a node.
  KubeletStep Step(const ObjectKey& key, const json& object, const v1::Pod& pod, Json annotation) {
    const MutexLock lock(mutex_);
    Running running = Release(key);
    if (running.uid != pod.meta().uid()) {
      running = {
          .uid = pod.meta().uid(), .node = pod.node_name(), .default_demand = DefaultDemand(pod)};
    }
    const absl::StatusOr<Demand> given =
        WithAnnotation(running.default_demand, annotation ? annotation.String() : "{}");
    if (!given.ok())
      log::Warning("ignoring sandbox.snug.dev/usage", {{"pod", key.ToString()}, given.status()});
    const Demand demand = given.value_or(running.default_demand);

    ResourceList& used = used_by_node_[running.node];
    KubeletStep step = StepPod(object, pod, demand,
                               {.allocatable = Allocatable(), .used_by_others = used}, absl::Now());
    running.usage = UsageOf(object, pod, demand);
    running.allocated = step.allocated;
    AddTo(used, running.allocated);
    running_[key] = std::move(running);
    return step;
  }

  absl::StatusOr<runtime::Requeue> End(const ObjectKey& key, const v1::Pod& pod,
                                       const std::stop_token& stop) {
    MutexLock lock(mutex_);
    Release(key);
    lock.Unlock();
    if (!pod.meta().deleting()) return runtime::kNever;
    const json options = {{"gracePeriodSeconds", 0},
                          {"preconditions", {{"uid", pod.meta().uid()}}}};
    SNUG_RETURN_IF_ERROR(client_
                             .Send({.method = "DELETE",
                                    .path = apis::kPod.Path(key),
                                    .body = options.dump(),
                                    .stop = stop})
                             .status());
    return runtime::kNever;
  }

  // Gives a pod's share back to its node.
  Running Release(const ObjectKey& key) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    auto entry = running_.extract(key);
    if (!entry) return {};
    ResourceList& used = used_by_node_[entry.mapped().node];
    for (const auto& [name, quantity] : entry.mapped().allocated)
      used[name] = used[name] - quantity;
    return std::move(entry.mapped());
  }

  kube::Client& client_;
  Registry& registry_;
  runtime::WorkQueue queue_;

  Mutex mutex_;
  kube::Reflector::Objects objects_ ABSL_GUARDED_BY(mutex_);
  std::map<ObjectKey, Running> running_ ABSL_GUARDED_BY(mutex_);
  std::map<std::string, ResourceList> used_by_node_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace

absl::Status RegisterNode(kube::Client& client, int64_t number) {
  const std::string name = absl::StrCat("simulated-", number);
  json capacity;
  for (const auto& [resource, quantity] : Allocatable()) capacity[resource] = quantity.ToString();
  const json labels = {{"kubernetes.io/hostname", name},
                       {"kubernetes.io/os", "linux"},
                       {"sandbox.snug.dev/simulated", "true"}};
  const json ready = {{"type", "Ready"}, {"status", "True"}, {"reason", "Simulated"}};
  const json node = {
      {"metadata", {{"name", name}, {"labels", labels}}},
      {"status",
       {{"capacity", capacity}, {"allocatable", capacity}, {"conditions", json::array({ready})}}}};
  const absl::Status status =
      client.Send({.method = "POST", .path = "/api/v1/nodes", .body = node.dump()}).status();
  return absl::IsAborted(status) ? absl::OkStatus() : status;
}

absl::Status SimulateNodes(const os::Path& dir, const Address& metrics_address, int64_t count,
                           const std::stop_token& stop) {
  Registry registry;
  SNUG_ASSIGN_OR_RETURN(const auto client, AdminClient(dir, registry));
  for (int64_t node = 0; node < count; ++node) {
    SNUG_RETURN_IF_ERROR(RegisterNode(*client, node));
  }
  Kubelets kubelets(*client, registry);
  SNUG_ASSIGN_OR_RETURN(const auto server,
                        ServeMetricsApi(dir, metrics_address, [&] { return kubelets.Usage(); }));
  kubelets.Run(stop);
  return absl::OkStatus();
}

}  // namespace snug::sandbox
