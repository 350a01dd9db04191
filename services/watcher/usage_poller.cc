#include "services/watcher/usage_poller.h"

#include <algorithm>
#include <map>
#include <thread>
#include <vector>

#include "libs/apis/installation.h"
#include "libs/apis/kinds.h"
#include "libs/apis/pod_metrics.h"
#include "libs/base/backoff.h"
#include "libs/base/spread.h"
#include "libs/base/status.h"
#include "libs/bus/subjects.h"
#include "libs/kube/wire.h"
#include "libs/os/wakeup.h"
#include "libs/promql/present_usage.h"
#include "libs/resources/out_of_range.h"

namespace snug::watcher {
namespace {

// One namespace's usage, in messages far below NATS' limit however many containers a pod has.
struct Batches {
  static constexpr size_t kFullAtBytes = size_t{64} * 1024;

  void Add(const std::string& ns, v1::PodUsage usage) {
    if (all.empty() || bytes_in_last >= kFullAtBytes) {
      all.emplace_back().set_namespace_(ns);
      bytes_in_last = 0;
    }
    ++pods;
    bytes_in_last += usage.ByteSizeLong();
    *all.back().add_pods() = std::move(usage);
  }

  std::vector<v1::UsageBatch> all;
  size_t bytes_in_last = 0;
  int64_t pods = 0;
};

absl::Status CheckPlausible(const v1::PodUsage& usage) {
  // A counter that has wrapped around gives more, which would be a peak for eight days.
  constexpr int64_t kMostMillicores = 10'000'000;
  constexpr int64_t kMostBytes = int64_t{100} << 40;
  if (usage.containers_size() > kMostContainers)
    return Invalid("the pod has over ", kMostContainers, " containers");
  for (const v1::ContainerUsage& container : usage.containers()) {
    if (container.cpu_millicores() > kMostMillicores || container.memory_bytes() > kMostBytes)
      return Invalid(container.name(), " is said to use over 10,000 cores or 100 TiB");
  }
  return absl::OkStatus();
}

// A reader takes usage and changes in one line, so a whole cluster's usage at once would keep a
// wake-up waiting. A namespace goes in one piece, as each of its messages can start a pass over it.
absl::Status Publish(runtime::Service& service, const std::map<std::string, Batches>& by_namespace,
                     absl::Duration within, const std::stop_token& stop) {
  constexpr absl::Duration kTimeForAPod = absl::Microseconds(500);
  int64_t pods = 0;
  for (const auto& [ns, batches] : by_namespace) pods += batches.pods;
  const absl::Duration pace = PaceOf(pods, kTimeForAPod, within);

  absl::Status status;
  Instant due = Instant::Now();
  for (const auto& [ns, batches] : by_namespace) {
    if (!os::Sleep(due - Instant::Now(), stop)) break;
    due = due + pace * batches.pods;
    for (const v1::UsageBatch& batch : batches.all) {
      status.Update(service.bus().Publish(bus::UsageSubject(service.options().instance, ns),
                                          batch.SerializeAsString()));
    }
  }
  return status;
}

}  // namespace

UsagePoller::UsagePoller(runtime::Service& service, const Clock& clock, Source source)
    : service_(service),
      source_(source),
      malformed_(service.registry(), "usage"),
      polls_(service.registry().Counter("snug_usage_polls_total", "Polls for usage, by result.")),
      cluster_(service.client()),
      clock_(clock),
      harm_(service, clock_, source.prometheus) {}

void UsagePoller::Run(const std::stop_token& stop) {
  Backoff backoff(absl::Seconds(1), std::min(source_.interval, absl::Seconds(10)));
  const std::jthread polling_harm(std::bind_front(&HarmPoller::Run, &harm_));
  // Prometheus is asked ahead of each poll, which takes whatever answer there is by then.
  const absl::Duration head_start = std::min(source_.interval / 2, absl::Seconds(10));
  Instant next = Instant::Now();
  while (os::Sleep(next - Instant::Now() - head_start, stop)) {
    harm_.Ask();
    if (!os::Sleep(next - Instant::Now(), stop)) break;
    const Instant started = Instant::Now();
    const absl::Status status = Poll(stop);
    if (stop.stop_requested()) break;
    service_.SetAnnotation(apis::kUsageErrorAnnotation, status.message());
    service_.SetAnnotation(apis::kUsageSourceAnnotation,
                           source_.IsMetricsApi() ? "metrics.k8s.io" : "Prometheus");
    polls_.Add({{"result", status.ok() ? "ok" : "error"}}).Increment();
    if (status.ok()) {
      backoff.Reset();
      next = started + source_.interval;
    } else {
      log::Warning(source_.IsMetricsApi() ? "no usage from metrics.k8s.io; advice holds"
                                          : "no usage from Prometheus; advice holds",
                   {status});
      next = Instant::Now() + backoff.Next();
    }
  }
  service_.SetAnnotation(apis::kUsageSourceAnnotation, "");
}

absl::Status UsagePoller::ReadMetricsApi(const Add& add, const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const http::Response response,
                        service_.client().Send({.path = apis::kPodMetrics.Path(), .stop = stop}));
  const absl::Time now = clock_.Now();
  const auto read = [&](const kube::Object& item) {
    absl::StatusOr<v1::PodUsage> usage = apis::UsageFromPodMetrics(item.json, now);
    if (!usage.ok()) return malformed_.Report("PodMetrics " + item.key.ToString(), usage.status());
    add(item.key.ns, *std::move(usage));
  };
  return kube::ReadListPage(kube::Encoding::kJson, response.body, read).status();
}

absl::Status UsagePoller::ReadPrometheus(const Add& add, const std::stop_token& stop) {
  const auto ask_cluster = [&](const auto& nodes) { return cluster_.Read(nodes, stop); };
  SNUG_ASSIGN_OR_RETURN(auto pods,
                        promql::PresentUsage(*source_.prometheus, ask_cluster, clock_.Now(), stop));
  if (pods.values.empty()) {
    return absl::NotFoundError(
        "it has no cAdvisor metrics of the last minutes, with the labels namespace, pod and "
        "container");
  }
  if (!pods.left_out.empty())
    log::Warning("no usage of some pods from Prometheus", {{"cause", pods.left_out}});
  for (auto& [key, usage] : pods.values) add(key.ns, std::move(usage));
  return absl::OkStatus();
}

absl::Status UsagePoller::Poll(const std::stop_token& stop) {
  SNUG_RETURN_IF_ERROR(service_.bus().Health());
  std::map<std::string, Batches> by_namespace;
  const auto harm = harm_.Latest(/*max_age=*/source_.interval + absl::Seconds(15));
  const Add add = [&](const std::string& ns, v1::PodUsage usage) {
    promql::AddHarm(*harm, ns, usage);
    const absl::Status plausible = CheckPlausible(usage);
    if (plausible.ok()) return by_namespace[ns].Add(ns, std::move(usage));
    malformed_.Report(absl::StrCat("the usage of ", ns, "/", usage.name()), plausible);
  };
  SNUG_RETURN_IF_ERROR(source_.IsMetricsApi() ? ReadMetricsApi(add, stop)
                                              : ReadPrometheus(add, stop));
  return Publish(service_, by_namespace, source_.interval / 4, stop);
}

}  // namespace snug::watcher
