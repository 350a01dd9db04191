#include "libs/sizing/plan.h"

#include <algorithm>

#include <absl/strings/str_join.h>

namespace snug::sizing {

bool Plan::Took(Reason step) const {
  return std::ranges::find(steps, step, &Step::reason) != steps.end();
}

std::string Plan::Explain() const {
  return absl::StrJoin(steps, "; ",
                       [](std::string* out, const Step& step) { out->append(step.ToString()); });
}

}  // namespace snug::sizing
