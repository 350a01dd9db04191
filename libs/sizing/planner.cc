#include "libs/sizing/planner.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/resources/containers.h"
#include "libs/resources/qos.h"
#include "libs/resources/size.h"
#include "libs/sizing/exact.h"
#include "libs/sizing/fit.h"
#include "libs/sizing/limit_ranges.h"
#include "libs/sizing/pace.h"
#include "libs/sizing/sleep.h"

namespace snug::sizing {
namespace {

Plan Hold(Step why) { return {.reason = why.reason, .steps = {std::move(why)}}; }

// Why the pod may not change at all.
std::optional<Step> Untouchable(const v1::Pod& pod, Stage stage) {
  if (pod.meta().deleting() || pod.phase() == v1::POD_PHASE_FINISHED) {
    return Step{Reason::kNotRunning, "", "the pod is ending"};
  }
  if (pod.has_pod_resources()) {
    return Step{Reason::kCannotResize, "", "the pod sets pod-level resources"};
  }
  if (stage == Stage::kRunning && pod.fixed_size()) {
    return Step{Reason::kCannotResize, "", "static pods and Windows pods cannot be resized"};
  }
  return std::nullopt;
}

bool Allows(v1::UpdateMode mode, Stage stage) {
  if (mode == v1::UPDATE_MODE_IN_PLACE || mode == v1::UPDATE_MODE_IN_PLACE_OR_RECREATE) return true;
  return stage == Stage::kAdmission &&
         (mode == v1::UPDATE_MODE_INITIAL || mode == v1::UPDATE_MODE_RECREATE);
}

// Why advice does not apply to the pod now.
std::optional<Step> AdviceWithheld(const v1::Pod& pod, const Surroundings& around) {
  if (!around.policy) return Step{Reason::kNoPolicy, "", "no autoscaler targets the pod"};
  const std::string& policy = around.policy->meta().name();
  if (around.policy->has_exact()) return ExactSizesWithheld(pod, around);
  if (!Allows(around.policy->mode(), around.stage)) {
    return Step{Reason::kUpdateMode, "", absl::StrCat("the mode of ", policy, " leaves it alone")};
  }
  if (around.policy->status().advice().empty()) {
    return Step{Reason::kNoAdvice, "", absl::StrCat(policy, " has no advice yet")};
  }
  if (!pod.original_error().empty()) return Step{Reason::kBadAnnotation, "", pod.original_error()};
  if (around.stage == Stage::kAdmission) return std::nullopt;
  if (pod.phase() != v1::POD_PHASE_RUNNING) {
    return Step{Reason::kNotRunning, "", "the pod is not running"};
  }
  if (QosClassOf(pod) == QosClass::kBestEffort) {
    return Step{Reason::kQosClass, "", "a BestEffort pod can be given requests only at creation"};
  }
  return std::nullopt;
}

// Moves `awake`, which is `pod` with every container at its waking size, to the advice if it is
// due.
void FollowAdvice(const v1::Pod& pod, const Surroundings& around, absl::Time now, v1::Pod& awake,
                  Steps& steps) {
  Steps fitting;
  const bool stay_guaranteed =
      around.stage == Stage::kRunning && QosClassOf(pod) == QosClass::kGuaranteed;
  v1::Pod advised = FitAdvice(awake, around, stay_guaranteed, fitting);
  // A wake-up is a resize anyway, so it goes straight to the newest size.
  const bool due = around.stage == Stage::kAdmission || IsWaking(pod) ||
                   IsDue(awake, advised, *around.policy, around.pace, now);
  if (!due) return;
  // Checked at waking sizes, so that no sleeper remembers a size that it could not wake to.
  if (std::optional<Step> violation = FindViolation(advised, around.limit_ranges);
      violation && Resizes(awake, advised)) {
    steps.push_back(*std::move(violation));
    return;
  }
  awake = std::move(advised);
  steps.insert(steps.end(), fitting.begin(), fitting.end());
}

// A request that reaches its limit can make a Burstable pod Guaranteed. One step less does not.
void StayBurstable(const v1::Pod& pod, v1::Pod& planned) {
  if (QosClassOf(pod) != QosClass::kBurstable || QosClassOf(planned) != QosClass::kGuaranteed)
    return;
  for (int i = 0; i < pod.containers_size(); ++i) {
    v1::Requirements& resources = *planned.mutable_containers(i)->mutable_resources();
    for (const Resource resource : kResources) {
      Size size = SizeOf(resources, resource);
      if (!size.request || size == SizeOf(pod.containers(i).resources(), resource)) continue;
      const Quantity less = *size.request - FromAmount(resource, 1);
      if (!less.IsPositive()) continue;
      size.request = less;
      SetSize(resources, resource, size);
      return;
    }
  }
}

// Why the API server would refuse `planned`.
std::optional<Step> Refusal(const v1::Pod& pod, const v1::Pod& planned,
                            const Surroundings& around) {
  if (!around.cluster_resizes)
    return Step{Reason::kCannotResize, "", "this cluster does not resize pods in place"};
  if (around.stage == Stage::kRunning && QosClassOf(planned) != QosClassOf(pod)) {
    return Step{Reason::kQosClass, "",
                absl::StrCat("a resize must keep the pod ", NameOf(QosClassOf(pod)))};
  }
  return FindViolation(planned, around.limit_ranges);
}

bool SameNotes(const v1::Container& a, const v1::Container& b) {
  return a.has_original() == b.has_original() && a.has_wanted() == b.has_wanted() &&
         SameSizes(a.wanted(), b.wanted()) && a.wants_restart() == b.wants_restart() &&
         FromProto(a.awake_requests()) == FromProto(b.awake_requests()) &&
         FromProto(a.raised_floor()) == FromProto(b.raised_floor());
}

Reason Headline(const Plan& plan) {
  if (plan.resizes) {
    if (plan.Took(Reason::kWokeUp)) return Reason::kWokeUp;
    return plan.Took(Reason::kFellAsleep) ? Reason::kFellAsleep : Reason::kAdvised;
  }
  if (plan.Took(Reason::kEvicted)) return Reason::kEvicted;
  const auto obstacle = std::ranges::find_if(plan.steps, IsObstacle, &Step::reason);
  if (obstacle != plan.steps.end()) return obstacle->reason;
  for (const Reason reason : {Reason::kStaleView, Reason::kNoPolicy, Reason::kUpdateMode,
                              Reason::kNoAdvice, Reason::kNotRunning}) {
    if (plan.Took(reason)) return reason;
  }
  return Reason::kNearAdvice;
}

struct Draft {
  v1::Pod pod;
  Steps steps;
  std::optional<Step> refusal;
};

// With `withheld` set, drafts sleep and wake-up alone.
Draft MakeDraft(const v1::Pod& pod, const Surroundings& around, absl::Time now,
                const std::optional<Step>& withheld) {
  const bool running = around.stage == Stage::kRunning;
  Draft draft{.pod = running ? WithWakingSizes(pod, around.limit_ranges) : pod};
  if (withheld) {
    draft.steps.push_back(*withheld);
  } else if (around.policy->has_exact()) {
    FollowExactSizes(pod, around, now, draft.pod, draft.steps);
  } else {
    FollowAdvice(pod, around, now, draft.pod, draft.steps);
  }
  if (running) {
    ApplySleep(pod, around, draft.pod, draft.steps);
    StayBurstable(pod, draft.pod);
  }
  if (Resizes(pod, draft.pod)) draft.refusal = Refusal(pod, draft.pod, around);
  return draft;
}

}  // namespace

Plan PlanPod(const v1::Pod& pod, const Surroundings& around, absl::Time now) {
  const std::optional<Step> withheld = AdviceWithheld(pod, around);
  if (withheld && (around.stage == Stage::kAdmission || !ReportsActivity(pod))) {
    return Hold(*withheld);
  }
  if (std::optional<Step> why = Untouchable(pod, around.stage)) return Hold(*std::move(why));

  Draft draft = MakeDraft(pod, around, now, withheld);
  // Advice that cannot be followed must not keep a container from waking.
  if (draft.refusal && !withheld) draft = MakeDraft(pod, around, now, draft.refusal);
  if (draft.refusal) return Hold(*draft.refusal);

  Plan plan{.resizes = Resizes(pod, draft.pod), .steps = std::move(draft.steps)};
  plan.reason = Headline(plan);
  // Beside a change, that there is no advice goes without saying.
  if (plan.resizes && withheld && !IsObstacle(withheld->reason))
    plan.steps.erase(plan.steps.begin());
  if (plan.resizes || !absl::c_equal(pod.containers(), draft.pod.containers(), SameNotes)) {
    plan.pod = std::move(draft.pod);
  }
  return plan;
}

}  // namespace snug::sizing
