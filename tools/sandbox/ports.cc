#include "tools/sandbox/ports.h"

#include <netinet/in.h>
#include <sys/socket.h>

#include <random>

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
    os::Descriptor probe(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
    const sockaddr_in address{
        .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    if (bind(probe.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0)
      continue;
    // Set only now: a server, which sets it too, can then bind, while another probe still cannot.
    const int on = 1;
    setsockopt(probe.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof(on));
    held_.push_back(std::move(probe));
    break;
  }
  // If none was free, the server that gets this one says so.
  return port;
}

}  // namespace snug::sandbox
