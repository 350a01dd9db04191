#include "libs/planner/previous/decision.h"

#include <algorithm>

#include <absl/strings/str_join.h>

namespace snug::previous {

bool Took(const Remarks& remarks, Reason reason) {
  return std::ranges::find(remarks, reason, &Remark::reason) != remarks.end();
}

bool Decision::Took(Reason remark) const { return previous::Took(remarks, remark); }

std::string Decision::Explain() const {
  return absl::StrJoin(remarks, "; ", [](std::string* out, const Remark& remark) {
    out->append(remark.ToString());
  });
}

}  // namespace snug::previous
