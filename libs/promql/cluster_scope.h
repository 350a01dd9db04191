#pragma once

#include <set>
#include <string>
#include <vector>

#include "libs/promql/sighting.h"

// Which series are this cluster's, on a server that may hold several. No I/O.
namespace snug::promql {

struct ClusterScope {
  // They leave out the other clusters that have labels of their own.
  std::string matchers;
  // What passes those. Each origin has only the labels that still set it apart.
  std::vector<Sighting> own;
  // These pass too, but run on nodes that the cluster does not have.
  std::vector<Sighting> strangers;
  // The name of a live pod, if what passes has recent samples of another by that name.
  std::string impostor;
};

// Whether the sightings say where they come from, but none has the UID of a live pod. The series of
// a CronJob whose nodes have since been removed are like that.
bool NeedWitnesses(const std::set<Sighting>& sightings, const KnownCluster& cluster);

// The error is FailedPrecondition, and says why that cannot be told. `selected` is as in
// SightingOf. A sighting without a pod is only a witness of its node's labels.
absl::StatusOr<ClusterScope> ScopeOf(const std::set<Sighting>& sightings,
                                     const KnownCluster& cluster, bool selected, absl::Time now);

// A pod that is gone leaves nothing to check its series by, so one sign of another cluster among a
// workload's series puts all of them in doubt.
absl::Status CheckUnmixed(const ClusterScope& scope);

// Clusters may differ only in the job that scrapes them. One whose running pods this cluster has
// none of is another's, unless they have only just been deleted, which a later attempt will show.
absl::Status CheckScrapeJobs(const ClusterScope& scope, const KnownCluster& cluster, bool selected);

// The refusal for that cause, with its cure.
absl::Status CannotTellClusters(absl::string_view cause);

}  // namespace snug::promql
