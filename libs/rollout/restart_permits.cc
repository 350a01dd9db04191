#include "libs/rollout/restart_permits.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/base/hash.h"
#include "libs/resources/containers.h"
#include "libs/rollout/observed.h"

namespace snug::rollout {
namespace {

constexpr absl::Duration kStopLifetime = absl::Hours(1);

struct RestartBudget {
  int64_t min_replicas;
  double tolerance;
};

RestartBudget BudgetOf(const planner::PlanInputs& inputs) {
  const v1::SizingPolicy& policy = *inputs.policy;
  // Katalyst knows no minimum, and replaces one pod at a time.
  if (policy.has_katalyst()) return {.min_replicas = 1, .tolerance = 0};
  return {.min_replicas =
              policy.has_min_replicas() ? policy.min_replicas() : inputs.settings->min_replicas(),
          .tolerance = inputs.settings->eviction_tolerance()};
}

// Changes with the sizes that pods should get, and not with what the policy observes.
uint64_t WantedSizes(const planner::PlanInputs& inputs) {
  std::string text;
  const auto add = [&](const std::string& name, const QuantityMap& sizes) {
    absl::StrAppend(&text, name, Describe(FromProto(sizes)));
  };
  // A round is the whole workload's, whichever group asks.
  const auto& policy = inputs.group ? inputs.group->workloads_policy : inputs.policy;
  for (const v1::ContainerAdvice& advice : policy->status().advice())
    add(advice.name(), advice.target());
  for (const v1::ContainerSizing& sizing : inputs.policy->katalyst().sizes()) {
    add(sizing.pod(), sizing.requests().target());
    add(sizing.container(), sizing.limits().target());
  }
  for (const v1::Rescue& rescue : inputs.Record().rescues())
    add(rescue.name(), rescue.least().limits());
  for (const v1::Rescue& raise : inputs.Record().cpu_raises())
    add(raise.name(), raise.least().limits());
  for (const v1::Rollback& rollback : inputs.Record().rollbacks()) {
    add(rollback.name(), rollback.least().requests());
    if (rollback.restores_limit()) add(rollback.name(), rollback.least().limits());
  }
  return StableHash(text);
}

uint64_t PresentSizes(const v1::Pod& pod) {
  std::string text;
  for (const v1::Container& container : pod.containers()) text += Describe(container.resources());
  if (pod.has_pod_resources()) text += Describe(pod.pod_resources());
  return StableHash(text);
}

int64_t CountAlive(const PodList& pods) {
  return absl::c_count_if(pods, [](const auto& pod) { return IsAlive(*pod); });
}

// By the API server's clock alone.
bool IsReplacement(const v1::Pod& pod, const v1::RestartRound& round) {
  const int64_t created = pod.meta().created_unix_seconds();
  return !round.permits().empty() && IsAlive(pod) &&
         (created > round.newest_unix_seconds() ||
          (created == round.newest_unix_seconds() &&
           !absl::c_linear_search(round.newest_uids(), pod.meta().uid())));
}

const v1::RestartPermit* PermitOf(const v1::Pod& pod, const v1::RestartRound& round) {
  const auto found =
      std::ranges::find(round.permits(), pod.meta().uid(), &v1::RestartPermit::pod_uid);
  return found == round.permits().end() ? nullptr : &*found;
}

bool IsBackInPlace(const v1::Pod& pod, const v1::RestartPermit& permit) {
  return pod.ready() && IsAlive(pod) &&
         absl::c_any_of(pod.containers(), [&](const v1::Container& container) {
           return container.restart_count() > 0 &&
                  container.running_unix_seconds() >= permit.granted_unix_seconds();
         });
}

// It may still look ready, but is on its way down.
bool HasOpenPermit(const v1::Pod& pod, const v1::RestartRound& round) {
  const v1::RestartPermit* permit = PermitOf(pod, round);
  return permit != nullptr && IsAlive(pod) && !IsBackInPlace(pod, *permit);
}

bool IsOver(const v1::RestartRound& round, absl::Time now) {
  if (round.stopped_unix_seconds() != 0)
    return planner::Since(round.stopped_unix_seconds(), now) >= kStopLifetime;
  return absl::c_all_of(round.permits(), [&](const v1::RestartPermit& permit) {
    return planner::Since(permit.granted_unix_seconds(), now) >= kPermitLifetime;
  });
}

std::optional<planner::Remark> WhyWait(const v1::Pod& pod, const Siblings& siblings,
                                       const RestartBudget& budget, const v1::RestartRound& round) {
  const int64_t alive = CountAlive(siblings.pods);
  const int64_t replicas = siblings.replicas.value_or(std::max(alive, round.pods()));
  if (std::min(replicas, std::max(alive, round.pods())) < budget.min_replicas) {
    return planner::Remark{
        planner::Reason::kCannotEvict, "",
        absl::StrCat("the workload has fewer pods than its minReplicas of ", budget.min_replicas)};
  }
  const int64_t allowed =
      std::max<int64_t>(1, static_cast<int64_t>(static_cast<double>(replicas) * budget.tolerance));
  int64_t leaving = 0;
  int64_t serving = 0;
  for (const auto& each : siblings.pods) {
    if (each->meta().uid() != pod.meta().uid() && HasOpenPermit(*each, round)) {
      ++leaving;
    } else if (each->ready() && IsAlive(*each)) {
      ++serving;
    }
  }
  const auto waits = [](const char* why) {
    return planner::Remark{planner::Reason::kOnTrial, "", why};
  };
  // A pod that is not ready takes nothing from the workload.
  if (!pod.ready())
    return leaving < allowed ? std::nullopt : std::optional(waits("other pods have their turn"));
  if (!round.proven() && !round.permits().empty() && PermitOf(pod, round) == nullptr)
    return waits("the first pod has yet to come back");
  if (replicas - serving < allowed && leaving < allowed) return std::nullopt;
  if (!round.permits().empty()) return waits("other pods have yet to come back");
  return planner::Remark{planner::Reason::kCannotEvict, "",
                         absl::StrCat("only ", serving, " of ", replicas, " pods are ready")};
}

// From now on, any newer pod is a replacement that should have the wanted size.
void Begin(v1::RestartRound& round, const v1::Pod& first, const PodList& pods, uint64_t wanted) {
  round.set_wanted(wanted);
  round.set_first_size(PresentSizes(first));
  round.set_pods(std::max(round.pods(), CountAlive(pods)));
  for (const auto& pod : pods)
    round.set_newest_unix_seconds(
        std::max(round.newest_unix_seconds(), pod->meta().created_unix_seconds()));
  round.clear_newest_uids();
  for (const auto& pod : pods) {
    if (pod->meta().created_unix_seconds() == round.newest_unix_seconds())
      round.add_newest_uids(pod->meta().uid());
  }
}

void Grant(v1::RestartRound& round, const v1::Pod& pod, const PodList& pods, absl::Time now) {
  google::protobuf::RepeatedPtrField<v1::RestartPermit> open;
  for (const auto& each : pods) {
    if (HasOpenPermit(*each, round)) *open.Add() = *PermitOf(*each, round);
  }
  round.mutable_permits()->Swap(&open);
  v1::RestartPermit& permit = *round.add_permits();
  permit.set_pod_uid(pod.meta().uid());
  permit.set_granted_unix_seconds(absl::ToUnixSeconds(now));
}

}  // namespace

PermitAnswer RequestRestartPermit(const v1::Pod& pod, const Siblings& siblings,
                                  const planner::PlanInputs& inputs, absl::Time now) {
  const planner::Remark stopped{
      planner::Reason::kCannotEvict, "",
      "an evicted pod's replacement did not get the wanted size; is the webhook reachable?"};

  v1::RestartRound round = inputs.Record().round();
  UpdateRound(round, siblings, inputs, now);
  if (round.stopped_unix_seconds() != 0) return {.wait = stopped};
  if (std::optional<planner::Remark> wait = WhyWait(pod, siblings, BudgetOf(inputs), round))
    return {.wait = std::move(wait)};
  if (HasOpenPermit(pod, round)) return {};

  const uint64_t wanted = WantedSizes(inputs);
  if (round.permits().empty() || wanted != round.wanted()) Begin(round, pod, siblings.pods, wanted);
  Grant(round, pod, siblings.pods, now);
  return {.round = round};
}

bool IsRecovering(const v1::RestartRound& round, const Siblings& siblings) {
  const PodList& pods = siblings.pods;
  // No pod comes back to a workload that has been deleted or scaled down.
  const int64_t wanted = siblings.replicas.value_or(pods.empty() ? 0 : round.pods());
  return CountAlive(pods) < std::min<int64_t>(round.pods(), wanted) ||
         absl::c_any_of(
             pods,
             [&](const auto& pod) {
               return HasOpenPermit(*pod, round) || (IsReplacement(*pod, round) && !pod->ready());
             });
}

void UpdateRound(v1::RestartRound& round, const Siblings& siblings,
                 const planner::PlanInputs& inputs, absl::Time now) {
  if (IsOver(round, now)) return round.Clear();
  if (round.stopped_unix_seconds() != 0) return;
  const bool same_wish = WantedSizes(inputs) == round.wanted();
  for (const auto& pod : siblings.pods) {
    const v1::RestartPermit* permit = PermitOf(*pod, round);
    if (permit != nullptr && IsBackInPlace(*pod, *permit)) round.set_proven(true);
    if (!IsReplacement(*pod, round)) continue;
    // If the advice has moved on since, being due proves nothing by itself.
    if ((same_wish || PresentSizes(*pod) == round.first_size()) && siblings.is_due(*pod))
      return round.set_stopped_unix_seconds(absl::ToUnixSeconds(now));
    if (pod->ready()) round.set_proven(true);
  }
}

}  // namespace snug::rollout
