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

std::vector<std::string> ReadNames(Json list) {
  std::vector<std::string> names;
  for (const Json name : list.Items()) names.push_back(name.String());
  return names;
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
          .unpaid = ReadNames(stored["unpaid"]),
          .recovering = apis::ReadTimes(stored["recovering"]),
          .undone = apis::ReadTimes(stored["undone"]),
          .shrinking_stopped_until = ReadTime(annotations[kStopAnnotation]),
          .shrinking_stopped_in = apis::ReadNamespaceStops(lease)};
}

std::string BudgetStatePatch(Json lease, const ClusterBudgetState& budget_state) {
  json patch = apis::GuardedPatch(apis::ReadMeta(lease));
  json& annotations = patch["metadata"]["annotations"];
  json ledger{{"paidUntil", FormatMicros(budget_state.paid_until)},
              {"recovering", WriteTimes(budget_state.recovering)},
              {"undone", WriteTimes(budget_state.undone)}};
  if (!budget_state.unpaid.empty()) ledger["unpaid"] = budget_state.unpaid;
  annotations[kBudgetStateAnnotation] = apis::Serialize(ledger);
  if (const auto& stops = budget_state.shrinking_stopped_in;
      stops != apis::ReadNamespaceStops(lease)) {
    annotations[apis::kNamespaceStopsAnnotation] =
        stops.empty() ? json() : json(apis::Serialize(WriteTimes(stops)));
  }
  if (budget_state.shrinking_stopped_until != absl::UnixEpoch())
    annotations[kStopAnnotation] = FormatSeconds(budget_state.shrinking_stopped_until);
  return apis::Serialize(patch);
}

}  // namespace snug::rollout
