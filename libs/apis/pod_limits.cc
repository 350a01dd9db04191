#include "libs/apis/pod_limits.h"

#include <set>

#include <absl/strings/str_cat.h>

#include "libs/base/go_json.h"

namespace snug::apis {
namespace {

constexpr size_t kMostKibibytes = 16;

void Shorten(std::string* text) { *text = ShortUtf8(*text); }

void Shorten(google::protobuf::RepeatedPtrField<std::string>* texts) {
  for (std::string& text : *texts) Shorten(&text);
}

void Shorten(google::protobuf::RepeatedPtrField<v1::LabelRequirement>* selector) {
  for (v1::LabelRequirement& requirement : *selector) {
    Shorten(requirement.mutable_key());
    Shorten(requirement.mutable_values());
  }
}

// Leaves terms that are small, and keep at least as many pods away as the anti-affinity did.
void ShunAllPods(v1::PodNeeds& needs) {
  constexpr size_t kMostKeys = 16;
  std::set<std::string> keys;
  for (const v1::PodTerm& term : needs.terms()) {
    if (term.kind() == v1::POD_TERM_KIND_ANTI_AFFINITY && keys.size() < kMostKeys)
      keys.insert(term.topology_key());
  }
  needs.clear_terms();
  for (const std::string& key : keys) {
    v1::PodTerm& term = *needs.add_terms();
    term.set_kind(v1::POD_TERM_KIND_ANTI_AFFINITY);
    term.set_topology_key(key);
    term.mutable_label_selector();
    term.mutable_namespace_selector();
  }
}

// Only the search for spare nodes reads them, so too many cost the pod nothing else.
void KeepWithinLimits(v1::PodNeeds& needs) {
  for (v1::PodTerm& term : *needs.mutable_terms()) {
    Shorten(term.mutable_topology_key());
    Shorten(term.mutable_match_label_keys());
    if (term.has_label_selector()) Shorten(term.mutable_label_selector()->mutable_requirements());
    if (term.has_namespace_selector())
      Shorten(term.mutable_namespace_selector()->mutable_requirements());
  }
  Shorten(needs.mutable_volume_claims());
  if (needs.ByteSizeLong() <= kMostKibibytes * 1024) return;
  ShunAllPods(needs);
  needs.clear_host_ports();
  needs.clear_volume_claims();
  needs.clear_ephemeral_volumes();
  needs.set_is_cut_short(true);
}

}  // namespace

void KeepWithinLimits(v1::Pod& pod) {
  v1::ObjectMeta& meta = *pod.mutable_meta();
  if (meta.has_controller()) {
    v1::ObjectRef& owner = *meta.mutable_controller();
    for (std::string* text : {owner.mutable_group(), owner.mutable_kind(), owner.mutable_name()})
      Shorten(text);
  }
  for (std::string* error : {pod.mutable_original_error(), pod.mutable_sleep_error(),
                             pod.mutable_wanted_error(), pod.mutable_runtime_error()})
    Shorten(error);
  for (v1::NodeTerm& term : *pod.mutable_placement()->mutable_terms()) {
    Shorten(term.mutable_labels());
    Shorten(term.mutable_fields());
  }
  if (pod.has_needs()) KeepWithinLimits(*pod.mutable_needs());

  const size_t meta_bytes = meta.ByteSizeLong();
  if (meta_bytes + pod.placement().ByteSizeLong() <= kMostKibibytes * 1024) return;
  meta.set_problem(absl::StrCat("the pod's labels, node affinity and tolerations take over ",
                                kMostKibibytes, " KiB"));
  pod.clear_placement();
  // The labels tell which policy can say why the pod is left alone.
  if (meta_bytes > kMostKibibytes * 1024) meta.clear_labels();
}

}  // namespace snug::apis
