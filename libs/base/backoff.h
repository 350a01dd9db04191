#pragma once

#include <absl/time/time.h>

namespace snug {

// Delays that double from `first` to `longest`. Each is shortened by up to a quarter at random, so
// that replicas which failed together do not retry together.
class Backoff {
 public:
  Backoff(absl::Duration first, absl::Duration longest)
      : first_(first), longest_(longest), next_(first) {}

  absl::Duration Next();
  void Reset() { next_ = first_; }

 private:
  absl::Duration first_;
  absl::Duration longest_;
  absl::Duration next_;
};

// A random duration from `shortest` to `longest`.
absl::Duration RandomBetween(absl::Duration shortest, absl::Duration longest);
// From now on, this thread's random durations depend only on the seed, as a simulation needs.
void SeedJitter(unsigned seed);

}  // namespace snug
