#include "libs/promql/cluster_scope.h"

#include <algorithm>
#include <cstdint>
#include <map>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>

#include "libs/base/status.h"
#include "libs/promql/pod_names.h"
#include "libs/promql/tokens.h"

namespace snug::promql {
namespace {

using Labels = apis::PrometheusLabels;

// For this long, the samples of a pod's predecessor may still look current.
constexpr absl::Duration kPredecessorLingers = absl::Minutes(10);

// That a series is this cluster's, from weak to strong. Two clusters may name their nodes alike,
// and their StatefulSets' pods.
enum class Proof : uint8_t { kNone, kPlainName, kGeneratedName, kUid };

// The series that share the labels that may name a cluster.
struct Origin {
  Labels labels;
  std::vector<Sighting> own;
  std::vector<Sighting> strangers;
  Proof proof = Proof::kNone;
  // A pod with the name of a live one, which it is not.
  std::string impostor;
  bool impostor_runs = false;

  bool IsDisproved() const {
    return proof < Proof::kGeneratedName && (!impostor.empty() || !strangers.empty());
  }
};

bool HasUidOf(const Sighting& sighting, const v1::Pod* live) {
  return live != nullptr && !sighting.uid.empty() &&
         absl::StartsWith(live->meta().uid(), sighting.uid);
}

bool Contradicts(const Sighting& sighting, const v1::Pod& live) {
  if (!sighting.uid.empty()) return !HasUidOf(sighting, &live);
  return !sighting.node.empty() && !live.node_name().empty() && sighting.node != live.node_name();
}

// Those whose values differ. Absent counts as a value.
std::set<std::string> LabelsThatDiffer(const Labels& a, const Labels& b) {
  std::set<std::string> names;
  for (const Labels* each : {&a, &b}) {
    for (const auto& [name, value] : *each) {
      if (LabelOf(a, name) != LabelOf(b, name)) names.insert(name);
    }
  }
  return names;
}

std::string MatcherFor(const Labels& labels, const std::string& name) {
  return absl::StrCat(QuoteName(name), "=", Quote(LabelOf(labels, name)));
}

std::string Contrast(const Labels& a, const Labels& b) {
  const std::set<std::string> names = LabelsThatDiffer(a, b);
  const auto cluster = absl::c_find_if(names, NamesACluster);
  const std::string& name = cluster == names.end() ? *names.begin() : *cluster;
  return absl::StrCat("it has series with ", MatcherFor(a, name), " and with ",
                      MatcherFor(b, name));
}

std::string Strange(const Sighting& stranger) {
  return absl::StrCat("it has series from node ", stranger.node, ", which is not in this cluster");
}

std::string Impostor(const std::string& pod) {
  return absl::StrCat("it has series of another pod named ", pod);
}

// Sorts sightings by their origin, and weighs the evidence for each.
class Survey {
 public:
  Survey(const std::set<Sighting>& sightings, const KnownCluster& cluster, absl::Time now)
      : cluster_(cluster), now_(now), knows_nodes_(!cluster.nodes->empty()) {
    LearnFromProven(sightings);
    for (const Sighting& sighting : sightings) Add(sighting);
  }

  const std::map<Labels, Origin>& origins() const { return origins_; }

  // Whether it could have been proved to be this cluster's, if it were.
  bool CanBePlaced(const Sighting& sighting) const {
    return (knows_nodes_ && !sighting.node.empty()) ||
           (cluster_.IsKnown() && absl::c_any_of(sighting.origin, [](const auto& label) {
              return NamesACluster(label.first);
            }));
  }

 private:
  bool IsOnOwnNode(const Sighting& sighting) const {
    return !cluster_.nodes->Find(sighting.node).empty();
  }

  // What differs among series with the UIDs of live pods does not name a cluster.
  void LearnFromProven(const std::set<Sighting>& sightings) {
    const Sighting* first = nullptr;
    for (const Sighting& sighting : sightings) {
      if (sighting.uid.empty() || !HasUidOf(sighting, cluster_.LivePod(sighting.pod).get()))
        continue;
      if (first == nullptr) first = &sighting;
      if (sighting.node_label == "instance") jobs_by_node_.insert(sighting.job);
      local_labels_.merge(LabelsThatDiffer(first->origin, sighting.origin));
      // The scrape job has names of its own for nodes.
      if (!sighting.node.empty() && !IsOnOwnNode(sighting)) knows_nodes_ = false;
    }
    // A cluster that was renamed has two values, and other clusters have others still.
    std::erase_if(local_labels_, NamesACluster);
  }

