#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <vector>

#include <absl/time/time.h>

namespace snug::test {

// One process's memory over the rounds of a soak. A service returns what it has freed every 10 s,
// so a single sample may or may not include the last fault's garbage. That is kept apart from what
// the process holds, or it would hide a leak in one round and look like one in another.
class MemoryByRound {
 public:
  void BeginRound() {
    held_.push_back(0);
    peak_.push_back(0);
  }

  void Add(absl::Time time, int64_t kib) {
    constexpr absl::Duration kPastATrim = absl::Seconds(11);
    recent_.push_back({time, kib});
    while (recent_.size() > 1 && time - recent_[1].time >= kPastATrim) recent_.pop_front();
    held_.back() = std::max(held_.back(), std::ranges::min(recent_, {}, &Sample::kib).kib);
    peak_.back() = std::max(peak_.back(), kib);
  }

  // For each round, the most KiB that lasted through a trim.
  const std::vector<int64_t>& held() const { return held_; }
  // For each round, the most KiB in any sample.
  const std::vector<int64_t>& peak() const { return peak_; }

 private:
  struct Sample {
    absl::Time time;
    int64_t kib;
  };

  std::deque<Sample> recent_;
  std::vector<int64_t> held_;
  std::vector<int64_t> peak_;
};

}  // namespace snug::test
