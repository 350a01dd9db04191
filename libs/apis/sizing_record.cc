#include "libs/apis/sizing_record.h"

#include <absl/strings/numbers.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/apis/kinds.h"
#include "libs/apis/stored_name.h"
#include "libs/base/status.h"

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

json Write(const v1::Rescue& rescue) {
  return {{"container", rescue.name()},
          {"killedAt", WriteTime(rescue.killed_unix_seconds())},
          {"killedRequest", FromProto(rescue.from_limit()).ToString()},
          {"least", WriteRequirements(rescue.least())}};
}

absl::Status Read(Json entry, v1::Rescue& rescue) {
  rescue.set_name(entry["container"].String());
  rescue.set_killed_unix_seconds(ReadUnixSeconds(entry["killedAt"]));
  SNUG_ASSIGN_OR_RETURN(const Quantity request, ReadQuantity(entry["killedRequest"]));
  *rescue.mutable_from_limit() = ToProto(request);
  return ReadRequirements(entry["least"], *rescue.mutable_least());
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
  return {{"container", rollback.name()},
          {"undoneAt", WriteTime(rollback.rolled_back_unix_seconds())},
          {"why", rollback.why()},
          {"least", WriteRequirements(rollback.least())}};
}

absl::Status Read(Json entry, v1::Rollback& rollback) {
  rollback.set_name(entry["container"].String());
  rollback.set_rolled_back_unix_seconds(ReadUnixSeconds(entry["undoneAt"]));
  rollback.set_why(entry["why"].String());
  return ReadRequirements(entry["least"], *rollback.mutable_least());
}

json Write(const v1::RefusedSize& refused) {
  return {{"podUID", refused.pod_uid()},
          {"refusedAt", WriteTime(refused.refused_unix_seconds())},
          {"requests", WriteQuantities(refused.requests())}};
}

absl::Status Read(Json entry, v1::RefusedSize& refused) {
  refused.set_pod_uid(entry["podUID"].String());
  refused.set_refused_unix_seconds(ReadUnixSeconds(entry["refusedAt"]));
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
          {"staysReady", canary.stays_ready()},
          {"shrinks", WriteAll(canary.shrinks())}};
}

absl::Status Read(Json entry, v1::Canary& canary) {
  canary.set_pod_uid(entry["podUID"].String());
  canary.set_started_unix_seconds(ReadUnixSeconds(entry["startedAt"]));
  canary.set_watched_unix_seconds(ReadUnixSeconds(entry["watchedSince"]));
  canary.set_passed_unix_seconds(ReadUnixSeconds(entry["passedAt"]));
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

json SpecOf(const v1::SizingRecord& record) {
  return {{"targetRef", {{"kind", record.target().kind()}, {"name", record.target().name()}}},
          {"rescues", WriteAll(record.rescues())},
          {"trial", record.has_canary() ? Write(record.canary()) : json()},
          {"undos", WriteAll(record.rollbacks())},
          {"refused", WriteAll(record.refused())},
          {"restarts", record.has_round() ? Write(record.round()) : json()}};
}

}  // namespace

absl::StatusOr<v1::SizingRecord> RecordFromJson(Json object) {
  const Json spec = object["spec"];
  v1::SizingRecord record;
  *record.mutable_meta() = ReadMeta(object);
  *record.mutable_target() = ReadStoredTarget(object);
  absl::Status status = ReadAll(spec, "rescues", *record.mutable_rescues());
  status.Update(ReadAll(spec, "undos", *record.mutable_rollbacks()));
  status.Update(ReadAll(spec, "refused", *record.mutable_refused()));
  if (spec["trial"])
    status.Update(Annotate(Read(spec["trial"], *record.mutable_canary()), "trial"));
  if (spec["restarts"]) status.Update(Read(spec["restarts"], *record.mutable_round()));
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
