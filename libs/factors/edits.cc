#include "libs/factors/edits.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"

namespace snug::factors {
namespace {

using nlohmann::json;

json Replace(const std::string& pointer, const json& value) {
  return {{"op", "replace"}, {"path", pointer}, {"value", value}};
}

bool KeepsRequestsWithinLimits(Json object, const std::vector<Edit>& edits) {
  const json edited = json::parse(object.Dump()).patch(json::parse(PatchOf(edits)));
  const auto value_at = [&](const std::string& pointer) -> std::optional<Quantity> {
    if (!edited.contains(json::json_pointer(pointer))) return std::nullopt;
    const json& value = edited.at(json::json_pointer(pointer));
    return Quantity::Parse(value.is_string() ? value.get<std::string>() : value.dump())
        .value_or(Quantity());
  };
  return absl::c_all_of(edits, [&](const Edit& edit) {
    const auto request = value_at(
        absl::StrReplaceAll(edit.field.pointer, {{"/resources/limits/", "/resources/requests/"}}));
    const auto limit = value_at(
        absl::StrReplaceAll(edit.field.pointer, {{"/resources/requests/", "/resources/limits/"}}));
    return !limit || request <= limit;
  });
}

bool WasAccepted(const v1::ScaledField& entry, Json old_object) {
  const Quantity desired = FromProto(entry.desired());
  const Quantity stored = old_object ? ReadField(old_object, entry.path()).value_or(Field()).value
                                     : FromProto(entry.current());
  return !desired.IsZero() && stored == desired;
}

}  // namespace

std::string PatchOf(const std::vector<Edit>& edits, const v1::ObjectMeta* guard) {
  json operations = json::array();
  if (guard != nullptr) {
    // Setting these, unlike testing them, makes a mismatch a conflict.
    operations.push_back(Replace("/metadata/uid", guard->uid()));
    operations.push_back(Replace("/metadata/resourceVersion", guard->resource_version()));
  }
  for (const auto& [field, value] : edits) {
    operations.push_back(
        Replace(field.pointer, field.is_number ? json(value.Units()) : json(value.ToString())));
  }
  return apis::Serialize(operations);
}

std::string Describe(const std::vector<Edit>& edits) {
  return absl::StrJoin(edits, "; ", [](std::string* out, const Edit& edit) {
    absl::StrAppend(out, edit.field.pointer, " from ", edit.field.value.ToString(), " to ",
                    edit.value.ToString());
  });
}

std::vector<Edit> EditsToKeepScaled(const Scalers& scalers, const Permissions& permissions,
                                    Json object, Json old_object) {
  std::vector<Edit> edits;
  for (const auto& scaler : scalers) {
    if (scaler->target().kind() != object["kind"].Text() ||
        scaler->target_api_version() != object["apiVersion"].Text())
      continue;
    for (const v1::ScaledField& entry : scaler->status().fields()) {
      const bool wanted = entry.target().name() == object["metadata"]["name"].Text() &&
                          absl::c_any_of(scaler->policies(), [&](const v1::FieldPolicy& policy) {
                            return policy.path() == entry.path() && policy.problem().empty();
                          });
      if (!wanted || !permissions.CheckField(*scaler, entry.path()).ok() ||
          !WasAccepted(entry, old_object))
        continue;
      const absl::StatusOr<Field> field = ReadField(object, entry.path());
      if (field.ok() && field->value != FromProto(entry.desired()))
        edits.push_back({*field, FromProto(entry.desired())});
    }
  }
  if (!edits.empty() && !KeepsRequestsWithinLimits(object, edits)) edits.clear();
  return edits;
}

}  // namespace snug::factors
