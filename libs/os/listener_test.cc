#include "libs/os/listener.h"

#include <fcntl.h>

#include <thread>

#include "libs/testing/raw_socket.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

Address AddressOf(int socket) {
  sockaddr_in bound{};
  socklen_t size = sizeof(bound);
  getsockname(socket, reinterpret_cast<sockaddr*>(&bound), &size);
  return {.host = "127.0.0.1", .port = ntohs(bound.sin_port)};
}

class ListenerTest : public testing::Test {
 protected:
  os::Listener listener = Must(os::Listener::Open({.host = "127.0.0.1"}));
  const Address address = AddressOf(listener.descriptor());
};

TEST_F(ListenerTest, GivesOutNonBlockingSocketsAndCountsThoseStillOpen) {
  const RawSocket first(address.port);
  const RawSocket second(address.port);
  const os::Descriptor kept = listener.Accept({});
  os::Descriptor closed = listener.Accept({});
  EXPECT_NE(fcntl(kept.get(), F_GETFL) & O_NONBLOCK, 0);
  Must(kept.WriteAll("hello"));
  EXPECT_EQ(first.Receive(), "hello");

  EXPECT_TRUE(listener.HasMoreOpenThan(1));
  closed = os::Descriptor();
  EXPECT_FALSE(listener.HasMoreOpenThan(1));
}

TEST_F(ListenerTest, AStopEndsOneWaitAndNotTheNext) {
  for (int round = 0; round < 100; ++round) {
    const std::jthread waiting(
        [&](const std::stop_token& stop) { EXPECT_FALSE(listener.Accept(stop).valid()); });
    std::this_thread::yield();
  }
  const RawSocket client(address.port);
  EXPECT_TRUE(listener.Accept({}).valid());
}

TEST_F(ListenerTest, NamesAnAddressThatIsTaken) {
  EXPECT_EQ(ErrorOf(os::Listener::Open(address)),
            "cannot listen on " + address.ToString() + ": Address already in use");
}

TEST(BindTest, AReservedPortAdmitsAServerButNoOtherReservation) {
  const os::BoundSocket held = Must(os::Bind({.host = "127.0.0.1"}, os::PortUse::kReserve));
  const Address address = AddressOf(held.descriptor.get());
  EXPECT_THAT(ErrorOf(os::Bind(address, os::PortUse::kReserve)), HasSubstr("already in use"));
  EXPECT_EQ(ErrorOf(os::Listener::Open(address)), "");
}

}  // namespace
}  // namespace snug::test
