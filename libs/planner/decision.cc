#include "libs/planner/decision.h"

#include <set>

#include <absl/strings/str_join.h>

namespace snug::planner {

Remarks Decision::DistinctRemarks() const {
  Remarks distinct;
  std::set<std::string> said;
  for (const Remark& remark : remarks) {
    if (said.insert(remark.ToString()).second) distinct.push_back(remark);
  }
  return distinct;
}

std::string Decision::Explain() const {
  return absl::StrJoin(DistinctRemarks(), "; ", [](std::string* out, const Remark& remark) {
    out->append(remark.ToString());
  });
}

}  // namespace snug::planner
