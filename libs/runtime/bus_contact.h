#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "libs/base/time.h"

namespace snug::runtime {

// What a replica says of the bus on its Lease.
enum class BusState : uint8_t {
  kLost,
  kConnected,
  // It leaves its share to its peers.
  kStandingAside,
};

// Decides when a replica that has lost the bus stands aside, and when it is back. No I/O.
//
// It stands aside only for a peer that renews its Lease twice as connected meanwhile. So nothing
// moves when NATS itself fails or returns, which the replicas notice at different moments.
class BusContact {
 public:
  static constexpr absl::Duration kLostAfter = absl::Seconds(3);
  // Just under the time between two renewals.
  static constexpr absl::Duration kPeerConnectedFor = absl::Seconds(4);
  // So that a link which comes and goes does not move the share each time.
  static constexpr absl::Duration kBackAfter = absl::Seconds(5);

  // A replica that starts without the bus takes no share from one that has it.
  BusContact(bool connected, Instant now)
      : answered_at_(connected ? now : Instant()), standing_aside_(!connected) {}

  void NoteAnswer(Instant now);
  // A peer's Lease has changed. One that is gone counts as kLost.
  void NotePeer(const std::string& name, BusState state, Instant now);

  BusState State(Instant now) const;

 private:
  bool IsLost(Instant now) const { return now - answered_at_ >= kLostAfter; }

  Instant answered_at_;
  Instant answering_since_;
  bool standing_aside_;
  // Only counted while this replica has no answer.
  std::map<std::string, Instant> peers_connected_since_;
};

}  // namespace snug::runtime
