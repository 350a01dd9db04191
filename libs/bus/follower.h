#pragma once

#include <cstdint>
#include <deque>

#include "libs/base/backoff.h"
#include "libs/base/time.h"
#include "snug/v1/bus.pb.h"

namespace snug::bus {

// Decides for one reader of one kind when it is in sync and when it must replay. No I/O.
//
// A reader meets each tick twice. It *hears* it outside the stream, which says by the reader's own
// clock how old it is at most, and it *reads* it in the stream, where its digests can be checked.
class Follower {
 public:
  // A view that was last confirmed longer ago than this is stale.
  static constexpr absl::Duration kStaleAfter = absl::Seconds(15);
  // A consumer that delivers nothing for this long, though a tick is waiting, is dead.
  static constexpr absl::Duration kStalledAfter = absl::Seconds(3);

  struct Action {
    uint64_t replay_epoch = 0;  // Zero means carry on.
    bool request_tick = false;
    uint64_t damaged_epoch = 0;
  };

  // True if the tick announces an epoch that is new to this reader.
  bool Hear(const v1::Tick& tick, Instant published_after, Instant now);
  // The consumer has delivered something, whether or not it has been handled yet.
  void NoteProgress(Instant now) { last_progress_ = now; }
  // True if the reader's copy is now known to be right. A tick that has yet to be heard was
  // published after `unheard_after`.
  bool ReadTick(const v1::Tick& tick, bool digests_match, Instant unheard_after);
  // What is being read is no longer of use: the bus was lost, or more partitions are needed.
  void Abandon();

  // Assumes that the caller does what it returns.
  Action Next(Instant now);
  bool InSync(Instant now) const;
  // Since the copy was last known to match the API server; infinite if it never was.
  absl::Duration Lag(Instant now) const { return now - last_confirmed_at_; }

 private:
  struct Heard {
    uint64_t number;
    Instant published_after;
    Instant at;
  };

  struct Reading {
    uint64_t epoch = 0;
    uint64_t last_tick = 0;
    bool ever_matched = false;
    int mismatches = 0;
    Instant confirmed_at;
  };

  bool IsStalled(Instant now) const;

  uint64_t announced_epoch_ = 0;
  Instant announced_at_;
  // Ticks of the announced epoch, oldest first.
  std::deque<Heard> heard_;
  Reading reading_;
  Instant last_confirmed_at_;
  Instant last_progress_;
  Instant replay_not_before_;
  Backoff backoff_{absl::Milliseconds(200), absl::Seconds(5)};
};

}  // namespace snug::bus
