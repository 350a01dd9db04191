#include "libs/planner/current_record.h"

#include <algorithm>

#include "libs/planner/evidence.h"

namespace snug::planner {
namespace {

struct HasExpired {
  template <typename Entry>
  bool operator()(const Entry& entry) const {
    return !IsCurrent(entry, settings, now);
  }
  bool operator()(const v1::RefusedSize& refused) const {
    return !refused.deferred() &&
           Since(refused.refused_unix_seconds(), now) >= FromProto(settings.retry_delay());
  }
  // Neither a permit nor a stop lasts longer than an hour.
  bool operator()(const v1::RestartRound& round) const {
    int64_t latest = round.stopped_unix_seconds();
    for (const v1::RestartPermit& permit : round.permits())
      latest = std::max(latest, permit.granted_unix_seconds());
    return Since(latest, now) >= absl::Hours(1);
  }

  const v1::Settings& settings;
  absl::Time now;
};

}  // namespace

bool IsCurrent(const v1::Canary& canary, const v1::Settings& settings, absl::Time now) {
  const int64_t latest = std::max(
      {canary.started_unix_seconds(), canary.watched_unix_seconds(), canary.passed_unix_seconds()});
  return Since(latest, now) < FromProto(settings.canary_window()) +
                                  FromProto(settings.blame_window()) +
                                  FromProto(settings.retry_delay());
}

// A starved pod and a deferred size have no time of their own: they last as the pod's state does.
std::shared_ptr<const v1::SizingRecord> WithoutExpired(
    std::shared_ptr<const v1::SizingRecord> record, const v1::Settings& settings, absl::Time now) {
  if (!record) return record;
  const HasExpired expired{.settings = settings, .now = now};
  const auto any = [&](const auto&... lists) {
    return (std::any_of(lists.begin(), lists.end(), expired) || ...);
  };
  const bool canary = record->has_canary() && expired(record->canary());
  const bool round = record->has_round() && expired(record->round());
  if (!canary && !round &&
      !any(record->rescues(), record->cpu_raises(), record->fills(), record->rollbacks(),
           record->refused()))
    return record;

  const auto current = std::make_shared<v1::SizingRecord>(*record);
  const auto erase = [&](auto*... lists) {
    (lists->erase(std::remove_if(lists->begin(), lists->end(), expired), lists->end()), ...);
  };
  erase(current->mutable_rescues(), current->mutable_cpu_raises(), current->mutable_fills(),
        current->mutable_rollbacks(), current->mutable_refused());
  if (canary) current->clear_canary();
  if (round) current->clear_round();
  return current;
}

}  // namespace snug::planner
