#include "libs/promql/cadvisor.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

#include "libs/base/status.h"
#include "libs/os/wakeup.h"
#include "libs/workloads/kinds.h"

namespace snug::promql {
namespace {

// The series without a container are the pod's total, and "POD" is its sandbox.
constexpr const char* kRealContainers = R"(container!="",container!="POD")";
// The characters of Kubernetes' generated names and hashes.
constexpr const char* kRandom = "[bcdfghjklmnpqrstvwxz2456789]";
// A generated name is cut to this length, and gets five random characters.
constexpr size_t kLongestStem = 58;

bool IsUsage(double value) { return value >= 0 && value < 1e15; }

std::string Label(const apis::PrometheusSeries& series, const std::string& name) {
  const auto found = series.labels.find(name);
  return found == series.labels.end() ? "" : found->second;
}

std::string Literal(const std::string& name) { return absl::StrReplaceAll(name, {{".", "[.]"}}); }

std::string SelectorOf(const Workload& workload) {
  return absl::Substitute(R"({namespace="$0",pod=~"$1",$2})", workload.ns, PodNamePattern(workload),
                          kRealContainers);
}

std::string PastCpu(const Workload& workload) {
  const std::string counter = "container_cpu_usage_seconds_total" + SelectorOf(workload);
  // A container's first minutes are start-up, except in a job, where they may be all its work.
  const bool job =
      workload.kind == workloads::kJob.name || workload.kind == workloads::kCronJob.name;
  return absl::Substitute("max by (container) (rate($0[5m])$1)", counter,
                          job ? "" : " and " + counter + " offset 5m");
}

std::string PastMemory(const Workload& workload) {
  return absl::Substitute(
      "max by (container) (max_over_time(container_memory_working_set_bytes$0[5m]))",
      SelectorOf(workload));
}

using ContainerKey = std::pair<ObjectKey, std::string>;

// The highest present value of each container's series.
absl::StatusOr<std::map<ContainerKey, double>> ByContainer(Client& client,
                                                           const std::string& expression,
                                                           absl::Time now,
                                                           const std::stop_token& stop) {
  constexpr size_t kLargestReply = size_t{256} << 20;
  SNUG_ASSIGN_OR_RETURN(const auto range,
                        client.Range({.expression = absl::StrCat(
                                          "max by (namespace, pod, container) (", expression, ")"),
                                      .start = now,
                                      .end = now,
                                      .step = absl::Seconds(1),
                                      .largest_reply = kLargestReply},
                                     stop));
  std::map<ContainerKey, double> values;
  for (const apis::PrometheusSeries& series : range) {
    const ObjectKey pod{.ns = Label(series, "namespace"), .name = Label(series, "pod")};
    if (pod.ns.empty() || series.points.empty() || !IsUsage(series.points[0].value)) continue;
    values[{pod, Label(series, "container")}] = series.points[0].value;
  }
  return values;
}

}  // namespace

std::string PodNamePattern(const Workload& workload) {
  const std::string name = Literal(workload.name);
  if (workload.kind == workloads::kStatefulSet.name) return name + "-[0-9]+";

  // What stands between the name and the random end: a template's hash, a run's minute, an index.
  const std::string hash = absl::StrCat(kRandom, "{6,10}-");
  std::string middle;
  size_t longest_middle = 0;
  if (workload.kind == workloads::kDeployment.name) {
    middle = hash;
    longest_middle = 11;
  } else if (workload.kind == workloads::kCronJob.name) {
    middle = "[0-9]{8,}-([0-9]+-)?";
    longest_middle = 9;
  } else if (workload.kind == workloads::kJob.name) {
    middle = "([0-9]{1,5}-)?";
  } else if (workloads::FindKind("", workload.kind) == nullptr) {
    // A custom controller may have pods of its own, or ReplicaSets.
    middle = absl::StrCat("(", hash, ")?");
    longest_middle = 11;
  }
  const std::string whole = absl::StrCat(name, "-", middle, kRandom, "{5}");
  const std::string stem = (workload.name + "-").substr(0, kLongestStem);
  if (workload.name.size() + 1 + longest_middle <= kLongestStem) return whole;
  return absl::StrCat(whole, "|", Literal(stem), "[a-z0-9]{", kLongestStem + 5 - stem.size(), "}");
}

absl::Status PastUsage::Read(const Workload& workload, absl::Time start, absl::Time end,
                             forecast::Recording& recording, const std::stop_token& stop) {
  // They go into the query.
  for (const std::string& name : {workload.ns, workload.name}) {
    if (name.empty() ||
        name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-.") != std::string::npos)
      return Invalid("\"", name, "\" is not a Kubernetes name");
  }
  // The next workload may have fewer pods.
  if (std::exchange(workload_, workload) != workload)
    steps_per_query_ = std::min(2 * steps_per_query_, kMostSteps);

  const absl::Time origin = absl::UnixEpoch();
  for (absl::Time first = origin + absl::Floor(start - origin, step_) + step_; first <= end;) {
    const absl::Time last = std::min(first + step_ * (steps_per_query_ - 1), end);
    const absl::Status status = ReadSteps(workload, first, last, recording, stop);
    if (absl::IsResourceExhausted(status) && steps_per_query_ > 1) {
      steps_per_query_ /= 2;
      continue;
    }
    SNUG_RETURN_IF_ERROR(status);
    first += step_ * steps_per_query_;
  }
  return absl::OkStatus();
}

absl::Status PastUsage::ReadSteps(const Workload& workload, absl::Time first, absl::Time last,
                                  forecast::Recording& recording, const std::stop_token& stop) {
  std::map<std::pair<std::string, absl::Time>, forecast::Sample> samples;
  for (const auto& [expression, amount] : {std::pair(PastCpu(workload), &forecast::Sample::cores),
                                           {PastMemory(workload), &forecast::Sample::bytes}}) {
    SNUG_ASSIGN_OR_RETURN(
        const auto range,
        Ask({.expression = expression, .start = first, .end = last, .step = step_}, stop));
    for (const apis::PrometheusSeries& series : range) {
      for (const auto& [at, value] : series.points) {
        if (IsUsage(value)) samples[{Label(series, "container"), at}].*amount = value;
      }
    }
  }
  for (auto& [key, sample] : samples) {
    sample.at = key.second;
    recording[key.first].push_back(sample);
  }
  return absl::OkStatus();
}

absl::StatusOr<std::vector<apis::PrometheusSeries>> PastUsage::Ask(const Client::Query& query,
                                                                   const std::stop_token& stop) {
  if (!os::Sleep(next_query_ - Instant::Now(), stop)) return absl::CancelledError("interrupted");
  next_query_ = Instant::Now() + pause_;
  return client_.Range(query, stop);
}

absl::StatusOr<std::map<ObjectKey, v1::PodUsage>> PresentUsage(Client& client, absl::Time now,
                                                               const std::stop_token& stop) {
  // Three minutes hold two scrapes at the usual intervals, of up to a minute.
  constexpr const char* kCpu = "1000 * irate(container_cpu_usage_seconds_total{$0}[3m])";
  constexpr const char* kMemory = "max_over_time(container_memory_working_set_bytes{$0}[3m])";

  std::map<ContainerKey, v1::ContainerUsage> containers;
  for (const auto& [expression, set] : {std::pair(kCpu, &v1::ContainerUsage::set_cpu_millicores),
                                        {kMemory, &v1::ContainerUsage::set_memory_bytes}}) {
    SNUG_ASSIGN_OR_RETURN(
        const auto values,
        ByContainer(client, absl::Substitute(expression, kRealContainers), now, stop));
    for (const auto& [key, value] : values) (containers[key].*set)(std::llround(value));
  }
  std::map<ObjectKey, v1::PodUsage> pods;
  for (auto& [key, container] : containers) {
    v1::PodUsage& pod = pods[key.first];
    pod.set_name(key.first.name);
    pod.set_sampled_unix_millis(absl::ToUnixMillis(now));
    container.set_name(key.second);
    *pod.add_containers() = std::move(container);
  }
  return pods;
}

absl::StatusOr<Harm> PresentHarm(Client& client, absl::Time now, absl::Duration window,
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
      " and on (instance) container_oom_events_total offset $1s";
  const auto ask = [&](const char* expression) {
    return ByContainer(client,
                       absl::Substitute(expression, kRealContainers, absl::ToInt64Seconds(window)),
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
  return harm;
}

void AddHarm(const Harm& harm, const std::string& ns, v1::PodUsage& usage) {
  if (harm.empty()) return;
  for (v1::ContainerUsage& container : *usage.mutable_containers()) {
    const auto found = harm.find({{.ns = ns, .name = usage.name()}, container.name()});
    if (found != harm.end()) container.MergeFrom(found->second);
  }
}

}  // namespace snug::promql
