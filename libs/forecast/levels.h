#pragma once

#include <cstdint>
#include <span>

namespace snug::forecast {

// No estimate exceeds this; an upper bound without any confidence equals it.
inline constexpr int64_t kLargestAmount = 100'000'000'000'000;

// Millicores or bytes on a logarithmic scale: each level is 2% above the one before.
using Level = int16_t;
inline constexpr double kLevelRatio = 1.02;
inline constexpr Level kUnknown = -1;
// The level of kLargestAmount.
inline constexpr Level kHighestLevel = 1628;

inline bool IsLevel(int level) { return level >= kUnknown && level <= kHighestLevel; }

// The lowest level that covers the amount.
Level LevelOf(int64_t amount);
double ValueOf(int level);
// The value of each level, for loops that need many.
std::span<const double> LevelValues();
// The most that a level covers.
int64_t AmountOf(Level level);

}  // namespace snug::forecast
