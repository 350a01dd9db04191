#include "libs/apis/simplescale.h"

#include <array>
#include <cmath>
#include <set>

#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <nlohmann/json.hpp>
#include <openssl/evp.h>

#include "libs/apis/fields.h"
#include "libs/base/field_path.h"
#include "libs/base/status.h"
#include "libs/base/time.h"

namespace snug::apis {
namespace {

using nlohmann::json;

// Each costs a read of its factor on every pass.
constexpr size_t kMostPolicies = 32;
constexpr size_t kLongestQuery = size_t{16} * 1024;

absl::StatusOr<int64_t> ReadMillis(Json parent, const char* field, absl::string_view otherwise) {
  const absl::string_view text = parent[field].Text();
  SNUG_ASSIGN_OR_RETURN(const absl::Duration duration,
                        Annotate(ParseGoDuration(text.empty() ? otherwise : text), field));
  return absl::ToInt64Milliseconds(duration);
}

absl::Status ReadFactorSpec(Json spec, v1::ScaleFactor& factor) {
  constexpr int kDefaultDeadBand = 20;
  json missing;
  const auto text_or = [&](const char* field, const char* otherwise) {
    if (spec[field].Text().empty()) missing[field] = otherwise;
    return spec[field].Text().empty() ? std::string(otherwise) : spec[field].String();
  };
  double desired = 0;
  if (!absl::SimpleAtod(text_or("desiredValue", "50"), &desired) || !std::isfinite(desired) ||
      desired <= 0) {
    return Invalid("desiredValue: ", spec["desiredValue"].Dump(), " is not a number above 0");
  }
  factor.set_desired_value(desired);
  SNUG_ASSIGN_OR_RETURN(const int64_t cooldown,
                        ReadMillis(spec, "cooldown", text_or("cooldown", "30s")));
  factor.set_cooldown_millis(cooldown);
  const int64_t dead_band = spec["minScope"].Int();
  if (dead_band < 0) return Invalid("minScope: ", dead_band, " is negative");
  if (dead_band == 0) missing["minScope"] = kDefaultDeadBand;
  factor.set_dead_band_percent(dead_band == 0 ? kDefaultDeadBand : dead_band);
  if (spec["query"].Text().size() > kLongestQuery)
    return Invalid("query: longer than ", kLongestQuery, " bytes");
  factor.set_query(std::string(absl::StripAsciiWhitespace(spec["query"].Text())));
  if (!missing.is_null()) factor.set_missing_defaults_json(Serialize(missing));
  return absl::OkStatus();
}

// What upstream calls a policy that has no name: the MD5 of its path, as Go prints bytes.
std::string NameFromPath(const std::string& path) {
  std::array<unsigned char, 16> digest{};
  EVP_Digest(path.data(), path.size(), digest.data(), nullptr, EVP_md5(), nullptr);
  return "[" +
         absl::StrJoin(digest, " ",
                       [](std::string* out, int byte) { absl::StrAppend(out, byte); }) +
         "]";
}

absl::Status ReadBounds(Json entry, v1::FieldPolicy& policy) {
  const absl::string_view type = entry["type"].Text();
  std::array defaults{"1", "2"};
  if (type == "cpu") {
    defaults = {"10m", "1"};
  } else if (type == "memory") {
    defaults = {"10Mi", "1Gi"};
  } else if (!type.empty() && type != "replicas" && type != "other") {
    return Invalid("type: \"", type, "\" is not one of cpu, memory, replicas, other");
  }
  const auto bound = [&](const char* field, const char* otherwise) {
    const absl::StatusOr<Quantity> given =
        Annotate(ReadQuantity(entry["update"][field]), absl::StrCat("update.", field));
    return given.ok() && given->IsZero() ? Quantity::Parse(otherwise) : given;
  };
  SNUG_ASSIGN_OR_RETURN(const Quantity min, bound("minAllowed", defaults[0]));
  SNUG_ASSIGN_OR_RETURN(const Quantity max, bound("maxAllowed", defaults[1]));
  if (!min.IsPositive()) return Invalid("update.minAllowed: ", min.ToString(), " is negative");
  if (min > max)
    return Invalid("update.minAllowed (", min.ToString(), ") is above maxAllowed (", max.ToString(),
                   ")");
  *policy.mutable_min() = ToProto(min);
  *policy.mutable_max() = ToProto(max);
  return absl::OkStatus();
}

absl::Status ReadFieldPolicy(Json entry, v1::FieldPolicy& policy) {
  policy.set_name(entry["name"].Text().empty() ? NameFromPath(entry["field"].String())
                                               : entry["name"].String());
  SNUG_RETURN_IF_ERROR(Annotate(FieldPath::Parse(entry["field"].Text()).status(), "field"));
  policy.set_path(entry["field"].String());
  SNUG_RETURN_IF_ERROR(ReadBounds(entry, policy));

  const Json update = entry["update"];
  SNUG_ASSIGN_OR_RETURN(const int64_t up,
                        Annotate(ReadMillis(update, "upscaleWindow", "5m"), "update"));
  SNUG_ASSIGN_OR_RETURN(const int64_t down,
                        Annotate(ReadMillis(update, "downscaleWindow", "5m"), "update"));
  policy.set_up_window_millis(up);
  policy.set_down_window_millis(down);
  const absl::string_view mode = update["mode"].Text();
  policy.set_never_up(mode == "onlyDownScale");
  policy.set_never_down(mode == "onlyUpScale");
  if (!mode.empty() && mode != "default" && !policy.never_up() && !policy.never_down()) {
    return Invalid("update.mode: \"", mode, "\" is not one of default, onlyUpScale, onlyDownScale");
  }

  const Json object = entry["scaleFactorObject"];
  v1::FactorSource& source = *policy.mutable_source();
  source.set_api_version(object["apiVersion"].String());
  source.set_kind(object["kind"].String());
  source.set_namespace_(object["namespace"].String());
  source.set_name(object["name"].String());
  source.set_path(object["field"].String());
  return absl::OkStatus();
}

void ReadScaledFields(Json resource, v1::FieldScalerStatus& status) {
  for (const Json entry : resource["resourceFields"].Items()) {
    v1::ScaledField& field = *status.add_fields();
    field.set_target_api_version(resource["target"]["apiVersion"].String());
    *field.mutable_target() = ReadRef(resource["target"]);
    field.set_policy(entry["name"].String());
    field.set_path(entry["path"].String());
    field.set_factor(entry["scaleFactor"].String());
    *field.mutable_current() =
        ToProto(ReadQuantity(entry["currentFieldValue"]).value_or(Quantity()));
    *field.mutable_desired() =
        ToProto(ReadQuantity(entry["desiredFieldValue"]).value_or(Quantity()));
    field.set_last_up_unix_seconds(ReadUnixSeconds(entry["lastUpScaleTime"]));
    field.set_last_down_unix_seconds(ReadUnixSeconds(entry["lastDownScaleTime"]));
  }
}

json Write(const v1::ScaleFactorStatus& status) {
  json written = {{"conditions", WriteConditions(status.conditions())}};
  if (!status.value().empty()) written["currentValue"] = status.value();
  if (!status.factor().empty()) written["scaleFactor"] = status.factor();
  if (status.updated_unix_seconds() != 0)
    written["lastCoolDownTime"] = WriteTime(status.updated_unix_seconds());
  return written;
}

// The schema requires both lists, even if they are empty.
json Write(const v1::FieldScalerStatus& status) {
  json resources = json::array();
  for (const v1::ScaledField& field : status.fields()) {
    const json target = {{"apiVersion", field.target_api_version()},
                         {"kind", field.target().kind()},
                         {"name", field.target().name()}};
    if (resources.empty() || resources.back()["target"] != target)
      resources.push_back({{"target", target}});
    json entry = {{"name", field.policy()},
                  {"path", field.path()},
                  {"currentFieldValue", FromProto(field.current()).ToString()},
                  {"desiredFieldValue", FromProto(field.desired()).ToString()},
                  {"lastUpScaleTime", WriteTime(field.last_up_unix_seconds())},
                  {"lastDownScaleTime", WriteTime(field.last_down_unix_seconds())}};
    if (!field.factor().empty()) entry["scaleFactor"] = field.factor();
    resources.back()["resourceFields"].push_back(std::move(entry));
  }
  return {{"conditions", WriteConditions(status.conditions())},
          {"resources", std::move(resources)}};
}

}  // namespace

absl::StatusOr<v1::ScaleFactor> ScaleFactorFromJson(Json object) {
  v1::ScaleFactor factor;
  *factor.mutable_meta() = ReadMeta(object);
  factor.set_problem(
      std::string(Annotate(ReadFactorSpec(object["spec"], factor), "spec").message()));
  const Json stored = object["status"];
  v1::ScaleFactorStatus& status = *factor.mutable_status();
  status.set_value(stored["currentValue"].String());
  status.set_factor(stored["scaleFactor"].String());
  status.set_updated_unix_seconds(ReadUnixSeconds(stored["lastCoolDownTime"]));
  *status.mutable_conditions() = ReadConditions(stored);
  return factor;
}

v1::FieldScaler FieldScalerWithoutPolicies(Json object) {
  const Json target = object["spec"]["targetRef"];
  v1::FieldScaler scaler;
  *scaler.mutable_meta() = ReadMeta(object);
  scaler.set_target_api_version(target["apiVersion"].String());
  *scaler.mutable_target() = ReadRef(target);
  for (const auto& [key, value] : target["selector"].Members())
    (*scaler.mutable_selector())[std::string(key)] = value.String();
  return scaler;
}

absl::StatusOr<v1::FieldScaler> FieldScalerFromJson(Json object) {
  v1::FieldScaler scaler = FieldScalerWithoutPolicies(object);
  if (object["spec"]["policy"].Items().size() > kMostPolicies)
    return Invalid("spec.policy: more than ", kMostPolicies, " entries");
  std::set<std::string> names;
  for (const Json entry : object["spec"]["policy"].Items()) {
    const std::string path = absl::StrCat("spec.policy[", scaler.policies_size(), "]");
    v1::FieldPolicy& policy = *scaler.add_policies();
    absl::Status valid = ReadFieldPolicy(entry, policy);
    if (!names.insert(policy.name()).second) valid.Update(Invalid("name: another policy has it"));
    policy.set_problem(std::string(Annotate(valid, path).message()));
  }
  *scaler.mutable_status()->mutable_conditions() = ReadConditions(object["status"]);
  for (const Json resource : object["status"]["resources"].Items())
    ReadScaledFields(resource, *scaler.mutable_status());
  return scaler;
}

std::optional<std::string> DefaultsPatch(const v1::ScaleFactor& factor) {
  if (factor.missing_defaults_json().empty()) return std::nullopt;
  json patch = GuardedPatch(factor.meta());
  patch["spec"] = json::parse(factor.missing_defaults_json(), nullptr, /*allow_exceptions=*/false);
  return Serialize(patch);
}

std::optional<std::string> StatusPatch(const v1::ScaleFactor& factor,
                                       const v1::ScaleFactorStatus& status) {
  return StatusPatch(factor.meta(), Write(factor.status()), Write(status));
}

std::optional<std::string> StatusPatch(const v1::FieldScaler& scaler,
                                       const v1::FieldScalerStatus& status) {
  return StatusPatch(scaler.meta(), Write(scaler.status()), Write(status));
}

}  // namespace snug::apis
