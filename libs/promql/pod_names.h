#pragma once

#include <string>

#include <absl/strings/string_view.h>

// How controllers name their pods.
namespace snug::promql {

// A generated name is cut to the first length, and gets that many random characters.
inline constexpr size_t kLongestStem = 58;
inline constexpr size_t kRandomLength = 5;

// Matches the names that a workload gives to its pods. The group plays no part: a namesake, such as
// OpenKruise's StatefulSet, names its pods as the built-in kind does.
std::string PodNamePattern(const std::string& kind, const std::string& name);

// What all those names begin with.
std::string StemOf(const std::string& name);

// Whether it has a random end, so that no other pod is likely to have it, before or elsewhere.
bool IsGeneratedName(absl::string_view pod);

// Matches only that text.
std::string Literal(absl::string_view text);

}  // namespace snug::promql
