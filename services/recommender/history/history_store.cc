#include "services/recommender/history/history_store.h"

#include <atomic>
#include <future>

#include <absl/algorithm/container.h>

#include "libs/apis/checkpoint.h"
#include "libs/apis/fields.h"
#include "libs/apis/usage_history.h"
#include "libs/base/status.h"
#include "libs/telemetry/log.h"
#include "libs/workloads/stored_names.h"

namespace snug::recommender {
namespace {

constexpr absl::Duration kRetrySaveAfter = absl::Seconds(10);
constexpr absl::Duration kRetryUnreadableAfter = absl::Minutes(5);
constexpr size_t kHandOverThreads = 16;

ObjectKey ObjectOf(const History& history) {
  return {.ns = history.key().ns, .name = history.stored_name()};
}

}  // namespace

HistoryStore::HistoryStore(const runtime::Environment& environment, bool fetch_past,
                           const cluster_state::OnChange& on_change)
    : environment_(environment),
      fetch_past_(fetch_past),
      summaries_(environment.source.Add<v1::UsageSummary>(apis::kUsageHistory.Id(), on_change)),
      loads_(environment.registry.Counter("snug_history_loads_total",
                                          "Histories taken up, by what they started from.")) {}

absl::StatusOr<HistoryStore::Stored> HistoryStore::Read(const ObjectKey& key,
                                                        const std::stop_token& stop) {
  Stored stored;
  stored.summary.mutable_meta()->set_namespace_(key.ns);
  stored.summary.mutable_meta()->set_name(key.name);
  const absl::StatusOr<JsonDocument> object =
      environment_.reader.FetchIfExists(apis::kUsageHistory.Path(key), stop);
  if (absl::IsPermissionDenied(object.status())) {
    stored.problem = object.status();
    return stored;
  }
  SNUG_RETURN_IF_ERROR(Annotate(object.status(), "reading UsageHistory " + key.ToString()));
  if (!object->root()) return stored;

  *stored.summary.mutable_meta() = apis::ReadMeta(object->root());
  stored.problem = [&]() -> absl::Status {
    SNUG_ASSIGN_OR_RETURN(stored.state, apis::SavedHistoryFromJson(object->root()));
    SNUG_ASSIGN_OR_RETURN(stored.summary, apis::UsageSummaryFromJson(object->root()));
    return absl::OkStatus();
  }();
  return stored;
}

absl::StatusOr<HistoryStore::Stored> HistoryStore::ReadOwn(History& history,
                                                           const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(Stored stored, Read(ObjectOf(history), stop));
  const v1::ObjectRef workload = history.key().ToRef();
  const std::string& noted = stored.summary.target().group();
  if (!workloads::MayShareName(workload) || noted.empty() || noted == workload.group())
    return stored;
  history.set_stored_name(workloads::TwinName(apis::kUsageHistory, workload));
  return Read(ObjectOf(history), stop);
}

absl::StatusOr<HistoryStore::Stored> HistoryStore::ReadOwnOrInherited(
    History& history, const cluster_state::PolicyView& view, const std::stop_token& stop) {
  const WorkloadKey& key = history.key();
  const v1::ObjectRef workload = key.ToRef();
  const auto noted_group = [&](const std::string& name) {
    const auto summary = summaries_.Find({.ns = key.ns, .name = name});
    return summary ? std::optional(summary->target().group()) : std::nullopt;
  };
  history.set_stored_name(
      workloads::ChooseStoredName(apis::kUsageHistory, workload,
                                  view.PoliciesFor({.ns = key.ns, .name = key.name}), noted_group));
  SNUG_ASSIGN_OR_RETURN(Stored stored, ReadOwn(history, stop));
  const std::optional<std::string> inherited =
      view.InheritedName(apis::kUsageHistory, key.ns, workload);
  if (!inherited || !stored.summary.meta().uid().empty() || !stored.problem.ok()) return stored;
  SNUG_ASSIGN_OR_RETURN(Stored earlier, Read({.ns = key.ns, .name = *inherited}, stop));
  return earlier.problem.ok() ? std::move(earlier) : std::move(stored);
}

absl::Status HistoryStore::Load(History& history, const PolicyList& policies,
                                const cluster_state::PolicyView& view, Checkpoints& checkpoints,
                                const std::stop_token& stop) {
  if (history.With(std::mem_fn(&Learner::IsLoaded))) return absl::OkStatus();
  if (environment_.clock.Monotonic() < history.retry_at &&
      history.tried_version == VersionOf(history))
    return absl::OkStatus();

  SNUG_ASSIGN_OR_RETURN(Stored stored, ReadOwnOrInherited(history, view, stop));
  const bool exists = !stored.summary.meta().uid().empty();
  const char* source = "saved";
  if (exists && stored.problem.ok()) {
    stored.problem = history.With([&](Learner& learner) {
      const absl::Status status =
          learner.Restore(stored.summary, stored.state, environment_.clock.Now());
      if (!fetch_past_) learner.StopFetching();
      return status;
    });
  }
  if (!stored.problem.ok()) {
    source = "unreadable";
    Suspend(history, stored, stop);
  } else if (!exists) {
    const bool is_new = !history.With(std::mem_fn(&Learner::WasEverLoaded));
    SNUG_ASSIGN_OR_RETURN(const bool imported,
                          is_new ? Import(history, policies, checkpoints, stop) : false);
    source = imported ? "checkpoint" : "nothing";
    history.With([&](Learner& learner) {
      learner.Begin(fetch_past_ && is_new && !imported, environment_.clock.Now());
    });
  }
  if (stored.problem.ok()) history.retry_at = Instant();
  history.unclaimed =
      exists && stored.problem.ok() &&
      workloads::IsUnclaimed(stored.summary.target().group(), history.key().ToRef());
  loads_.Add({{"source", source}}).Increment();
  return absl::OkStatus();
}

absl::StatusOr<bool> HistoryStore::Import(History& history, const PolicyList& policies,
                                          Checkpoints& checkpoints, const std::stop_token& stop) {
  if (!checkpoints) {
    SNUG_ASSIGN_OR_RETURN(checkpoints,
                          Annotate(environment_.reader.FetchIfExists(
                                       apis::kCheckpoint.Path({.ns = history.key().ns}), stop),
                                   "listing checkpoints"));
  }
  bool imported = false;
  for (const Json object : (*checkpoints)["items"].Items()) {
    const absl::string_view vpa = object["spec"]["vpaObjectName"].Text();
    if (absl::c_none_of(policies, [&](const auto& policy) {
          return !policy->has_katalyst() && policy->meta().name() == vpa;
        }))
      continue;
    const absl::Status status = history.With([&](Learner& learner) -> absl::Status {
      SNUG_ASSIGN_OR_RETURN(const v1::Checkpoint checkpoint, apis::CheckpointFromJson(object));
      return learner.Import(checkpoint, environment_.clock.Now());
    });
    imported = imported || status.ok();
    if (status.ok()) continue;
    environment_.writer.Record(apis::kCheckpoint, apis::ReadMeta(object),
                               {.warning = true,
                                .reason = "NotImported",
                                .message = std::string(status.message()),
                                .quiet_for = kube::kEventLifetime},
                               stop);
  }
  return imported;
}

void HistoryStore::Suspend(History& history, const Stored& stored, const std::stop_token& stop) {
  const std::string why =
      absl::StrCat("UsageHistory ", stored.summary.meta().name(),
                   " is left alone, and the advice holds: ", stored.problem.message());
  history.With([&](Learner& learner) { learner.Suspend(why); });
  history.unclaimed = false;
  history.retry_at = environment_.clock.Monotonic() + kRetryUnreadableAfter;
  history.tried_version = stored.summary.meta().resource_version();
  environment_.writer.Record(apis::kUsageHistory, stored.summary.meta(),
                             {.warning = true,
                              .reason = "HistoryUnreadable",
                              .message = why,
                              .quiet_for = kube::kEventLifetime},
                             stop);
}

void HistoryStore::Save(History& history, const std::stop_token& stop) {
  if (environment_.clock.Monotonic() < history.retry_at) return;
  const absl::Status status = Write(history, environment_.writer, /*handing_over=*/false, stop);
  if (status.ok() || stop.stop_requested()) return;
  history.retry_at = environment_.clock.Monotonic() + kRetrySaveAfter;
  log::Warning("cannot save a history", {{"workload", history.key().ToString()}, status});
}

// Reads first, so as never to overwrite what this release does not understand.
absl::Status HistoryStore::Write(History& history, kube::Writer& writer, bool handing_over,
                                 const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const Stored stored, ReadOwn(history, stop));
  if (!stored.problem.ok()) {
    if (!handing_over) Suspend(history, stored, stop);
    return absl::OkStatus();
  }
  Learner::Snapshot snapshot = history.With(
      [&](const Learner& learner) { return learner.TakeSnapshot(environment_.clock.Now()); });