  void Add(Sighting sighting) {
    std::erase_if(sighting.origin,
                  [this](const auto& label) { return local_labels_.contains(label.first); });
    if (sighting.node.empty() && jobs_by_node_.contains(sighting.job)) {
      sighting.node = sighting.instance;
      sighting.node_label = "instance";
    }
    Origin& origin = origins_[sighting.origin];
    origin.labels = sighting.origin;
    if (sighting.running && knows_nodes_ && !sighting.node.empty() && !IsOnOwnNode(sighting)) {
      origin.strangers.push_back(std::move(sighting));
      return;
    }
    Weigh(sighting, origin);
    origin.own.push_back(std::move(sighting));
  }

  void Weigh(const Sighting& sighting, Origin& origin) const {
    const std::shared_ptr<const v1::Pod> live = cluster_.LivePod(sighting.pod);
    const bool generated = IsGeneratedName(sighting.pod.name);
    Proof proof = IsOnOwnNode(sighting) ? Proof::kPlainName : Proof::kNone;
    if (HasUidOf(sighting, live.get())) {
      proof = Proof::kUid;
    } else if (live && !Contradicts(sighting, *live)) {
      proof = generated ? Proof::kGeneratedName : Proof::kPlainName;
    } else if (live && now_ - absl::FromUnixSeconds(live->meta().created_unix_seconds()) >
                           kPredecessorLingers) {
      if (sighting.running || (generated && !origin.impostor_runs))
        origin.impostor = sighting.pod.name;
      origin.impostor_runs |= sighting.running;
    }
    origin.proof = std::max(origin.proof, proof);
  }

