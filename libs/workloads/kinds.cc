#include "libs/workloads/kinds.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>

#include "libs/base/status.h"

namespace snug::workloads {

const WorkloadKind* FindKind(const v1::ObjectRef& ref) { return FindKind(ref.group(), ref.kind()); }

absl::StatusOr<v1::Workload> FromJson(const WorkloadKind& kind, Json object) {
  SNUG_ASSIGN_OR_RETURN(v1::Workload workload, kind.adapter(object));
  workload.set_group(std::string(kind.Group()));
  workload.set_kind(std::string(kind.name));
  workload.set_pins_its_pods(!PodTemplateOf(kind, object)["spec"]["nodeName"].Text().empty());
  // Neither has a next pod of its own.
  if (IsBuiltIn(workload.meta().controller()) || object["spec"]["suspend"].Bool()) return workload;
  if (auto pod_template = apis::PodTemplateFromJson(PodTemplateOf(kind, object)))
    *workload.mutable_pod_template() = *std::move(pod_template);
  return workload;
}

Json PodTemplateOf(const WorkloadKind& kind, Json object) {
  for (const absl::string_view field : absl::StrSplit(kind.template_path, '.'))
    object = object[field];
  return object;
}

v1::ObjectRef Ref(const std::string& kind, const std::string& name, const std::string& group) {
  v1::ObjectRef ref;
  ref.set_group(group);
  ref.set_kind(kind);
  ref.set_name(name);
  return ref;
}

v1::ObjectRef Ref(const apis::Kind& kind, const std::string& name) {
  return Ref(std::string(kind.name), name, std::string(kind.Group()));
}

v1::ObjectRef RefOf(const v1::Workload& workload) {
  return Ref(workload.kind(), workload.meta().name(), workload.group());
}

bool Is(const v1::ObjectRef& ref, const WorkloadKind& kind) {
  return ref.kind() == kind.name && FindKind(ref) == FindKind(kind.Group(), kind.name);
}

bool IsSameKind(const v1::ObjectRef& a, const v1::ObjectRef& b) {
  if (a.kind() != b.kind()) return false;
  if (a.group() == b.group()) return true;
  return FindKind(a) == FindKind(b) && (!IsCustomGroup(a.group()) || !IsCustomGroup(b.group()));
}

std::string NamesakeGroup(const v1::ObjectRef& ref) {
  return FindKind(ref) == FindKind("", ref.kind()) ? "" : ref.group();
}

std::string QualifiedKind(const v1::ObjectRef& ref) {
  const std::string group = NamesakeGroup(ref);
  return group.empty() ? ref.kind() : absl::StrCat(ref.kind(), ".", group);
}

}  // namespace snug::workloads