  const v1::ObjectMeta& meta = *snapshot.summary.mutable_meta() = stored.summary.meta();
  *snapshot.summary.mutable_target() = history.key().ToRef();
  const kube::Patch patch{.body = apis::UsageHistoryToJson(snapshot.summary, snapshot.state),
                          .why = handing_over ? "hand-over" : "new history"};
  SNUG_RETURN_IF_ERROR(meta.uid().empty() ? writer.Create(apis::kUsageHistory,
                                                          {.ns = meta.namespace_()}, patch, stop)
                                          : writer.Apply(apis::kUsageHistory, meta, patch, stop));
  history.unclaimed = false;
  history.With([&](Learner& learner) { learner.Saved(snapshot, environment_.clock.Now()); });
  return absl::OkStatus();
}

void HistoryStore::HandOver(const Histories::List& histories, kube::Writer& writer,
                            absl::Duration time_allowed) {
  if (histories.empty()) return;
  const std::stop_source deadline;
  std::atomic<size_t> next = 0;
  std::atomic<size_t> unsaved = 0;
  const auto save_some = [&] {
    for (size_t index = next++; index < histories.size(); index = next++) {
      History& history = *histories[index];
      if (!history.With(std::mem_fn(&Learner::HasUnsaved))) continue;
      absl::Status status = absl::AbortedError("not tried");
      // A worker's last save may get in between.
      for (int attempt = 0; attempt < 2 && !status.ok() && !deadline.stop_requested(); ++attempt)
        status = Write(history, writer, /*handing_over=*/true, deadline.get_token());
      if (!status.ok()) ++unsaved;
    }
  };
  std::array<std::future<void>, kHandOverThreads> savers;
  for (auto& saver : savers) saver = std::async(std::launch::async, save_some);
  const auto end = std::chrono::steady_clock::now() + absl::ToChronoMilliseconds(time_allowed);
  for (const auto& saver : savers) saver.wait_until(end);
  deadline.request_stop();
  for (const auto& saver : savers) saver.wait();
  if (unsaved > 0)
    log::Warning("handed over without the newest samples", {{"histories", unsaved.load()}});
}

absl::StatusOr<bool> HistoryStore::DeleteExpired(const std::string& ns,
                                                 const std::stop_token& stop) {
  const auto summaries = summaries_.List(ns);
  for (const auto& summary : summaries) {
    const int64_t expires = summary->expires_unix_seconds();
    if (expires == 0 || summary->meta().deleting() ||
        environment_.clock.Now() < absl::FromUnixSeconds(expires))
      continue;
    const absl::Status status =
        environment_.writer.Delete(apis::kUsageHistory, summary->meta(), "it has expired", stop);
    if (!absl::IsNotFound(status)) SNUG_RETURN_IF_ERROR(status);
  }
  return !summaries.empty();
}

std::string HistoryStore::VersionOf(const History& history) const {
  const auto summary = summaries_.Find(ObjectOf(history));
  return summary ? summary->meta().resource_version() : "";
}

}  // namespace snug::recommender
