#include "libs/planner/bounds/pod_limit_range.h"

#include <algorithm>
#include <vector>

#include "libs/planner/bounds/limit_range.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/bounds/limits.h"
#include "libs/planner/original_size.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/pod_totals.h"

namespace snug::planner {
namespace {

using Side = std::optional<Quantity> Size::*;

// Changes the pod's total of one side by `change`, or by a little more. No request is left above
// its limit: the side that is not scaled gives way.
void Scale(Resource resource, Side side, const Quantity& change, const std::vector<int>& sized,
           v1::Pod& pod) {
  absl::int128 sum = 0;
  for (const int i : sized)
    sum += ToAmount(resource,
                    (SizeOf(pod.containers(i).resources(), resource).*side).value_or(Quantity()));
  const absl::int128 wanted = sum + ToAmount(resource, change);
  if (sum <= 0 || wanted <= 0) return;
  for (const int i : sized) {
    v1::Requirements& resources = *pod.mutable_containers(i)->mutable_resources();
    Size size = SizeOf(resources, resource);
    const std::optional<Quantity> before = size.*side;
    if (!before || !before->IsPositive()) continue;
    const absl::int128 scaled =
        ((ToAmount(resource, *before) * wanted) + (wanted > sum ? sum - 1 : 0)) / sum;
    size.*side = FromAmount(resource, std::max<int64_t>(Saturate(scaled), 1));
    if (size.limit && size.request > size.limit) size = {size.*side, size.*side};
    SetSize(resources, resource, size);
  }
}

v1::Pod WithinRange(v1::Pod pod, Resource resource, const std::vector<int>& sized,
                    const PlanInputs& inputs) {
  const Range range = PodRange(inputs.limit_ranges, resource);
  // No limit is lowered unasked, even for this.
  std::vector<int> lowerable = sized;
  std::erase_if(lowerable, [&](int i) { return !KeepsRatio(pod.containers(i), resource, inputs); });
  for (const Side side : {&Size::request, &Size::limit}) {
    const ResourceList totals = side == &Size::request ? TotalRequests(pod) : TotalLimits(pod);
    if (!totals.contains(NameOf(resource))) continue;
    const Quantity total = totals.at(NameOf(resource));
    const Quantity valid = range.Clamp(total);
    if (valid != total)
      Scale(resource, side, valid - total, valid > total ? sized : lowerable, pod);
  }
  return pod;
}

// Whether the policy allows what has become of the container's limit.
bool IsAllowed(const v1::Container& before, const v1::Container& after, Resource resource,
               const PlanInputs& inputs) {
  const std::optional<Quantity> limit = SizeOf(after.resources(), resource).limit;
  return limit == SizeOf(before.resources(), resource).limit ||
         !PolicyFor(*inputs.policy, before.name()).leaves_limits();
}

}  // namespace

void MoveIntoPodLimitRange(const PlanContext& context, Draft& draft) {
  const PlanInputs& inputs = context.inputs;
  for (const Resource resource : kResources) {
    if (!FindPodViolation(draft.pod, resource, inputs.limit_ranges)) continue;
    std::vector<int> sized;
    for (int i = 0; i < draft.pod.containers_size(); ++i) {
      if (draft.TargetOf(i, resource).size) sized.push_back(i);
    }
    const v1::Pod moved = WithinRange(draft.pod, resource, sized, inputs);
    if (FindPodViolation(moved, resource, inputs.limit_ranges) ||
        !std::ranges::all_of(sized, [&](int i) {
          return IsAllowed(draft.pod.containers(i), moved.containers(i), resource, inputs);
        }))
      continue;
    for (const int i : sized) {
      v1::Container& container = *draft.pod.mutable_containers(i);
      const v1::Requirements& after = moved.containers(i).resources();
      if (SameSizes(container.resources(), after)) continue;
      draft.Note(ChangeRemark(Reason::kAdvised, container, after, "to meet a LimitRange for pods"));
      RememberOriginal(container);
      *container.mutable_resources() = after;
    }
  }
}

}  // namespace snug::planner
