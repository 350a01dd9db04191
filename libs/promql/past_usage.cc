#include "libs/promql/past_usage.h"

#include <algorithm>

#include <absl/strings/str_join.h>
#include <absl/strings/substitute.h>

#include "libs/base/status.h"
#include "libs/os/wakeup.h"
#include "libs/promql/cadvisor.h"
#include "libs/promql/cluster_scope.h"
#include "libs/promql/pod_names.h"
#include "libs/promql/query.h"
#include "libs/promql/tokens.h"
#include "libs/workloads/kinds.h"

namespace snug::promql {
namespace {

// A query about the whole cluster serves all the workloads of that time.
constexpr absl::Duration kClusterAnswerLasts = absl::Minutes(1);

// A server whose limit is too tight for such a query still gives the past.
bool IsAnswerOrTooLarge(const Client::Result& result) {
  return result.ok() || absl::IsResourceExhausted(result.status());
}

std::string PastCpu(const PastUsage::Selection& selection, PastUsage::Cpu cpu) {
  const std::string counter = "container_cpu_usage_seconds_total{" + selection.matchers + "}";
  // A container has several series if it is scraped twice, or has restarted.
  if (cpu == PastUsage::Cpu::kOfAllPods)
    return absl::Substitute("sum by (container) (max by (pod, container) (rate($0[5m])))", counter);
  // A container's first minutes are start-up, except in a job, where they may be all its work.
  return absl::Substitute("max by (container) (rate($0[5m])$1)", counter,
                          selection.of_job ? "" : " and " + counter + " offset 5m");
}

std::string PastMemory(const PastUsage::Selection& selection) {
  return absl::Substitute("max by (container) (max_over_time($0{$1}[5m]))", kMemoryMetric,
                          selection.matchers);
}

Attribution OnlyPod(const std::set<std::string>& pods, const std::string& name) {
  Attribution result;
  for (const std::string& pod : pods) (pod == name ? result.own : result.others).push_back(pod);
  return result;
}

// Names the shorter of the two lists.
std::string OnlyOwn(const Attribution& pods) {
  if (pods.others.empty()) return "";
  const bool by_own = pods.own.size() <= pods.others.size();
  const auto append = [](std::string* out, const std::string& pod) { *out += Literal(pod); };
  return (by_own ? "pod=~" : "pod!~") +
         Quote(absl::StrJoin(by_own ? pods.own : pods.others, "|", append));
}

}  // namespace

absl::StatusOr<PastUsage::Selection> PastUsage::Select(const Workload& workload,
                                                       const KnownCluster& cluster,
                                                       absl::Time since, absl::Time now,
                                                       const std::stop_token& stop) {
  for (const std::string& name : {workload.ns, workload.name}) {
    if (!apis::IsObjectName(name))
      return absl::FailedPreconditionError(Quote(name) + " is not a Kubernetes name");
  }
  // This workload may have fewer pods than the last.
  steps_per_query_ = std::min(2 * steps_per_query_, kMostSteps);

  const std::string candidates =
      JoinMatchers({"namespace=" + Quote(workload.ns),
                    "pod=~" + Quote(CandidatePattern(workload, cluster)), client_.matchers()});
  SNUG_ASSIGN_OR_RETURN(std::set<Sighting> sightings,
                        Sight(candidates, *cluster.nodes, since, now, stop));
  if (sightings.empty()) {
    SNUG_RETURN_IF_ERROR(CheckLabelled(now, stop));
    return Selection();
  }
  if (NeedWitnesses(sightings, cluster)) {
    SNUG_RETURN_IF_ERROR(AddWitnesses(*cluster.nodes, now, sightings, stop));
  }
  SNUG_ASSIGN_OR_RETURN(const ClusterScope scope,
                        ScopeOf(sightings, cluster, !client_.matchers().empty(), now));
  SNUG_RETURN_IF_ERROR(CheckUnmixed(scope));
  SNUG_RETURN_IF_ERROR(CheckScrapeJobs(scope, cluster, !client_.matchers().empty()));

  const std::string in_cluster = JoinMatchers({candidates, scope.matchers});
  std::set<std::string> names;
  for (const Sighting& sighting : scope.own) names.insert(sighting.pod.name);
  names.erase("");
  SNUG_ASSIGN_OR_RETURN(const RecordedOwners recorded, ReadOwners(in_cluster, since, now, stop));
  SNUG_ASSIGN_OR_RETURN(const Attribution pods,
                        workload.kind == apis::kPod.name
                            ? OnlyPod(names, workload.name)
                            : Attribute(names, workload, cluster, recorded));
  if (pods.own.empty()) return Selection();
  return Selection{
      .matchers = JoinMatchers({in_cluster, OnlyOwn(pods), kRealContainers}),
      .of_job = workload.kind == workloads::kJob.name || workload.kind == workloads::kCronJob.name};
}

absl::StatusOr<std::set<Sighting>> PastUsage::Sight(const std::string& matchers,
                                                    const NodeNames& nodes, absl::Time since,
                                                    absl::Time now, const std::stop_token& stop) {
  const std::string selector =
      absl::Substitute("$0{$1,$2}", kMemoryMetric, matchers, kRealContainers);
  const bool selected = !client_.matchers().empty();
  std::set<Sighting> sightings;
  const Visit add = [&](const apis::PrometheusLabels& labels) {
    sightings.insert(SightingOf(labels, nodes, selected, /*running=*/false));
  };
  SNUG_RETURN_IF_ERROR(ForEachSeries(selector, since, now, add, stop));
  if (sightings.empty()) return sightings;

  // The index is too coarse to tell which pods still run.
  SNUG_RETURN_IF_ERROR(AwaitTurn(stop));
  SNUG_ASSIGN_OR_RETURN(
      const auto running,
      client_.At(absl::Substitute("last_over_time($0[3m])", selector), now, stop));
  for (const apis::PrometheusSeries& series : running)
    sightings.insert(SightingOf(series.labels, nodes, selected, /*running=*/true));
  return sightings;
}

absl::Status PastUsage::AddWitnesses(const NodeNames& nodes, absl::Time now,
                                     std::set<Sighting>& sightings, const std::stop_token& stop) {
  if (Instant::Now() >= witnesses_until_) {
    SNUG_RETURN_IF_ERROR(AwaitTurn(stop));
    const Client::Result census =
        client_.At(absl::Substitute("$0 ($1{$2})", kCensus, kMemoryMetric,
                                    JoinMatchers({kRealContainers, client_.matchers()})),
                   now, stop);
    if (!IsAnswerOrTooLarge(census)) return census.status();
    witnesses_.clear();
    const bool selected = !client_.matchers().empty();
    for (const auto& row : census.value_or(std::vector<apis::PrometheusSeries>()))
      witnesses_.push_back(SightingOf(row.labels, nodes, selected, /*running=*/true));
    witnesses_until_ = Instant::Now() + kClusterAnswerLasts;
  }
  // Other nodes may only have been removed a moment ago, so they count only if all is in doubt.
  const auto on_own_node = [&](const Sighting& each) { return !nodes.Find(each.node).empty(); };
  const bool in_doubt = std::ranges::none_of(sightings, on_own_node);
  for (const Sighting& witness : witnesses_) {
    if (on_own_node(witness) || (in_doubt && !witness.node.empty())) sightings.insert(witness);
  }
  return absl::OkStatus();
}

absl::StatusOr<RecordedOwners> PastUsage::ReadOwners(const std::string& matchers, absl::Time since,
                                                     absl::Time now, const std::stop_token& stop) {
  RecordedOwners recorded;
  const Visit add = [&](const apis::PrometheusLabels& labels) {
    auto& owners = recorded[LabelOf(labels, "pod")];
    if (LabelOf(labels, "owner_is_controller") != "false")
      owners.emplace(LabelOf(labels, "owner_kind"), LabelOf(labels, "owner_name"));
  };
  SNUG_RETURN_IF_ERROR(ForEachSeries("kube_pod_owner{" + matchers + "}", since, now, add, stop));
  return recorded;
}

// Or else every workload would seem to have no past.
absl::Status PastUsage::CheckLabelled(absl::Time now, const std::stop_token& stop) {
  if (Instant::Now() < labelled_until_) return absl::OkStatus();
  const auto has_none = [&](const std::string& matchers) -> absl::StatusOr<bool> {
    SNUG_RETURN_IF_ERROR(AwaitTurn(stop));
    const Client::Result count =
        client_.At(absl::Substitute("count($0{$1})", kMemoryMetric,
                                    JoinMatchers({matchers, client_.matchers()})),
                   now, stop);
    if (!IsAnswerOrTooLarge(count)) return count.status();
    return count.ok() && count->empty();
  };
  SNUG_ASSIGN_OR_RETURN(const bool unlabelled, has_none(R"(namespace!="",pod!="",container!="")"));
  if (unlabelled) {
    SNUG_ASSIGN_OR_RETURN(const bool absent, has_none(""));
    if (!absent) {
      return absl::FailedPreconditionError(
          "the cAdvisor metrics in Prometheus lack the labels namespace, pod and container");
    }
    // Without a matcher, the server may be there only for factors.
    if (!client_.matchers().empty()) {
      return absl::FailedPreconditionError(
          "no cAdvisor metric of the last minutes passes --prometheus-label-matcher");
    }
  }
  labelled_until_ = Instant::Now() + kClusterAnswerLasts;
  return absl::OkStatus();
}

absl::Status PastUsage::ForEachSeries(const std::string& selector, absl::Time start, absl::Time end,
                                      const Visit& visit, const std::stop_token& stop) {
  for (absl::Duration span = end - start; start < end;) {
    SNUG_RETURN_IF_ERROR(AwaitTurn(stop));
    const Client::Result all = client_.Series(selector, start, std::min(start + span, end), stop);
    if (absl::IsResourceExhausted(all.status()) && span > absl::Hours(2)) {
      span /= 2;
      continue;
    }
    SNUG_RETURN_IF_ERROR(all.status());
    for (const apis::PrometheusSeries& series : *all) visit(series.labels);
    start += span;
  }
  return absl::OkStatus();
}

absl::Status PastUsage::Read(const Selection& selection, absl::Time start, absl::Time end,
                             forecast::Recording& recording, const std::stop_token& stop) {
  if (selection.matchers.empty()) return absl::OkStatus();
  const absl::Time origin = absl::UnixEpoch();
  for (absl::Time first = origin + absl::Floor(start - origin, step_) + step_; first <= end;) {
    const absl::Time last = std::min(first + step_ * (steps_per_query_ - 1), end);
    const absl::Status status = ReadSteps(selection, first, last, recording, stop);
    if (absl::IsResourceExhausted(status)) {
      // If no query is small enough, that says nothing about the next workload.
      steps_per_query_ = steps_per_query_ > 1 ? steps_per_query_ / 2 : kMostSteps;
      if (steps_per_query_ < kMostSteps) continue;
    }
    SNUG_RETURN_IF_ERROR(status);
    first += step_ * steps_per_query_;
  }
  return absl::OkStatus();
}

absl::StatusOr<forecast::Recording> PastUsage::ReadAll(const Workload& workload,
                                                       const KnownCluster& cluster,
                                                       absl::Time since, absl::Time now) {
  SNUG_ASSIGN_OR_RETURN(const Selection selection, Select(workload, cluster, since, now, {}));
  forecast::Recording recording;
  SNUG_RETURN_IF_ERROR(Read(selection, since, now, recording, {}));
  return recording;
}

absl::Status PastUsage::ReadSteps(const Selection& selection, absl::Time first, absl::Time last,
                                  forecast::Recording& recording, const std::stop_token& stop) {
  std::map<std::pair<std::string, absl::Time>, forecast::Sample> samples;
  for (const auto& [expression, amount] :
       {std::pair(PastCpu(selection, cpu_), &forecast::Sample::cores),
        {PastMemory(selection), &forecast::Sample::bytes}}) {
    SNUG_RETURN_IF_ERROR(AwaitTurn(stop));
    SNUG_ASSIGN_OR_RETURN(
        const auto range,
        client_.Range({.expression = expression, .start = first, .end = last, .step = step_},
                      stop));
    for (const apis::PrometheusSeries& series : range) {
      for (const auto& [at, value] : series.points) {
        if (IsUsage(value)) samples[{LabelOf(series.labels, "container"), at}].*amount = value;
      }
    }
  }
  for (auto& [key, sample] : samples) {
    sample.at = key.second;
    recording[key.first].push_back(sample);
  }
  return absl::OkStatus();
}

absl::Status PastUsage::AwaitTurn(const std::stop_token& stop) {
  if (!os::Sleep(next_query_ - Instant::Now(), stop)) return absl::CancelledError("interrupted");
  next_query_ = Instant::Now() + pause_;
  return absl::OkStatus();
}

}  // namespace snug::promql
