#include "libs/apis/pod_needs.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "libs/apis/placement.h"
#include "libs/apis/pod_status.h"
#include "libs/apis/wire_selector.h"
#include "libs/base/go_json.h"

namespace snug::apis {
namespace {

namespace wire = kubernetes::v1;

constexpr absl::string_view kHardSpread = "DoNotSchedule";
constexpr absl::string_view kSafeToEvict = "cluster-autoscaler.kubernetes.io/safe-to-evict";
constexpr absl::string_view kSafeVolumes =
    "cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes";

// What follows means the same in either encoding.

struct Port {
  int64_t on_host = 0;
  int64_t in_container = 0;
  absl::string_view protocol;
  absl::string_view ip;
};

// With `hostNetwork`, the API server gives each port a `hostPort`, which a manifest may lack.
void AddPort(const Port& port, bool on_host_network, bool is_passing, v1::PodNeeds& needs) {
  if (port.on_host == 0 && !on_host_network) return;
  v1::HostPort& added = *needs.add_host_ports();
  added.set_port(absl::StrCat(port.protocol.empty() ? "TCP" : ShortUtf8(port.protocol), "/",
                              port.on_host == 0 ? port.in_container : port.on_host));
  if (port.ip != "0.0.0.0") added.set_ip(ShortUtf8(port.ip));
  added.set_is_passing(is_passing);
}

void NoteLocalVolume(absl::string_view name, absl::string_view safe_volumes, v1::PodNeeds& needs) {
  if (!absl::c_linear_search(absl::StrSplit(safe_volumes, ','), name))
    needs.set_has_local_storage(true);
}

void SetPolicies(absl::string_view of_affinity, absl::string_view of_taints, v1::PodTerm& spread) {
  spread.set_ignores_node_affinity(of_affinity == "Ignore");
  spread.set_honors_node_taints(of_taints == "Honor");
}

void Keep(v1::PodNeeds needs, v1::Pod& pod) {
  pod.set_hard_to_place(!needs.terms().empty() || !needs.host_ports().empty() ||
                        !needs.volume_claims().empty() || !needs.ephemeral_volumes().empty() ||
                        needs.has_resource_claim() || AsksForOtherResources(pod));
  if (needs.ByteSizeLong() > 0) *pod.mutable_needs() = std::move(needs);
}

// JSON.

void Read(Json written, v1::LabelSelector& selector) {
  RequireLabels(written["matchLabels"], *selector.mutable_requirements());
  RequireExpressions(written["matchExpressions"], *selector.mutable_requirements());
}

v1::PodTerm& AddTerm(v1::PodTermKind kind, Json written, v1::PodNeeds& needs) {
  v1::PodTerm& term = *needs.add_terms();
  term.set_kind(kind);
  term.set_topology_key(written["topologyKey"].String());
  if (const Json selector = written["labelSelector"])
    Read(selector, *term.mutable_label_selector());
  for (const Json key : written["matchLabelKeys"].Items()) term.add_match_label_keys(key.String());
  return term;
}

void AddTerms(v1::PodTermKind kind, Json affinity, v1::PodNeeds& needs) {
  for (const Json written : affinity["requiredDuringSchedulingIgnoredDuringExecution"].Items()) {
    v1::PodTerm& term = AddTerm(kind, written, needs);
    for (const Json ns : written["namespaces"].Items()) term.add_namespaces(ns.String());
    if (const Json selector = written["namespaceSelector"])
      Read(selector, *term.mutable_namespace_selector());
  }
}

void AddSpreads(Json spec, v1::PodNeeds& needs) {
  for (const Json written : spec["topologySpreadConstraints"].Items()) {
    if (written["whenUnsatisfiable"].Text() != kHardSpread) continue;
    v1::PodTerm& spread = AddTerm(v1::POD_TERM_KIND_SPREAD, written, needs);
    spread.set_max_skew(static_cast<int32_t>(written["maxSkew"].Int()));
    spread.set_min_domains(static_cast<int32_t>(written["minDomains"].Int()));
    SetPolicies(written["nodeAffinityPolicy"].Text(), written["nodeTaintsPolicy"].Text(), spread);
  }
}

void AddPorts(Json spec, bool init, v1::PodNeeds& needs) {
  for (const Json container : spec[init ? "initContainers" : "containers"].Items()) {
    for (const Json port : container["ports"].Items()) {
      AddPort({port["hostPort"].Int(), port["containerPort"].Int(), port["protocol"].Text(),
               port["hostIP"].Text()},
              spec["hostNetwork"].Bool(), init && container["restartPolicy"].Text() != "Always",
              needs);
    }
  }
}

void AddVolumes(Json spec, absl::string_view safe_volumes, v1::PodNeeds& needs) {
  for (const Json volume : spec["volumes"].Items()) {
    if (const Json claim = volume["persistentVolumeClaim"])
      needs.add_volume_claims(claim["claimName"].String());
    if (volume["ephemeral"]) needs.add_ephemeral_volumes(volume["name"].String());
    if (volume["hostPath"] ||
        (volume["emptyDir"] && volume["emptyDir"]["medium"].Text() != "Memory"))
      NoteLocalVolume(volume["name"].Text(), safe_volumes, needs);
  }
}

// Protobuf.

void Read(const wire::LabelSelector& written, v1::LabelSelector& selector) {
  for (const wire::Pair& label : written.match_labels())
    *selector.add_requirements() = Requirement(label.key(), "In", {label.value()});
  RequireExpressions(written.match_expressions(), *selector.mutable_requirements());
}

template <typename Written>
v1::PodTerm& AddWireTerm(v1::PodTermKind kind, const Written& written, v1::PodNeeds& needs) {
  v1::PodTerm& term = *needs.add_terms();
  term.set_kind(kind);
  term.set_topology_key(written.topology_key());
  if (written.has_label_selector()) Read(written.label_selector(), *term.mutable_label_selector());
  *term.mutable_match_label_keys() = written.match_label_keys();
  return term;
}

void AddTerms(v1::PodTermKind kind, const wire::Affinity::Pods& affinity, v1::PodNeeds& needs) {
  for (const wire::Affinity::Term& written : affinity.required()) {
    v1::PodTerm& term = AddWireTerm(kind, written, needs);
    *term.mutable_namespaces() = written.namespaces();
    if (written.has_namespace_selector())
      Read(written.namespace_selector(), *term.mutable_namespace_selector());
  }
}

void AddSpreads(const wire::PodSpec& spec, v1::PodNeeds& needs) {
  for (const wire::PodSpec::Spread& written : spec.topology_spread_constraints()) {
    if (written.when_unsatisfiable() != kHardSpread) continue;
    v1::PodTerm& spread = AddWireTerm(v1::POD_TERM_KIND_SPREAD, written, needs);
    spread.set_max_skew(written.max_skew());
    spread.set_min_domains(written.min_domains());
    SetPolicies(written.node_affinity_policy(), written.node_taints_policy(), spread);
  }
}

void AddPorts(const wire::PodSpec& spec, bool init, v1::PodNeeds& needs) {
  for (const wire::Container& container : init ? spec.init_containers() : spec.containers()) {
    for (const wire::Container::Port& port : container.ports()) {
      AddPort({port.host_port(), port.container_port(), port.protocol(), port.host_ip()},
              spec.host_network(), init && container.restart_policy() != "Always", needs);
    }
  }
}

void AddVolumes(const wire::PodSpec& spec, absl::string_view safe_volumes, v1::PodNeeds& needs) {
  for (const wire::Volume& volume : spec.volumes()) {
    const wire::Volume::Source& source = volume.source();
    if (source.has_persistent_volume_claim())
      needs.add_volume_claims(source.persistent_volume_claim().claim_name());
    if (source.has_ephemeral()) needs.add_ephemeral_volumes(volume.name());
    if (source.has_host_path() ||
        (source.has_empty_dir() && source.empty_dir().medium() != "Memory"))
      NoteLocalVolume(volume.name(), safe_volumes, needs);
  }
}

}  // namespace

void ReadNeeds(Json object, v1::Pod& pod) {
  const Json spec = object["spec"];
  const Json marks = object["metadata"]["annotations"];
  v1::PodNeeds needs;
  AddTerms(v1::POD_TERM_KIND_UNSPECIFIED, spec["affinity"]["podAffinity"], needs);
  AddTerms(v1::POD_TERM_KIND_ANTI_AFFINITY, spec["affinity"]["podAntiAffinity"], needs);
  AddSpreads(spec, needs);
  for (const bool init : {true, false}) AddPorts(spec, init, needs);
  AddVolumes(spec, marks[kSafeVolumes].Text(), needs);
  needs.set_has_resource_claim(!spec["resourceClaims"].Items().empty());
  needs.set_is_safe_to_evict(marks[kSafeToEvict].Text() == "true");
  Keep(std::move(needs), pod);
}

void ReadNeeds(const wire::Pod& object, v1::Pod& pod) {
  const wire::PodSpec& spec = object.spec();
  v1::PodNeeds needs;
  absl::string_view safe_volumes;
  for (const wire::Pair& mark : object.metadata().annotations()) {
    if (mark.key() == kSafeVolumes) safe_volumes = mark.value();
    if (mark.key() == kSafeToEvict) needs.set_is_safe_to_evict(mark.value() == "true");
  }
  AddTerms(v1::POD_TERM_KIND_UNSPECIFIED, spec.affinity().pod_affinity(), needs);
  AddTerms(v1::POD_TERM_KIND_ANTI_AFFINITY, spec.affinity().pod_anti_affinity(), needs);
  AddSpreads(spec, needs);
  for (const bool init : {true, false}) AddPorts(spec, init, needs);
  AddVolumes(spec, safe_volumes, needs);
  needs.set_has_resource_claim(!spec.resource_claims().empty());
  Keep(std::move(needs), pod);
}

}  // namespace snug::apis
