#pragma once

#include <atomic>
#include <cstdint>
#include <thread>

#include "libs/os/listener.h"
#include "tools/sandbox/ports.h"

namespace snug::test {

// Passes TCP connections on to another loopback port. While it is cut, nothing gets through and
// nothing is refused, as in a network that drops packets.
class Relay {
 public:
  explicit Relay(uint16_t target_port);

  uint16_t port() const { return port_; }
  void Cut() { cut_ = true; }
  void Mend() { cut_ = false; }

 private:
  void Accept(const std::stop_token& stop);
  void Carry(const os::Descriptor& client, const std::stop_token& stop) const;

  const uint16_t target_port_;
  sandbox::Ports ports_;
  const uint16_t port_ = ports_.Reserve();
  os::Listener listener_;
  std::atomic<bool> cut_ = false;
  std::jthread accepting_;
};

}  // namespace snug::test
