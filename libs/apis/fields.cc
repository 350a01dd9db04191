#include "libs/apis/fields.h"

#include <absl/strings/ascii.h>
#include <nlohmann/json.hpp>

#include "libs/base/status.h"
#include "libs/base/time.h"

namespace snug::apis {

absl::StatusOr<Quantity> ReadQuantity(Json value) {
  if (!value) return Quantity();
  if (value.IsString()) return Quantity::Parse(absl::StripAsciiWhitespace(value.Text()));
  SNUG_ASSIGN_OR_RETURN(const Quantity number, Quantity::Parse(value.Dump()));
  return Quantity::FromNanos(number.nanos(), Notation::kDecimal);
}

absl::Status ReadQuantities(Json parent, absl::string_view field, QuantityMap& quantities) {
  const Json list = parent[field];
  if (list && !list.IsObject()) return Invalid(field, ": not an object");
  for (const auto& [name, value] : list.Members()) {
    const absl::StatusOr<Quantity> quantity = ReadQuantity(value);
    if (!quantity.ok()) return Annotate(quantity.status(), absl::StrCat(field, ".", name));
    quantities[std::string(name)] = ToProto(*quantity);
  }
  return absl::OkStatus();
}

absl::Status ReadRequirements(Json resources, v1::Requirements& requirements) {
  if (resources && !resources.IsObject()) return Invalid("resources: not an object");
  SNUG_RETURN_IF_ERROR(ReadQuantities(resources, "requests", *requirements.mutable_requests()));
  return ReadQuantities(resources, "limits", *requirements.mutable_limits());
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
    meta.mutable_controller()->set_kind(owner["kind"].String());
    meta.mutable_controller()->set_name(owner["name"].String());
  }
  return meta;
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
  return {{"metadata", {{"uid", meta.uid()}, {"resourceVersion", meta.resource_version()}}}};
}

std::string Serialize(const nlohmann::json& value) {
  return value.dump(-1, ' ', /*ensure_ascii=*/false, nlohmann::json::error_handler_t::replace);
}

}  // namespace snug::apis
