#include "libs/apis/fields.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <nlohmann/json.hpp>

#include "libs/apis/custom_controller.h"
#include "libs/apis/kinds.h"
#include "libs/base/go_json.h"
#include "libs/base/status.h"
#include "libs/base/time.h"

namespace snug::apis {

absl::string_view RestoreValue(v1::Restore restore) {
  if (restore == v1::RESTORE_ORIGINAL) return "original";
  return restore == v1::RESTORE_SLEEPERS ? "sleepers" : "";
}

void ReadPause(absl::string_view key, absl::string_view value, bool is_label,
               v1::ObjectMeta& meta) {
  if (key != kPaused && key != kPause && key != kRestore) return;
  value = absl::StripAsciiWhitespace(value);
  if (value.empty() || absl::EqualsIgnoreCase(value, "false")) return;
  meta.set_paused(true);
  for (const v1::Restore restore : {v1::RESTORE_SLEEPERS, v1::RESTORE_ORIGINAL}) {
    if (key == kRestore && !is_label && value == RestoreValue(restore)) meta.set_restore(restore);
  }
}

absl::StatusOr<Quantity> ReadQuantity(Json value, IfHuge if_huge) {
  if (!value) return Quantity();
  if (value.IsString()) return Quantity::Parse(absl::StripAsciiWhitespace(value.Text()), if_huge);
  SNUG_ASSIGN_OR_RETURN(const Quantity number, Quantity::Parse(value.Dump(), if_huge));
  return Quantity::FromNanos(number.nanos(), Notation::kDecimal);
}

absl::Status ReadQuantities(Json parent, absl::string_view field, QuantityMap& quantities,
                            IfHuge if_huge) {
  const Json list = parent[field];
  if (list && !list.IsObject()) return Invalid(field, ": not an object");
  for (const auto& [name, value] : list.Members()) {
    const absl::StatusOr<Quantity> quantity = ReadQuantity(value, if_huge);
    if (!quantity.ok()) return Annotate(quantity.status(), absl::StrCat(field, ".", name));
    quantities[std::string(name)] = ToProto(*quantity);
  }
  return absl::OkStatus();
}

absl::Status ReadRequirements(Json resources, v1::Requirements& requirements, IfHuge if_huge) {
  if (resources && !resources.IsObject()) return Invalid("resources: not an object");
  SNUG_RETURN_IF_ERROR(
      ReadQuantities(resources, "requests", *requirements.mutable_requests(), if_huge));
  return ReadQuantities(resources, "limits", *requirements.mutable_limits(), if_huge);
}

std::string ReadBytes(Json base64) {
  std::string bytes;
  return absl::Base64Unescape(base64.Text(), &bytes) ? bytes : "";
}

int64_t ReadUnixSeconds(Json timestamp) {
  if (!timestamp) return 0;
  return absl::ToUnixSeconds(ParseTimestamp(timestamp.Text()).value_or(absl::UnixEpoch()));
}

v1::ObjectMeta ReadMeta(Json object) {
  const Json metadata = object["metadata"];
  v1::ObjectMeta meta;
  meta.set_namespace_(metadata["namespace"].String());
  meta.set_name(metadata["name"].String());
  meta.set_uid(metadata["uid"].String());
  meta.set_resource_version(metadata["resourceVersion"].String());
  meta.set_generation(metadata["generation"].Int());
  meta.set_created_unix_seconds(ReadUnixSeconds(metadata["creationTimestamp"]));
  meta.set_deleting(metadata["deletionTimestamp"].IsString());
  for (const Json owner : metadata["ownerReferences"].Items()) {
    if (!owner["controller"].Bool()) continue;
    *meta.mutable_controller() = ReadRef(owner);
    NoteCustomController(owner["apiVersion"].Text(), owner["uid"].Text(), meta);
  }
  for (const absl::string_view key : {kPaused, kPause, kRestore}) {
    ReadPause(key, metadata["labels"][key].Text(), /*is_label=*/true, meta);
    ReadPause(key, metadata["annotations"][key].Text(), /*is_label=*/false, meta);
  }
  return meta;
}

v1::ObjectMeta ReadUnversionedMeta(Json object) {
  v1::ObjectMeta meta = ReadMeta(object);
  meta.clear_resource_version();
  meta.clear_generation();
  return meta;
}

v1::ObjectRef ReadRef(Json ref) {
  v1::ObjectRef read;
  read.set_group(ShortUtf8(GroupOf(ref["apiVersion"].Text())));
  read.set_kind(ShortUtf8(ref["kind"].Text()));
  read.set_name(ShortUtf8(ref["name"].Text()));
  return read;
}

void ReadLabels(Json object, v1::ObjectMeta& meta) {
  for (const auto& [key, value] : object["metadata"]["labels"].Members())
    (*meta.mutable_labels())[std::string(key)] = value.String();
}

ConditionList ReadConditions(Json status) {
  ConditionList conditions;
  for (const Json entry : status["conditions"].Items()) {
    v1::Condition& condition = *conditions.Add();
    condition.set_type(entry["type"].String());
    condition.set_status(entry["status"].String());
    condition.set_reason(entry["reason"].String());
    condition.set_message(entry["message"].String());
    condition.set_changed_unix_seconds(ReadUnixSeconds(entry["lastTransitionTime"]));
  }
  return conditions;
}

nlohmann::json WriteConditions(const ConditionList& conditions) {
  nlohmann::json list = nlohmann::json::array();
  for (const v1::Condition& condition : conditions) {
    nlohmann::json entry = {{"type", condition.type()}, {"status", condition.status()}};
    if (!condition.reason().empty()) entry["reason"] = condition.reason();
    if (!condition.message().empty()) entry["message"] = condition.message();
    if (condition.changed_unix_seconds() != 0)
      entry["lastTransitionTime"] = WriteTime(condition.changed_unix_seconds());
    list.push_back(std::move(entry));
  }
  return list;
}

nlohmann::json WriteTime(int64_t unix_seconds) {
  return FormatSeconds(absl::FromUnixSeconds(unix_seconds));
}

nlohmann::json WriteQuantities(const QuantityMap& quantities) {
  nlohmann::json list = nlohmann::json::object();
  for (const auto& [name, quantity] : quantities) list[name] = FromProto(quantity).ToString();
  return list;
}

nlohmann::json WriteRequirements(const v1::Requirements& requirements) {
  nlohmann::json resources = nlohmann::json::object();
  if (!requirements.requests().empty())
    resources["requests"] = WriteQuantities(requirements.requests());
  if (!requirements.limits().empty()) resources["limits"] = WriteQuantities(requirements.limits());
  return resources;
}

nlohmann::json GuardedPatch(const v1::ObjectMeta& meta) {
  nlohmann::json patch = {{"metadata", {{"uid", meta.uid()}}}};
  if (!meta.resource_version().empty())
    patch["metadata"]["resourceVersion"] = meta.resource_version();
  return patch;
}

std::optional<std::string> StatusPatch(const v1::ObjectMeta& meta, const nlohmann::json& stored,
                                       const nlohmann::json& next) {
  if (stored == next) return std::nullopt;
  nlohmann::json patch = GuardedPatch(meta);
  patch["status"] = next;
  return Serialize(patch);
}

std::string Serialize(const nlohmann::json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

}  // namespace snug::apis
