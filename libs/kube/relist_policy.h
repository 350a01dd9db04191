#pragma once

#include "libs/base/time.h"

namespace snug::kube {

// Decides whether a watch that has ended is resumed, or followed by a new list. No I/O.
//
// After etcd is restored, the API server accepts a watch from a revision that it does not have, and
// stays silent. Once its revision has passed that one again, no call can tell the two histories
// apart. So every interruption leads to a list.
class RelistPolicy {
 public:
  // A proxy may cut every quiet watch, and a burst makes the server drop a slow one. A list each
  // time would only add to that, so the next is put off for this long.
  static constexpr absl::Duration kLeastPause = absl::Minutes(10);

  struct WatchEnd {
    // The server ended it at the time that was asked for.
    bool on_time = false;
    // The server answered right afterwards, and its revision was not behind.
    bool server_has_revision = false;
  };

  // Assumes that the caller lists if this is true.
  bool MustList(WatchEnd end, Instant now) {
    interrupted_ = interrupted_ || !end.on_time;
    if (end.server_has_revision) {
      if (!interrupted_ || now < not_before_) return false;
      not_before_ = now + kLeastPause;
    }
    interrupted_ = false;
    return true;
  }

 private:
  bool interrupted_ = false;
  Instant not_before_;
};

}  // namespace snug::kube
