#pragma once

#include <cmath>
#include <cstdint>
#include <random>

namespace snug::worlds {

// The same seed gives the same throws with any standard library, whose distributions may differ.
class Dice {
 public:
  explicit Dice(uint64_t seed) : random_(seed) {}

  double Between(double least, double most) {
    return least + ((most - least) * std::ldexp(static_cast<double>(random_() >> 11), -53));
  }
  // As likely in each doubling.
  double Scale(double least, double most) {
    return std::exp(Between(std::log(least), std::log(most)));
  }
  // Both ends are included.
  int64_t Whole(int64_t least, int64_t most) {
    return least + static_cast<int64_t>(random_() % static_cast<uint64_t>(most - least + 1));
  }
  bool Chance(double chance) { return Between(0, 1) < chance; }

 private:
  std::mt19937_64 random_;
};

}  // namespace snug::worlds
