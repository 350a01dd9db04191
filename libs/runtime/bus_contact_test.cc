#include "libs/runtime/bus_contact.h"

#include <vector>

#include <gtest/gtest.h>

namespace snug::runtime {
namespace {

Instant At(int second) { return Instant(absl::Seconds(second)); }

// When a replica has no bus: from the first second until just before the last.
struct Outage {
  int from = 0;
  int until = 0;
};

// The seconds at which the first of two replicas stands aside. Each asks the bus every second, and
// the second renews its Lease every five, at `phase`.
std::vector<int> SecondsAside(Outage own, Outage peers, int phase) {
  BusContact self(true, At(0));
  BusContact peer(true, At(0));
  std::vector<int> aside;
  for (int second = 0; second < 200; ++second) {
    if (second < own.from || second >= own.until) self.NoteAnswer(At(second));
    if (second < peers.from || second >= peers.until) peer.NoteAnswer(At(second));
    if (second % 5 == phase) self.NotePeer("peer", peer.State(At(second)), At(second));
    if (self.State(At(second)) == BusState::kStandingAside) aside.push_back(second);
  }
  return aside;
}

TEST(BusContactTest, StandsAsideForAPeerThatHasTheBusAndComesBack) {
  for (int phase = 0; phase < 5; ++phase) {
    const std::vector<int> aside = SecondsAside({10, 100}, {}, phase);
    ASSERT_FALSE(aside.empty()) << phase;
    EXPECT_LE(aside.front(), 10 + 12) << phase;
    EXPECT_EQ(aside.back(), 100 + 4) << phase;
  }
}

TEST(BusContactTest, NothingMovesInAShortOutageOrOneThatAllShare) {
  for (int phase = 0; phase < 5; ++phase) {
    EXPECT_TRUE(SecondsAside({10, 17}, {}, phase).empty()) << phase;
    EXPECT_TRUE(SecondsAside({10, 100}, {14, 96}, phase).empty()) << phase;
  }
}

TEST(BusContactTest, APeerThatIsSilentGoneOrAsideIsNoReason) {
  BusContact contact(true, At(0));
  contact.NotePeer("frozen", BusState::kConnected, At(10));
  contact.NotePeer("restarted", BusState::kConnected, At(10));
  contact.NotePeer("restarted", BusState::kLost, At(11));
  contact.NotePeer("restarted", BusState::kConnected, At(20));
  for (const int second : {10, 20}) contact.NotePeer("aside", BusState::kStandingAside, At(second));
  EXPECT_EQ(contact.State(At(100)), BusState::kLost);
}

TEST(BusContactTest, StartsAsideWithoutTheBusAndStaysSoWhileItComesAndGoes) {
  BusContact contact(false, At(0));
  for (const int second : {1, 2, 3, 10, 11, 12, 13, 14}) contact.NoteAnswer(At(second));
  EXPECT_EQ(contact.State(At(14)), BusState::kStandingAside);
  contact.NoteAnswer(At(15));
  EXPECT_EQ(contact.State(At(15)), BusState::kConnected);
}

}  // namespace
}  // namespace snug::runtime
