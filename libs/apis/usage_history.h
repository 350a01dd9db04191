#pragma once

#include <string>

#include <absl/status/statusor.h>

#include "libs/base/json.h"
#include "snug/v1/history.pb.h"
#include "snug/v1/saved_history.pb.h"

// `snug.dev/v1alpha1` UsageHistory.
namespace snug::apis {

// Of `spec.state`.
inline constexpr int64_t kHistoryFormat = 1;

absl::StatusOr<v1::UsageSummary> UsageSummaryFromJson(Json object);
// Fails for another format, and for state that is damaged.
absl::StatusOr<v1::SavedHistory> SavedHistoryFromJson(Json object);

// A new object if `summary.meta` has no UID, and else a merge patch of that version of it.
std::string UsageHistoryToJson(const v1::UsageSummary& summary, const v1::SavedHistory& saved);

}  // namespace snug::apis
