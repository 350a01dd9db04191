#include "services/scaler/pods/restart_permits.h"

#include <cmath>

#include <absl/strings/match.h>
#include <absl/time/clock.h>

#include "libs/apis/pod_patch.h"
#include "libs/base/status.h"
#include "libs/planner/gates/canary.h"
#include "libs/resources/containers.h"

namespace snug::scaler {
namespace {

// The more pods wait, the less often each asks.
runtime::Requeue RetryAmong(size_t waiting) {
  return runtime::kSoon +
         RandomBetween(absl::ZeroDuration(), absl::Seconds(2) * std::sqrt(waiting));
}

}  // namespace

absl::StatusOr<TurnKeeper::Answer> TurnKeeper::Ask(const v1::Pod& pod, const sizing::Plan& plan,
                                                   const sizing::Surroundings& around,
                                                   const std::stop_token& stop) {
  if (context_.controller.writer().dry_run()) return Answer{.go = true};
  if (around.stale || !records_.IsCurrent(around)) return Answer();
  const sizing::Siblings siblings = context_.view.SiblingsUnder(around);
  const sizing::TurnAnswer turn =
      AskForTurn(pod, siblings, context_.settings.per_workload, around, absl::Now());
  if (turn.wait && IsObstacle(turn.wait->reason)) return Refuse(pod, plan, turn.wait->detail, stop);
  if (turn.wait) return Answer{.again = RetryAmong(siblings.pods.size())};
  return turn.round ? Grant(pod, plan, around, *turn.round, stop) : Answer{.go = true};
}

absl::StatusOr<TurnKeeper::Answer> TurnKeeper::Grant(const v1::Pod& pod, const sizing::Plan& plan,
                                                     const sizing::Surroundings& around,
                                                     const v1::RestartRound& round,
                                                     const std::stop_token& stop) {
  constexpr size_t kCrowd = 100;
  const sizing::ClusterBudget& budget = context_.settings.per_cluster;
  const std::string workload = view::RecordKeyOf(*around.policy).ToString();
  if (sizing::ClusterLedger seen = context_.controls.Ledger();
      !budget.Spend(seen, workload, absl::Now()))
    return Answer{.again = RetryAmong(kCrowd)};
  const std::unique_lock lock(granting_, std::try_to_lock);
  if (!lock.owns_lock() || !records_.IsCurrent(around)) return Answer();

  // Kubernetes would not ask the disruption budget before a resize, even one that restarts.
  const absl::Status allowed =
      context_.controller.writer().Create(apis::kPod, KeyOf(pod.meta()),
                                          {.subresource = "eviction",
                                           .body = apis::EvictionOf(pod, /*only_ask=*/true),
                                           .why = "asking the disruption budget"},
                                          stop);
  if (absl::IsResourceExhausted(allowed) ||
      absl::StrContains(allowed.message(), "more than one PodDisruptionBudget"))
    return Refuse(pod, plan, std::string(allowed.message()), stop);
  SNUG_RETURN_IF_ERROR(allowed);
  bool spent = false;
  SNUG_RETURN_IF_ERROR(context_.controls.Update(
      [&](sizing::ClusterLedger& ledger) { spent = budget.Spend(ledger, workload, absl::Now()); },
      stop));
  if (!spent) return Answer{.again = RetryAmong(kCrowd)};

  v1::SizingRecord next = around.Record();
  *next.mutable_round() = round;
  if (!plan.trial.empty()) *next.mutable_trial() = StartTrial(pod, plan, absl::Now());
  SNUG_RETURN_IF_ERROR(
      records_.Store(around, std::move(next), "a turn for " + pod.meta().name(), stop));
  return Answer{.granted = true};
}

TurnKeeper::Answer TurnKeeper::Refuse(const v1::Pod& pod, const sizing::Plan& plan,
                                      const std::string& why, const std::stop_token& stop) const {
  const sizing::Reason reason =
      plan.Evicts() ? sizing::Reason::kCannotEvict : sizing::Reason::kWouldRestart;
  reporter_.Obstacle(pod, {reason, "", absl::StrCat(why, "; wanted: ", plan.Explain())}, stop);
  return {.again = context_.service.options().Scaled(absl::Seconds(10))};
}

}  // namespace snug::scaler
