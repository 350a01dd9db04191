#include "libs/planner/gates/eviction_requirements.h"

#include <absl/algorithm/container.h>

#include "libs/resources/containers.h"

namespace snug::planner {
namespace {

bool Meets(const v1::ChangeRequirement& requirement, const v1::Container& container,
           const v1::Container& advised) {
  return absl::c_any_of(kResources, [&](Resource resource) {
    const Quantity from = SizeOf(container.resources(), resource).request.value_or(Quantity());
    const Quantity to = SizeOf(advised.resources(), resource).request.value_or(Quantity());
    return absl::c_linear_search(requirement.resources(), NameOf(resource)) &&
           (requirement.higher() ? to > from : to < from);
  });
}

}  // namespace

Verdict EvictionRequirements(const PlanContext& context, const Draft& draft) {
  const std::optional<Remark> unmet = UnmetRequirement(*draft.awake, draft.pod, context.policy());
  if (!unmet) return kGo;
  return Hold{.scope = Scope::kAdvice, .why = {*unmet}};
}

std::optional<Remark> UnmetRequirement(const v1::Pod& pod, const v1::Pod& advised,
                                       const v1::SizingPolicy& policy) {
  if (policy.change_requirements().empty()) return std::nullopt;
  for (int i = 0; i < pod.containers_size(); ++i) {
    const v1::Container& container = pod.containers(i);
    if (FindNamed(policy.status().advice(), container.name()) == nullptr) continue;
    const bool lacks_request = absl::c_any_of(kResources, [&](Resource resource) {
      return !SizeOf(container.resources(), resource).request;
    });
    const auto met = [&](const v1::ChangeRequirement& each) {
      return Meets(each, container, advised.containers(i));
    };
    if (lacks_request || absl::c_all_of(policy.change_requirements(), met)) return std::nullopt;
  }
  return Remark{Reason::kUpdateMode, "",
                "the change does not meet the evictionRequirements of " + policy.meta().name()};
}

}  // namespace snug::planner
