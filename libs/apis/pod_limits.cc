#include "libs/apis/pod_limits.h"

#include <absl/strings/str_cat.h>

#include "libs/base/go_json.h"

namespace snug::apis {
namespace {

constexpr size_t kMostKibibytes = 16;

void Shorten(std::string* text) { *text = ShortUtf8(*text); }

void Shorten(google::protobuf::RepeatedPtrField<v1::LabelRequirement>* selector) {
  for (v1::LabelRequirement& requirement : *selector) {
    for (std::string& value : *requirement.mutable_values()) Shorten(&value);
  }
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

  const size_t meta_bytes = meta.ByteSizeLong();
  if (meta_bytes + pod.placement().ByteSizeLong() <= kMostKibibytes * 1024) return;
  meta.set_problem(absl::StrCat("the pod's labels, node affinity and tolerations take over ",
                                kMostKibibytes, " KiB"));
  pod.clear_placement();
  // The labels tell which policy can say why the pod is left alone.
  if (meta_bytes > kMostKibibytes * 1024) meta.clear_labels();
}

}  // namespace snug::apis
