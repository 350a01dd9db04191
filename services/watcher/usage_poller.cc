#include "services/watcher/usage_poller.h"

#include <algorithm>
#include <map>
#include <vector>

#include <absl/time/clock.h>

#include "libs/apis/kinds.h"
#include "libs/apis/pod_metrics.h"
#include "libs/base/backoff.h"
#include "libs/base/status.h"
#include "libs/bus/subjects.h"
#include "libs/kube/wire.h"
#include "libs/os/wakeup.h"
#include "libs/promql/cadvisor.h"

namespace snug::watcher {

UsagePoller::UsagePoller(runtime::Service& service, Source source)
    : service_(service),
      source_(source),
      malformed_(service.registry(), "usage"),
      polls_(service.registry().Counter("snug_usage_polls_total", "Polls for usage, by result.")) {}

void UsagePoller::Run(const std::stop_token& stop) {
  Backoff backoff(absl::Seconds(1), source_.interval);
  for (Instant next; os::Sleep(next - Instant::Now(), stop);) {
    const Instant started = Instant::Now();
    const absl::Status status = Poll(stop);
    if (stop.stop_requested()) return;
    polls_.Add({{"result", status.ok() ? "ok" : "error"}}).Increment();
    if (status.ok()) {
      backoff.Reset();
      next = started + source_.interval;
    } else {
      log::Warning(source_.prometheus == nullptr ? "no usage from metrics.k8s.io; advice holds"
                                                 : "no usage from Prometheus; advice holds",
                   {status});
      next = Instant::Now() + backoff.Next();
    }
  }
}

absl::Status UsagePoller::ReadMetricsApi(const Add& add, const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const http::Response response,
                        service_.client().Send({.path = apis::kPodMetrics.Path(), .stop = stop}));
  const absl::Time now = absl::Now();
  const auto read = [&](const kube::Object& item) {
    absl::StatusOr<v1::PodUsage> usage = apis::UsageFromPodMetrics(item.json, now);
    if (!usage.ok()) return malformed_.Report("PodMetrics " + item.key.ToString(), usage.status());
    add(item.key.ns, *std::move(usage));
  };
  return kube::ReadListPage(kube::Encoding::kJson, response.body, read).status();
}

absl::Status UsagePoller::ReadPrometheus(const Add& add, const std::stop_token& stop) const {
  SNUG_ASSIGN_OR_RETURN(auto pods, promql::PresentUsage(*source_.prometheus, absl::Now(), stop));
  if (pods.empty()) return absl::NotFoundError("it has no cAdvisor metrics of the last minutes");
  for (auto& [key, usage] : pods) add(key.ns, std::move(usage));
  return absl::OkStatus();
}

absl::Status UsagePoller::Poll(const std::stop_token& stop) {
  // Keeps a message far below NATS' limit.
  constexpr int kPodsPerBatch = 500;
  SNUG_RETURN_IF_ERROR(service_.bus().Health());
  std::map<std::string, std::vector<v1::UsageBatch>> by_namespace;
  const Add add = [&](const std::string& ns, v1::PodUsage usage) {
    std::vector<v1::UsageBatch>& batches = by_namespace[ns];
    if (batches.empty() || batches.back().pods_size() == kPodsPerBatch) {
      batches.emplace_back().set_namespace_(ns);
    }
    *batches.back().add_pods() = std::move(usage);
  };
  SNUG_RETURN_IF_ERROR(source_.prometheus == nullptr ? ReadMetricsApi(add, stop)
                                                     : ReadPrometheus(add, stop));

  absl::Status status;
  for (const auto& [ns, batches] : by_namespace) {
    for (const v1::UsageBatch& batch : batches) {
      status.Update(service_.bus().Publish(bus::UsageSubject(service_.options().instance, ns),
                                           batch.SerializeAsString()));
    }
  }
  return status;
}

}  // namespace snug::watcher
