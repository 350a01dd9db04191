#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <optional>

#include "libs/base/time.h"

namespace snug::kube {

// Tells how far a watch is behind, though events carry no time. No I/O.
//
// A watch that waits for data is current, unless the backlog is in the server or the network. So
// while events keep coming, the server is asked for its revision now and then. A watch that has
// reached that revision has all that happened before the question.
class WatchLag {
 public:
  static constexpr absl::Duration kAskEvery = absl::Seconds(3);
  // A server that has a backlog does not pause for this long.
  static constexpr absl::Duration kQuietAfter = absl::Seconds(1);

  // When the copy was last known to be current. No value means now.
  std::optional<Instant> behind_since() const { return behind_since_; }
  bool ShouldAsk(Instant now) const { return now >= ask_at_; }

  void Resume(Instant current_at) {
    behind_since_ = current_at;
    waiting_since_.reset();
  }

  // All that has arrived is handled.
  void NoteWaiting(Instant now) {
    waiting_since_ = waiting_since_.value_or(now);
    if (now - *waiting_since_ >= kQuietAfter) {
      unreached_.clear();
      ask_at_ = now + kAskEvery;
    }
    if (unreached_.empty()) behind_since_.reset();
  }

  // Before it is handled.
  void NoteData(Instant now) {
    if (waiting_since_) NoteWaiting(now);
    waiting_since_.reset();
    behind_since_ = behind_since_.value_or(now);
  }

  // No revision means that the server did not answer.
  void NoteAnswer(std::optional<uint64_t> revision, Instant asked_at) {
    ask_at_ = asked_at + kAskEvery;
    if (revision) unreached_.push_back({.revision = *revision, .asked_at = asked_at});
  }

  void NoteHandled(uint64_t revision) {
    for (; !unreached_.empty() && unreached_.front().revision <= revision; unreached_.pop_front())
      behind_since_ = std::max(behind_since_, std::optional(unreached_.front().asked_at));
  }

 private:
  struct Answer {
    uint64_t revision = 0;
    Instant asked_at;
  };

  std::optional<Instant> behind_since_ = Instant();
  std::optional<Instant> waiting_since_;
  Instant ask_at_;
  std::deque<Answer> unreached_;
};

}  // namespace snug::kube
