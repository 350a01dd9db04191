#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/container/flat_hash_map.h>
#include <absl/container/flat_hash_set.h>

#include "libs/savings/loaded_node.h"

namespace snug::savings {

// The values of one node label that a rule leaves to a pod, or denies it.
struct Domains {
  PodRule::Kind kind = PodRule::Kind::kAffinity;
  std::string key;
  std::set<std::string> values;
  bool are_denied = true;

  bool Allow(const v1::Node& node) const;
};

// Where the pods of a cluster are while its nodes are emptied, and what pod affinity,
// anti-affinity and topology spread then allow. It follows the scheduler's filters.
class Topology {
 public:
  // They must outlive it.
  explicit Topology(const std::vector<LoadedNode>& nodes);

  // The pods on a node that is gone count for no rule.
  void SetGone(const v1::Node& node, bool is_gone);
  void Move(const PlacedPod& pod, const v1::Node& to) { places_[&pod] = &to; }

  // For a pod whose node is gone.
  std::vector<Domains> DomainsFor(const PlacedPod& pod);

 private:
  using Pods = std::vector<const PlacedPod*>;
  using Counts = std::map<std::string, int64_t>;
  using NodesByDomain = std::map<std::string, std::vector<const v1::Node*>>;

  const Pods& Members(const PodSet& set);
  Counts CountByDomain(const Pods& pods, const PodRule& rule) const;
  int64_t FewestInADomain(const Counts& counts, const PodRule& rule);
  Domains KeepApart(const PodRule& rule, const PlacedPod& pod);
  std::vector<Domains> KeepTogether(const std::vector<const PodRule*>& terms, const PlacedPod& pod);

  std::vector<const v1::Node*> nodes_;
  absl::flat_hash_set<const v1::Node*> gone_;
  absl::flat_hash_map<const PlacedPod*, const v1::Node*> places_;
  std::map<std::string, Pods> by_namespace_;
  // By the id of a PodSet.
  std::map<std::string, Pods> members_;
  // By topology key and counted nodes.
  std::map<std::pair<std::string, std::string>, NodesByDomain> domains_;
  // Anti-affinity works both ways: the pods that have one rule, and for each pod those that shun
  // it.
  struct Shunning {
    const PodRule* rule = nullptr;
    Pods pods;
  };
  std::map<std::pair<std::string, std::string>, Shunning> shunning_;
  absl::flat_hash_map<const PlacedPod*, std::vector<const Shunning*>> shunned_by_;
};

}  // namespace snug::savings
