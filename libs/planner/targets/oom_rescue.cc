#include "libs/planner/targets/oom_rescue.h"

#include <algorithm>
#include <vector>

#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/evidence.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/targets/advice.h"
#include "libs/planner/targets/least_size.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/first_size.h"
#include "libs/resources/qos.h"
#include "libs/resources/update_mode.h"

namespace snug::planner {
namespace {

bool IsNewerThan(const v1::Rescue& raise, const PlanContext& context) {
  const int64_t created = context.pod.meta().created_unix_seconds();
  return created == 0 ? !context.running() : created >= raise.raised_unix_seconds();
}

// What is left of a raise that all pods have, once the advice has had time to take it in.
Size SettledSize(const v1::Rescue& raise, const v1::Container& container, Resource resource,
                 const PlanContext& context, bool guaranteed) {
  Size size = SizeOf(raise.least(), resource);
  const int64_t since = std::max(raise.raised_unix_seconds(), raise.killed_unix_seconds());
  // A group's own advice shows whether its pods need what one pod did.
  if (context.inputs.group) size.request.reset();
  if (Since(since, context.now) < FromProto(context.settings().shortest_rescue()) ||
      AdviceFor(context.policy(), container, resource) == nullptr)
    return size;
  size.request.reset();
  // Such a pod reserves its whole limit, and too little CPU shows again before it does much harm.
  if (resource == Resource::kCpu && guaranteed) {
    const absl::int128 from = FromProto(raise.from_limit()).Millis();
    size.limit = std::min(size.limit, std::optional(FromAmount(resource, Saturate(from * 5 / 4))));
  }
  return size;
}

Size Larger(const Size& a, const Size& b) {
  return {.request = std::max(a.request, b.request), .limit = std::max(a.limit, b.limit)};
}

Size RaisedSize(const v1::Container& container, Resource resource, const PlanContext& context,
                bool guaranteed) {
  const auto& [pod, inputs, now] = context;
  const Quantity most = BoundOnLimit(container, resource, inputs).most;
  const bool spreads =
      resource == Resource::kCpu || !RaisesAreInVain(container.name(), inputs, now);
  Size least;
  std::vector<Size> on_trial;
  for (const v1::Rescue& raise : RaisesOf(inputs.Record(), resource)) {
    if (raise.name() != container.name() || raise.least().limits().empty() ||
        !IsCurrent(raise, context.settings(), now))
      continue;
    const Size size = SizeOf(raise.least(), resource);
    if (raise.pod_uid().empty()) {
      // Release 0.1.0 gave all pods a raise that had cured nothing, up to 64 times the template's.
      if (raise.raised_unix_seconds() != 0 || size.limit <= most)
        least = Larger(least, SettledSize(raise, container, resource, context, guaranteed));
      continue;
    }
    const bool may_cure = spreads && raise.gave_up_unix_seconds() == 0;
    if (may_cure) on_trial.push_back(size);
    if (raise.pod_uid() == pod.meta().uid()
            ? !IsTakenBack(raise, context.settings(), now)
            : may_cure && raise.for_new_pods() && IsNewerThan(raise, context))
      least = Larger(least, size);
  }
  const bool futile =
      resource == Resource::kMemory && HasFutileRaise(pod, container.name(), inputs, now);
  // All pods get as much as two of them have needed.
  if (on_trial.size() > 1 && !futile) {
    std::ranges::sort(on_trial, std::greater(), &Size::limit);
    least = Larger(least, {.limit = on_trial[1].limit});
  }
  return {.request = std::min(least.request, std::optional(most)),
          .limit = std::min(least.limit, std::optional(most))};
}

}  // namespace

void RaiseLimitsThatHarm(const PlanContext& context, Draft& draft) {
  const PlanInputs& inputs = context.inputs;
  const bool guaranteed = QosClassOf(context.pod) == QosClass::kGuaranteed;
  draft.ForEachTarget(
      [&](const v1::Container& container, Resource resource, ResourceTarget& target) {
        const v1::ContainerPolicy& rules = PolicyFor(context.policy(), container.name());
        if (RaisesOf(inputs.Record(), resource).empty() || !TemplateLimit(container, resource))
          return;
        Size least = RaisedSize(container, resource, context, guaranteed);
        if (least.request) {
          const Quantity most =
              FindPositive(rules.max_allowed(), NameOf(resource)).value_or(*least.request);
          least.request = std::min(*least.request, most.AsStored());
        }
        if (OwnerOf(container, resource, inputs) != nullptr) {
          // The request would go with the limit. More replicas cure throttling, but no kill.
          if (resource == Resource::kCpu && guaranteed) return;
          least.request.reset();
        }
        RaiseTo(resource == Resource::kCpu
                    ? LeastSize{least, Reason::kThrottled, "as its limit throttled it"}
                    : LeastSize{least, Reason::kRescued, "after an OOM kill"},
                container, resource, context, target);
      });
}

void TakeBackFutileRaise(const PlanContext& context, Draft& draft) {
  if (!ResizesInPlace(context.policy()) && context.policy().mode() != v1::UPDATE_MODE_RECREATE)
    return;
  draft.ForEachTarget(
      [&](const v1::Container& container, Resource resource, ResourceTarget& target) {
        if (resource != Resource::kMemory ||
            !HasFutileRaise(context.pod, container.name(), context.inputs, context.now) ||
            !Controls(PolicyFor(context.policy(), container.name()), resource))
          return;
        const Size first = FirstSize(container, resource);
        if (!first.request || !first.limit) return;
        target.size = {.cause = Reason::kTakenBack,
                       .why = "as more memory cured nothing",
                       .request = ClampToAllowed(PolicyFor(context.policy(), container.name()),
                                                 resource, *first.request)
                                      .AsStored(),
                       .limit = first.limit};
      });
}

bool HasFutileRaise(const v1::Pod& pod, const std::string& container, const PlanInputs& inputs,
                    absl::Time now) {
  const v1::Rescue* raise = FindRaise(container, Resource::kMemory, pod.meta().uid(), inputs, now);
  return raise != nullptr && IsTakenBack(*raise, *inputs.settings, now);
}

bool WasJustKilled(const v1::Container& container, absl::Time now) {
  return container.has_oom_kill() &&
         Since(container.oom_kill().killed_unix_seconds(), now) < kFreshKill;
}

bool WasJustKilled(const v1::Pod& pod, absl::Time now) {
  return std::ranges::any_of(pod.containers(),
                             [&](const v1::Container& each) { return WasJustKilled(each, now); });
}

}  // namespace snug::planner
