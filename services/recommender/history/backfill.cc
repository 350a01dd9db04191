#include "services/recommender/history/backfill.h"

#include "libs/base/backoff.h"
#include "libs/base/status.h"
#include "libs/telemetry/log.h"

namespace snug::recommender {
namespace {

// In whole seconds, and shorter under --time-scale.
absl::Duration StepFor(absl::Duration hour) {
  return absl::Ceil(promql::PastUsage::kStep * absl::FDivDuration(hour, absl::Hours(1)),
                    absl::Seconds(1));
}

}  // namespace

Backfill::Backfill(const Clock& clock, Registry& registry, promql::Client& prometheus,
                   double queries_per_second, absl::Duration hour, Histories& histories,
                   std::function<void(const std::string&)> on_progress)
    : clock_(clock),
      hour_(hour),
      step_(StepFor(hour)),
      past_(prometheus, step_, absl::Seconds(1) / queries_per_second),
      histories_(histories),
      on_progress_(std::move(on_progress)),
      days_(registry.Counter("snug_history_fetches_total",
                             "Days of a workload's past asked of Prometheus, by result.")) {}

void Backfill::Run(const std::stop_token& stop) {
  // One for all workloads, as it is the server that needs the rest.
  Backoff backoff(absl::Seconds(1), absl::Minutes(2));
  while (wakeup_.WaitFor(absl::Minutes(1), stop)) {
    for (const std::shared_ptr<History>& history : histories_.In("")) {
      if (!history->With(std::mem_fn(&Learner::FetchedSince))) continue;
      const absl::Status status = Fill(*history, stop);
      if (status.ok()) {
        backoff.Reset();
        continue;
      }
      if (stop.stop_requested()) return;
      log::Warning("cannot fetch past usage", {{"workload", history->key().ToString()}, status});
      os::Sleep(backoff.Next(), stop);
      Notify();
    }
  }
}

absl::Status Backfill::Fill(History& history, const std::stop_token& stop) {
  const WorkloadKey& key = history.key();
  while (const std::optional<absl::Time> end = history.With(std::mem_fn(&Learner::FetchedSince))) {
    if (histories_.Find(key).get() != &history) break;
    // Back to a whole hour, so that no hour is split between two days.
    const absl::Time start = absl::UnixEpoch() + absl::Floor(*end - absl::UnixEpoch(), hour_) -
                             hour_ * forecast::kHoursPerDay;
    forecast::Recording day;
    const absl::Status status =
        past_.Read({.ns = key.ns, .kind = key.kind, .name = key.name}, start, *end, day, stop);
    days_.Add({{"result", status.ok() ? "ok" : "error"}}).Increment();
    SNUG_RETURN_IF_ERROR(status);
    history.With([&](Learner& learner) { learner.AddPast(day, step_, start, clock_.Now()); });
    on_progress_(key.ns);
  }
  return absl::OkStatus();
}

}  // namespace snug::recommender
