#include "services/recommender/vpa/vpa_reconciler.h"

#include <algorithm>

#include "libs/apis/enrolment.h"
#include "libs/apis/vpa.h"
#include "libs/base/status.h"
#include "libs/cluster_state/stored_keys.h"
#include "libs/planner/current_record.h"
#include "libs/settings/settings.h"
#include "libs/workloads/custom_owners.h"
#include "libs/workloads/stored_names.h"
#include "services/recommender/katalyst/katalyst_status.h"
#include "services/recommender/vpa/status.h"

namespace snug::recommender {
namespace {

// A manifest's objects arrive one by one; this lets them be seen together.
constexpr absl::Duration kSettleTime = absl::Milliseconds(500);
constexpr absl::Duration kResync = absl::Minutes(1);

// If so, they belong to the same workloads.
bool AreReplicas(const v1::ObjectMeta& a, const v1::ObjectMeta& b) {
  const auto also_of_b = [&](const auto& label) {
    const auto found = b.labels().find(label.first);
    return found != b.labels().end() && found->second == label.second;
  };
  return a.controller().name() == b.controller().name() &&
         a.controller().kind() == b.controller().kind() &&
         a.controller().group() == b.controller().group() &&
         a.labels().size() == b.labels().size() &&
         std::all_of(a.labels().begin(), a.labels().end(), also_of_b);
}

// Whether a tenth of the pods are just starting, as in a drain or a rollout. The others then do
// their work, which is over before a resize would pay.
bool IsShortHanded(const PodList& pods, absl::Time now, absl::Duration hour) {
  const absl::Duration minute = hour / forecast::kMinutesPerHour;
  const auto starting = std::ranges::count_if(pods, [&](const auto& pod) {
    return pod->phase() != v1::POD_PHASE_FINISHED &&
           now - absl::FromUnixSeconds(pod->meta().created_unix_seconds()) < minute * 10 &&
           (!pod->ready() || now - absl::FromUnixSeconds(pod->ready_unix_seconds()) < minute);
  });
  return starting > 0 && starting * 10 >= std::ssize(pods);
}

}  // namespace

VpaReconciler::VpaReconciler(const runtime::Environment& environment, Options options)
    : environment_(environment),
      options_(std::move(options)),
      record_settings_(settings::Faster(*settings::Defaults(), environment.options.time_scale)),
      queue_(environment.queues.Add("vpas", std::bind_front(&VpaReconciler::Reconcile, this))),
      view_(environment.source, [this](const ObjectKey& key) { OnChange(key.ns, kSettleTime); }),
      pods_(environment.source.Add<v1::Pod>(
          apis::kPod.Id(), [this](const ObjectKey& key) { katalyst_.OnPodChange(key.ns); })),
      records_(environment.source.Add<v1::SizingRecord>(
          apis::kSizingRecord.Id(),
          [this](const ObjectKey& key) { queue_.Add({.ns = key.ns}, kSettleTime); })),
      namespaces_(environment.source.AddWhole<v1::Namespace>(apis::kNamespace.Id())),
      katalyst_(environment, view_, pods_, std::bind_front(&VpaReconciler::AdviseKatalyst, this)),
      samples_(environment.registry
                   .Counter("snug_usage_samples_total", "Pods' samples taken into a history.")
                   .Add({})),
      workloads_(
          environment.registry.Gauge("snug_histories", "Workloads with a history in this replica.")
              .Add({})),
      histories_(options_.settings),
      store_(environment, options_.prometheus != nullptr,
             [this](const ObjectKey& key) { queue_.Add({.ns = key.ns}, kSettleTime); }) {
  if (options_.prometheus == nullptr) return;
  backfill_.emplace(
      environment.clock, environment.registry, *options_.prometheus, options_.queries_per_second,
      options_.settings.hour, histories_,
      [this](const std::string& ns) { queue_.Add({.ns = ns}, kSettleTime); },
      std::make_unique<ClusterFacts>(environment.source, view_, pods_));
}

void VpaReconciler::OnChange(const std::string& ns, absl::Duration delay) {
  queue_.Add({.ns = ns}, delay);
  katalyst_.OnChange(ns);
}

void VpaReconciler::OnUsage(const v1::UsageBatch& batch) {
  // Until the records have arrived too, a sample cannot be judged.
  if (!environment_.source.Holds(batch.namespace_()) ||
      !environment_.source.Covers(batch.namespace_()))
    return;
  const absl::Time now = environment_.clock.Now();
  bool learned = false;
  std::shared_ptr<const v1::Pod> last;
  Histories::List histories;
  // Listing a workload's pods takes time, so it is done once, and only for use above the target.
  std::map<WorkloadKey, bool> short_handed;
  const auto stands_in = [&](History& history, const v1::PodUsage& usage) {
    if (!history.With([&](const Learner& each) { return each.PassesCpuTarget(usage); }))
      return false;
    const WorkloadKey& key = history.key();
    const auto [entry, is_new] = short_handed.try_emplace(key);
    if (is_new)
      entry->second =
          IsShortHanded(view_.PodsOf(key.ns, key.ToRef(), pods_), now, options_.settings.hour);
    return entry->second;
  };
  for (const v1::PodUsage& usage : batch.pods()) {
    const auto pod = pods_.Find({.ns = batch.namespace_(), .name = usage.name()});
    if (!pod) continue;
    // Replicas come one after another, and finding their workload takes longer than learning.
    if (!last || !AreReplicas(last->meta(), pod->meta())) histories = HistoriesOf(*pod);
    last = pod;
    for (const std::shared_ptr<History>& history : histories) {
      const bool for_others = stands_in(*history, usage);
      const auto learn = [&](Learner& learner) { learner.AddUsage(*pod, usage, now, for_others); };
      history->With(learn);
      for (const auto& group : groups_.Of(*pod, *history)) group->With(learn);
      samples_.Increment();
      learned = true;
    }
  }
  if (learned) queue_.Add({.ns = batch.namespace_()});
}

void VpaReconciler::OnKill(const v1::OomKill& kill) {
  const absl::Time now = environment_.clock.Now();
  for (const std::shared_ptr<History>& history : HistoriesOf(kill.pod())) {
    const auto learn = [&](Learner& learner) { learner.AddKill(kill, now); };
    history->With(learn);
    for (const auto& group : groups_.Of(kill.pod(), *history)) group->With(learn);
    const MutexLock lock(mutex_);
    killed_.insert(history->key());
    queue_.Add({.ns = history->key().ns}, runtime::Priority::kUrgent);
  }
}

void VpaReconciler::SyncKilled() {
  if (!environment_.source.InSync()) return;
  MutexLock lock(mutex_);
  const std::set<WorkloadKey> killed = std::exchange(killed_, {});
  lock.Unlock();
  for (const WorkloadKey& workload : killed) SyncOnce(workload);
}

void VpaReconciler::SyncSampled(const std::string& ns) {
  const absl::Time now = environment_.clock.Now();
  const std::set<WorkloadKey> by_groups = groups_.WithNews(ns);
  for (const std::shared_ptr<History>& history : histories_.In(ns)) {
    if (history->With([&](Learner& learner) { return learner.HasNews(now); }) ||
        by_groups.contains(history->key()))
      SyncOnce(history->key());
  }
}

void VpaReconciler::SyncOnce(const WorkloadKey& workload) {
  HistoryStore::Checkpoints checkpoints;
  Sync(workload, checkpoints, {}).IgnoreError();
}

void VpaReconciler::FetchPastUsage(const std::stop_token& stop) {
  if (backfill_) backfill_->Run(stop);
}

void VpaReconciler::HandOver(bus::Partitions partitions, kube::Writer& writer,
                             absl::Duration patience, const std::stop_token& stop) {
  Histories::List leaving = histories_.In("");
  std::erase_if(leaving, [&](const std::shared_ptr<History>& history) {
    return !partitions.test(bus::PartitionOf(history->key().ns));
  });
  for (const std::shared_ptr<History>& history : leaving) histories_.Remove(history->key());
  workloads_.Set(static_cast<double>(histories_.size()));
  std::ranges::move(groups_.Leave(partitions), std::back_inserter(leaving));
  store_.HandOver(std::move(leaving), writer, patience, stop);
}

forecast::AdviceList VpaReconciler::AdviseKatalyst(const v1::SizingPolicy& policy) {
  const auto history =
      histories_.Find(WorkloadKey::Of(policy.meta().namespace_(), policy.target()));
  if (!history) return {};
  return history->With([&](const Learner& learner) {
    return learner.AdviceThatOnlyGrowsWhileThin(policy, environment_.clock.Now());
  });
}

absl::StatusOr<runtime::Requeue> VpaReconciler::Reconcile(const ObjectKey& key,
                                                          const std::stop_token& stop) {
  if (!environment_.source.InSync()) return runtime::kSoon;
  const std::set<WorkloadKey> served = ServedWorkloadsIn(key.ns, stop);
  HistoryStore::Checkpoints checkpoints;
  absl::Status status;
  std::set<WorkloadKey> waiting = served;
  while (!waiting.empty() && !stop.stop_requested()) {
    // A kill does not wait for the rest of a large namespace. One in a workload that this pass has
    // synced is left to the next pass, which it has queued.
    const WorkloadKey workload = TakeKilled(key.ns).value_or(*waiting.begin());
    if (waiting.erase(workload) > 0) status.Update(Sync(workload, checkpoints, stop));
  }
  for (const std::shared_ptr<History>& history : histories_.In(key.ns)) {
    if (!served.contains(history->key())) Retire(*history, stop);
  }
  groups_.RetireAllBut(key.ns, served, stop);
  workloads_.Set(static_cast<double>(histories_.size()));
  katalyst_.OnChange(key.ns);

  SNUG_ASSIGN_OR_RETURN(const bool has_saved, store_.DeleteExpired(key.ns, stop));
  SNUG_RETURN_IF_ERROR(status);
  return has_saved || !histories_.In(key.ns).empty() ? environment_.options.Scaled(kResync)
                                                     : runtime::kNever;
}

absl::Status VpaReconciler::Sync(const WorkloadKey& workload,
                                 HistoryStore::Checkpoints& checkpoints,
                                 const std::stop_token& stop) {
  const PolicyList policies = ServedFor(workload);
  if (policies.empty() || !environment_.source.Holds(workload.ns)) return absl::OkStatus();
  const PodList pods = view_.PodsOf(workload.ns, policies.front()->target(), pods_);
  const std::shared_ptr<History> history = histories_.FindOrAdd(workload);
  history->Follow(*policies.front(), RecordOf(workload),
                  view_.LimitSettingsOf(*policies.front(), namespaces_));
  // Past usage may come as soon as the history is loaded, and is judged by the pods' templates.
  history->With([&](Learner& learner) {
    if (!learner.IsLoaded()) learner.NotePods(pods);
  });
  SNUG_RETURN_IF_ERROR(store_.Load(*history, policies, view_, checkpoints, stop));
  absl::Status status = store_.Review(*history, stop);

  // Taken with the refresh, so that no advice rests on more than what is saved below.
  std::map<std::string, Findings> findings;
  const bool save = history->With([&](Learner& learner) {
    const absl::Time now = environment_.clock.Now();
    learner.Refresh(pods, now);
    if (backfill_ && learner.FetchedSince()) backfill_->Notify();
    for (const auto& policy : policies)
      findings[policy->meta().uid()] = learner.FindingsFor(*policy, now);
    return learner.IsSaveDue(now);
  });
  // In this order, a crash in between never takes back advice that was given.
  if (save || history->unclaimed) store_.Save(*history, stop);
  const std::set<std::string> templates = groups_.NoteTemplates(*history, pods);
  for (const auto& policy : policies) {
    if (policy->has_katalyst()) continue;
    Findings& found = findings.at(policy->meta().uid());
    found.templates = templates;
    found.no_groups = groups_.WhyNoGroups(*history, pods);
    if (backfill_) found.fetch_problem = backfill_->ProblemOf(workload);
    found.peaks = history->With([&](const Learner& learner) {
      return learner.PeaksToNote(*policy, environment_.clock.Now());
    });
    status.Update(WriteStatus(*policy, found, pods, stop));
  }
  status.Update(groups_.Sync(*history, pods, stop));
  return status;
}

absl::Status VpaReconciler::WriteStatus(const v1::SizingPolicy& policy, Findings findings,
                                        const PodList& pods, const std::stop_token& stop) {
  const absl::Time now = environment_.clock.Now();

  for (const auto& pod : pods) {
    for (const v1::Container& container : pod->containers())
      findings.containers.insert(container.name());
  }
  findings.unsupported =
      WhyUnsupported(policy.target(), view_.WorkloadsIn(policy.meta().namespace_()));
  findings.unreadable_owner =
      workloads::WhatIsUnreadable(policy.target(), view_.WorkloadsIn(policy.meta().namespace_()));
  const std::optional<v1::PolicyStatus> next = NextStatus(policy, findings, now);
  if (!next) return absl::OkStatus();
  return environment_.writer.ApplyToStatus(
      apis::kVerticalPodAutoscaler, policy.meta(),
      {.body = apis::VpaStatusPatch(policy.meta(), *next), .why = "advice or conditions changed"},
      stop);
}

void VpaReconciler::Retire(History& history, const std::stop_token& stop) {
  // Its policy may have come since this pass began.
  if (!ServedFor(history.key()).empty()) return;
  // One attempt only: its namespace may be on the way out.
  store_.Retire(history, stop);
  if (!stop.stop_requested()) histories_.Remove(history.key());
}

std::optional<WorkloadKey> VpaReconciler::TakeKilled(const std::string& ns) {
  const MutexLock lock(mutex_);
  const auto first = killed_.lower_bound({.ns = ns});
  if (first == killed_.end() || first->ns != ns) return std::nullopt;
  return std::move(killed_.extract(first).value());
}

std::shared_ptr<const v1::SizingRecord> VpaReconciler::RecordOf(const WorkloadKey& workload) const {
  const ObjectKey key =
      cluster_state::RecordKey(records_, store_.summaries(), view_, workload.ns, workload.ToRef());
  return planner::WithoutExpired(records_.Find(key), record_settings_, environment_.clock.Now());
}

bool VpaReconciler::Serves(const v1::SizingPolicy& policy) const {
  if (policy.has_katalyst()) return AsksForSnugsModel(policy);
  return policy.meta().problem().empty() &&
         (policy.recommender() == options_.name || policy.recommender() == "snug");
}

PolicyList VpaReconciler::ServedFor(const WorkloadKey& workload) const {
  PolicyList policies = view_.PoliciesFor({.ns = workload.ns, .name = workload.name});
  std::erase_if(policies, [&](const auto& policy) {
    return WorkloadKey::Of(workload.ns, policy->target()) != workload || !Serves(*policy);
  });
  std::ranges::sort(policies,
                    [](const auto& a, const auto& b) { return workloads::Outranks(*a, *b); });
  return policies;
}

std::set<WorkloadKey> VpaReconciler::ServedWorkloadsIn(const std::string& ns,
                                                       const std::stop_token& stop) {
  std::set<WorkloadKey> served;
  for (const ObjectKey& key : view_.vpas().Keys(ns)) {
    const auto policy = view_.vpas().Find(key);
    if (!policy) continue;
    environment_.writer.RecordIfMalformed(apis::kVerticalPodAutoscaler, policy->meta(), stop);
    if (Serves(*policy)) served.insert(WorkloadKey::Of(ns, policy->target()));
  }
  for (const auto& policy : view_.katalyst_vpas().List(ns)) {
    if (Serves(*policy)) served.insert(WorkloadKey::Of(ns, policy->target()));
  }
  return served;
}

Histories::List VpaReconciler::HistoriesOf(const v1::Pod& pod) {
  Histories::List found;
  const std::string& ns = pod.meta().namespace_();
  for (const v1::ObjectRef& target : workloads::TargetsOf(pod.meta(), view_.WorkloadsIn(ns))) {
    // A policy that leaves out a custom kind's group has a history of its own.
    const std::set<WorkloadKey> keys = {
        WorkloadKey::Of(ns, target),
        WorkloadKey::Of(ns, workloads::MayShareName(target)
                                ? workloads::Ref(target.kind(), target.name())
                                : target)};
    for (const WorkloadKey& workload : keys) {
      PolicyList policies = ServedFor(workload);
      std::erase_if(policies, [&](const auto& policy) {
        return workloads::IsKeptFrom(*policy, pod.meta(), view_.WorkloadsIn(ns));
      });
      if (policies.empty()) continue;
      const std::shared_ptr<History> history = histories_.FindOrAdd(workload);
      history->Follow(*policies.front(), RecordOf(workload),
                      view_.LimitSettingsOf(*policies.front(), namespaces_));
      found.push_back(history);
    }
  }
  return found;
}

}  // namespace snug::recommender
