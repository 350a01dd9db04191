#include "libs/base/spelling.h"

#include <algorithm>
#include <numeric>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

namespace snug {
namespace {

size_t EditDistance(const std::string& from, const std::string& to) {
  std::vector<size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    size_t diagonal = row[0]++;
    for (size_t at = 0; at < to.size(); ++at) {
      const size_t replaced = diagonal + (letter == to[at] ? 0 : 1);
      diagonal = row[at + 1];
      row[at + 1] = std::min({replaced, row[at] + 1, row[at + 1] + 1});
    }
  }
  return row.back();
}

}  // namespace

std::optional<std::string> NearestSpelling(absl::string_view typed,
                                           const std::vector<std::string>& words) {
  constexpr size_t kLongest = 64;
  constexpr size_t kShortestStem = 3;
  if (typed.empty() || typed.size() > kLongest) return std::nullopt;
  const std::string lower = absl::AsciiStrToLower(typed);
  std::optional<std::string> nearest;
  size_t least = kLongest;
  for (const std::string& word : words) {
    const std::string candidate = absl::AsciiStrToLower(word);
    const bool is_cut = lower.size() >= kShortestStem && candidate.starts_with(lower);
    const size_t distance = is_cut ? 1 : EditDistance(lower, candidate);
    if (distance >= least || distance > (candidate.size() + 2) / 3) continue;
    nearest = word;
    least = distance;
  }
  return nearest;
}

std::string DidYouMean(absl::string_view typed, const std::vector<std::string>& words) {
  const std::optional<std::string> nearest = NearestSpelling(typed, words);
  return nearest ? absl::StrCat("; did you mean ", *nearest, "?") : "";
}

}  // namespace snug
