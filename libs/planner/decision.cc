#include "libs/planner/decision.h"

#include <algorithm>

#include <absl/strings/str_join.h>

namespace snug::planner {

Thresholds Thresholds::Faster(double factor) const {
  const auto faster = [factor](absl::Duration window, int64_t least_seconds) {
    return std::max(window / factor, std::min(window, absl::Seconds(least_seconds)));
  };
  return {.pod_age = faster(pod_age, 0),
          .difference = difference,
          .quick_oom = faster(quick_oom, 0),
          .deferral = faster(deferral, 2),
          .stall = faster(stall, 30),
          .watch = faster(watch, 2),
          .blame = faster(blame, 30),
          .retry = faster(retry, 300),
          .shortest_rescue = faster(shortest_rescue, 30),
          .longest_rescue = faster(longest_rescue, 300)};
}

bool Took(const Remarks& remarks, Reason reason) {
  return std::ranges::find(remarks, reason, &Remark::reason) != remarks.end();
}

bool Decision::Took(Reason remark) const { return planner::Took(remarks, remark); }

std::string Decision::Explain() const {
  return absl::StrJoin(remarks, "; ", [](std::string* out, const Remark& remark) {
    out->append(remark.ToString());
  });
}

}  // namespace snug::planner
