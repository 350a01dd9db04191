#include "services/recommender/history/history_store.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_format.h>

#include "libs/apis/checkpoint.h"
#include "libs/apis/fields.h"
#include "libs/apis/usage_history.h"
#include "libs/base/hash.h"
#include "libs/base/status.h"
#include "libs/telemetry/log.h"
#include "libs/workloads/stored_names.h"
#include "services/recommender/history/hand_over.h"

namespace snug::recommender {
namespace {

constexpr absl::Duration kRetrySaveAfter = absl::Seconds(10);
constexpr absl::Duration kRetryUnreadableAfter = absl::Minutes(5);
// A write has come back over the bus by then.
constexpr absl::Duration kLongestEcho = absl::Seconds(10);

ObjectKey ObjectOf(const History& history) {
  return {.ns = history.key().ns, .name = history.stored_name()};
}

// Tells this replica's own write when it comes back. The bus does not carry the state, but the
// expiry moves with each sample.
uint64_t DigestOf(const v1::UsageSummary& summary) {
  std::string text =
      absl::StrCat(workloads::CustomGroup(summary.target()), " ", summary.expires_unix_seconds());
  for (const v1::ContainerSummary& each : summary.containers()) {
    absl::StrAppendFormat(&text, "\n%s %d %d %d", each.name(), each.hours_sampled(),
                          each.last_kill_unix_seconds(),
                          FromProto(each.memory_limit_floor()).Units());
    for (const Resource resource : kResources) {
      absl::StrAppend(&text, " ",
                      Find(each.target(), NameOf(resource)).value_or(Quantity()).Millis());
    }
  }
  return StableHash(text);
}

History::Known KnownFrom(const v1::UsageSummary& summary) {
  return {.uid = summary.meta().uid(),
          .version = summary.meta().resource_version(),
          .digest = DigestOf(summary)};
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
    // Neither a checkpoint nor Prometheus tells a workload's pods apart.
    const bool is_new = history.key().subject() == Learner::Subject::kWorkload &&
                        !history.With(std::mem_fn(&Learner::WasEverLoaded));
    SNUG_ASSIGN_OR_RETURN(const bool imported,
                          is_new ? Import(history, policies, checkpoints, stop) : false);
    source = imported ? "checkpoint" : "nothing";
    history.With([&](Learner& learner) {
      learner.Begin(fetch_past_ && is_new && !imported, environment_.clock.Now());
    });
  }
  if (stored.problem.ok()) history.retry_at = Instant();
  if (stored.problem.ok() && stored.summary.meta().name() == history.stored_name())
    history.set_known(KnownFrom(stored.summary));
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
  history.set_known(std::nullopt);
  history.retry_at = environment_.clock.Monotonic() + kRetryUnreadableAfter;
  history.tried_version = stored.summary.meta().resource_version();
  environment_.writer.Record(apis::kUsageHistory, stored.summary.meta(),
                             {.warning = true,
                              .reason = "HistoryUnreadable",
                              .message = why,
                              .quiet_for = kube::kEventLifetime},
                             stop);
}

bool HistoryStore::IsStored(History& history) const {
  const bool only_logs = environment_.writer.dry_run() && !environment_.options.keep_history;
  return !only_logs && history.With(std::mem_fn(&Learner::IsLoaded));
}

absl::Status HistoryStore::Review(History& history, const std::stop_token& stop) {
  if (!IsStored(history)) return absl::OkStatus();
  SNUG_RETURN_IF_ERROR(TakeInCopies(history, stop));

  const auto summary = summaries_.Find(ObjectOf(history));
  const History::Known seen = KnownFrom(summary ? *summary : v1::UsageSummary::default_instance());
  if (const std::optional<History::Known> known = history.known()) {
    const bool unchanged = seen.uid == known->uid && seen.version == known->version;
    if (unchanged && environment_.clock.Monotonic() <
                         known->overwritten_at.value_or(Instant::Never()) + kLongestEcho)
      return absl::OkStatus();
    if (!unchanged && summary && seen.digest == known->digest) {
      history.set_known(seen);
      return absl::OkStatus();
    }
  }
  SNUG_ASSIGN_OR_RETURN(const Stored stored, CatchUp(history, stop));
  if (!stored.problem.ok()) Suspend(history, stored, stop);
  return absl::OkStatus();
}

absl::StatusOr<HistoryStore::Stored> HistoryStore::CatchUp(History& history,
                                                           const std::stop_token& stop) {
  const std::optional<History::Known> before = history.known();
  SNUG_ASSIGN_OR_RETURN(Stored stored, ReadOwn(history, stop));
  if (!stored.problem.ok()) return stored;
  const History::Known found = KnownFrom(stored.summary);
  // No object reads as an empty history.
  if (!before || before->digest != found.digest) {
    stored.problem = history.With([&](Learner& learner) {
      return learner.Restore(stored.summary, stored.state, environment_.clock.Now());
    });
  }
  if (stored.problem.ok()) history.set_known(found);
  return stored;
}

// Backup tools leave an existing object alone, so a backup may have to come under another name.
absl::Status HistoryStore::TakeInCopies(History& history, const std::stop_token& stop) {
  const WorkloadKey& workload = history.key();
  std::set<std::string> copies;
  for (const ObjectKey& key : summaries_.KeysLinkedTo(workload.ns, Links::Exactly(workload.name))) {
    // If the usual name is not its own, that object may hold a twin's samples.
    if (key == ObjectOf(history) ||
        key.name == workloads::StoredName(apis::kUsageHistory, workload.ToRef()))
      continue;
    const auto summary = summaries_.Find(key);
    if (!summary || WorkloadKey::Of(key.ns, summary->target()) != workload) continue;
    copies.insert(summary->meta().resource_version());
    if (history.copies.contains(summary->meta().resource_version())) continue;
    SNUG_ASSIGN_OR_RETURN(Stored copy, Read(key, stop));
    if (copy.problem.ok()) {
      copy.problem = history.With(
          [&](Learner& learner) { return learner.TakeIn(copy.state, environment_.clock.Now()); });
    }
    if (copy.problem.ok()) continue;
    environment_.writer.Record(apis::kUsageHistory, summary->meta(),
                               {.warning = true,
                                .reason = "NotImported",
                                .message = std::string(copy.problem.message()),
                                .quiet_for = kube::kEventLifetime},
                               stop);
  }
  history.copies = std::move(copies);
  return absl::OkStatus();
}

void HistoryStore::Save(History& history, const std::stop_token& stop) {
  if (environment_.clock.Monotonic() < history.retry_at) return;
  const absl::Status status = Write(history, environment_.writer, /*handing_over=*/false, stop);
  if (status.ok() || stop.stop_requested()) return;
  history.retry_at = environment_.clock.Monotonic() + kRetrySaveAfter;
  log::Warning("cannot save a history", {{"workload", history.key().ToString()}, status});
}

void HistoryStore::Retire(History& history, const std::stop_token& stop) {
  if (IsStored(history)) {
    const bool existed = !history.known().value_or(History::Known()).uid.empty();
    const absl::StatusOr<Stored> stored = CatchUp(history, stop);
    if (existed && stored.ok() && stored->summary.meta().uid().empty()) return;
  }
  if (history.With(std::mem_fn(&Learner::HasUnsaved))) Save(history, stop);
}

// Each write names the version that it replaces, so it never overwrites what this replica has not
// taken in, or does not understand.
absl::Status HistoryStore::Write(History& history, kube::Writer& writer, bool handing_over,
                                 const std::stop_token& stop) {
  if (const auto known = history.known(); known && !known->overwritten_at) {
    const absl::Status status = WriteOver(*known, history, writer, handing_over, stop);
    if (status.ok() || absl::IsUnavailable(status)) return status;
  }
  SNUG_ASSIGN_OR_RETURN(const Stored stored, CatchUp(history, stop));
  if (stored.problem.ok())
    return WriteOver(KnownFrom(stored.summary), history, writer, handing_over, stop);
  if (!handing_over) Suspend(history, stored, stop);
  return absl::OkStatus();
}

absl::Status HistoryStore::WriteOver(History::Known known, History& history, kube::Writer& writer,
                                     bool handing_over, const std::stop_token& stop) {
  Learner::Snapshot snapshot = history.With(
      [&](const Learner& learner) { return learner.TakeSnapshot(environment_.clock.Now()); });
  v1::ObjectMeta& meta = *snapshot.summary.mutable_meta();
  meta.set_namespace_(history.key().ns);
  meta.set_name(history.stored_name());
  meta.set_uid(known.uid);
  meta.set_resource_version(known.version);
  *snapshot.summary.mutable_target() = history.key().ToRef();
  const kube::Patch patch{.body = apis::UsageHistoryToJson(snapshot.summary, snapshot.state),
                          .why = handing_over ? "hand-over" : "new history"};
  // Even a write that fails may have been applied.
  known.overwritten_at = environment_.clock.Monotonic();
  history.set_known(known);
  SNUG_RETURN_IF_ERROR(meta.uid().empty() ? writer.Create(apis::kUsageHistory,
                                                          {.ns = meta.namespace_()}, patch, stop)
                                          : writer.Apply(apis::kUsageHistory, meta, patch, stop));
  known.digest = DigestOf(snapshot.summary);
  history.set_known(std::move(known));
  history.unclaimed = false;
  history.With([&](Learner& learner) { learner.Saved(snapshot, environment_.clock.Now()); });
  return absl::OkStatus();
}

// No worker has come to it yet, and its policies are no longer at hand.
absl::Status HistoryStore::LoadToHandOver(History& history, const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const Stored stored, ReadOwn(history, stop));
  if (!stored.problem.ok()) return absl::OkStatus();
  if (!stored.summary.meta().uid().empty()) {
    return history.With([&](Learner& learner) {
      return learner.Restore(stored.summary, stored.state, environment_.clock.Now());
    });
  }
  // A new object would keep the successor from starting with an inherited one, or a checkpoint.
  if (!history.key().group.empty()) return absl::OkStatus();
  SNUG_ASSIGN_OR_RETURN(
      const JsonDocument checkpoints,
      environment_.reader.FetchIfExists(apis::kCheckpoint.Path({.ns = history.key().ns}), stop));
  if (checkpoints["items"].Items().empty())
    history.With([&](Learner& learner) { learner.Begin(fetch_past_, environment_.clock.Now()); });
  return absl::OkStatus();
}

void HistoryStore::HandOver(Histories::List histories, kube::Writer& writer,
                            absl::Duration patience, const std::stop_token& stop) {
  const auto save = [&](History& history, const std::stop_token& token) -> absl::Status {
    if (history.With(
            [](const Learner& learner) { return learner.HasSamples() && !learner.IsLoaded(); }))
      SNUG_RETURN_IF_ERROR(LoadToHandOver(history, token));
    // The bus may have yet to show that its object was deleted, or replaced by a poorer one.
    if (IsStored(history) && !history.With(std::mem_fn(&Learner::HasUnsaved)))
      SNUG_RETURN_IF_ERROR(CatchUp(history, token).status());
    if (!history.With(std::mem_fn(&Learner::HasUnsaved))) return absl::OkStatus();
    return Write(history, writer, /*handing_over=*/true, token);
  };
  // The others are only checked, so they can wait.
  std::ranges::partition(histories, [](const auto& history) {
    return history->With(std::mem_fn(&Learner::HasUnsaved));
  });
  if (const size_t unsaved = SaveAll(std::move(histories), save, patience, stop); unsaved > 0)
    log::Warning("handed over without the newest samples", {{"histories", unsaved}});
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
