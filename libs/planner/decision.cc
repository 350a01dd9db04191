#include "libs/planner/decision.h"

#include <set>

#include <absl/strings/str_join.h>

namespace snug::planner {

std::string Decision::Explain() const {
  std::vector<std::string> sentences;
  std::set<std::string> said;
  for (const Remark& remark : remarks) {
    // A bound that is applied twice remarks twice.
    if (std::string text = remark.ToString(); said.insert(text).second)
      sentences.push_back(std::move(text));
  }
  return absl::StrJoin(sentences, "; ");
}

}  // namespace snug::planner
