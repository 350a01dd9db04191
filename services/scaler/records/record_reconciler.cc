#include "services/scaler/records/record_reconciler.h"

#include <absl/algorithm/container.h>

#include "libs/apis/sizing_record.h"
#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/resources/update_mode.h"
#include "libs/rollout/owner_conduct.h"
#include "libs/workloads/custom_owners.h"
#include "libs/workloads/stored_names.h"

namespace snug::scaler {
namespace {

// A write that got no answer may never come back as an event.
constexpr absl::Duration kLongestEcho = absl::Seconds(5);
// Lets one pass serve all pods of a workload.
constexpr absl::Duration kSiblingsDelay = absl::Milliseconds(50);
// Pods that go leave no event behind, and times pass without one.
constexpr absl::Duration kBusyResync = absl::Seconds(2);
constexpr absl::Duration kIdleResync = absl::Minutes(1);

runtime::Requeue NextUpdate(const v1::SizingRecord& record, const Context& context,
                            absl::Time now) {
  const v1::Canary& canary = record.canary();
  const bool awaits_a_pod =
      record.has_round() || (record.has_canary() && canary.watched_unix_seconds() == 0);
  runtime::Requeue next = awaits_a_pod ? kBusyResync : context.options.Scaled(kIdleResync);
  if (canary.watched_unix_seconds() != 0 && canary.passed_unix_seconds() == 0)
    next = std::min(next, FromProto(context.settings.canary_window()) -
                              planner::Since(canary.watched_unix_seconds(), now));
  return rollout::IsEmpty(record) ? runtime::kNever : std::max(next, absl::Milliseconds(100));
}

}  // namespace

std::shared_ptr<const v1::SizingPolicy> PolicyOfRecord(const cluster_state::ClusterView& view,
                                                       const ObjectKey& record) {
  const auto keeping_it = [&](PolicyList policies) {
    std::erase_if(policies,
                  [&](const auto& policy) { return view.RecordKeyOf(*policy) != record; });
    return policies;
  };
  // A record is named KIND-WORKLOAD, unless that is no valid name.
  PolicyList policies = keeping_it(view.policies().PoliciesFor(
      {.ns = record.ns, .name = record.name.substr(record.name.find('-') + 1)}));
  if (policies.empty()) policies = keeping_it(view.policies().PoliciesIn(record.ns));
  if (policies.empty()) return nullptr;
  if (policies.size() > 1) {
    for (const auto& pod : view.headroom().PodsOf(record.ns, policies.front()->target())) {
      if (auto governing = workloads::GoverningPolicy(pod->meta(), policies,
                                                      view.policies().WorkloadsIn(record.ns)))
        return governing;
    }
  }
  return *absl::c_max_element(policies,
                              [](const auto& a, const auto& b) { return IsOn(*a) < IsOn(*b); });
}

RecordReconciler::RecordReconciler(const Context& context)
    : context_(context),
      queue_(context.queues.Add("records", std::bind_front(&RecordReconciler::Reconcile, this))),
      rollbacks_(context.registry.Counter("snug_undos_total", "Shrinks that were found to do harm.")
                     .Add({})) {
  context.source.Add<v1::SizingRecord>(apis::kSizingRecord.Id(),
                                       std::bind_front(&RecordReconciler::OnRecord, this));
}

void RecordReconciler::OnSigns(const v1::Pod& pod) {
  if (const auto policy = context_.view.policies().GoverningPolicyOf(pod.meta());
      policy && IsOn(*policy))
    queue_.Add(context_.view.RecordKeyOf(*policy), kSiblingsDelay);
}

void RecordReconciler::Notice(const v1::Pod& pod, const planner::PlanInputs& inputs,
                              absl::Time now) {
  if (!inputs.policy) return;
  if (rollout::NeedsRecord(pod, *inputs.settings, now) ||
      (rollout::IsNewsToWatch(pod, inputs, now) && !CustomOwnerUnder(*inputs.policy).empty())) {
    queue_.Add(context_.view.RecordKeyOf(*inputs.policy), runtime::Priority::kUrgent);
  } else if (inputs.record || (IsOn(*inputs.policy) &&
                               rollout::NeedsRecord(pod, context_.usage.SignsOf(pod, now)))) {
    queue_.Add(context_.view.RecordKeyOf(*inputs.policy), kSiblingsDelay);
  }
}

absl::Status RecordReconciler::NoteStarvation(const v1::Pod& pod, bool starved,
                                              const planner::PlanInputs& inputs,
                                              const std::stop_token& stop) {
  if (!inputs.policy || inputs.stale || context_.writer.dry_run()) return absl::OkStatus();
  std::optional<v1::SizingRecord> next =
      rollout::WithStarvation(pod, starved, inputs, context_.clock.Now());
  // A write that is on its way brings the pod back here.
  if (!next || !IsCurrent(inputs)) return absl::OkStatus();
  return Store(inputs, *std::move(next), "the room for " + pod.meta().name(), stop);
}

absl::StatusOr<bool> RecordReconciler::NoteResize(const v1::Pod& pod, const v1::Pod& planned,
                                                  const planner::PlanInputs& inputs,
                                                  const std::stop_token& stop) {
  if (!inputs.policy || context_.writer.dry_run() || CustomOwnerUnder(*inputs.policy).empty())
    return false;
  const auto siblings = [&] {
    return context_.view.headroom().PodsOf(pod.meta().namespace_(), inputs.policy->target());
  };
  std::optional<v1::SizingRecord> next =
      rollout::WithWatch(pod, planned, siblings, inputs, context_.clock.Now());
  if (!next) return false;
  // A write that is on its way brings the pod back here.
  if (!IsCurrent(inputs)) return true;
  SNUG_RETURN_IF_ERROR(Store(inputs, *std::move(next), "a watch on " + pod.meta().name(), stop));
  return true;
}

std::string RecordReconciler::CustomOwnerUnder(const v1::SizingPolicy& policy) const {
  if (policy.has_katalyst()) return "";
  return workloads::CustomOwnerOf(policy.target(),
                                  context_.view.policies().WorkloadsIn(policy.meta().namespace_()));
}

bool RecordReconciler::IsCurrent(const planner::PlanInputs& inputs) const {
  const MutexLock lock(mutex_);
  const auto found = overwritten_.find(context_.view.RecordKeyOf(*inputs.policy));
  return found == overwritten_.end() ||
         found->second.version != inputs.Record().meta().resource_version() ||
         context_.clock.Monotonic() >= found->second.until;
}

absl::Status RecordReconciler::Store(const planner::PlanInputs& inputs, v1::SizingRecord next,
                                     const std::string& why, const std::stop_token& stop) {
  const ObjectKey key = context_.view.RecordKeyOf(*inputs.policy);
  const Overwritten mine{inputs.Record().meta().resource_version(),
                         context_.clock.Monotonic() + kLongestEcho};
  if (!IsCurrent(inputs)) return absl::AbortedError("the record has just changed");
  MutexLock lock(mutex_);
  overwritten_[key] = mine;
  lock.Unlock();

  kube::Writer& writer = context_.writer;
  next.mutable_meta()->set_name(key.name);
  *next.mutable_target() = inputs.policy->target();
  if (!inputs.record)
    return writer.Create(apis::kSizingRecord, {.ns = key.ns},
                         {.body = apis::NewRecord(next, *inputs.policy), .why = why}, stop);
  if (rollout::IsEmpty(next))
    return writer.Delete(apis::kSizingRecord, next.meta(), "nothing to remember", stop);
  return writer.Apply(apis::kSizingRecord, next.meta(),
                      {.body = apis::RecordPatch(next), .why = why}, stop);
}

void RecordReconciler::OnRecord(const ObjectKey& key) {
  queue_.Add(key);
  const MutexLock lock(mutex_);
  std::erase_if(overwritten_, [now = context_.clock.Monotonic()](const auto& entry) {
    return now >= entry.second.until;
  });
  // Its version is empty again once a record has come and gone.
  if (const auto found = overwritten_.find(key);
      found != overwritten_.end() && found->second.version.empty())
    overwritten_.erase(found);
}

void RecordReconciler::OnKill(const v1::OomKill& kill) {
  const v1::ObjectMeta& meta = kill.pod().meta();
  if (!planner::WasJustKilled(kill.pod(), context_.clock.Now()) ||
      !context_.source.Holds(meta.namespace_()))
    return;
  const MutexLock lock(mutex_);
  killed_[{.ns = meta.namespace_(), .name = meta.uid()}] = std::make_shared<v1::Pod>(kill.pod());
  queue_.Add({.ns = meta.namespace_()}, runtime::Priority::kUrgent);
}

absl::StatusOr<runtime::Requeue> RecordReconciler::Reconcile(const ObjectKey& key,
                                                             const std::stop_token& stop) {
  if (!context_.source.InSync()) return runtime::kSoon;
  const absl::Time now = context_.clock.Now();
  PodList killed = KilledIn(key.ns, now);
  if (key.name.empty()) {
    for (const auto& pod : killed) Notice(*pod, context_.view.InputsForRunningPod(*pod), now);
    return killed.empty() ? runtime::kNever : planner::kFreshKill;
  }
  // A record without a policy goes by its owner reference.
  planner::PlanInputs inputs = context_.view.InputsForWorkload(PolicyOfRecord(context_.view, key));
  if (!inputs.policy || !context_.source.Holds(key.ns)) {
    SNUG_RETURN_IF_ERROR(CountRollbackOf(key, stop));
    return context_.source.Holds(key.ns) ? FreePlace(key, stop) : runtime::kNever;
  }
  // The next write replaces what cannot be read.
  context_.writer.RecordIfMalformed(apis::kSizingRecord, inputs.Record().meta(), stop);
  if (!IsCurrent(inputs)) return runtime::kSoon;
  std::erase_if(killed, [&](const auto& pod) {
    return !workloads::BelongsTo(pod->meta(), inputs.policy->target(),
                                 context_.view.policies().WorkloadsIn(key.ns));
  });

  rollout::Siblings siblings = context_.view.SiblingsUnder(inputs, now);
  siblings.signs_of = [&](const v1::Pod& pod) { return context_.usage.SignsOf(pod, now); };
  rollout::RecordUpdate update = UpdateRecord(siblings, killed, inputs, now);
  rollout::UpdateConduct(CustomOwnerUnder(*inputs.policy), siblings, inputs, now, update.record);
  if (update.rolled_back && !context_.writer.dry_run()) {
    // Before the write, which may take effect and yet get no answer.
    const MutexLock lock(mutex_);
    uncounted_.insert(key);
  }
  // Most passes change nothing, and the first comparison is much the cheaper.
  const bool changed = bus::Encode(update.record) != bus::Encode(inputs.Record()) &&
                       apis::RecordPatch(update.record) != apis::RecordPatch(inputs.Record());
  if (changed ||
      (inputs.record && inputs.record->meta().problem().empty() &&
       (rollout::IsEmpty(update.record) ||
        workloads::IsUnclaimed(inputs.record->target().group(), inputs.policy->target())))) {
    SNUG_RETURN_IF_ERROR(Store(inputs, update.record, "a review", stop));
    if (update.rolled_back || update.undone_late) rollbacks_.Increment();
  }
  SNUG_RETURN_IF_ERROR(CountRollbackOf(key, stop));
  const runtime::Requeue next = NextUpdate(update.record, context_, now);
  if (rollout::IsRecovering(update.record.round(), siblings)) return next;
  SNUG_ASSIGN_OR_RETURN(const runtime::Requeue again, FreePlace(key, stop));
  return std::min(next, again);
}

PodList RecordReconciler::KilledIn(const std::string& ns, absl::Time now) {
  const MutexLock lock(mutex_);
  PodList pods;
  for (auto at = killed_.lower_bound({.ns = ns}); at != killed_.end() && at->first.ns == ns;) {
    if (planner::WasJustKilled(*at->second, now)) {
      pods.push_back((at++)->second);
    } else {
      at = killed_.erase(at);
    }
  }
  return pods;
}

absl::StatusOr<runtime::Requeue> RecordReconciler::FreePlace(const ObjectKey& key,
                                                             const std::stop_token& stop) {
  const std::string name = key.ToString();
  const rollout::ClusterBudgetState seen = context_.budget.BudgetState();
  const auto entry = seen.recovering.find(name);
  if (entry == seen.recovering.end() || context_.writer.dry_run()) return runtime::kNever;
  // The budget state is written just before the record, so a moment must pass before the two are
  // compared.
  if (context_.clock.Now() - entry->second <= kBusyResync) return kBusyResync;
  SNUG_RETURN_IF_ERROR(context_.budget.Update(
      [&](rollout::ClusterBudgetState& budget_state) {
        if (const auto stored = budget_state.recovering.find(name);
            stored != budget_state.recovering.end() && stored->second == entry->second)
          budget_state.recovering.erase(stored);
      },
      stop));
  return runtime::kNever;
}

absl::Status RecordReconciler::CountRollbackOf(const ObjectKey& key, const std::stop_token& stop) {
  if (const MutexLock lock(mutex_); !uncounted_.contains(key)) return absl::OkStatus();
  SNUG_RETURN_IF_ERROR(context_.budget.Update(
      [&](rollout::ClusterBudgetState& budget_state) {
        CountRollback(budget_state, context_.settings, key, context_.clock.Now());
      },
      stop));
  const MutexLock lock(mutex_);
  uncounted_.erase(key);
  return absl::OkStatus();
}

}  // namespace snug::scaler
