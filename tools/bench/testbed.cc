#include "tools/bench/testbed.h"

#include <atomic>
#include <future>

#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "libs/base/status.h"
#include "libs/os/wakeup.h"

namespace snug::bench {

using nlohmann::json;

Testbed::Testbed(Plan plan, const os::Path& dir, std::stop_token stop)
    : plan_(std::move(plan)),
      stop_(std::move(stop)),
      sandbox_(dir, sandbox::Installation::OfThisProgram(), stop_) {}

absl::Status Testbed::Up() {
  SNUG_RETURN_IF_ERROR(sandbox_.Up(
      {.nodes = plan_.generated ? 1 : plan_.fleet.nodes(), .services_folder = plan_.services_dir}));
  SNUG_ASSIGN_OR_RETURN(client_, sandbox::AdminClient(sandbox_.dir(), registry_));
  SNUG_ASSIGN_OR_RETURN(std::vector<sandbox::Process> others, sandbox_.processes().List());
  std::erase_if(others, [](const sandbox::Process& process) {
    return process.name == "etcd" || process.name == "kube-apiserver" || process.name == "nodes";
  });
  SNUG_RETURN_IF_ERROR(sandbox::Stop(others));
  SNUG_RETURN_IF_ERROR(ServeUsage());
  return InParallel(plan_.fleet.namespaces, [this](int64_t index) {
    return CreateNamespace(plan_.fleet.NamespaceOf(index));
  });
}

absl::Status Testbed::CreateNamespace(const std::string& name) const {
  SNUG_RETURN_IF_ERROR(Create(apis::kNamespace.Path(), {{"metadata", {{"name", name}}}}));
  return Create(apis::kNamespace.Path({.name = name}, "serviceaccounts"),
                {{"metadata", {{"name", "default"}}}});
}

absl::Status Testbed::Load(const std::vector<Workload>& workloads) {
  SNUG_RETURN_IF_ERROR(InParallel(std::ssize(workloads), [&](int64_t index) {
    const Workload& workload = workloads.at(static_cast<size_t>(index));
    const ObjectKey ns{.ns = workload.key.ns};
    absl::Status status;
    ForEachObjectOf(workload, [&](const apis::Kind& kind, const json& object) {
      status.Update(Create(kind.Path(ns), object));
    });
    for (int64_t serial = 0; serial < workload.replicas; ++serial) {
      status.Update(Create(apis::kPod.Path(ns), SettledPod(plan_.fleet, workload, serial)));
      CountAsRunning(workload.PodKey(serial));
    }
    return status;
  }));
  return Await("the pods to start", absl::Seconds(1), [this]() -> absl::StatusOr<bool> {
    SNUG_ASSIGN_OR_RETURN(
        const JsonDocument pending,
        client_->Fetch({.path = apis::kPod.Path() + "?fieldSelector=status.phase%3DPending&limit=1",
                        .stop = stop_}));
    return pending["items"].Items().empty();
  });
}

absl::Status Testbed::ReplacePod(const Workload& workload, int64_t old_serial) {
  const int64_t serial = old_serial + workload.replicas;
  const ObjectKey key = workload.PodKey(serial);
  SNUG_RETURN_IF_ERROR(Create(apis::kPod.Path({.ns = key.ns}), NewPod(workload, serial)));
  SNUG_RETURN_IF_ERROR(Create(
      apis::kPod.Path(key, "binding"),
      {{"metadata", {{"name", key.name}}}, {"target", {{"name", plan_.fleet.NodeOf(key)}}}}));
  {
    const MutexLock lock(mutex_);
    running_.insert(key);
    running_.erase(workload.PodKey(old_serial));
  }
  const absl::Status deleted =
      Send({.method = "DELETE", .path = apis::kPod.Path(workload.PodKey(old_serial))}).status();
  // A system under test may have evicted it.
  return absl::IsNotFound(deleted) ? absl::OkStatus() : deleted;
}

void Testbed::CountAsRunning(const ObjectKey& pod) {
  const MutexLock lock(mutex_);
  running_.insert(pod);
}

absl::Status Testbed::ServeUsage() {
  const uint16_t port = ReservePort();
  SNUG_ASSIGN_OR_RETURN(
      metrics_api_, sandbox::ServeMetricsApi(sandbox_.dir(), {.host = "127.0.0.1", .port = port},
                                             [this] { return Usage(); }));
  return Patch("/apis/apiregistration.k8s.io/v1/apiservices/v1beta1.metrics.k8s.io",
               {{"spec", {{"service", {{"port", port}}}}}});
}

sandbox::Samples Testbed::Usage() {
  sandbox::Samples samples;
  const absl::Time now = absl::Now();
  const MutexLock lock(mutex_);
  for (const ObjectKey& pod : running_)
    samples[pod] = {.at = now, .containers = UsageOf(pod, polls_)};
  ++polls_;
  return samples;
}

absl::StatusOr<http::Response> Testbed::Send(kube::Call call) const {
  call.stop = stop_;
  return Annotate(client_->Send(call), absl::StrCat(call.method, " ", call.path));
}

absl::Status Testbed::Create(const std::string& path, const json& object) const {
  return Send({.method = "POST", .path = path, .body = object.dump(), .prefer_protobuf = true})
      .status();
}

absl::Status Testbed::Patch(const std::string& path, const json& patch) const {
  return Send({.method = "PATCH",
               .path = path,
               .body = patch.dump(),
               .content_type = kube::kMergePatch})
      .status();
}

absl::Status Testbed::Await(const std::string& what, absl::Duration every,
                            const std::function<absl::StatusOr<bool>()>& check) const {
  for (const Instant deadline = Instant::Now() + absl::Minutes(30); Instant::Now() < deadline;) {
    SNUG_ASSIGN_OR_RETURN(const bool done, Annotate(check(), "waiting for " + what));
    if (done) return absl::OkStatus();
    SNUG_RETURN_IF_ERROR(Sleep(every));
  }
  return absl::DeadlineExceededError("gave up waiting for " + what);
}

absl::Status Testbed::InParallel(int64_t count,
                                 const std::function<absl::Status(int64_t)>& each) const {
  std::atomic<int64_t> next = 0;
  const auto work = [&] {
    absl::Status status;
    for (int64_t index = 0; status.ok() && (index = next++) < count;)
      status = stop_.stop_requested() ? absl::CancelledError("interrupted") : each(index);
    next = count;
    return status;
  };
  std::array<std::future<absl::Status>, 4> workers;
  for (auto& worker : workers) worker = std::async(std::launch::async, work);
  absl::Status status;
  for (auto& worker : workers) status.Update(worker.get());
  return status;
}

absl::Status Testbed::Sleep(absl::Duration span) const {
  return os::Sleep(span, stop_) ? absl::OkStatus() : absl::CancelledError("interrupted");
}

}  // namespace snug::bench
