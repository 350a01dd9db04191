#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "libs/base/json.h"
#include "libs/resources/selector.h"

// What the scheduler requires for a pod, beyond its CPU, memory and v1::Placement.
namespace snug::savings {

// The pods that a rule counts.
struct PodSet {
  Selector labels;
  std::set<std::string> namespaces;
  std::optional<Selector> namespace_labels;
  // Sets with the same id have the same pods.
  std::string id;
};

// A required term of pod affinity or anti-affinity, or a topology spread constraint.
struct PodRule {
  enum class Kind { kAffinity, kAntiAffinity, kSpread };

  Kind kind = Kind::kAffinity;
  std::string topology_key;
  PodSet pods;
  // Only of a spread.
  int64_t max_skew = 1;
  int64_t min_domains = 1;
  v1::Placement counted_nodes;
};

struct PodNeeds {
  std::vector<PodRule> rules;
  // Such as "TCP/443".
  std::set<std::string> host_ports;
  // The names of its PersistentVolumeClaims. A generic ephemeral volume is made anew, so is none.
  std::vector<std::string> volume_claims;
  bool has_resource_claim = false;
};

PodNeeds NeedsOf(Json pod);

// The nodes from which a PersistentVolume can be reached.
v1::Placement ReachOf(Json volume);

}  // namespace snug::savings
