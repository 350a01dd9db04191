#include "libs/savings/pod_needs.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/apis/placement.h"

namespace snug::savings {
namespace {

Selector SelectorFrom(Json written) {
  Selector selector;
  apis::RequireLabels(written["matchLabels"], selector);
  apis::RequireExpressions(written["matchExpressions"], selector);
  return selector;
}

PodRule RuleFrom(PodRule::Kind kind, Json term, Json metadata) {
  PodRule rule{.kind = kind, .topology_key = term["topologyKey"].String()};
  // Without a selector, a term matches no pod.
  if (!term["labelSelector"]) return rule;
  PodSet& pods = rule.pods;
  pods.labels = SelectorFrom(term["labelSelector"]);
  for (const Json key : term["matchLabelKeys"].Items()) {
    if (const Json value = metadata["labels"][key.Text()])
      pods.labels.Add(apis::Requirement(key.String(), "In", {value.String()}));
  }
  for (const Json ns : term["namespaces"].Items()) pods.namespaces.insert(ns.String());
  if (const Json selector = term["namespaceSelector"]) {
    pods.namespace_labels = SelectorFrom(selector);
  } else if (pods.namespaces.empty()) {
    pods.namespaces.insert(metadata["namespace"].String());
  }
  pods.id = absl::StrCat(FormatSelector(pods.labels), " ", absl::StrJoin(pods.namespaces, ","), " ",
                         pods.namespace_labels ? "+" + FormatSelector(*pods.namespace_labels) : "");
  return rule;
}

PodRule SpreadFrom(Json constraint, Json pod) {
  PodRule rule = RuleFrom(PodRule::Kind::kSpread, constraint, pod["metadata"]);
  rule.max_skew = constraint["maxSkew"].Int();
  rule.min_domains = constraint["minDomains"].Int();
  rule.counted_nodes = apis::PlacementFromJson(pod["spec"]);
  if (constraint["nodeAffinityPolicy"].Text() == "Ignore") {
    rule.counted_nodes.clear_selector();
    rule.counted_nodes.clear_terms();
  }
  if (constraint["nodeTaintsPolicy"].Text() != "Honor") {
    // A toleration without a key or a value stands for all.
    rule.counted_nodes.clear_tolerations();
    rule.counted_nodes.add_tolerations();
  }
  return rule;
}

// With `hostNetwork`, the API server gives each port a `hostPort`.
void AddHostPorts(Json container, std::set<HostPort>& ports) {
  for (const Json port : container["ports"].Items()) {
    const int64_t number = port["hostPort"].Int();
    if (number == 0) continue;
    ports.insert({absl::StrCat(port["protocol"] ? port["protocol"].Text() : "TCP", "/", number),
                  port["hostIP"].Text() == "0.0.0.0" ? "" : port["hostIP"].String()});
  }
}

}  // namespace

PodNeeds NeedsOf(Json pod) {
  const Json spec = pod["spec"];
  PodNeeds needs{.has_resource_claim = !spec["resourceClaims"].Items().empty()};
  for (const auto& [field, kind] : {std::pair("podAffinity", PodRule::Kind::kAffinity),
                                    std::pair("podAntiAffinity", PodRule::Kind::kAntiAffinity)}) {
    for (const Json term :
         spec["affinity"][field]["requiredDuringSchedulingIgnoredDuringExecution"].Items())
      needs.rules.push_back(RuleFrom(kind, term, pod["metadata"]));
  }
  for (const Json constraint : spec["topologySpreadConstraints"].Items()) {
    if (constraint["whenUnsatisfiable"].Text() == "DoNotSchedule")
      needs.rules.push_back(SpreadFrom(constraint, pod));
  }
  for (const Json container : spec["containers"].Items()) AddHostPorts(container, needs.host_ports);
  for (const Json container : spec["initContainers"].Items()) {
    if (container["restartPolicy"].Text() == "Always") AddHostPorts(container, needs.host_ports);
  }
  for (const Json volume : spec["volumes"].Items()) {
    if (const Json claim = volume["persistentVolumeClaim"])
      needs.volume_claims.push_back(claim["claimName"].String());
    if (volume["ephemeral"]) {
      needs.ephemeral_claims.push_back(
          absl::StrCat(pod["metadata"]["name"].Text(), "-", volume["name"].Text()));
    }
  }
  return needs;
}

}  // namespace snug::savings
