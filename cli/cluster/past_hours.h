#pragma once

#include <optional>
#include <vector>

#include <absl/time/time.h>

#include "libs/resources/size.h"
#include "snug/v1/saved_history.pb.h"

namespace snug::cli {

// The most that one pod's container used in one hour of its history, in cores or bytes.
struct PastHour {
  absl::Time end;
  double amount = 0;
};

// The last eight days, with the oldest first. None if the history is damaged.
std::vector<PastHour> PastHoursOf(const v1::SavedContainer& container, Resource resource);

}  // namespace snug::cli
