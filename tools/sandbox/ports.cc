#include "tools/sandbox/ports.h"

#include <random>

#include "libs/os/listener.h"

namespace snug::sandbox {

uint16_t Ports::Reserve() {
  constexpr int kMostAttempts = 1000;
  // Below the ephemeral range, so that no outgoing connection takes a port while its server is
  // down.
  std::uniform_int_distribution<uint16_t> candidates(20'000, 32'000);
  std::random_device random;
  uint16_t port = 0;
  for (int attempt = 0; attempt < kMostAttempts; ++attempt) {
    port = candidates(random);
    absl::StatusOr<os::BoundSocket> probe =
        os::Bind({.host = "127.0.0.1", .port = port}, os::PortUse::kReserve);
    if (!probe.ok()) continue;
    held_.push_back(std::move(probe->descriptor));
    break;
  }
  // If none was free, the server that gets this one says so.
  return port;
}

}  // namespace snug::sandbox
