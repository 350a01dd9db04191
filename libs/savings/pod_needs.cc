#include "libs/savings/pod_needs.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/apis/placement.h"

namespace snug::savings {
namespace {

PodSet PodsOf(const v1::PodTerm& term, const v1::ObjectMeta& own) {
  // Without a selector, a term matches no pod.
  if (!term.has_label_selector()) return {};
  PodSet pods{.labels = term.label_selector().requirements(),
              .namespaces = {term.namespaces().begin(), term.namespaces().end()}};
  for (const std::string& key : term.match_label_keys()) {
    if (const auto label = own.labels().find(key); label != own.labels().end())
      pods.labels.Add(apis::Requirement(key, "In", {label->second}));
  }
  if (term.has_namespace_selector()) {
    pods.namespace_labels = term.namespace_selector().requirements();
  } else if (pods.namespaces.empty()) {
    pods.namespaces.insert(own.namespace_());
  }
  pods.id = absl::StrCat(FormatSelector(pods.labels), " ", absl::StrJoin(pods.namespaces, ","), " ",
                         pods.namespace_labels ? "+" + FormatSelector(*pods.namespace_labels) : "");
  return pods;
}

PodRule RuleFrom(const v1::PodTerm& term, const v1::Pod& pod) {
  PodRule rule{.topology_key = term.topology_key(), .pods = PodsOf(term, pod.meta())};
  if (term.kind() == v1::POD_TERM_KIND_ANTI_AFFINITY) rule.kind = PodRule::Kind::kAntiAffinity;
  if (term.kind() != v1::POD_TERM_KIND_SPREAD) return rule;
  rule.kind = PodRule::Kind::kSpread;
  rule.max_skew = term.max_skew();
  rule.min_domains = term.min_domains();
  rule.counted_nodes = pod.placement();
  if (term.ignores_node_affinity()) {
    rule.counted_nodes.clear_selector();
    rule.counted_nodes.clear_terms();
  }
  if (!term.honors_node_taints()) {
    // A toleration without a key or a value stands for all.
    rule.counted_nodes.clear_tolerations();
    rule.counted_nodes.add_tolerations();
  }
  return rule;
}

}  // namespace

PodNeeds NeedsOf(const v1::Pod& pod) {
  PodNeeds needs;
  for (const v1::PodTerm& term : pod.needs().terms()) needs.rules.push_back(RuleFrom(term, pod));
  for (const v1::HostPort& each : pod.needs().host_ports()) {
    if (!each.is_passing()) needs.host_ports.insert({each.port(), each.ip()});
  }
  return needs;
}

}  // namespace snug::savings
