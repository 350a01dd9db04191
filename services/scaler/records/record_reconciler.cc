#include "services/scaler/records/record_reconciler.h"

#include <absl/algorithm/container.h>
#include <absl/time/clock.h>

#include "libs/apis/sizing_record.h"
#include "libs/base/status.h"
#include "libs/bus/oom_log.h"
#include "libs/planner/bounds/limits.h"
#include "libs/resources/update_mode.h"

namespace snug::scaler {
namespace {

// A write that got no answer may never come back as an event.
constexpr absl::Duration kLongestEcho = absl::Seconds(5);
// Pods that go leave no event behind, and times pass without one.
constexpr absl::Duration kBusyReview = absl::Seconds(2);
constexpr absl::Duration kIdleReview = absl::Minutes(1);

runtime::Requeue NextReview(const v1::SizingRecord& record, const Context& context,
                            absl::Time now) {
  const v1::Trial& trial = record.trial();
  runtime::Requeue next =
      record.has_round() ? kBusyReview : context.service.options().Scaled(kIdleReview);
  if (trial.watched_unix_seconds() != 0 && trial.passed_unix_seconds() == 0)
    next = std::min(next,
                    context.settings.pace.watch - sizing::Since(trial.watched_unix_seconds(), now));
  return sizing::IsEmpty(record) ? runtime::kNever : std::max(next, absl::Milliseconds(100));
}

}  // namespace

std::shared_ptr<const v1::SizingPolicy> PolicyOfRecord(const view::PlanningView& view,
                                                       const ObjectKey& record) {
  const auto keeping_it = [&](PolicyList policies) {
    std::erase_if(policies,
                  [&](const auto& policy) { return view::RecordKeyOf(*policy) != record; });
    return policies;
  };
  // A record is named KIND-WORKLOAD, unless that is no valid name.
  PolicyList policies = keeping_it(view.policies().PoliciesFor(
      {.ns = record.ns, .name = record.name.substr(record.name.find('-') + 1)}));
  if (policies.empty()) policies = keeping_it(view.policies().PoliciesIn(record.ns));
  if (policies.empty()) return nullptr;
  if (policies.size() > 1) {
    for (const auto& pod : view.room().PodsOf(record.ns, policies.front()->target())) {
      if (auto governing = sizing::GoverningPolicy(pod->meta(), policies,
                                                   view.policies().WorkloadsIn(record.ns)))
        return governing;
    }
  }
  return *absl::c_max_element(policies,
                              [](const auto& a, const auto& b) { return IsOn(*a) < IsOn(*b); });
}

RecordKeeper::RecordKeeper(const Context& context)
    : context_(context),
      queue_(
          context.controller.AddQueue("records", std::bind_front(&RecordKeeper::Reconcile, this))),
      undos_(context.service.registry()
                 .Counter("snug_undos_total", "Shrinks that were found to do harm.")
                 .Add({})) {
  context.controller.mirrors().Add<v1::SizingRecord>(
      apis::kSizingRecord.Id(), std::bind_front(&RecordKeeper::OnRecord, this));
  context.controller.AddTask([this](const std::stop_token& stop) {
    // A replica that takes namespaces over reads the kills again.
    const auto generation = [this] { return context_.controller.HeldPartitions().to_ullong(); };
    bus::OomLog(context_.service.bus(), context_.service.options().instance)
        .Follow(context_.service.registry(), generation,
                std::bind_front(&RecordKeeper::OnKill, this), stop);
  });
}

void RecordKeeper::Notice(const v1::Pod& pod, const sizing::Surroundings& around, absl::Time now) {
  if (!around.policy) return;
  const bool urgent = sizing::NeedsReview(pod, around.pace, now);
  if (urgent || around.record)
    queue_.Add(view::RecordKeyOf(*around.policy),
               urgent ? -absl::InfiniteDuration() : absl::Milliseconds(50));
}

bool RecordKeeper::IsCurrent(const sizing::Surroundings& around) const {
  const std::scoped_lock lock(mutex_);
  const auto found = overwritten_.find(view::RecordKeyOf(*around.policy));
  return found == overwritten_.end() ||
         found->second.version != around.Record().meta().resource_version() ||
         Instant::Now() >= found->second.until;
}

absl::Status RecordKeeper::Store(const sizing::Surroundings& around, v1::SizingRecord next,
                                 const std::string& why, const std::stop_token& stop) {
  const ObjectKey key = view::RecordKeyOf(*around.policy);
  const Overwritten mine{around.Record().meta().resource_version(), Instant::Now() + kLongestEcho};
  if (!IsCurrent(around)) return absl::AbortedError("the record has just changed");
  std::unique_lock lock(mutex_);
  overwritten_[key] = mine;
  lock.unlock();

  kube::Writer& writer = context_.controller.writer();
  next.mutable_meta()->set_name(key.name);
  *next.mutable_target() = around.policy->target();
  if (!around.record)
    return writer.Create(apis::kSizingRecord, {.ns = key.ns},
                         {.body = apis::NewRecord(next, *around.policy), .why = why}, stop);
  if (sizing::IsEmpty(next))
    return writer.Delete(apis::kSizingRecord, next.meta(), "nothing to remember", stop);
  return writer.Apply(apis::kSizingRecord, next.meta(),
                      {.body = apis::RecordPatch(next), .why = why}, stop);
}

void RecordKeeper::OnRecord(const ObjectKey& key) {
  queue_.Add(key);
  const std::scoped_lock lock(mutex_);
  std::erase_if(overwritten_,
                [now = Instant::Now()](const auto& entry) { return now >= entry.second.until; });
  // Its version is empty again once a record has come and gone.
  if (const auto found = overwritten_.find(key);
      found != overwritten_.end() && found->second.version.empty())
    overwritten_.erase(found);
}

void RecordKeeper::OnKill(const v1::OomKill& kill) {
  const v1::ObjectMeta& meta = kill.pod().meta();
  if (!sizing::NeedsReview(kill.pod(), context_.settings.pace, absl::Now()) ||
      !context_.controller.Holds(meta.namespace_()))
    return;
  const std::scoped_lock lock(mutex_);
  killed_[{.ns = meta.namespace_(), .name = meta.uid()}] = std::make_shared<v1::Pod>(kill.pod());
  queue_.Add({.ns = meta.namespace_()}, -absl::InfiniteDuration());
}

absl::StatusOr<runtime::Requeue> RecordKeeper::Reconcile(const ObjectKey& key,
                                                         const std::stop_token& stop) {
  if (!context_.controller.mirrors().InSync().ok()) return runtime::kSoon;
  const absl::Time now = absl::Now();
  PodList killed = KilledIn(key.ns, now);
  if (key.name.empty()) {
    for (const auto& pod : killed)
      Notice(*pod, context_.view.Around(*pod, sizing::Stage::kRunning), now);
    return killed.empty() ? runtime::kNever : sizing::kFreshKill;
  }
  // A record without a policy goes by its owner reference.
  sizing::Surroundings around = context_.view.Under(PolicyOfRecord(context_.view, key));
  if (!around.policy || !context_.controller.Holds(key.ns)) return runtime::kNever;
  // The next write replaces what cannot be read.
  context_.controller.writer().RecordIfMalformed(apis::kSizingRecord, around.Record().meta(), stop);
  if (!IsCurrent(around)) return runtime::kSoon;
  around.pace = context_.settings.pace;
  std::erase_if(killed, [&](const auto& pod) {
    return !sizing::BelongsTo(pod->meta(), around.policy->target(),
                              context_.view.policies().WorkloadsIn(key.ns));
  });

  const sizing::Siblings siblings = context_.view.SiblingsUnder(around);
  const sizing::Review review = ReviewRecord(siblings, killed, around, now);
  const bool changed = apis::RecordPatch(review.record) != apis::RecordPatch(around.Record());
  if (changed || (around.record && around.record->meta().problem().empty() &&
                  sizing::IsEmpty(review.record))) {
    SNUG_RETURN_IF_ERROR(Store(around, review.record, "a review", stop));
    if (review.undid) undos_.Increment();
  }
  SNUG_RETURN_IF_ERROR(TellCluster(key, review, siblings.pods, stop));
  return NextReview(review.record, context_, now);
}

PodList RecordKeeper::KilledIn(const std::string& ns, absl::Time now) {
  const std::scoped_lock lock(mutex_);
  PodList pods;
  for (auto at = killed_.lower_bound({.ns = ns}); at != killed_.end() && at->first.ns == ns;) {
    if (sizing::WasJustKilled(*at->second, now)) {
      pods.push_back((at++)->second);
    } else {
      at = killed_.erase(at);
    }
  }
  return pods;
}

absl::Status RecordKeeper::TellCluster(const ObjectKey& key, const sizing::Review& review,
                                       const PodList& pods, const std::stop_token& stop) {
  const std::string name = key.ToString();
  const absl::Time now = absl::Now();
  const sizing::ClusterLedger seen = context_.controls.Ledger();
  // The ledger is written just before the record, so a moment must pass before the two are
  // compared.
  const auto entry = seen.recovering.find(name);
  const bool recovered = entry != seen.recovering.end() && now - entry->second > kBusyReview &&
                         !sizing::IsRecovering(review.record.round(), pods);
  if (context_.controller.writer().dry_run() || (!recovered && !review.undid))
    return absl::OkStatus();
  return context_.controls.Update(
      [&](sizing::ClusterLedger& ledger) {
        if (const auto stored = ledger.recovering.find(name);
            recovered && stored != ledger.recovering.end() && stored->second == entry->second)
          ledger.recovering.erase(stored);
        if (review.undid) context_.settings.per_cluster.CountUndo(ledger, name, now);
      },
      stop);
}

}  // namespace snug::scaler
