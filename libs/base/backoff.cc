#include "libs/base/backoff.h"

#include <algorithm>
#include <random>

namespace snug {
namespace {

std::minstd_rand& Jitter() {
  thread_local std::minstd_rand random(std::random_device{}());
  return random;
}

}  // namespace

absl::Duration Backoff::Next() {
  const absl::Duration delay = RandomBetween(next_ * 0.75, next_);
  next_ = std::min(next_ * 2, longest_);
  return delay;
}

absl::Duration RandomBetween(absl::Duration shortest, absl::Duration longest) {
  return shortest + (longest - shortest) * std::uniform_real_distribution(0.0, 1.0)(Jitter());
}

void SeedJitter(unsigned seed) { Jitter().seed(seed); }

}  // namespace snug
