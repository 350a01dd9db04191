#include "libs/promql/present_pods.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>
#include <absl/strings/substitute.h>

#include "libs/base/status.h"
#include "libs/promql/cadvisor.h"
#include "libs/promql/cluster_scope.h"
#include "libs/promql/pod_names.h"
#include "libs/promql/query.h"
#include "libs/promql/tokens.h"

namespace snug::promql {
namespace {

constexpr const char* kRecent = "last_over_time($0{$1}[3m])";
// Those three minutes, which VictoriaMetrics moves back by 30 s.
constexpr absl::Duration kOldestSample = absl::Seconds(210);

// `form` has $0 for a metric and $1 for the matchers.
std::string OverEach(const char* form, const std::vector<std::string>& metrics,
                     const std::string& matchers) {
  const std::string all = JoinMatchers({R"(namespace!="",pod!="")", kRealContainers, matchers});
  return absl::StrJoin(metrics, " or ", [&](std::string* out, const std::string& metric) {
    absl::SubstituteAndAppend(out, form, metric, all);
  });
}

std::string AnyOf(const std::set<std::string>& values) {
  return Quote(absl::StrJoin(
      values, "|", [](std::string* out, const std::string& value) { *out += Literal(value); }));
}

std::set<std::string> NodesIn(const std::vector<apis::PrometheusSeries>& census) {
  std::set<std::string> nodes;
  for (const apis::PrometheusSeries& series : census) {
    for (const char* label : {"node", "kubernetes_io_hostname", "instance"}) {
      if (!series.labels.contains(label)) continue;
      nodes.insert(series.labels.at(label));
      break;
    }
  }
  return nodes;
}

std::string WitnessesOf(const KnownCluster& cluster) {
  std::set<std::string> namespaces;
  std::set<std::string> names;
  for (const auto& pod : cluster.pods) {
    namespaces.insert(pod->meta().namespace_());
    names.insert(pod->meta().name());
  }
  return absl::StrCat("namespace=~", AnyOf(namespaces), ",pod=~", AnyOf(names));
}

// A node that has just left the cluster looks the same, and its pods are not missed.
std::string Without(const std::vector<Sighting>& strangers) {
  std::map<std::string, std::set<std::string>> by_label;
  for (const Sighting& each : strangers) by_label[each.node_label].insert(each.node);
  return absl::StrJoin(by_label, ",", [](std::string* out, const auto& entry) {
    absl::StrAppend(out, entry.first, "!~", AnyOf(entry.second));
  });
}

// The labels that AreOfTwoPods needs, and no more, as each makes the reply larger.
std::string TellingLabels(const std::vector<Sighting>& own) {
  std::set<std::string> labels = {"namespace", "pod", kUidLabel};
  for (const Sighting& sighting : own) {
    if (sighting.node.empty()) {
      labels.insert({"job", "instance"});
    } else {
      labels.insert(sighting.node_label);
    }
    for (const auto& [name, value] : sighting.origin) labels.insert(QuoteName(name));
  }
  return absl::StrJoin(labels, ",");
}

// Each row has the time of a pod's last sample.
absl::Status TakeUnique(const std::vector<apis::PrometheusSeries>& rows, const NodeNames& nodes,
                        bool selected, absl::Time now, PresentPods& pods) {
  std::map<ObjectKey, std::vector<const apis::PrometheusSeries*>> by_pod;
  const auto time_of = [](const apis::PrometheusSeries& row) {
    return absl::UnixEpoch() + absl::Seconds(row.points.front().value);
  };
  for (const apis::PrometheusSeries& row : rows) {
    if (!IsUsage(row.points.front().value) || now - time_of(row) > kOldestSample) continue;
    by_pod[{LabelOf(row.labels, "namespace"), LabelOf(row.labels, "pod")}].push_back(&row);
  }
  std::vector<ObjectKey> twice;
  for (const auto& [key, alike] : by_pod) {
    std::vector<Sighting> seen;
    bool unique = true;
    absl::Time newest = absl::InfinitePast();
    for (const apis::PrometheusSeries* row : alike) {
      newest = std::max(newest, time_of(*row));
      if (alike.size() == 1) break;
      const Sighting sighting = SightingOf(row->labels, nodes, selected, /*running=*/true);
      unique = unique && absl::c_none_of(seen, std::bind_front(AreOfTwoPods, std::cref(sighting)));
      seen.push_back(sighting);
    }
    if (unique) {
      pods.sampled[key] = std::min(newest, now);
    } else {
      twice.push_back(key);
    }
  }
  if (twice.empty()) return absl::OkStatus();
  pods.left_out = absl::StrCat(
      "it has recent series of two pods named ", twice.front().ToString(),
      twice.size() == 1 ? "" : absl::StrCat(", and likewise for ", twice.size() - 1, " more"));
  return pods.sampled.empty() ? CannotTellClusters(pods.left_out) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<PresentPods> FindPresentPods(Client& client, const std::vector<std::string>& metrics,
                                            const AskCluster& ask_cluster, absl::Time now,
                                            const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(
      std::vector<apis::PrometheusSeries> census,
      client.At(absl::StrCat(kCensus, " (", OverEach(kRecent, metrics, client.matchers()), ")"),
                now, stop));
  if (census.empty()) return PresentPods();
  SNUG_ASSIGN_OR_RETURN(const KnownCluster cluster, ask_cluster(NodesIn(census)));
  if (!cluster.pods.empty()) {
    const std::string witnesses = JoinMatchers({WitnessesOf(cluster), client.matchers()});
    SNUG_ASSIGN_OR_RETURN(const auto series,
                          client.At(OverEach(kRecent, metrics, witnesses), now, stop));
    census.insert(census.end(), series.begin(), series.end());
  }
  const bool selected = !client.matchers().empty();
  std::set<Sighting> sightings;
  for (const apis::PrometheusSeries& series : census)
    sightings.insert(SightingOf(series.labels, *cluster.nodes, selected, /*running=*/true));
  SNUG_ASSIGN_OR_RETURN(const ClusterScope scope, ScopeOf(sightings, cluster, selected, now));

  PresentPods pods{.matchers =
                       JoinMatchers({client.matchers(), scope.matchers, Without(scope.strangers)})};
  SNUG_ASSIGN_OR_RETURN(
      const auto rows,
      client.At(absl::StrCat("max by (", TellingLabels(scope.own), ") (label_replace(",
                             OverEach("timestamp($0{$1})", metrics, pods.matchers), ", ",
                             Quote(kUidLabel), R"(, "$1", "id", )", Quote(kUidInCgroup), "))"),
                now, stop));
  SNUG_RETURN_IF_ERROR(TakeUnique(rows, *cluster.nodes, selected, now, pods));
  return pods;
}

}  // namespace snug::promql
