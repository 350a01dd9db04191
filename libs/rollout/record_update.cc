#include "libs/rollout/record_update.h"

#include <algorithm>

#include <absl/algorithm/container.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/limits.h"
#include "libs/planner/gates/canary.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/update_mode.h"

namespace snug::rollout {
namespace {

constexpr Resource kMemory = Resource::kMemory;
// The kubelet may report a pod unready a little after it has restarted a container.
constexpr int64_t kStatusLagSeconds = 5;

template <typename Entry>
Entry& Named(google::protobuf::RepeatedPtrField<Entry>& entries, const std::string& name) {
  for (Entry& entry : entries) {
    if (entry.name() == name) return entry;
  }
  entries.Add()->set_name(name);
  return *entries.rbegin();
}

template <typename Entry, typename Predicate>
void EraseIf(google::protobuf::RepeatedPtrField<Entry>& entries, const Predicate& predicate) {
  entries.erase(std::remove_if(entries.begin(), entries.end(), predicate), entries.end());
}

void RaiseTo(v1::Requirements& least, Resource resource, const Size& size) {
  const Size before = SizeOf(least, resource);
  SetSize(least, resource,
          {.request = std::max(before.request, size.request),
           .limit = std::max(before.limit, size.limit)});
}

// The request that goes with `limit`, by the ratio that the planner keeps.
Quantity RequestAt(const Quantity& limit, const v1::Container& container) {
  Size base = SizeOf(container.original(), kMemory);
  if (!base.request || !base.limit) base = SizeOf(container.resources(), kMemory);
  if (!base.request || !base.limit || base.request >= base.limit) return limit;
  return Proportion(kMemory, *base.request, limit, *base.limit);
}

// Doubling starts from the limit in force, so kills that a cap causes do not add up.
void AnswerKill(const v1::Container& container, const v1::SizingPolicy& policy,
                v1::SizingRecord& record) {
  const v1::ContainerPolicy& rules = PolicyFor(policy, container.name());
  const std::optional<Quantity> limit = FindPositive(
      (container.has_in_force() ? container.in_force() : container.resources()).limits(),
      NameOf(kMemory));
  if (!limit || !IsLongLived(container) || !Controls(rules, kMemory) || rules.leaves_limits())
    return;
  v1::Rescue& rescue = Named(*record.mutable_rescues(), container.name());
  if (container.oom_kill().killed_unix_seconds() <= rescue.killed_unix_seconds()) return;
  const Quantity request = RequestAt(*limit, container);
  rescue.set_killed_unix_seconds(container.oom_kill().killed_unix_seconds());
  *rescue.mutable_killed_request() = ToProto(std::max(request, FromProto(rescue.killed_request())));
  const Quantity raised =
      std::min(*limit + *limit, planner::MostForRescue(container).value_or(*limit + *limit));
  RaiseTo(*rescue.mutable_least(), kMemory,
          {.request = Proportion(kMemory, request, raised, *limit), .limit = raised});
}

// Whether pods that follow the advice would stay well clear of the limit that killed.
bool AdviceTookIn(const v1::Rescue& rescue, const planner::PlanInputs& inputs) {
  constexpr double kClearance = 1.15;
  const v1::ContainerAdvice* advice = FindNamed(inputs.policy->status().advice(), rescue.name());
  if (advice == nullptr) return false;
  const std::optional<Quantity> target = std::max(Find(advice->target(), NameOf(kMemory)),
                                                  Find(advice->uncapped_target(), NameOf(kMemory)));
  return target && target->ToDouble() >= kClearance * FromProto(rescue.killed_request()).ToDouble();
}

void UpdateRescues(const PodList& pods, const planner::PlanInputs& inputs, absl::Time now,
                   v1::SizingRecord& record) {
  for (const auto& pod : pods) {
    for (int i = 0; i < pod->containers_size(); ++i) {
      if (planner::WasJustKilled(pod->containers(i), now))
        AnswerKill(planner::WithWakingSizes(*pod).containers(i), *inputs.policy, record);
    }
  }
  for (v1::Rescue& rescue : *record.mutable_rescues()) {
    const absl::Duration age = planner::Since(rescue.killed_unix_seconds(), now);
    if (age >= FromProto(inputs.settings->longest_rescue()) ||
        (age >= FromProto(inputs.settings->shortest_rescue()) && AdviceTookIn(rescue, inputs)))
      rescue.clear_least();
  }
  // The kill stays in the pod's status, and must not be answered twice.
  EraseIf(*record.mutable_rescues(), [&](const v1::Rescue& rescue) {
    return rescue.least().limits().empty() &&
           planner::Since(rescue.killed_unix_seconds(), now) > 2 * planner::kFreshKill;
  });
}

// What has gone wrong since the trial began, in a pod that has its size.
std::optional<std::string> HarmTo(const v1::Pod& pod, const v1::Canary& canary) {
  const int64_t started = canary.started_unix_seconds();
  bool all_ran_before = true;
  for (const v1::Container& container : pod.containers()) {
    if (!IsLongLived(container)) continue;
    if (container.oom_kill().killed_unix_seconds() >= started)
      return "an OOM kill in " + pod.meta().name();
    if (container.crashed_unix_seconds() >= started) return "a crash loop in " + pod.meta().name();
    all_ran_before =
        all_ran_before && container.running_unix_seconds() != 0 &&
        container.running_unix_seconds() + kStatusLagSeconds < pod.ready_unix_seconds();
  }
  if (pod.ready() || pod.meta().deleting() || pod.phase() != v1::POD_PHASE_RUNNING)
    return std::nullopt;
  // A pod that is starting has no readiness to lose.
  const bool lost = (canary.stays_ready() && canary.pod_uid() == pod.meta().uid()) ||
                    (all_ran_before && pod.ready_unix_seconds() >= started);
  if (lost) return "lost readiness in " + pod.meta().name();
  return std::nullopt;
}

void Rollback(const std::string& why, absl::Time now, RecordUpdate& update) {
  for (const v1::Shrink& shrink : update.record.canary().shrinks()) {
    v1::Rollback& rollback = Named(*update.record.mutable_rollbacks(), shrink.name());
    rollback.set_why(why);
    rollback.set_rolled_back_unix_seconds(absl::ToUnixSeconds(now));
    for (const Resource resource : kResources)
      RaiseTo(*rollback.mutable_least(), resource, SizeOf(shrink.from(), resource));
  }
  update.record.clear_canary();
  update.rolled_back = true;
}

bool RunsWell(const v1::Pod& pod) {
  const auto allocated = [](const v1::Container& container) {
    return container.allocated().empty() || absl::c_all_of(kResources, [&](Resource resource) {
             return Find(container.allocated(), NameOf(resource)) ==
                    SizeOf(container.resources(), resource).request;
           });
  };
  return pod.ready() && !pod.meta().deleting() && !planner::IsResizing(pod) &&
         absl::c_all_of(pod.containers(), allocated);
}

void JudgeCanary(const PodList& pods, const v1::Settings& settings, absl::Time now,
                 RecordUpdate& update) {
  if (!update.record.has_canary()) return;
  v1::Canary& canary = *update.record.mutable_canary();
  bool holds = false;
  bool has_first_pod = false;
  std::optional<std::string> unready;
  for (const auto& pod : pods) {
    has_first_pod =
        has_first_pod || (pod->meta().uid() == canary.pod_uid() && !pod->meta().deleting());
    if (!planner::HasTriedSize(planner::WithWakingSizes(*pod), canary)) continue;
    if (const std::optional<std::string> harm = HarmTo(*pod, canary))
      return Rollback(*harm, now, update);
    holds = holds || RunsWell(*pod);
    if (!pod->ready() && !pod->meta().deleting() && pod->phase() == v1::POD_PHASE_RUNNING)
      unready = pod->meta().name();
  }
  if (canary.passed_unix_seconds() != 0) {
    if (planner::Since(canary.passed_unix_seconds(), now) >= FromProto(settings.blame_window()))
      update.record.clear_canary();
  } else if (!holds) {
    canary.clear_watched_unix_seconds();
    const bool timed_out = planner::Since(canary.started_unix_seconds(), now) >=
                           FromProto(settings.canary_window()) + FromProto(settings.blame_window());
    if (timed_out && unready) return Rollback(*unready + " never getting ready", now, update);
    if (timed_out || (canary.stays_ready() && !has_first_pod)) update.record.clear_canary();
  } else if (canary.watched_unix_seconds() == 0) {
    canary.set_watched_unix_seconds(absl::ToUnixSeconds(now));
  } else if (planner::Since(canary.watched_unix_seconds(), now) >=
             FromProto(settings.canary_window())) {
    canary.set_passed_unix_seconds(absl::ToUnixSeconds(now));
  }
}

void UpdateRefusals(const PodList& pods, const planner::PlanInputs& inputs, absl::Time now,
                    v1::SizingRecord& record) {
  EraseIf(*record.mutable_refused(), [&](const v1::RefusedSize& refused) {
    return planner::Since(refused.refused_unix_seconds(), now) >=
               FromProto(inputs.settings->retry_delay()) ||
           absl::c_none_of(pods,
                           [&](const auto& pod) { return pod->meta().uid() == refused.pod_uid(); });
  });
  for (const auto& pod : pods) {
    if (!ResizesInPlace(*inputs.policy) || !planner::IsStuck(*pod, *inputs.settings, now)) continue;
    const ResourceList requests = TotalRequests(*pod);
    const v1::RefusedSize* known = planner::RefusalOf(*pod, record);
    const v1::Pod actual = planner::AsItRuns(*pod);
    // The kubelet's verdict outlasts the spec that it was about by a moment.
    if ((known != nullptr && FromProto(known->requests()) == requests) || !Resizes(*pod, actual) ||
        (known != nullptr && TotalRequests(actual) == requests))
      continue;
    EraseIf(*record.mutable_refused(),
            [&](const auto& each) { return each.pod_uid() == pod->meta().uid(); });
    v1::RefusedSize& refused = *record.add_refused();
    refused.set_pod_uid(pod->meta().uid());
    refused.set_refused_unix_seconds(absl::ToUnixSeconds(now));
    *refused.mutable_requests() = ToProto(requests);
  }
}

}  // namespace

RecordUpdate UpdateRecord(const Siblings& siblings, const PodList& killed,
                          const planner::PlanInputs& inputs, absl::Time now) {
  // These come first, as they show the limit at the kill, and count as gone for all else.
  PodList pods;
  for (const auto& pod : killed) {
    auto past = std::make_shared<v1::Pod>(*pod);
    past->mutable_meta()->set_deleting(true);
    pods.push_back(std::move(past));
  }
  pods.insert(pods.end(), siblings.pods.begin(), siblings.pods.end());

  RecordUpdate update{.record = inputs.Record()};
  if (IsOn(*inputs.policy) && !inputs.policy->has_katalyst()) {
    UpdateRescues(pods, inputs, now, update.record);
    JudgeCanary(pods, *inputs.settings, now, update);
  } else {
    update.record.clear_rescues();
    update.record.clear_canary();
  }
  if (!inputs.policy->has_katalyst()) UpdateRefusals(siblings.pods, inputs, now, update.record);
  EraseIf(*update.record.mutable_rollbacks(), [&](const v1::Rollback& rollback) {
    return planner::Since(rollback.rolled_back_unix_seconds(), now) >=
           FromProto(inputs.settings->retry_delay());
  });
  UpdateRound(*update.record.mutable_round(), siblings, inputs, now);
  // The pod that should have tried the size never got it.
  if (update.record.round().stopped_unix_seconds() != 0 && !update.record.canary().stays_ready())
    update.record.clear_canary();
  if (update.record.round().permits().empty()) update.record.clear_round();
  return update;
}

bool NeedsRecord(const v1::Pod& pod, const v1::Settings& settings, absl::Time now) {
  return planner::IsStuck(pod, settings, now) || planner::WasJustKilled(pod, now);
}

bool IsEmpty(const v1::SizingRecord& record) {
  return record.rescues().empty() && !record.has_canary() && record.rollbacks().empty() &&
         record.refused().empty() && !record.has_round();
}

}  // namespace snug::rollout
