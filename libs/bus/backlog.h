#pragma once

#include <cstdint>
#include <deque>

#include "libs/base/time.h"

namespace snug::bus {

// Tells how old the messages of one subscription can be when their handler gets them. They may have
// waited in the server, in the network or behind other handlers. No I/O.
//
// The answer to a ping comes after all that the server had for this client when it was asked. So a
// message that had not arrived by then was published later.
class Backlog {
 public:
  // `arrived` counts the subscription's messages so far, handled or not.
  void NotePing(Instant asked, uint64_t arrived) {
    if (!pings_.empty() && pings_.back().arrived == arrived) pings_.pop_back();
    pings_.push_back({.asked = asked, .arrived = arrived});
    Advance();
  }

  void NoteHandled() {
    ++handled_;
    Advance();
  }

  // Every message that has yet to be handled was published after this.
  Instant published_after() const { return published_after_; }

 private:
  struct Ping {
    Instant asked;
    uint64_t arrived;
  };

  void Advance() {
    for (; !pings_.empty() && pings_.front().arrived <= handled_; pings_.pop_front())
      published_after_ = pings_.front().asked;
  }

  std::deque<Ping> pings_;
  uint64_t handled_ = 0;
  Instant published_after_;
};

}  // namespace snug::bus
