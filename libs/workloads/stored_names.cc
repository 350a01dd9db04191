#include "libs/workloads/stored_names.h"

#include <algorithm>
#include <tuple>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/apis/stored_name.h"

namespace snug::workloads {
namespace {

// No custom kind has the group "any", since that has no dot.
std::string KindAndGroup(const v1::ObjectRef& workload) {
  const std::string group = CustomGroup(workload);
  return absl::StrCat(workload.kind(), ".", group.empty() ? "any" : group);
}

bool TargetsKindAndName(const v1::SizingPolicy& policy, const v1::ObjectRef& workload) {
  return policy.target().kind() == workload.kind() && policy.target().name() == workload.name();
}

// A policy that leaves out the group may mean this very workload, so it makes no twin.
bool HasTwin(const v1::ObjectRef& workload, const PolicyList& policies) {
  return absl::c_any_of(policies, [&](const auto& policy) {
    const std::string group = CustomGroup(policy->target());
    return TargetsKindAndName(*policy, workload) && !group.empty() && group != workload.group();
  });
}

// Whether the oldest policy that names a group names the workload's.
bool IsEldest(const v1::ObjectRef& workload, PolicyList policies) {
  std::erase_if(policies, [&](const auto& policy) {
    return !TargetsKindAndName(*policy, workload) || CustomGroup(policy->target()).empty();
  });
  const auto oldest = std::ranges::min_element(policies, {}, [](const auto& policy) {
    return std::tuple(policy->meta().created_unix_seconds(), policy->target().group());
  });
  return oldest == policies.end() || (*oldest)->target().group() == workload.group();
}

}  // namespace

std::string StoredName(const apis::Kind& stored, const v1::ObjectRef& workload) {
  return apis::StoredName(stored, QualifiedKind(workload), workload.name());
}

std::string TwinName(const apis::Kind& stored, const v1::ObjectRef& workload) {
  return apis::StoredName(stored, KindAndGroup(workload), workload.name());
}

std::string CustomGroup(const v1::ObjectRef& workload) {
  return IsCustomGroup(workload.group()) && !IsBuiltIn(workload) ? workload.group() : "";
}

bool MayShareName(const v1::ObjectRef& workload) {
  return FindKind("", workload.kind()) == nullptr;
}

bool IsOfTwin(const std::string& noted_group, const v1::ObjectRef& workload) {
  return IsCustomGroup(noted_group) && IsCustomGroup(workload.group()) &&
         noted_group != workload.group();
}

std::string ChooseStoredName(const apis::Kind& stored, const v1::ObjectRef& workload,
                             const PolicyList& policies, NotedGroup noted_group, bool was_twin) {
  std::string usual = StoredName(stored, workload);
  if (!MayShareName(workload)) return usual;
  std::string longer = TwinName(stored, workload);
  if (noted_group(longer)) return longer;

  const std::optional<std::string> noted = noted_group(usual);
  if (noted && !noted->empty() && IsCustomGroup(workload.group()))
    return *noted == workload.group() ? usual : longer;
  if (was_twin) return longer;
  const bool is_its_own = noted ? !HasTwin(workload, policies) : IsEldest(workload, policies);
  return is_its_own ? usual : longer;
}

std::optional<std::string> InheritedName(const apis::Kind& stored, const v1::ObjectRef& workload,
                                         const PolicyList& policies, const WorkloadLookup& lookup) {
  if (NamesakeGroup(workload).empty()) return std::nullopt;
  const v1::ObjectRef built_in = Ref(workload.kind(), workload.name());
  if (lookup(built_in) || HasTwin(workload, policies) ||
      absl::c_any_of(policies, [&](const auto& policy) { return Targets(*policy, built_in); }))
    return std::nullopt;
  return StoredName(stored, built_in);
}

std::string ScaleName(const v1::ObjectRef& workload) {
  return absl::StrCat(KindAndGroup(workload), "/", workload.name());
}

}  // namespace snug::workloads
