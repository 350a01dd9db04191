#include "libs/promql/present_usage.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/substitute.h>

#include "libs/base/status.h"
#include "libs/promql/cadvisor.h"
#include "libs/promql/present_pods.h"
#include "libs/promql/query.h"
#include "libs/promql/sighting.h"

namespace snug::promql {
namespace {

using ContainerKey = std::pair<ObjectKey, std::string>;

// The highest present value of each container's series.
absl::StatusOr<std::map<ContainerKey, double>> ByContainer(Client& client, const PresentPods& pods,
                                                           const std::string& expression,
                                                           absl::Time now,
                                                           const std::stop_token& stop) {
  std::map<ContainerKey, double> values;
  if (pods.sampled.empty()) return values;
  SNUG_ASSIGN_OR_RETURN(
      const auto all,
      client.At(absl::StrCat("max by (namespace, pod, container) (", expression, ")"), now, stop));
  for (const auto& [labels, points] : all) {
    const ObjectKey pod{.ns = LabelOf(labels, "namespace"), .name = LabelOf(labels, "pod")};
    if (pods.sampled.contains(pod) && IsUsage(points.front().value))
      values[{pod, LabelOf(labels, "container")}] = points.front().value;
  }
  return values;
}

}  // namespace

absl::StatusOr<Present<Usage>> PresentUsage(Client& client, const AskCluster& ask_cluster,
                                            absl::Time now, const std::stop_token& stop) {
  // Three minutes hold two scrapes at the usual intervals, of up to a minute.
  constexpr const char* kCpu = "1000 * irate(container_cpu_usage_seconds_total{$0}[3m])";
  constexpr const char* kMemory = "max_over_time(container_memory_working_set_bytes{$0}[3m])";

  SNUG_ASSIGN_OR_RETURN(const PresentPods pods,
                        FindPresentPods(client, {kMemoryMetric}, ask_cluster, now, stop));
  const std::string matchers = JoinMatchers({kRealContainers, pods.matchers});
  std::map<ContainerKey, v1::ContainerUsage> containers;
  for (const auto& [expression, set] : {std::pair(kCpu, &v1::ContainerUsage::set_cpu_millicores),
                                        {kMemory, &v1::ContainerUsage::set_memory_bytes}}) {
    SNUG_ASSIGN_OR_RETURN(
        const auto values,
        ByContainer(client, pods, absl::Substitute(expression, matchers), now, stop));
    for (const auto& [key, value] : values) (containers[key].*set)(std::llround(value));
  }
  Present<Usage> usage{.left_out = pods.left_out};
  for (auto& [key, container] : containers) {
    v1::PodUsage& pod = usage.values[key.first];
    pod.set_name(key.first.name);
    pod.set_sampled_unix_millis(absl::ToUnixMillis(pods.sampled.at(key.first)));
    container.set_name(key.second);
    *pod.add_containers() = std::move(container);
  }
  return usage;
}

absl::StatusOr<Present<Harm>> PresentHarm(Client& client, const AskCluster& ask_cluster,
                                          absl::Time now, absl::Duration window,
                                          const std::stop_token& stop) {
  // Only the periods in which it ran are counted, so one short burst gives an idle container a high
  // share. It must be throttled in one period of 100 ms every ten seconds at least.
  constexpr const char* kThrottled =
      "(rate(container_cpu_cfs_throttled_periods_total{$0}[$1s]) > 0.1)"
      " / rate(container_cpu_cfs_periods_total{$0}[$1s])";
  constexpr const char* kPressure =
      "rate(container_pressure_cpu_waiting_seconds_total{$0}[$1s]) > 0.01";
  // A count that has changed, or is new. If its whole node is new to Prometheus, as after a restart
  // without storage, the kill may be weeks old.
  constexpr const char* kKills =
      "(container_oom_events_total{$0} > 0"
      " unless container_oom_events_total{$0} == container_oom_events_total{$0} offset $1s)"
      " and on (instance) container_oom_events_total{$2} offset $1s";

  SNUG_ASSIGN_OR_RETURN(const PresentPods pods,
                        FindPresentPods(client,
                                        {"container_cpu_cfs_periods_total",
                                         "container_pressure_cpu_waiting_seconds_total",
                                         "container_oom_events_total"},
                                        ask_cluster, now, stop));
  const auto ask = [&](const char* expression) {
    return ByContainer(client, pods,
                       absl::Substitute(expression, JoinMatchers({kRealContainers, pods.matchers}),
                                        absl::ToInt64Seconds(window), pods.matchers),
                       now, stop);
  };
  SNUG_ASSIGN_OR_RETURN(const auto throttled, ask(kThrottled));
  SNUG_ASSIGN_OR_RETURN(const auto pressure, ask(kPressure));
  SNUG_ASSIGN_OR_RETURN(const auto kills, ask(kKills));

  const auto as_share = [](double value) { return static_cast<float>(std::min(value, 1.0)); };
  Harm harm;
  for (const auto& [key, value] : throttled) harm[key].set_throttled_share(as_share(value));
  for (const auto& [key, value] : pressure) harm[key].set_cpu_pressure(as_share(value));
  for (const auto& [key, value] : kills) harm[key].set_oom_event(true);
  return Present<Harm>{.values = std::move(harm), .left_out = pods.left_out};
}

void AddHarm(const Harm& harm, const std::string& ns, v1::PodUsage& usage) {
  if (harm.empty()) return;
  for (v1::ContainerUsage& container : *usage.mutable_containers()) {
    const auto found = harm.find({{.ns = ns, .name = usage.name()}, container.name()});
    if (found != harm.end()) container.MergeFrom(found->second);
  }
}

}  // namespace snug::promql
