#include "services/scaler/pods/restart_permits.h"

#include <cmath>

#include <absl/strings/match.h>

#include "libs/apis/pod_patch.h"
#include "libs/base/status.h"
#include "libs/planner/gates/canary.h"
#include "libs/resources/containers.h"
#include "libs/workloads/custom_owners.h"

namespace snug::scaler {
namespace {

// Stands for the pods that wait for the cluster's budget, which nobody counts.
constexpr size_t kCrowd = 100;

// The more pods wait, the less often each asks.
runtime::Requeue RetryAmong(size_t waiting) {
  return runtime::kSoon +
         RandomBetween(absl::ZeroDuration(), absl::Seconds(2) * std::sqrt(waiting));
}

// A policy that came after the pod, and that the pod breaks, would refuse its replacement.
absl::Status AskAdmission(kube::Writer& writer, const v1::Pod& pod, const std::stop_token& stop) {
  SNUG_RETURN_IF_ERROR(
      writer.Apply(apis::kPod, pod.meta(),
                   {.body = "{}", .why = "asking the admission policies", .only_ask = true}, stop));
  const absl::Status secure = writer.Apply(apis::kPod, pod.meta(),
                                           {.content_type = kube::kStrategicMergePatch,
                                            .body = apis::PodSecurityProbe(pod),
                                            .why = "asking Pod Security",
                                            .only_ask = true},
                                           stop);
  // A webhook that checks images may fail on the probe's, which says nothing about the pod.
  const bool unanswered = (absl::IsUnavailable(secure) || absl::IsDeadlineExceeded(secure) ||
                           absl::IsResourceExhausted(secure)) &&
                          !absl::StrContains(secure.message(), "webhook");
  return unanswered || apis::ViolatesPodSecurity(secure.message()) ? secure : absl::OkStatus();
}

}  // namespace

absl::StatusOr<RestartPermits::Answer> RestartPermits::Ask(const v1::Pod& pod,
                                                           const planner::Decision& decision,
                                                           const planner::PlanInputs& inputs,
                                                           const std::stop_token& stop) {
  if (const std::optional<std::string> unsafe = workloads::WhyEvictionIsUnsafe(
          pod, context_.view.policies().WorkloadsIn(pod.meta().namespace_()));
      unsafe && decision.evicts) {
    Refuse(pod, decision, *unsafe, stop);
    // A change to its owner brings the pod back here.
    return Answer{.again = runtime::kNever};
  }
  if (context_.writer.dry_run()) return Answer{.go = true};
  if (inputs.stale || !records_.IsCurrent(inputs)) return Answer();
  const rollout::Siblings siblings = context_.view.SiblingsUnder(inputs, context_.clock.Now());
  const rollout::PermitAnswer permit =
      RequestRestartPermit(pod, siblings, inputs, context_.clock.Now());
  if (permit.wait && IsObstacle(permit.wait->reason))
    return Refuse(pod, decision, permit.wait->detail, stop);
  if (permit.wait) return Answer{.again = RetryAmong(siblings.pods.size())};
  if (!permit.round) return Answer{.go = true};

  if (rollout::ClusterBudgetState seen = context_.budget.BudgetState(); !Spend(seen, inputs)) {
    if (WaitsForSlowRecovery(seen, context_.settings, context_.view.RecordKeyOf(*inputs.policy),
                             context_.clock.Now()))
      Refuse(pod, decision, "too many workloads are waiting for a restarted pod to come back",
             stop);
    return Answer{.again = RetryAmong(kCrowd)};
  }
  // A worker does not wait for another's requests, as urgent pods may be queued behind it.
  const std::shared_ptr<Mutex> granting = granting_.Of(pod.meta().namespace_());
  if (!granting->try_lock()) return Answer();
  absl::StatusOr<Answer> answer = Grant(pod, decision, inputs, *permit.round, stop);
  granting->unlock();
  return answer;
}

bool RestartPermits::Spend(rollout::ClusterBudgetState& budget_state,
                           const planner::PlanInputs& inputs) const {
  return SpendRestart(budget_state, context_.settings, context_.view.RecordKeyOf(*inputs.policy),
                      context_.clock.Now());
}

absl::StatusOr<RestartPermits::Answer> RestartPermits::Grant(const v1::Pod& pod,
                                                             const planner::Decision& decision,
                                                             const planner::PlanInputs& inputs,
                                                             const v1::RestartRound& round,
                                                             const std::stop_token& stop) {
  if (!records_.IsCurrent(inputs)) return Answer();

  // Kubernetes would not ask the disruption budget before a resize, even one that restarts.
  const absl::Status allowed =
      context_.writer.Create(apis::kPod, KeyOf(pod.meta()),
                             {.subresource = "eviction",
                              .body = apis::EvictionOf(pod, /*only_ask=*/true),
                              .why = "asking the disruption budget"},
                             stop);
  if (absl::IsResourceExhausted(allowed) ||
      absl::StrContains(allowed.message(), "more than one PodDisruptionBudget"))
    return Refuse(pod, decision, std::string(allowed.message()), stop);
  SNUG_RETURN_IF_ERROR(allowed);
  if (decision.evicts) {
    const absl::Status admitted = AskAdmission(context_.writer, pod, stop);
    if (apis::IsPolicyRefusal(admitted.message()) ||
        apis::ViolatesPodSecurity(admitted.message())) {
      Answer refusal = Refuse(pod, decision, std::string(admitted.message()), stop);
      // A policy seldom changes, so the pod's next resync is soon enough.
      refusal.again = runtime::kNever;
      return refusal;
    }
    SNUG_RETURN_IF_ERROR(admitted);
  }

  bool spent = false;
  SNUG_RETURN_IF_ERROR(context_.budget.Update(
      [&](rollout::ClusterBudgetState& budget_state) { spent = Spend(budget_state, inputs); },
      stop));
  if (!spent) return Answer{.again = RetryAmong(kCrowd)};
  return StorePermit(pod, decision, inputs, round, stop);
}

absl::StatusOr<RestartPermits::Answer> RestartPermits::StorePermit(
    const v1::Pod& pod, const planner::Decision& decision, const planner::PlanInputs& inputs,
    const v1::RestartRound& round, const std::stop_token& stop) {
  v1::SizingRecord next = inputs.Record();
  *next.mutable_round() = round;
  if (!decision.canary.empty())
    *next.mutable_canary() = StartCanary(pod, decision, context_.clock.Now());
  const absl::Status stored =
      records_.Store(inputs, std::move(next), "a turn for " + pod.meta().name(), stop);
  if (stored.ok()) return Answer{.granted = true};
  // Without an answer, the permit may have been stored.
  if (absl::IsUnavailable(stored) || absl::IsDeadlineExceeded(stored)) return stored;

  SNUG_RETURN_IF_ERROR(context_.budget.Update(
      [&](rollout::ClusterBudgetState& budget_state) {
        RefundRestart(budget_state, context_.settings, context_.view.RecordKeyOf(*inputs.policy),
                      inputs.Record().has_round());
      },
      stop));
  if (!absl::IsPermissionDenied(stored) && !absl::IsFailedPrecondition(stored)) return stored;
  return Refuse(pod, decision, absl::StrCat("its permit cannot be recorded: ", stored.message()),
                stop);
}

RestartPermits::Answer RestartPermits::Refuse(const v1::Pod& pod, const planner::Decision& decision,
                                              const std::string& why,
                                              const std::stop_token& stop) const {
  const planner::Reason reason =
      decision.evicts ? planner::Reason::kCannotEvict : planner::Reason::kWouldRestart;
  reporter_.Obstacle(pod, {reason, "", absl::StrCat(why, "; wanted: ", decision.Explain())}, stop);
  return {.again = context_.options.Scaled(absl::Seconds(10))};
}

}  // namespace snug::scaler
