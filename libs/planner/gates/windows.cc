#include "libs/planner/gates/windows.h"

#include <algorithm>
#include <cmath>

#include <absl/strings/str_cat.h>

#include "libs/base/time.h"
#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/headroom.h"
#include "libs/planner/gates/canary.h"
#include "libs/planner/gates/other_autoscaler.h"
#include "libs/planner/targets/advice.h"
#include "libs/resources/container_policy.h"

namespace snug::planner {
namespace {

Verdict UnlessOpen(const TimeWindows& windows, const char* annotation, Scope scope,
                   const PlanContext& context) {
  const absl::Time opens = windows.At(context.now).opens;
  if (opens <= context.now) return kGo;
  if (opens == absl::InfiniteFuture())
    return HoldBack(scope, Reason::kOutsideWindow, absl::StrCat(annotation, " never opens"));
  if (context.inputs.ignore_waits) return kGo;
  return HoldBack(scope, Reason::kOutsideWindow,
                  absl::StrCat(annotation, " opens at ", FormatSeconds(opens)), opens);
}

Quantity WithinAllowed(const Quantity& request, const v1::Container& container, Resource resource,
                       const PlanContext& context) {
  const Quantity allowed =
      ClampToAllowed(PolicyFor(context.policy(), container.name()), resource, request).AsStored();
  return std::min(allowed, MostRequest(container, resource, context).value_or(allowed));
}

// The request that would have done for the last eight days, which have seen each day of the week.
std::optional<Quantity> RequestForPeak(const v1::Container& container, Resource resource,
                                       const PlanContext& context) {
  const auto* past = FindNamed(context.inputs.history->containers(), container.name());
  const auto peak = past == nullptr ? std::nullopt : FindPositive(past->peak(), NameOf(resource));
  if (!peak) return std::nullopt;
  if (const OtherOwner* hpa = OwnerOf(container, resource, context.inputs)) {
    if (!IsCpuTarget(*hpa) || hpa->percent <= 0) return std::nullopt;
    return Quantity::FromMillis(Saturate(absl::int128(peak->Millis()) * 100 / hpa->percent));
  }
  return WithinAllowed(*peak, container, resource, context);
}

// Returns whether it was lower.
bool RaiseTarget(const std::optional<Quantity>& least, TargetSize& target) {
  if (!least || *least <= target.request) return false;
  target.request = *least;
  if (target.advised) target.advised = std::max(target.advised, least);
  return true;
}

std::optional<Quantity> RequestAmong(const std::map<std::string, ResourceList>& siblings,
                                     const v1::Container& container, Resource resource) {
  const auto theirs = siblings.find(container.name());
  if (theirs == siblings.end() || !theirs->second.contains(NameOf(resource))) return std::nullopt;
  return theirs->second.at(NameOf(resource));
}

}  // namespace

Verdict Frozen(const PlanContext& context, const Draft& /*draft*/) {
  const absl::Time until = context.inputs.frozen_until;
  if (context.now >= until) return kGo;
  return HoldBack(Scope::kShrinks, Reason::kFrozen,
                  absl::StrCat(context.inputs.frozen, " is frozen until ",
                               until == absl::InfiniteFuture()
                                   ? absl::StrCat(apis::kFrozenUntilAnnotation, " is mended")
                                   : FormatSeconds(until)),
                  until);
}

Verdict OutsideShrinkWindow(const PlanContext& context, const Draft& /*draft*/) {
  return UnlessOpen(context.inputs.limit_settings.shrink_window, apis::kShrinkWindowAnnotation,
                    Scope::kShrinks, context);
}

Verdict OutsideRestartWindow(const PlanContext& context, const Draft& /*draft*/) {
  const TimeWindows& restarts = context.inputs.limit_settings.restart_window;
  const TimeWindows& shrinks = context.inputs.limit_settings.shrink_window;
  if (!restarts.IsAlways() && !shrinks.IsAlways() &&
      restarts.FirstOpenWith(shrinks, context.now) == absl::InfiniteFuture()) {
    return HoldBack(
        Scope::kDisruptiveShrinks, Reason::kOutsideWindow,
        absl::StrCat(apis::kRestartWindowAnnotation, " and ", apis::kShrinkWindowAnnotation,
                     " are never open together for 15 minutes"));
  }
  return UnlessOpen(restarts, apis::kRestartWindowAnnotation, Scope::kDisruptiveShrinks, context);
}

Verdict ShrinksMustWait(const PlanContext& context) {
  const Draft none;
  const Verdict frozen = Frozen(context, none);
  return frozen ? frozen : OutsideShrinkWindow(context, none);
}

void MatchSiblingsWhileShrinksWait(const PlanContext& context, Draft& draft) {
  if (context.now >= context.inputs.frozen_until &&
      context.inputs.limit_settings.shrink_window.IsAlways())
    return;
  const Verdict hold = ShrinksMustWait(context);
  if (!hold) return;
  const auto siblings = context.inputs.requests_of_siblings(context.pod);
  const Remark& why = hold->why.front();
  draft.ForEachTarget([&](const v1::Container& container, Resource resource,
                          ResourceTarget& target) {
    if (!target.size || !target.size->advised) return;
    const std::optional<Quantity> theirs = RequestAmong(siblings, container, resource);
    const std::optional<Quantity> least = theirs
                                              ? WithinAllowed(*theirs, container, resource, context)
                                              : SizeOf(container.resources(), resource).request;
    if (!RaiseTarget(least, *target.size)) return;
    target.why_not = {why.reason, container.name(),
                      absl::StrCat(NameOf(resource), " gets no less than ",
                                   target.size->request.ToString(), ", as ", why.detail)};
  });
}

Verdict KatalystMustWait(const PlanContext& context, const Draft& draft) {
  Verdict hold = ShrinksMustWait(context);
  if (!hold && context.running() && Restarts(*draft.awake, draft.pod, context.now))
    hold = OutsideRestartWindow(context, draft);
  if (!hold || ShrinksOf(*draft.awake, draft.pod).empty() || Grows(*draft.awake, draft.pod))
    return kGo;
  hold->scope = Scope::kPolicy;
  return hold;
}

void CoverPeakUntilNextWindow(const PlanContext& context, Draft& draft) {
  const apis::LimitSettings& settings = context.inputs.limit_settings;
  if (settings.shrink_window.IsAlways() || !context.inputs.history) return;
  // While shrinks wait, a new pod matches its siblings anyway.
  const auto siblings = context.running() || ShrinksMustWait(context)
                            ? std::map<std::string, ResourceList>()
                            : context.inputs.requests_of_siblings(context.pod);
  draft.ForEachTarget([&](const v1::Container& container, Resource resource,
                          ResourceTarget& target) {
    if (!target.size || (!target.size->advised && !target.follows_load)) return;
    // It only stops a shrink, and a new pod may replace one that has outgrown the template.
    const std::optional<Quantity> present =
        std::max(SizeOf(container.resources(), resource).request,
                 RequestAmong(siblings, container, resource));
    if ((target.follows_load && !context.running()) ||
        !RaiseTarget(std::min(present, RequestForPeak(container, resource, context)), *target.size))
      return;
    target.why_not = {Reason::kSizedForPeak, container.name(),
                      absl::StrCat(NameOf(resource), " keeps ", target.size->request.ToString(),
                                   " for the peak until the next window")};
  });
}

Verdict CanaryWindowVerdict(const v1::Pod& pod, const v1::Pod& planned, bool disrupts,
                            const PlanContext& context) {
  const auto& [running, inputs, now] = context;
  const apis::LimitSettings& settings = inputs.limit_settings;
  absl::Time closes = settings.shrink_window.At(now).closes;
  if (disrupts) closes = std::min(closes, settings.restart_window.At(now).closes);
  const absl::Duration trial = FromProto(context.settings().canary_window());
  // The trial begins when the pod is ready at its new size.
  const absl::Duration lead =
      disrupts ? FromProto(context.settings().start_timeout()) : std::min(trial, absl::Minutes(1));
  if (inputs.ignore_waits || now + lead + trial <= closes ||
      UntriedShrinks(pod, planned, inputs, now).empty())
    return kGo;
  return HoldBack(
      Scope::kShrinks, Reason::kOutsideWindow,
      absl::StrCat("a trial would not end before the window does, at ", FormatSeconds(closes)),
      closes);
}

Verdict CanaryWouldOutlastWindow(const PlanContext& context, const Draft& draft) {
  return CanaryWindowVerdict(*draft.awake, draft.pod,
                             Restarts(*draft.awake, draft.pod, context.now), context);
}

}  // namespace snug::planner
