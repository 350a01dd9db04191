#pragma once

#include <compare>
#include <string>

#include "libs/apis/prometheus.h"
#include "libs/promql/known_cluster.h"

namespace snug::promql {

// The group is the start of the pod's UID, in the cgroup that the label `id` names. A query that
// drops `id` can keep that much as kUidLabel.
inline constexpr const char* kUidInCgroup = ".*pod([0-9a-f]{8})[-_][0-9a-f]{4}[-_].*";
inline constexpr const char* kUidLabel = "snug_uid";

// Where a series comes from, as far as its labels tell. Each text may be empty.
struct Sighting {
  ObjectKey pod;
  // Its first eight digits.
  std::string uid;
  std::string node;
  // The label that names the node.
  std::string node_label;
  std::string job;
  std::string instance;
  // The labels that may name a cluster, as they are not known to describe a container, a node or a
  // scraper.
  apis::PrometheusLabels origin;
  // It has a sample of the last minutes.
  bool running = false;

  friend auto operator<=>(const Sighting&, const Sighting&) = default;
};

// `selected` means that the administrator's matchers have chosen the cluster. Then only a label
// that calls itself a cluster's can still tell of another.
Sighting SightingOf(const apis::PrometheusLabels& labels, const NodeNames& nodes, bool selected,
                    bool running);

bool NamesACluster(const std::string& label);

// Empty if the series lacks it.
std::string LabelOf(const apis::PrometheusLabels& labels, const std::string& name);

// Whether two sightings of one name are of two pods, rather than of one pod by two scrapers.
bool AreOfTwoPods(const Sighting& a, const Sighting& b);

}  // namespace snug::promql
