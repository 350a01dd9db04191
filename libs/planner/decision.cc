#include "libs/planner/decision.h"

#include <absl/strings/str_join.h>

namespace snug::planner {

std::string Decision::Explain() const {
  return absl::StrJoin(remarks, "; ", [](std::string* out, const Remark& remark) {
    out->append(remark.ToString());
  });
}

}  // namespace snug::planner
