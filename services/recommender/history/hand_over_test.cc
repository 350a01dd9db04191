#include "services/recommender/history/hand_over.h"

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "libs/os/wakeup.h"
#include "libs/telemetry/log.h"

namespace snug::test {
namespace {

using recommender::History;
using recommender::SaveAll;

class HandOverTest : public testing::Test {
 protected:
  HandOverTest() {
    log::Configure("test", log::Level::kError, log::Format::kText);
    for (int i = 0; i < 10'000; ++i)
      histories.FindOrAdd({.ns = i < 100 ? "busy" : "shop", .name = absl::StrCat(i)});
  }

  const forecast::Settings flags;
  recommender::Histories histories{flags};
  std::atomic<int> calls = 0;
};

TEST_F(HandOverTest, SavesAllThoughSomeAreThrottledAtFirst) {
  const auto save = [&](History& /*history*/, const std::stop_token& /*stop*/) {
    return ++calls <= 100 ? absl::UnavailableError("HTTP 429") : absl::OkStatus();
  };
  EXPECT_EQ(SaveAll(histories.In(""), save, absl::Hours(1), {}), 0);
  EXPECT_EQ(calls, 10'100);
}

TEST_F(HandOverTest, ARefusalIsNotTriedAgain) {
  const auto save = [&](History& history, const std::stop_token& /*stop*/) {
    ++calls;
    return history.key().ns == "busy" ? absl::PermissionDeniedError("it is being terminated")
                                      : absl::OkStatus();
  };
  EXPECT_EQ(SaveAll(histories.In(""), save, absl::Hours(1), {}), 100);
  EXPECT_EQ(calls, 10'000);
}

TEST_F(HandOverTest, EndsWhenNothingGetsThroughOrTheLeaseIsLost) {
  const auto hang = [](History& /*history*/, const std::stop_token& stop) {
    os::Sleep(absl::Hours(1), stop);
    return absl::CancelledError("interrupted");
  };
  EXPECT_EQ(SaveAll(histories.In(""), hang, absl::Milliseconds(1), {}), 10'000);
  const std::stop_source lost;
  lost.request_stop();
  EXPECT_EQ(SaveAll(histories.In(""), hang, absl::Hours(1), lost.get_token()), 10'000);
}

}  // namespace
}  // namespace snug::test
