#pragma once

#include <functional>
#include <stop_token>

#include "services/recommender/history/histories.h"

namespace snug::recommender {

using SaveOne = std::function<absl::Status(History&, const std::stop_token&)>;

// Saves the histories on threads of its own, however long that takes. Those that fail for a passing
// cause are tried again after the rest. It gives up only on `stop`, or after a period of
// `patience` in which none was saved. Returns how many are unsaved.
size_t SaveAll(Histories::List histories, const SaveOne& save, absl::Duration patience,
               const std::stop_token& stop);

}  // namespace snug::recommender
