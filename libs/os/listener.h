#pragma once

#include <cstdint>
#include <memory>
#include <stop_token>

#include "libs/base/address.h"
#include "libs/os/files.h"

namespace snug::os {

enum class PortUse : uint8_t {
  kServe,
  // Other processes may listen on the port too, and the kernel spreads connections among them.
  kShare,
  // Keeps the port for a server that binds it later. Nobody else can reserve it meanwhile.
  kReserve,
};

// A TCP socket that does not listen yet.
struct BoundSocket {
  Descriptor descriptor;
  bool is_ipv6 = false;
};

// An empty host means every interface, with IPv6 if the machine has it.
absl::StatusOr<BoundSocket> Bind(const Address& address, PortUse use);

// A TCP port for a server that takes over accepted sockets and sets no limit on their number.
class Listener {
 public:
  static absl::StatusOr<Listener> Open(const Address& address);
  Listener(Listener&& other) noexcept;
  ~Listener();

  // Waits for a connection, and gives its non-blocking socket to the caller. Invalid after a stop.
  Descriptor Accept(const std::stop_token& stop);
  // Whether more than `most` of the sockets that Accept gave out are still open.
  bool HasMoreOpenThan(size_t most);

  int descriptor() const;

 private:
  struct State;
  explicit Listener(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

// Raises this process's limit on open files as far as it may. Runtimes often set 1,024.
void AllowManyDescriptors();

}  // namespace snug::os
