#include "libs/savings/topology.h"

#include <limits>

#include <absl/algorithm/container.h>

namespace snug::savings {
namespace {

using Kind = PodRule::Kind;

const std::string* DomainOf(const v1::Node& node, const std::string& key) {
  const auto label = node.meta().labels().find(key);
  return label == node.meta().labels().end() ? nullptr : &label->second;
}

bool CoversNamespaceOf(const PodSet& set, const PlacedPod& pod) {
  return set.namespaces.contains(pod.pod->meta().namespace_()) ||
         (set.namespace_labels && MeetsAll(*pod.its_namespace, *set.namespace_labels));
}

bool Has(const PodSet& set, const PlacedPod& pod) {
  return CoversNamespaceOf(set, pod) && MeetsAll(pod.pod->meta(), set.labels);
}

Domains Keys(const std::map<std::string, int64_t>& counts, const PodRule& rule, bool are_denied) {
  Domains domains{.kind = rule.kind, .key = rule.topology_key, .are_denied = are_denied};
  for (const auto& [domain, count] : counts) domains.values.insert(domain);
  return domains;
}

}  // namespace

bool Domains::Allow(const v1::Node& node) const {
  const std::string* domain = DomainOf(node, key);
  return domain == nullptr ? kind == Kind::kAntiAffinity : values.contains(*domain) != are_denied;
}

Topology::Topology(const std::vector<LoadedNode>& nodes) {
  for (const LoadedNode& node : nodes) {
    nodes_.push_back(node.node.get());
    for (const PlacedPod& pod : node.pods) {
      Move(pod, *node.node);
      by_namespace_[pod.pod->meta().namespace_()].push_back(&pod);
      if (pod.needs == nullptr) continue;
      for (const PodRule& rule : pod.needs->rules) {
        if (rule.kind != Kind::kAntiAffinity) continue;
        Shunning& shunning = shunning_[{rule.topology_key, rule.pods.id}];
        shunning.rule = &rule;
        shunning.pods.push_back(&pod);
      }
    }
  }
  for (const auto& [id, shunning] : shunning_) {
    for (const PlacedPod* pod : Members(shunning.rule->pods)) shunned_by_[pod].push_back(&shunning);
  }
}

void Topology::SetGone(const v1::Node& node, bool is_gone) {
  if (is_gone) {
    gone_.insert(&node);
  } else {
    gone_.erase(&node);
  }
}

std::vector<Domains> Topology::DomainsFor(const PlacedPod& pod) {
  std::vector<Domains> all;
  if (pod.needs != nullptr) {
    std::vector<const PodRule*> affinity;
    for (const PodRule& rule : pod.needs->rules) {
      if (rule.kind == Kind::kAffinity) {
        affinity.push_back(&rule);
      } else {
        all.push_back(KeepApart(rule, pod));
      }
    }
    if (!affinity.empty()) absl::c_move(KeepTogether(affinity, pod), std::back_inserter(all));
  }
  if (const auto others = shunned_by_.find(&pod); others != shunned_by_.end()) {
    for (const Shunning* each : others->second)
      all.push_back(Keys(CountByDomain(each->pods, *each->rule), *each->rule, /*are_denied=*/true));
  }
  return all;
}

const Topology::Pods& Topology::Members(const PodSet& set) {
  const auto [members, is_new] = members_.try_emplace(set.id);
  if (!is_new) return members->second;
  const auto add_from = [&, &found = members->second](const Pods& pods) {
    absl::c_copy_if(pods, std::back_inserter(found),
                    [&](const PlacedPod* pod) { return MeetsAll(pod->pod->meta(), set.labels); });
  };
  if (set.namespace_labels) {
    for (const auto& [ns, pods] : by_namespace_) {
      if (CoversNamespaceOf(set, *pods.front())) add_from(pods);
    }
  } else {
    for (const std::string& ns : set.namespaces) {
      if (const auto pods = by_namespace_.find(ns); pods != by_namespace_.end())
        add_from(pods->second);
    }
  }
  return members->second;
}

Topology::Counts Topology::CountByDomain(const Pods& pods, const PodRule& rule) const {
  Counts counts;
  for (const PlacedPod* pod : pods) {
    const v1::Node& node = *places_.at(pod);
    const std::string* domain = DomainOf(node, rule.topology_key);
    if (domain != nullptr && !gone_.contains(&node) &&
        (rule.kind != Kind::kSpread || Allows(rule.counted_nodes, node)))
      ++counts[*domain];
  }
  return counts;
}

int64_t Topology::FewestInADomain(const Counts& counts, const PodRule& rule) {
  const auto [domains, is_new] =
      domains_.try_emplace({rule.topology_key, rule.counted_nodes.SerializeAsString()});
  if (is_new) {
    for (const v1::Node* node : nodes_) {
      const std::string* domain = DomainOf(*node, rule.topology_key);
      if (domain != nullptr && Allows(rule.counted_nodes, *node))
        domains->second[*domain].push_back(node);
    }
  }
  int64_t fewest = std::numeric_limits<int32_t>::max();
  int64_t left = 0;
  // Whoever spreads pods over zones means to keep the zones, so only a host stops counting.
  const bool by_host = rule.topology_key == "kubernetes.io/hostname";
  for (const auto& [domain, nodes] : domains->second) {
    if (by_host &&
        absl::c_all_of(nodes, [&](const v1::Node* node) { return gone_.contains(node); }))
      continue;
    const auto count = counts.find(domain);
    if (count == counts.end()) return 0;
    fewest = std::min(fewest, count->second);
    ++left;
  }
  return left < rule.min_domains ? 0 : fewest;
}

Domains Topology::KeepApart(const PodRule& rule, const PlacedPod& pod) {
  Counts counts = CountByDomain(Members(rule.pods), rule);
  if (rule.kind == Kind::kSpread) {
    const int64_t most =
        FewestInADomain(counts, rule) + rule.max_skew - (Has(rule.pods, pod) ? 1 : 0);
    std::erase_if(counts, [&](const auto& entry) { return entry.second <= most; });
  }
  return Keys(counts, rule, /*are_denied=*/true);
}

// The scheduler counts only the pods that match all of the terms.
std::vector<Domains> Topology::KeepTogether(const std::vector<const PodRule*>& terms,
                                            const PlacedPod& pod) {
  const auto matches_all = [&](const PlacedPod* each) {
    return absl::c_all_of(terms, [&](const PodRule* term) { return Has(term->pods, *each); });
  };
  Pods partners;
  absl::c_copy_if(Members(terms.front()->pods), std::back_inserter(partners), matches_all);
  std::vector<Domains> all;
  all.reserve(terms.size());
  for (const PodRule* term : terms)
    all.push_back(Keys(CountByDomain(partners, *term), *term, /*are_denied=*/false));
  // The first of the pods that keep together may go anywhere.
  if (matches_all(&pod) &&
      absl::c_all_of(all, [](const Domains& each) { return each.values.empty(); })) {
    for (Domains& each : all) each.are_denied = true;
  }
  return all;
}

}  // namespace snug::savings
