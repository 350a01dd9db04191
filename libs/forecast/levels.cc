#include "libs/forecast/levels.h"

#include <algorithm>
#include <array>
#include <cmath>

namespace snug::forecast {
namespace {

using Table = std::array<double, kHighestLevel + 1>;

const Table& Values() {
  static const Table kValues = [] {
    Table values{};
    for (size_t level = 0; level < values.size(); ++level)
      values.at(level) = std::pow(kLevelRatio, level);
    return values;
  }();
  return kValues;
}

}  // namespace

Level LevelOf(int64_t amount) {
  const auto value = static_cast<double>(std::min(amount, kLargestAmount));
  return static_cast<Level>(std::ranges::lower_bound(Values(), value) - Values().begin());
}

double ValueOf(int level) { return Values().at(static_cast<size_t>(level)); }

std::span<const double> LevelValues() { return Values(); }

int64_t AmountOf(Level level) {
  return std::min(static_cast<int64_t>(ValueOf(level)), kLargestAmount);
}

}  // namespace snug::forecast
