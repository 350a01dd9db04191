#include "libs/apis/sizing_log.h"

#include <algorithm>
#include <cmath>

#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/apis/stored_name.h"
#include "libs/base/status.h"

namespace snug::apis {
namespace {

using nlohmann::json;

constexpr std::array kFigures{std::pair("requests", &SizeSums::requests),
                              std::pair("limits", &SizeSums::limits),
                              std::pair("templates", &SizeSums::templates)};

absl::StatusOr<double> ReadAmount(Json value) {
  SNUG_ASSIGN_OR_RETURN(const Quantity amount, ReadQuantity(value));
  if (amount < Quantity()) return Invalid("must not be negative");
  return amount.ToDouble();
}

std::string InMillis(double amount) {
  constexpr double kMost = 9e18;
  return Quantity::FromMillis(std::llround(std::min(amount * 1000, kMost))).ToString();
}

absl::StatusOr<LoggedSizes> ReadSizes(Json entry) {
  LoggedSizes sizes{.since = absl::FromUnixSeconds(ReadUnixSeconds(entry["since"]))};
  SNUG_ASSIGN_OR_RETURN(sizes.sums.pods, Annotate(ReadAmount(entry["pods"]), "pods"));
  for (const auto& [name, figure] : kFigures) {
    CpuAndMemory& amounts = sizes.sums.*figure;
    SNUG_ASSIGN_OR_RETURN(amounts.cores, Annotate(ReadAmount(entry[name]["cpu"]), name));
    SNUG_ASSIGN_OR_RETURN(amounts.bytes, Annotate(ReadAmount(entry[name]["memory"]), name));
  }
  return sizes;
}

json WriteSizes(const LoggedSizes& sizes) {
  json entry = {{"since", WriteTime(absl::ToUnixSeconds(sizes.since))},
                {"pods", InMillis(sizes.sums.pods)}};
  for (const auto& [name, figure] : kFigures) {
    const CpuAndMemory& amounts = sizes.sums.*figure;
    entry[name] = {{"cpu", InMillis(amounts.cores)},
                   {"memory", InMillis(std::round(amounts.bytes))}};
  }
  return entry;
}

}  // namespace

absl::StatusOr<SizingLog> SizingLogFromJson(Json object) {
  SizingLog log{.meta = ReadMeta(object), .target = ReadStoredTarget(object)};
  for (const Json entry : object["spec"]["changes"].Items()) {
    LoggedChange change{.at = absl::FromUnixSeconds(ReadUnixSeconds(entry["time"])),
                        .reason = entry["reason"].String(),
                        .message = entry["message"].String(),
                        .result = entry["result"].String(),
                        .count = std::clamp<int64_t>(entry["count"].Int(), 1, INT32_MAX)};
    for (const Json pod : entry["pods"].Items()) change.pods.push_back(pod.String());
    log.changes.push_back(std::move(change));
  }
  for (const Json entry : object["spec"]["sizes"].Items()) {
    SNUG_ASSIGN_OR_RETURN(
        const LoggedSizes sizes,
        Annotate(ReadSizes(entry), absl::StrCat("spec.sizes[", log.sizes.size(), "]")));
    log.sizes.push_back(sizes);
  }
  std::ranges::sort(log.sizes, std::less(), &LoggedSizes::since);
  return log;
}

std::string SizingLogToJson(const SizingLog& log, const LogOwner& owner) {
  json object = log.meta.uid().empty() ? json{{"apiVersion", std::string(kSizingLog.api_version)},
                                              {"kind", std::string(kSizingLog.name)},
                                              {"metadata", {{"name", log.meta.name()}}}}
                                       : GuardedPatch(log.meta);
  if (!owner.uid.empty()) {
    object["metadata"]["ownerReferences"].push_back({{"apiVersion", owner.api_version},
                                                     {"kind", owner.kind},
                                                     {"name", owner.name},
                                                     {"uid", owner.uid}});
  }
  NoteTargetGroup(log.target, object);
  json changes = json::array();
  for (const LoggedChange& change : log.changes) {
    changes.push_back({{"time", WriteTime(absl::ToUnixSeconds(change.at))},
                       {"reason", change.reason},
                       {"message", change.message},
                       {"result", change.result},
                       {"count", change.count},
                       {"pods", change.pods}});
  }
  json sizes = json::array();
  for (const LoggedSizes& each : log.sizes) sizes.push_back(WriteSizes(each));
  object["spec"] = {{"targetRef", {{"kind", log.target.kind()}, {"name", log.target.name()}}},
                    {"changes", std::move(changes)},
                    {"sizes", std::move(sizes)}};
  return Serialize(object);
}

}  // namespace snug::apis
