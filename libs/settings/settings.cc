#include "libs/settings/settings.h"

#include <absl/strings/numbers.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::settings {
namespace {

using planner::Thresholds;

constexpr std::pair<const char*, absl::Duration Thresholds::*> kWindows[] = {
    {"podAge", &Thresholds::pod_age},
    {"quickOOM", &Thresholds::quick_oom},
    {"deferral", &Thresholds::deferral},
    {"stall", &Thresholds::stall},
    {"watch", &Thresholds::watch},
    {"blame", &Thresholds::blame},
    {"retry", &Thresholds::retry},
    {"shortestRescue", &Thresholds::shortest_rescue},
    {"longestRescue", &Thresholds::longest_rescue}};

std::set<std::string> ReadNames(Json list) {
  std::set<std::string> names;
  for (const Json name : list.Items()) names.insert(name.String());
  return names;
}

// What another release does not publish keeps its default.
absl::Status ReadNumber(Json value, double& number) {
  return !value || absl::SimpleAtod(value.Dump(), &number)
             ? absl::OkStatus()
             : Invalid(value.Dump(), " is not a number");
}

}  // namespace

std::string ScalerSettings::ToJson() const {
  nlohmann::json object = {{"maxNodeSize", apis::WriteQuantities(ToProto(planning.largest_node))},
                           {"resizeWithOwnScheduler", planning.resize_with_own_scheduler},
                           {"podUpdateThreshold", thresholds.difference},
                           {"minReplicas", restarts.min_replicas},
                           {"evictionTolerance", restarts.tolerance},
                           {"vpaNamespace", vpa_namespace},
                           {"ignoredVPANamespaces", ignored_vpa_namespaces}};
  if (apis) object["apis"] = *apis;
  if (planning.most_boosted_cpu) object["maxCPUBoost"] = planning.most_boosted_cpu->ToString();
  for (const auto& [name, window] : kWindows)
    object[name] = absl::FormatDuration(thresholds.*window);
  return apis::Serialize(object);
}

absl::StatusOr<ScalerSettings> ScalerSettings::FromJson(absl::string_view text) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument object, JsonDocument::Parse(text));
  ScalerSettings settings;
  settings.vpa_namespace = object["vpaNamespace"].String();
  settings.ignored_vpa_namespaces = ReadNames(object["ignoredVPANamespaces"]);
  if (object["apis"]) settings.apis = ReadNames(object["apis"]);
  QuantityMap largest_node;
  SNUG_RETURN_IF_ERROR(apis::ReadQuantities(object.root(), "maxNodeSize", largest_node));
  settings.planning.largest_node = FromProto(largest_node);
  settings.planning.resize_with_own_scheduler = object["resizeWithOwnScheduler"].Bool();
  if (const Json most = object["maxCPUBoost"]) {
    SNUG_ASSIGN_OR_RETURN(settings.planning.most_boosted_cpu, apis::ReadQuantity(most));
  }
  if (const Json count = object["minReplicas"]) settings.restarts.min_replicas = count.Int();
  SNUG_RETURN_IF_ERROR(ReadNumber(object["evictionTolerance"], settings.restarts.tolerance));
  SNUG_RETURN_IF_ERROR(ReadNumber(object["podUpdateThreshold"], settings.thresholds.difference));
  for (const auto& [name, window] : kWindows) {
    if (object[name] && !absl::ParseDuration(object[name].Text(), &(settings.thresholds.*window)))
      return Invalid(name, " is not a duration");
  }
  return settings;
}

}  // namespace snug::settings
