#include "libs/base/spread.h"

#include <algorithm>

#include "libs/base/hash.h"

namespace snug {

absl::Duration UntilSlotOf(absl::string_view name, absl::Duration period, absl::Time now) {
  constexpr int64_t kSteps = 1 << 20;
  const absl::Duration offset = period * static_cast<int64_t>(StableHash(name) % kSteps) / kSteps;
  return period - (now - absl::UnixEpoch() + offset) % period;
}

absl::Duration PaceOf(int64_t count, absl::Duration preferred, absl::Duration longest) {
  return std::min(preferred, longest / std::max<int64_t>(count, 1));
}

}  // namespace snug
