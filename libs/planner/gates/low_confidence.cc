#include "libs/planner/gates/low_confidence.h"

#include <algorithm>

#include <absl/strings/str_cat.h>

#include "libs/planner/gates/other_autoscaler.h"
#include "libs/resources/conditions.h"

namespace snug::planner {
namespace {

constexpr const char* kNoWorkingDay = "the advice has yet to see a working day";

// Null unless it is true.
const v1::Condition* LowConfidenceOf(const v1::SizingPolicy& policy) {
  for (const v1::Condition& condition : policy.status().conditions()) {
    if (condition.type() == "LowConfidence" && condition.status() == "True") return &condition;
  }
  return nullptr;
}

bool OnlyFollowsLoad(const PlanContext& context) {
  if (std::ranges::none_of(context.inputs.other_owners, IsCpuTarget)) return false;
  const v1::Condition* condition = LowConfidenceOf(context.policy());
  return condition != nullptr && condition->reason() == kNoWorkingDayReason;
}

}  // namespace

Verdict LowConfidence(const PlanContext& context, const Draft& /*draft*/) {
  const v1::Condition* condition = LowConfidenceOf(context.policy());
  if (condition == nullptr || OnlyFollowsLoad(context)) return kGo;
  return HoldBack(Scope::kShrinks, Reason::kLowConfidence,
                  condition->reason() == kNoWorkingDayReason
                      ? kNoWorkingDay
                      : "the advice rests on little history");
}

void KeepUntilAWorkingDay(const PlanContext& context, Draft& draft) {
  if (!OnlyFollowsLoad(context)) return;
  draft.ForEachTarget(
      [&](const v1::Container& container, Resource resource, ResourceTarget& target) {
        const std::optional<Quantity> present = SizeOf(container.resources(), resource).request;
        if (!target.size || !target.size->advised || !present || target.size->request >= *present)
          return;
        target.size.reset();
        target.why_not = {Reason::kLowConfidence, container.name(),
                          absl::StrCat(NameOf(resource), " does not shrink, as ", kNoWorkingDay)};
      });
}

}  // namespace snug::planner
