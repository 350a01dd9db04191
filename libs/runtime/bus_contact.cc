#include "libs/runtime/bus_contact.h"

namespace snug::runtime {

void BusContact::NoteAnswer(Instant now) {
  if (IsLost(now)) answering_since_ = now;
  answered_at_ = now;
  peers_connected_since_.clear();
  if (now - answering_since_ >= kBackAfter) standing_aside_ = false;
}

void BusContact::NotePeer(const std::string& name, BusState state, Instant now) {
  if (state != BusState::kConnected || !IsLost(now)) {
    peers_connected_since_.erase(name);
    return;
  }
  const Instant since = peers_connected_since_.try_emplace(name, now).first->second;
  if (now - since >= kPeerConnectedFor) standing_aside_ = true;
}

BusState BusContact::State(Instant now) const {
  if (standing_aside_) return BusState::kStandingAside;
  return IsLost(now) ? BusState::kLost : BusState::kConnected;
}

}  // namespace snug::runtime
