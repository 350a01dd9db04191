#pragma once

#include "cli/report/report.h"
#include "libs/apis/sizing_log.h"

// What a report tells of the time before it. No I/O.
namespace snug::cli {

// Unless a scaler still keeps the log, nobody has noted when the sized pods went.
void AddRealisedHours(const apis::SizingLog& log, bool is_kept, absl::Time now, WorkloadRow& row);

// `log` may be null.
void AddTimelines(const v1::SavedHistory& past, const apis::SizingLog* log, absl::Time now,
                  WorkloadRow& row);

}  // namespace snug::cli
