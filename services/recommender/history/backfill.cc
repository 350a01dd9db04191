#include "services/recommender/history/backfill.h"

#include <algorithm>
#include <set>

#include "libs/base/status.h"
#include "libs/telemetry/log.h"

namespace snug::recommender {
namespace {

// In whole seconds, and shorter under --time-scale.
absl::Duration StepFor(absl::Duration hour) {
  return absl::Ceil(promql::PastUsage::kStep * absl::FDivDuration(hour, absl::Hours(1)),
                    absl::Seconds(1));
}

// Only that workload waits before it is tried again. A refusal may end, as when its new pod is
// scraped at last.
bool IsOfWorkload(const absl::Status& failure) {
  return absl::IsFailedPrecondition(failure) || absl::IsResourceExhausted(failure);
}

}  // namespace

Backfill::Backfill(const Clock& clock, Registry& registry, promql::Client& prometheus,
                   double queries_per_second, absl::Duration hour, Histories& histories,
                   std::function<void(const std::string&)> on_progress,
                   std::unique_ptr<ClusterFacts> cluster)
    : clock_(clock),
      hour_(hour),
      step_(StepFor(hour)),
      past_(prometheus, step_, absl::Seconds(1) / queries_per_second),
      histories_(histories),
      on_progress_(std::move(on_progress)),
      cluster_(std::move(cluster)),
      days_(registry.Counter("snug_history_fetches_total",
                             "Days of a workload's past asked of Prometheus, by result.")) {}

void Backfill::Run(const std::stop_token& stop) {
  // One for all workloads, as it is the server that needs the rest.
  Backoff backoff(absl::Seconds(1), absl::Minutes(2));
  for (Instant next; wakeup_.WaitUntil(next, stop);) {
    next = Instant::Now() + absl::Minutes(1);
    for (const std::shared_ptr<History>& history : Due(next)) {
      const absl::Status status = Fill(*history, stop);
      if (stop.stop_requested()) return;
      Note(history->key(), status);
      if (status.ok()) {
        backoff.Reset();
      } else if (!IsOfWorkload(status)) {
        os::Sleep(backoff.Next(), stop);
      }
      Notify();
    }
  }
}

Histories::List Backfill::Due(Instant& next) {
  std::set<WorkloadKey> unfinished;
  Histories::List all = histories_.In("");
  std::erase_if(all,
                [](const auto& each) { return !each->With(std::mem_fn(&Learner::FetchedSince)); });
  for (const std::shared_ptr<History>& history : all) unfinished.insert(history->key());

  const MutexLock lock(mutex_);
  std::erase_if(failures_, [&](const auto& entry) { return !unfinished.contains(entry.first); });
  const Instant now = Instant::Now();
  Histories::List due;
  Instant earliest;
  for (const std::shared_ptr<History>& history : all) {
    const WorkloadKey& key = history->key();
    const auto failure = failures_.find(key);
    const Instant at = failure == failures_.end() ? Instant() : failure->second.retry_at;
    const bool first = due.empty() || due.back()->key().ns != key.ns;
    if (at > now) {
      next = std::min(next, at);
    } else if (first && cluster_ && !cluster_->AreCurrent(key.ns)) {
      next = std::min(next, now + absl::Seconds(1));
    } else if (first || at < earliest) {
      (first ? due.emplace_back() : due.back()) = history;
      earliest = at;
    }
  }
  return due;
}

absl::Status Backfill::Fill(History& history, const std::stop_token& stop) {
  const WorkloadKey& key = history.key();
  std::optional<promql::PastUsage::Selection> selection;
  while (const std::optional<absl::Time> end = history.With(std::mem_fn(&Learner::FetchedSince))) {
    if (histories_.Find(key).get() != &history) break;
    const absl::Time now = clock_.Now();
    const absl::Time oldest_kept = now - hour_ * forecast::kHoursKept;
    // Back to a whole hour, so that no hour is split between two days.
    const absl::Duration day_long = hour_ * forecast::kHoursPerDay;
    const absl::Time start =
        absl::UnixEpoch() + absl::Floor(*end - absl::UnixEpoch(), hour_) - day_long;
    forecast::Recording day;
    const auto read = [&]() -> absl::Status {
      // What was refused for eight days is needed no more.
      if (*end <= oldest_kept) return absl::OkStatus();
      if (!selection) {
        const absl::Time since =
            start - std::max(absl::Ceil(start - oldest_kept, day_long), absl::ZeroDuration());
        SNUG_ASSIGN_OR_RETURN(
            selection,
            past_.Select({.ns = key.ns, .kind = key.kind, .name = key.name, .group = key.group},
                         cluster_ ? cluster_->About(key) : promql::KnownCluster(), since, now,
                         stop));
      }
      return past_.Read(*selection, start, *end, day, stop);
    };
    const absl::Status status = read();
    days_.Add({{"result", status.ok() ? "ok" : "error"}}).Increment();
    SNUG_RETURN_IF_ERROR(status);
    history.With([&](Learner& learner) { learner.AddPast(day, step_, start, clock_.Now()); });
    on_progress_(key.ns);
  }
  return absl::OkStatus();
}

void Backfill::Note(const WorkloadKey& workload, const absl::Status& outcome) {
  MutexLock lock(mutex_);
  if (outcome.ok()) {
    failures_.erase(workload);
    return;
  }
  Failure& failure = failures_[workload];
  failure.is_of_workload = IsOfWorkload(outcome);
  failure.retry_at =
      Instant::Now() + (failure.is_of_workload ? failure.backoff.Next() : absl::ZeroDuration());
  if (failure.cause == outcome.message()) return;
  failure.cause = std::string(outcome.message());
  lock.Unlock();
  log::Warning("cannot fetch past usage", {{"workload", workload.ToString()}, outcome});
  on_progress_(workload.ns);
}

std::string Backfill::ProblemOfServer() const {
  const MutexLock lock(mutex_);
  // The latest, as an older one may not have been tried again yet.
  const Failure* latest = nullptr;
  for (const auto& [workload, failure] : failures_) {
    if (!failure.is_of_workload && (latest == nullptr || failure.retry_at > latest->retry_at))
      latest = &failure;
  }
  return latest == nullptr ? "" : latest->cause;
}

std::string Backfill::ProblemOf(const WorkloadKey& workload) const {
  const MutexLock lock(mutex_);
  const auto failure = failures_.find(workload);
  return failure == failures_.end() ? "" : failure->second.cause;
}

}  // namespace snug::recommender
