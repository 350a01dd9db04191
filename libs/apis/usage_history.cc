#include "libs/apis/usage_history.h"

#include <absl/strings/escaping.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/apis/kinds.h"
#include "libs/apis/stored_name.h"
#include "libs/base/hash.h"
#include "libs/base/status.h"

namespace snug::apis {
namespace {

std::string HashOf(absl::string_view bytes) {
  return absl::StrCat(absl::Hex(StableHash(bytes), absl::kZeroPad16));
}

absl::Status ReadContainer(Json entry, v1::ContainerSummary& container) {
  container.set_name(entry["name"].String());
  container.set_thin(entry["thin"].Bool());
  container.set_hours_sampled(entry["hoursSampled"].Int());
  container.set_last_kill_unix_seconds(ReadUnixSeconds(entry["lastOOMKill"]));
  SNUG_ASSIGN_OR_RETURN(const Quantity floor,
                        Annotate(ReadQuantity(entry["memoryLimitFloor"]), "memoryLimitFloor"));
  *container.mutable_memory_limit_floor() = ToProto(floor);
  SNUG_RETURN_IF_ERROR(ReadQuantities(entry, "peak", *container.mutable_peak()));
  return ReadQuantities(entry, "target", *container.mutable_target());
}

nlohmann::json WriteContainer(const v1::ContainerSummary& container) {
  nlohmann::json entry = {
      {"name", container.name()},
      {"thin", container.thin()},
      {"hoursSampled", container.hours_sampled()},
      {"memoryLimitFloor", FromProto(container.memory_limit_floor()).ToString()},
      {"peak", WriteQuantities(container.peak())},
      {"target", WriteQuantities(container.target())}};
  if (container.last_kill_unix_seconds() != 0)
    entry["lastOOMKill"] = WriteTime(container.last_kill_unix_seconds());
  return entry;
}

}  // namespace

absl::StatusOr<v1::UsageSummary> UsageSummaryFromJson(Json object) {
  const Json spec = object["spec"];
  v1::UsageSummary summary;
  *summary.mutable_meta() = ReadMeta(object);
  *summary.mutable_target() = ReadStoredTarget(object);
  if (SavedHistoryFromJson(object).ok())
    summary.set_expires_unix_seconds(ReadUnixSeconds(spec["expires"]));
  for (const Json entry : spec["containers"].Items()) {
    const std::string path = absl::StrCat("spec.containers[", summary.containers_size(), "]");
    SNUG_RETURN_IF_ERROR(Annotate(ReadContainer(entry, *summary.add_containers()), path));
  }
  return summary;
}

absl::StatusOr<v1::SavedHistory> SavedHistoryFromJson(Json object) {
  const Json spec = object["spec"];
  if (spec["format"].Int() != kHistoryFormat) {
    return Invalid("spec.format is ", spec["format"].Int(), ", and this release reads only ",
                   kHistoryFormat);
  }
  const std::string bytes = ReadBytes(spec["state"]);
  v1::SavedHistory saved;
  if (HashOf(bytes) != spec["checksum"].Text() || !saved.ParseFromString(bytes))
    return Invalid("spec.state is damaged");
  return saved;
}

std::string UsageHistoryToJson(const v1::UsageSummary& summary, const v1::SavedHistory& saved) {
  nlohmann::json containers = nlohmann::json::array();
  for (const v1::ContainerSummary& container : summary.containers())
    containers.push_back(WriteContainer(container));
  nlohmann::json object =
      summary.meta().uid().empty()
          ? nlohmann::json{{"apiVersion", std::string(kUsageHistory.api_version)},
                           {"kind", std::string(kUsageHistory.name)},
                           {"metadata", {{"name", summary.meta().name()}}}}
          : GuardedPatch(summary.meta());
  NoteTargetGroup(summary.target(), object);
  const std::string bytes = saved.SerializeAsString();
  object["spec"] = {
      {"targetRef", {{"kind", summary.target().kind()}, {"name", summary.target().name()}}},
      {"expires", WriteTime(summary.expires_unix_seconds())},
      {"containers", containers},
      {"format", kHistoryFormat},
      {"state", absl::Base64Escape(bytes)},
      {"checksum", HashOf(bytes)}};
  return Serialize(object);
}

}  // namespace snug::apis
