#include "libs/bus/backlog.h"

#include <gtest/gtest.h>

namespace snug::bus {
namespace {

Instant At(uint64_t second) { return Instant(absl::Seconds(second)); }

TEST(BacklogTest, AMessageIsOfAnyAgeUntilAPingIsAnswered) {
  Backlog backlog;
  backlog.NoteHandled();
  EXPECT_EQ(backlog.published_after(), Instant());
  backlog.NotePing(At(7), 1);
  EXPECT_EQ(backlog.published_after(), At(7));
}

TEST(BacklogTest, EachWaitingMessageIsAsOldAsTheLastPingBeforeIt) {
  // One arrives every five seconds, and none is handled for a minute.
  Backlog backlog;
  for (uint64_t second = 0; second < 60; ++second) backlog.NotePing(At(second), second / 5);
  for (uint64_t message = 0; message < 12; ++message) {
    EXPECT_EQ(backlog.published_after(), At((5 * message) + 4));
    backlog.NoteHandled();
  }
}

}  // namespace
}  // namespace snug::bus
