#include "libs/planner/actions/upstream_annotations.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/resources/containers.h"
#include "libs/resources/update_mode.h"

namespace snug::planner {
namespace {

// "container 0: cpu request, cpu limit".
std::string SummaryOf(const v1::Pod& pod, const v1::Pod& planned) {
  std::vector<std::string> containers;
  for (int i = 0; i < pod.containers_size(); ++i) {
    if (!IsRegular(pod.containers(i))) continue;
    std::vector<std::string> changes;
    for (const auto& [side, name] :
         {std::pair(&Size::request, " request"), std::pair(&Size::limit, " limit")}) {
      for (const Resource resource : kResources) {
        if (SizeOf(pod.containers(i).resources(), resource).*side !=
            SizeOf(planned.containers(i).resources(), resource).*side)
          changes.push_back(NameOf(resource) + name);
      }
    }
    containers.push_back(
        absl::StrCat("container ", containers.size(), ": ", absl::StrJoin(changes, ", ")));
  }
  return absl::StrJoin(containers, "; ");
}

}  // namespace

void AnnotateAsUpstream(const PlanContext& context, Draft& draft) {
  const auto& [pod, inputs, now] = context;
  const bool resizes = Resizes(pod, draft.pod);
  if (context.running()) {
    if (resizes && draft.facts.follows_advice) draft.pod.set_resized_in_place(true);
    return;
  }
  if (resizes)
    draft.pod.set_admission_summary(absl::StrCat("Pod resources updated by ",
                                                 inputs.policy->meta().name(), ": ",
                                                 SummaryOf(pod, draft.pod)));
  if (!resizes && !IsOn(*inputs.policy)) return;
  draft.pod.clear_observed_containers();
  for (const v1::Container& container : pod.containers()) {
    if (IsRegular(container)) draft.pod.add_observed_containers(container.name());
  }
}

}  // namespace snug::planner