  const KnownCluster& cluster_;
  const absl::Time now_;
  bool knows_nodes_;
  std::set<std::string> local_labels_;
  // The scrape jobs whose instances are nodes' names.
  std::set<std::string> jobs_by_node_;
  std::map<Labels, Origin> origins_;
};

// The origin that has the best proof, if it will do.
absl::StatusOr<const Origin*> BestOf(const Survey& survey, bool selected) {
  const Origin* best = nullptr;
  for (const auto& [labels, origin] : survey.origins()) {
    if (!origin.IsDisproved() && (best == nullptr || origin.proof > best->proof)) best = &origin;
  }
  if (best == nullptr) {
    const Origin& any = survey.origins().begin()->second;
    return CannotTellClusters(any.strangers.empty() ? Impostor(any.impostor)
                                                    : Strange(any.strangers[0]));
  }
  const bool placeable =
      absl::c_any_of(best->own, [&](const Sighting& each) { return survey.CanBePlaced(each); });
  if (best->proof == Proof::kNone && placeable && !selected)
    return CannotTellClusters("none is of a pod or a node that this cluster has now");
  return best;
}

// Whether it is this cluster's, as `best` is.
absl::StatusOr<bool> IsAkin(const Origin& origin, const Origin& best) {
  if (&origin == &best || origin.proof == Proof::kUid) return true;
  if (origin.IsDisproved()) return false;
  if (absl::c_any_of(LabelsThatDiffer(origin.labels, best.labels), NamesACluster)) {
    if (origin.proof < best.proof) return false;
  } else if (origin.proof != Proof::kNone) {
    return true;
  }
  // What runs here now would have proof. Any scraped pod can export a series by cAdvisor's name.
  if (best.proof == Proof::kUid && absl::c_all_of(origin.own, std::mem_fn(&Sighting::running)))
    return false;
  return CannotTellClusters(Contrast(best.labels, origin.labels));
}

// One that all of `own` pass, and `other` does not.
absl::StatusOr<std::string> MatcherAgainst(const Origin& other,
                                           const std::vector<const Origin*>& own) {
  const Labels& first = own.front()->labels;
  for (const std::string& name : LabelsThatDiffer(first, other.labels)) {
    const auto agrees = [&](const Origin* each) {
      return LabelOf(each->labels, name) == LabelOf(first, name);
    };
    if (absl::c_all_of(own, agrees)) return MatcherFor(first, name);
    const auto shares = [&](const Origin* each) {
      return LabelOf(each->labels, name) == LabelOf(other.labels, name);
    };
    if (absl::c_none_of(own, shares))
      return absl::StrCat(QuoteName(name), "!=", Quote(LabelOf(other.labels, name)));
  }
  return CannotTellClusters(Contrast(first, other.labels));
}

// Whether one pod cannot have followed the other, as a StatefulSet's do.
bool Clash(const Sighting& a, const Sighting& b) {
  return (a.running && b.running) || (a.origin != b.origin && a.node == b.node);
}

absl::Status Twins(const Sighting& a, const Sighting& b) {
  return CannotTellClusters(a.origin == b.origin ? "it has series of two pods named " + a.pod.name
                                                 : Contrast(a.origin, b.origin));
}

}  // namespace

absl::Status CannotTellClusters(absl::string_view cause) {
  return absl::FailedPreconditionError(
      absl::StrCat("cannot tell which series in Prometheus are this cluster's: ", cause,
                   "; select them with --prometheus-label-matcher"));
}

bool NeedWitnesses(const std::set<Sighting>& sightings, const KnownCluster& cluster) {
  const auto has_place = [](const Sighting& each) {
    return !each.node.empty() || !each.origin.empty();
  };
  const auto is_proved = [&](const Sighting& each) {
    return HasUidOf(each, cluster.LivePod(each.pod).get());
  };
  return !cluster.nodes->empty() && absl::c_any_of(sightings, has_place) &&
         absl::c_none_of(sightings, is_proved);
}

absl::StatusOr<ClusterScope> ScopeOf(const std::set<Sighting>& sightings,
                                     const KnownCluster& cluster, bool selected, absl::Time now) {
  if (sightings.empty()) return ClusterScope();
  const Survey survey(sightings, cluster, now);
  SNUG_ASSIGN_OR_RETURN(const Origin* const best, BestOf(survey, selected));
  std::vector<const Origin*> own;
  std::vector<const Origin*> others;
  for (const auto& [labels, origin] : survey.origins()) {
    SNUG_ASSIGN_OR_RETURN(const bool akin, IsAkin(origin, *best));
    (akin ? own : others).push_back(&origin);
  }

  ClusterScope scope;
  for (const Origin* origin : own) {
    if (origin->impostor_runs) scope.impostor = origin->impostor;
    scope.own.insert(scope.own.end(), origin->own.begin(), origin->own.end());
    scope.strangers.insert(scope.strangers.end(), origin->strangers.begin(),
                           origin->strangers.end());
  }
  std::set<std::string> matchers;
  for (const Origin* other : others) {
    SNUG_ASSIGN_OR_RETURN(std::string matcher, MatcherAgainst(*other, own));
    matchers.insert(std::move(matcher));
  }
  scope.matchers = absl::StrJoin(matchers, ",");
  return scope;
}

absl::Status CheckUnmixed(const ClusterScope& scope) {
  if (!scope.strangers.empty()) return CannotTellClusters(Strange(scope.strangers.front()));
  if (!scope.impostor.empty()) return CannotTellClusters(Impostor(scope.impostor));
  std::map<ObjectKey, std::vector<const Sighting*>> by_pod;
  std::map<ObjectKey, absl::Status> reused;
  for (const Sighting& sighting : scope.own) {
    if (sighting.pod.name.empty()) continue;
    std::vector<const Sighting*>& earlier = by_pod[sighting.pod];
    for (const Sighting* other : earlier) {
      if (!AreOfTwoPods(*other, sighting)) continue;
      if (Clash(*other, sighting)) return Twins(*other, sighting);
      if (IsGeneratedName(sighting.pod.name)) reused.emplace(sighting.pod, Twins(*other, sighting));
    }
    earlier.push_back(&sighting);
  }
  // Among thousands of random names, some recur by chance.
  return reused.size() * 100 > by_pod.size() ? reused.begin()->second : absl::OkStatus();
}

absl::Status CheckScrapeJobs(const ClusterScope& scope, const KnownCluster& cluster,
                             bool selected) {
  std::set<std::string> own_jobs;
  for (const Sighting& sighting : scope.own) {
    const std::shared_ptr<const v1::Pod> live = cluster.LivePod(sighting.pod);
    if (live && !Contradicts(sighting, *live)) own_jobs.insert(sighting.job);
  }
  if (!cluster.IsKnown() || (selected && own_jobs.empty())) return absl::OkStatus();
  for (const Sighting& sighting : scope.own) {
    if (!sighting.running || sighting.pod.name.empty() || own_jobs.contains(sighting.job)) continue;
    return CannotTellClusters(absl::StrCat("it has new samples with job=", Quote(sighting.job),
                                           " of pods that are not in this cluster"));
  }
  return absl::OkStatus();
}

}  // namespace snug::promql
