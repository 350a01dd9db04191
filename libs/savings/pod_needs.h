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
  enum class Kind : uint8_t { kAffinity, kAntiAffinity, kSpread };

  Kind kind = Kind::kAffinity;
  std::string topology_key;
  PodSet pods;
  // Only of a spread.
  int64_t max_skew = 1;
  int64_t min_domains = 1;
  v1::Placement counted_nodes;
};

struct HostPort {
  // Such as "TCP/443".
  std::string port;
  // Empty for all of the node's addresses.
  std::string ip;

  friend auto operator<=>(const HostPort&, const HostPort&) = default;
};

struct PodNeeds {
  std::vector<PodRule> rules;
  std::set<HostPort> host_ports;
  // The names of its PersistentVolumeClaims: those that outlast it, and those that go with it.
  std::vector<std::string> volume_claims;
  std::vector<std::string> ephemeral_claims;
  bool has_resource_claim = false;
};

PodNeeds NeedsOf(Json pod);

}  // namespace snug::savings
