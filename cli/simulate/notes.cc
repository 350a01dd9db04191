#include "cli/simulate/notes.h"

#include <algorithm>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

namespace snug::cli {

void Notes::AppendTo(std::vector<std::string>& sentences) const {
  constexpr ptrdiff_t kMostNames = 20;
  for (const auto& [cause, names] : names_) {
    const ptrdiff_t shown = std::min(std::ssize(names), kMostNames);
    const ptrdiff_t more = std::ssize(names) - shown;
    sentences.push_back(absl::StrCat(
        cause, ": ", absl::StrJoin(names.begin(), std::next(names.begin(), shown), ", "),
        more > 0 ? absl::StrCat(" and ", more, " more") : "", "."));
  }
}

}  // namespace snug::cli
