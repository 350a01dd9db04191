#pragma once

#include <optional>
#include <string>
#include <vector>

#include <absl/strings/string_view.h>

namespace snug {

// The word that `typed` most likely stands for: one that differs in case, by a slip in every three
// letters, or that was cut short. Nothing if none is that near.
std::optional<std::string> NearestSpelling(absl::string_view typed,
                                           const std::vector<std::string>& words);

// "; did you mean in-place?", or nothing.
std::string DidYouMean(absl::string_view typed, const std::vector<std::string>& words);

}  // namespace snug
