#pragma once

#include <cstdint>

#include <absl/strings/string_view.h>
#include <absl/time/time.h>

// Periodic work grows with the cluster. Done all at once, it would hold up what is urgent for
// longer the larger the cluster is.
namespace snug {

// Each name has its own moment in every period. Returns the time until its next one.
absl::Duration UntilSlotOf(absl::string_view name, absl::Duration period, absl::Time now);

// The time to give each of `count` items: `preferred`, or less if all would take over `longest`.
absl::Duration PaceOf(int64_t count, absl::Duration preferred, absl::Duration longest);

}  // namespace snug
