#include "libs/apis/sizing_record.h"

#include <algorithm>
#include <array>

#include <absl/strings/numbers.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/apis/kinds.h"
#include "libs/apis/stored_name.h"
#include "libs/base/status.h"
#include "libs/resources/conditions.h"

namespace snug::apis {
namespace {

using nlohmann::json;

// In a merge patch, null removes what is no longer there.
json TimeOrNull(int64_t unix_seconds) {
  return unix_seconds == 0 ? json() : WriteTime(unix_seconds);
}

// JSON numbers do not hold 64 bits everywhere.
std::string WriteHash(uint64_t hash) { return absl::StrCat(hash); }

uint64_t ReadHash(Json text) {
  uint64_t hash = 0;
  return absl::SimpleAtoi(text.Text(), &hash) ? hash : 0;
}

// An entry says only what is so. Lists are replaced whole, so it needs no nulls.
json WithoutDefaults(const json& entry) {
  json kept = json::object();
  for (const auto& [key, value] : entry.items()) {
    if (!value.is_null() && value != false && value != 0 && value != json("")) kept[key] = value;
  }
  return kept;
}

json AmountOrNull(const v1::Quantity& amount) {
  return FromProto(amount).IsZero() ? json() : json(FromProto(amount).ToString());
}

int32_t ReadCount(Json count) {
  return static_cast<int32_t>(std::clamp<int64_t>(count.Int(), 0, 1'000'000'000));
}

absl::Status ReadAmount(Json entry, const char* field, v1::Quantity& amount) {
  if (!entry[field]) return absl::OkStatus();
  SNUG_ASSIGN_OR_RETURN(const Quantity value, Annotate(ReadQuantity(entry[field]), field));
  amount = ToProto(value);
  return absl::OkStatus();
}

// What release 0.1.0 stored names neither a pod nor the time of its raise, and has the request that
// was killed. It stays as it is until it expires.
const char* NameOfFrom(const v1::Rescue& rescue) {
  return rescue.pod_uid().empty() && rescue.raised_unix_seconds() == 0 ? "killedRequest"
                                                                       : "fromLimit";
}

json Write(const v1::Rescue& rescue) {
  return WithoutDefaults({{"container", rescue.name()},
                          {"killedAt", WriteTime(rescue.killed_unix_seconds())},
                          {NameOfFrom(rescue), AmountOrNull(rescue.from_limit())},
                          {"least", WriteRequirements(rescue.least())},
                          {"podUID", rescue.pod_uid()},
                          {"forNewPods", rescue.for_new_pods()},
                          {"raisedAt", TimeOrNull(rescue.raised_unix_seconds())},
                          {"inForceAt", TimeOrNull(rescue.in_force_unix_seconds())},
                          {"raises", rescue.raises()},
                          {"livedSeconds", rescue.lived_seconds()},
                          {"briefRuns", rescue.brief_runs()},
                          {"diesAtOnce", rescue.dies_at_once()},
                          {"gaveUpAt", TimeOrNull(rescue.gave_up_unix_seconds())},
                          {"bound", AmountOrNull(rescue.bound())}});
}

absl::Status Read(Json entry, v1::Rescue& rescue) {
  rescue.set_name(entry["container"].String());
  rescue.set_killed_unix_seconds(ReadUnixSeconds(entry["killedAt"]));
  rescue.set_pod_uid(entry["podUID"].String());
  rescue.set_for_new_pods(entry["forNewPods"].Bool());
  rescue.set_raised_unix_seconds(ReadUnixSeconds(entry["raisedAt"]));
  rescue.set_in_force_unix_seconds(ReadUnixSeconds(entry["inForceAt"]));
  rescue.set_raises(ReadCount(entry["raises"]));
  rescue.set_lived_seconds(ReadCount(entry["livedSeconds"]));
  rescue.set_brief_runs(ReadCount(entry["briefRuns"]));
  rescue.set_dies_at_once(entry["diesAtOnce"].Bool());
  rescue.set_gave_up_unix_seconds(ReadUnixSeconds(entry["gaveUpAt"]));
  SNUG_RETURN_IF_ERROR(ReadAmount(entry, NameOfFrom(rescue), *rescue.mutable_from_limit()));
  SNUG_RETURN_IF_ERROR(ReadAmount(entry, "bound", *rescue.mutable_bound()));
  return ReadRequirements(entry["least"], *rescue.mutable_least());
}

json Write(const v1::Climb& climb) {
  return WithoutDefaults({{"from", AmountOrNull(climb.from())},
                          {"to", AmountOrNull(climb.to())},
                          {"stepSeconds", climb.step_seconds()},
                          {"podUID", climb.pod_uid()},
                          {"restartCount", climb.restart_count()}});
}

absl::Status Read(Json entry, v1::Climb& climb) {
  climb.set_step_seconds(ReadCount(entry["stepSeconds"]));
  climb.set_pod_uid(entry["podUID"].String());
  climb.set_restart_count(ReadCount(entry["restartCount"]));
  SNUG_RETURN_IF_ERROR(ReadAmount(entry, "from", *climb.mutable_from()));
  return ReadAmount(entry, "to", *climb.mutable_to());
}

json Write(const v1::Fill& fill) {
  return WithoutDefaults({{"container", fill.name()},
                          {"firstLimit", AmountOrNull(fill.first_limit())},
                          {"since", WriteTime(fill.since_unix_seconds())},
                          {"seenAt", WriteTime(fill.seen_unix_seconds())},
                          {"cause", NameOf(fill.cause())},
                          {"why", fill.why()},
                          {"heldLimit", AmountOrNull(fill.held_limit())},
                          {"takenBack", fill.taken_back()},
                          {"climb", fill.has_climb() ? Write(fill.climb()) : json()}});
}

absl::Status Read(Json entry, v1::Fill& fill) {
  fill.set_name(entry["container"].String());
  fill.set_since_unix_seconds(ReadUnixSeconds(entry["since"]));
  fill.set_seen_unix_seconds(ReadUnixSeconds(entry["seenAt"]));
  for (int number = v1::FillCause_MIN; number <= v1::FillCause_MAX; ++number) {
    if (const auto cause = static_cast<v1::FillCause>(number);
        entry["cause"].Text() == NameOf(cause))
      fill.set_cause(cause);
  }
  if (entry["climb"]) SNUG_RETURN_IF_ERROR(Read(entry["climb"], *fill.mutable_climb()));
  fill.set_why(entry["why"].String());
  fill.set_taken_back(entry["takenBack"].Bool());
  SNUG_RETURN_IF_ERROR(ReadAmount(entry, "firstLimit", *fill.mutable_first_limit()));
  return ReadAmount(entry, "heldLimit", *fill.mutable_held_limit());
}

json Write(const v1::StarvedPod& starved) {
  return {{"podUID", starved.pod_uid()}, {"since", WriteTime(starved.since_unix_seconds())}};
}

absl::Status Read(Json entry, v1::StarvedPod& starved) {
  starved.set_pod_uid(entry["podUID"].String());
  starved.set_since_unix_seconds(ReadUnixSeconds(entry["since"]));
  return absl::OkStatus();
}

json Write(const v1::Shrink& shrink) {
  return {{"container", shrink.name()},
          {"from", WriteRequirements(shrink.from())},
          {"to", WriteRequirements(shrink.to())}};
}

absl::Status Read(Json entry, v1::Shrink& shrink) {
  shrink.set_name(entry["container"].String());
  SNUG_RETURN_IF_ERROR(ReadRequirements(entry["from"], *shrink.mutable_from()));
  return ReadRequirements(entry["to"], *shrink.mutable_to());
}

json Write(const v1::Rollback& rollback) {
  return WithoutDefaults({{"container", rollback.name()},
                          {"undoneAt", WriteTime(rollback.rolled_back_unix_seconds())},
                          {"why", rollback.why()},
                          {"podGroup", rollback.pod_group()},
                          {"restoresLimit", rollback.restores_limit()},
                          {"least", WriteRequirements(rollback.least())}});
}

absl::Status Read(Json entry, v1::Rollback& rollback) {
  rollback.set_name(entry["container"].String());
  rollback.set_rolled_back_unix_seconds(ReadUnixSeconds(entry["undoneAt"]));
  rollback.set_why(entry["why"].String());
  rollback.set_pod_group(entry["podGroup"].String());
  rollback.set_restores_limit(entry["restoresLimit"].Bool());
  return ReadRequirements(entry["least"], *rollback.mutable_least());
}

json Write(const v1::RefusedSize& refused) {
  return WithoutDefaults({{"podUID", refused.pod_uid()},
                          {"refusedAt", WriteTime(refused.refused_unix_seconds())},
                          {"deferred", refused.deferred()},
                          {"requests", WriteQuantities(refused.requests())}});
}

absl::Status Read(Json entry, v1::RefusedSize& refused) {
  refused.set_pod_uid(entry["podUID"].String());
  refused.set_refused_unix_seconds(ReadUnixSeconds(entry["refusedAt"]));
  refused.set_deferred(entry["deferred"].Bool());
  return ReadQuantities(entry, "requests", *refused.mutable_requests());
}

json Write(const v1::RestartPermit& permit) {
  return {{"podUID", permit.pod_uid()}, {"grantedAt", WriteTime(permit.granted_unix_seconds())}};
}

absl::Status Read(Json entry, v1::RestartPermit& permit) {
  permit.set_pod_uid(entry["podUID"].String());
  permit.set_granted_unix_seconds(ReadUnixSeconds(entry["grantedAt"]));
  return absl::OkStatus();
}

template <typename Entry>
json WriteAll(const google::protobuf::RepeatedPtrField<Entry>& entries) {
  json list;
  for (const Entry& entry : entries) list.push_back(Write(entry));
  return list;
}

template <typename Entry>
absl::Status ReadAll(Json parent, absl::string_view field,
                     google::protobuf::RepeatedPtrField<Entry>& entries) {
  for (const Json entry : parent[field].Items()) {
    SNUG_RETURN_IF_ERROR(Annotate(Read(entry, *entries.Add()), field));
  }
  return absl::OkStatus();
}

json Write(const v1::Canary& canary) {
  return {{"podUID", canary.pod_uid()},
          {"startedAt", WriteTime(canary.started_unix_seconds())},
          {"watchedSince", TimeOrNull(canary.watched_unix_seconds())},
          {"passedAt", TimeOrNull(canary.passed_unix_seconds())},
          {"podGroup", canary.pod_group().empty() ? json() : json(canary.pod_group())},
          {"staysReady", canary.stays_ready()},
          {"shrinks", WriteAll(canary.shrinks())}};
}

absl::Status Read(Json entry, v1::Canary& canary) {
  canary.set_pod_uid(entry["podUID"].String());
  canary.set_started_unix_seconds(ReadUnixSeconds(entry["startedAt"]));
  canary.set_watched_unix_seconds(ReadUnixSeconds(entry["watchedSince"]));
  canary.set_passed_unix_seconds(ReadUnixSeconds(entry["passedAt"]));
  canary.set_pod_group(entry["podGroup"].String());
  canary.set_stays_ready(entry["staysReady"].Bool());
  return ReadAll(entry, "shrinks", *canary.mutable_shrinks());
}

json Write(const v1::RestartRound& round) {
  return {{"wanted", WriteHash(round.wanted())},
          {"firstSize", WriteHash(round.first_size())},
          {"pods", round.pods()},
          {"newestAt", TimeOrNull(round.newest_unix_seconds())},
          {"newestUIDs", std::vector(round.newest_uids().begin(), round.newest_uids().end())},
          {"turns", WriteAll(round.permits())},
          {"proven", round.proven()},
          {"stoppedAt", TimeOrNull(round.stopped_unix_seconds())}};
}

absl::Status Read(Json entry, v1::RestartRound& round) {
  round.set_wanted(ReadHash(entry["wanted"]));
  round.set_first_size(ReadHash(entry["firstSize"]));
  round.set_pods(entry["pods"].Int());
  round.set_newest_unix_seconds(ReadUnixSeconds(entry["newestAt"]));
  for (const Json uid : entry["newestUIDs"].Items()) round.add_newest_uids(uid.String());
  round.set_proven(entry["proven"].Bool());
  round.set_stopped_unix_seconds(ReadUnixSeconds(entry["stoppedAt"]));
  return ReadAll(entry, "turns", *round.mutable_permits());
}

json Write(const v1::WatchedPod& watched) {
  return {{"podUID", watched.pod_uid()},
          {"pod", watched.pod_name()},
          {"customController", watched.custom_controller()},
          {"revision", watched.revision()},
          {"node", watched.node_name()},
          {"size", WriteHash(watched.size())},
          {"generation", watched.generation()},
          {"atCreation", watched.at_creation()},
          {"pods", watched.pods()},
          {"since", WriteTime(watched.since_unix_seconds())},
          {"sizedAt", TimeOrNull(watched.sized_unix_seconds())},
          {"goneAt", TimeOrNull(watched.gone_unix_seconds())}};
}

void Read(Json entry, v1::WatchedPod& watched) {
  watched.set_pod_uid(entry["podUID"].String());
  watched.set_pod_name(entry["pod"].String());
  watched.set_custom_controller(entry["customController"].Bool());
  watched.set_revision(entry["revision"].String());
  watched.set_node_name(entry["node"].String());
  watched.set_size(ReadHash(entry["size"]));
  watched.set_generation(entry["generation"].Int());
  watched.set_at_creation(entry["atCreation"].Bool());
  watched.set_pods(entry["pods"].Int());
  watched.set_since_unix_seconds(ReadUnixSeconds(entry["since"]));
  watched.set_sized_unix_seconds(ReadUnixSeconds(entry["sizedAt"]));
  watched.set_gone_unix_seconds(ReadUnixSeconds(entry["goneAt"]));
}

json Write(const v1::OwnerConduct& conduct) {
  return {{"watched", conduct.has_watched() ? Write(conduct.watched()) : json()},
          {"toleratedAt", TimeOrNull(conduct.tolerated_unix_seconds())},
          {"keptNewAt", TimeOrNull(conduct.kept_new_unix_seconds())},
          {"undidAt", TimeOrNull(conduct.undid_unix_seconds())},
          {"undidAtCreation", conduct.undid_at_creation()},
          {"suspicions", conduct.suspicions()},
          {"suspectedAt", TimeOrNull(conduct.suspected_unix_seconds())},
          {"why", conduct.why()},
          {"verdicts", conduct.verdicts()},
          {"judgedAt", TimeOrNull(conduct.judged_unix_seconds())}};
}

void Read(Json entry, v1::OwnerConduct& conduct) {
  if (entry["watched"]) Read(entry["watched"], *conduct.mutable_watched());
  conduct.set_tolerated_unix_seconds(ReadUnixSeconds(entry["toleratedAt"]));
  conduct.set_kept_new_unix_seconds(ReadUnixSeconds(entry["keptNewAt"]));
  conduct.set_undid_unix_seconds(ReadUnixSeconds(entry["undidAt"]));
  conduct.set_undid_at_creation(entry["undidAtCreation"].Bool());
  conduct.set_suspicions(ReadCount(entry["suspicions"]));
  conduct.set_suspected_unix_seconds(ReadUnixSeconds(entry["suspectedAt"]));
  conduct.set_why(entry["why"].String());
  conduct.set_verdicts(ReadCount(entry["verdicts"]));
  conduct.set_judged_unix_seconds(ReadUnixSeconds(entry["judgedAt"]));
}

json SpecOf(const v1::SizingRecord& record) {
  return {{"targetRef", {{"kind", record.target().kind()}, {"name", record.target().name()}}},
          {"rescues", WriteAll(record.rescues())},
          {"cpuRaises", WriteAll(record.cpu_raises())},
          {"fills", WriteAll(record.fills())},
          {"starved", WriteAll(record.starved())},
          {"trial", record.has_canary() ? Write(record.canary()) : json()},
          {"undos", WriteAll(record.rollbacks())},
          {"refused", WriteAll(record.refused())},
          {"owner", record.has_owner() ? Write(record.owner()) : json()},
          {"restarts", record.has_round() ? Write(record.round()) : json()}};
}

}  // namespace

absl::StatusOr<v1::SizingRecord> RecordFromJson(Json object) {
  const Json spec = object["spec"];
  v1::SizingRecord record;
  *record.mutable_meta() = ReadMeta(object);
  *record.mutable_target() = ReadStoredTarget(object);
  absl::Status status = ReadAll(spec, "rescues", *record.mutable_rescues());
  status.Update(ReadAll(spec, "cpuRaises", *record.mutable_cpu_raises()));
  status.Update(ReadAll(spec, "fills", *record.mutable_fills()));
  status.Update(ReadAll(spec, "starved", *record.mutable_starved()));
  status.Update(ReadAll(spec, "undos", *record.mutable_rollbacks()));
  status.Update(ReadAll(spec, "refused", *record.mutable_refused()));
  if (spec["trial"])
    status.Update(Annotate(Read(spec["trial"], *record.mutable_canary()), "trial"));
  if (spec["restarts"]) status.Update(Read(spec["restarts"], *record.mutable_round()));
  if (spec["owner"]) Read(spec["owner"], *record.mutable_owner());
  SNUG_RETURN_IF_ERROR(Annotate(status, "spec"));
  return record;
}

std::string NewRecord(const v1::SizingRecord& record, const v1::SizingPolicy& owner) {
  const Kind& owner_kind = owner.has_katalyst() ? kKatalystVpa : kVerticalPodAutoscaler;
  json object = {{"apiVersion", std::string(kSizingRecord.api_version)},
                 {"kind", std::string(kSizingRecord.name)}};
  object["metadata"]["name"] = record.meta().name();
  object["metadata"]["ownerReferences"].push_back(
      {{"apiVersion", std::string(owner_kind.api_version)},
       {"kind", std::string(owner_kind.name)},
       {"name", owner.meta().name()},
       {"uid", owner.meta().uid()}});
  NoteTargetGroup(record.target(), object);
  object["spec"].merge_patch(SpecOf(record));
  return Serialize(object);
}

std::string RecordPatch(const v1::SizingRecord& record) {
  json patch = GuardedPatch(record.meta());
  NoteTargetGroup(record.target(), patch);
  patch["spec"] = SpecOf(record);
  return Serialize(patch);
}

}  // namespace snug::apis
