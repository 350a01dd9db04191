#include "integration-tests/faults/relay.h"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/socket.h>

#include <array>
#include <functional>
#include <vector>

#include "libs/os/wakeup.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

constexpr int kPollMillis = 50;

// Invalid if nothing listens there.
os::Descriptor Connect(uint16_t port) {
  os::Descriptor server(socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0));
  const int on = 1;
  setsockopt(server.get(), IPPROTO_TCP, TCP_NODELAY, &on, sizeof(on));
  const sockaddr_in address{
      .sin_family = AF_INET, .sin_port = htons(port), .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (connect(server.get(), reinterpret_cast<const sockaddr*>(&address), sizeof(address)) != 0)
    return os::Descriptor();
  return server;
}

// False once either end has closed.
bool PassOn(const pollfd& from, const pollfd& to) {
  if (from.revents == 0) return true;
  std::array<char, 16'384> bytes{};
  const ssize_t count = recv(from.fd, bytes.data(), bytes.size(), 0);
  return count > 0 && send(to.fd, bytes.data(), static_cast<size_t>(count), MSG_NOSIGNAL) == count;
}

}  // namespace

Relay::Relay(uint16_t target_port)
    : target_port_(target_port),
      listener_(Must(os::Listener::Open({.host = "127.0.0.1", .port = port_}))),
      accepting_(std::bind_front(&Relay::Accept, this)) {}

void Relay::Accept(const std::stop_token& stop) {
  std::vector<std::jthread> connections;
  for (os::Descriptor client; (client = listener_.Accept(stop)).valid();)
    connections.emplace_back(&Relay::Carry, this, std::exchange(client, os::Descriptor()), stop);
}

void Relay::Carry(const os::Descriptor& client, const std::stop_token& stop) const {
  // So that a send takes all its bytes.
  fcntl(client.get(), F_SETFL, 0);
  const os::Descriptor server = Connect(target_port_);
  while (server.valid() && !stop.stop_requested()) {
    if (cut_) {
      os::Sleep(absl::Milliseconds(kPollMillis), stop);
      continue;
    }
    std::array<pollfd, 2> ends{
        {{.fd = client.get(), .events = POLLIN}, {.fd = server.get(), .events = POLLIN}}};
    poll(ends.data(), ends.size(), kPollMillis);
    if (!PassOn(ends[0], ends[1]) || !PassOn(ends[1], ends[0])) return;
  }
}

}  // namespace snug::test
