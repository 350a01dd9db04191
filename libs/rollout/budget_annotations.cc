#include "libs/rollout/budget_annotations.h"

#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/apis/installation.h"
#include "libs/base/time.h"

namespace snug::rollout {
namespace {

using apis::kStopAnnotation;
using nlohmann::json;

constexpr const char* kBudgetStateAnnotation = "snug.dev/ledger";

absl::Time ReadTime(Json text) { return ParseTimestamp(text.Text()).value_or(absl::UnixEpoch()); }

std::map<std::string, absl::Time> ReadTimes(Json object) {
  std::map<std::string, absl::Time> times;
  for (const auto& [name, time] : object.Members()) times[std::string(name)] = ReadTime(time);
  return times;
}

json WriteTimes(const std::map<std::string, absl::Time>& times) {
  json object = json::object();
  for (const auto& [name, time] : times) object[name] = FormatSeconds(time);
  return object;
}

}  // namespace

ClusterBudgetState BudgetStateOf(Json lease) {
  const Json annotations = lease["metadata"]["annotations"];
  const JsonDocument stored =
      JsonDocument::Parse(annotations[kBudgetStateAnnotation].Text()).value_or(JsonDocument());
  return {.paid_until = ReadTime(stored["paidUntil"]),
          .recovering = ReadTimes(stored["recovering"]),
          .undone = ReadTimes(stored["undone"]),
          .shrinking_stopped_until = ReadTime(annotations[kStopAnnotation])};
}

std::string BudgetStatePatch(Json lease, const ClusterBudgetState& budget_state) {
  json patch = apis::GuardedPatch(apis::ReadMeta(lease));
  json& annotations = patch["metadata"]["annotations"];
  annotations[kBudgetStateAnnotation] =
      apis::Serialize({{"paidUntil", FormatMicros(budget_state.paid_until)},
                       {"recovering", WriteTimes(budget_state.recovering)},
                       {"undone", WriteTimes(budget_state.undone)}});
  if (budget_state.shrinking_stopped_until != absl::UnixEpoch())
    annotations[kStopAnnotation] = FormatSeconds(budget_state.shrinking_stopped_until);
  return apis::Serialize(patch);
}

}  // namespace snug::rollout
