#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "libs/resources/selector.h"
#include "snug/v1/pod.pb.h"

// A pod's terms and host ports, as the scheduler applies them.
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
};

// Its labels or its needs were too large to keep.
inline bool IsTooLargeToJudge(const v1::Pod& pod) {
  return pod.needs().is_cut_short() || !pod.meta().problem().empty();
}

PodNeeds NeedsOf(const v1::Pod& pod);

}  // namespace snug::savings
