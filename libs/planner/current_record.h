#pragma once

#include <memory>

#include <absl/time/time.h>

#include "snug/v1/record.pb.h"
#include "snug/v1/settings.pb.h"

namespace snug::planner {

// A scaler that comes back late still judges a canary, until its rollback would have ended too.
bool IsCurrent(const v1::Canary& canary, const v1::Settings& settings, absl::Time now);

// A scaler removes each entry of a record when it has had its time. One that is still there, as in
// a restored backup, must do nothing. Returns `record` itself, which may be null, if it has none.
std::shared_ptr<const v1::SizingRecord> WithoutExpired(
    std::shared_ptr<const v1::SizingRecord> record, const v1::Settings& settings, absl::Time now);

}  // namespace snug::planner
