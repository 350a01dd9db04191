#include "libs/os/listener.h"

#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>

#include <map>
#include <utility>

#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>

#include "libs/base/status.h"
#include "libs/os/wakeup.h"

namespace snug::os {
namespace {

namespace asio = boost::asio;
using asio::ip::tcp;
using ErrorCode = boost::system::error_code;

ino_t InodeOf(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 && S_ISSOCK(status.st_mode) ? status.st_ino : 0;
}

// Throws on failure.
void OpenAndBind(tcp::acceptor& acceptor, const Address& address, PortUse use) {
  ErrorCode no_ipv6;
  tcp::endpoint endpoint(tcp::v6(), address.port);
  if (address.host.empty()) no_ipv6 = acceptor.open(tcp::v6(), no_ipv6);
  if (!acceptor.is_open()) {
    endpoint =
        *tcp::resolver(acceptor.get_executor())
             .resolve(address.host.empty() ? "0.0.0.0" : address.host, std::to_string(address.port))
             .begin();
    acceptor.open(endpoint.protocol());
  }
  // Asio has no name for this option.
  const int share = use == PortUse::kShare ? 1 : 0;
  setsockopt(acceptor.native_handle(), SOL_SOCKET, SO_REUSEPORT, &share, sizeof(share));
  // A reservation allows reuse only once it is bound. A server, which allows it from the start, can
  // then bind the port, and another reservation cannot.
  acceptor.set_option(tcp::acceptor::reuse_address(use != PortUse::kReserve));
  acceptor.bind(endpoint);
  acceptor.set_option(tcp::acceptor::reuse_address(true));
}

absl::Status CannotListen(const Address& address, const boost::system::system_error& failure) {
  return Invalid("cannot listen on ", address.ToString(), ": ", failure.code().message());
}

}  // namespace

absl::StatusOr<BoundSocket> Bind(const Address& address, PortUse use) {
  try {
    asio::io_context context;
    tcp::acceptor acceptor(context);
    OpenAndBind(acceptor, address, use);
    const bool is_ipv6 = acceptor.local_endpoint().address().is_v6();
    return BoundSocket{.descriptor = Descriptor(acceptor.release()), .is_ipv6 = is_ipv6};
  } catch (const boost::system::system_error& failure) {
    return CannotListen(address, failure);
  }
}

struct Listener::State {
  asio::io_context context;
  tcp::acceptor acceptor{context};
  // The inode tells a socket from a later file with the same descriptor.
  std::map<int, ino_t> accepted;
};

Listener::Listener(std::unique_ptr<State> state) : state_(std::move(state)) {}
Listener::Listener(Listener&& other) noexcept = default;
Listener::~Listener() = default;

absl::StatusOr<Listener> Listener::Open(const Address& address) {
  try {
    auto state = std::make_unique<State>();
    OpenAndBind(state->acceptor, address, PortUse::kServe);
    state->acceptor.listen();
    return Listener(std::move(state));
  } catch (const boost::system::system_error& failure) {
    return CannotListen(address, failure);
  }
}

Descriptor Listener::Accept(const std::stop_token& stop) {
  constexpr absl::Duration kRetry = absl::Milliseconds(100);
  State& state = *state_;
  const std::stop_callback interrupt(
      stop, [&state] { asio::post(state.context, [&state] { state.acceptor.cancel(); }); });
  while (!stop.stop_requested()) {
    tcp::socket socket(state.context);
    ErrorCode error;
    state.acceptor.async_accept(socket, [&error](const ErrorCode& result) { error = result; });
    state.context.restart();
    state.context.run();
    if (!error) error = socket.non_blocking(true, error);
    if (!error) error = socket.set_option(tcp::no_delay(true), error);
    if (!error) {
      state.accepted[socket.native_handle()] = InodeOf(socket.native_handle());
      return Descriptor(socket.release());
    }
    // The process is out of descriptors, most likely.
    if (error != asio::error::operation_aborted) Sleep(kRetry, stop);
  }
  return Descriptor();
}

bool Listener::HasMoreOpenThan(size_t most) {
  std::map<int, ino_t>& accepted = state_->accepted;
  if (accepted.size() > most)
    std::erase_if(accepted, [](const auto& entry) { return InodeOf(entry.first) != entry.second; });
  return accepted.size() > most;
}

int Listener::descriptor() const { return state_->acceptor.native_handle(); }

void AllowManyDescriptors() {
  rlimit limit{};
  if (getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace snug::os
