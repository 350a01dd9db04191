#include "libs/runtime/cluster_clock.h"

#include <absl/strings/substitute.h>
#include <gmock/gmock.h>

#include "libs/telemetry/log.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using runtime::ClusterClock;

constexpr absl::Duration kNineDays = absl::Hours(9 * 24);

// The clocks of this machine, the API server and a peer, each off the true time by so much.
struct Clocks final : Clock, kube::Reader {
  absl::Time Now() const override { return truth.Now() + own; }
  Instant Monotonic() const override { return truth.Monotonic(); }

  absl::StatusOr<JsonDocument> FetchIfExists(const std::string& /*path*/,
                                             const std::stop_token& /*stop*/) override {
    constexpr absl::string_view kLeases = R"({"items": [
      {"metadata": {"name": "peer"}, "spec": {"renewTime": "$2"}},
      {"metadata": {"name": "own", "managedFields": [{"time": "$1"}]}, "spec": {"renewTime": "$0"}}]})";
    const absl::Time renewed = truth.Now() - lease_age;
    return JsonDocument::Parse(absl::Substitute(kLeases, FormatMicros(renewed + own),
                                                FormatSeconds(renewed + server),
                                                FormatMicros(renewed + peer)));
  }

  FakeClock truth{kNow};
  absl::Duration own;
  absl::Duration server;
  absl::Duration peer;
  absl::Duration lease_age = absl::Seconds(4);
};

class ClusterClockTest : public testing::TestWithParam<absl::Duration> {
 protected:
  ClusterClockTest() { log::Configure("test", log::Level::kError, log::Format::kText); }

  ClusterClock& Start() {
    clock = std::make_unique<ClusterClock>(clocks, clocks, ObjectKey{"snug-system", "own"});
    Must(clock->Check({}));
    return *clock;
  }
  absl::Duration Error() const { return clock->Now() - clocks.truth.Now(); }
  // With a check after each minute. Returns the largest error.
  absl::Duration WorstErrorIn(int minutes) {
    absl::Duration worst = absl::AbsDuration(Error());
    for (int minute = 0; minute < minutes; ++minute) {
      clocks.truth.Advance(absl::Minutes(1));
      Must(clock->Check({}));
      worst = std::max(worst, absl::AbsDuration(Error()));
    }
    return worst;
  }

  Clocks clocks;
  std::unique_ptr<ClusterClock> clock;
};

INSTANTIATE_TEST_SUITE_P(, ClusterClockTest, testing::Values(kNineDays, -kNineDays),
                         [](const auto& each) { return each.index == 0 ? "Ahead" : "Behind"; });

TEST_P(ClusterClockTest, NoSingleClockMovesItHoweverLongThatIsWrong) {
  Start();
  for (absl::Duration* wrong : {&clocks.own, &clocks.server, &clocks.peer}) {
    *wrong = GetParam();
    EXPECT_EQ(WorstErrorIn(60), absl::ZeroDuration());
    *wrong = absl::ZeroDuration();
    EXPECT_EQ(WorstErrorIn(1), absl::ZeroDuration());
  }
}

TEST_P(ClusterClockTest, AStartWithAWrongClockTakesTheServersTime) {
  clocks.own = GetParam();
  Start();
  EXPECT_EQ(WorstErrorIn(60), absl::ZeroDuration());
  clocks.own = absl::ZeroDuration();
  EXPECT_EQ(WorstErrorIn(10), absl::ZeroDuration());
}

TEST_P(ClusterClockTest, AStartIsNeverAheadEvenIfAPeerSharesTheWrongClock) {
  clocks.own = clocks.peer = GetParam();
  Start();
  EXPECT_LE(Error(), absl::ZeroDuration());
  clocks.own = clocks.peer = absl::ZeroDuration();
  WorstErrorIn(6);
  EXPECT_EQ(Error(), absl::ZeroDuration());

  clocks.server = GetParam();
  Start();
  EXPECT_LE(Error(), absl::ZeroDuration());
}

TEST_P(ClusterClockTest, AJumpOfAllClocksIsFollowedOnlyIfItLasts) {
  Start();
  for (int jump = 0; jump < 2; ++jump) {
    clocks.own = clocks.server = clocks.peer = absl::ZeroDuration();
    EXPECT_EQ(WorstErrorIn(1), absl::ZeroDuration());
    clocks.own = clocks.server = clocks.peer = GetParam();
    EXPECT_EQ(WorstErrorIn(5), absl::ZeroDuration());
  }
  WorstErrorIn(1);
  EXPECT_EQ(Error(), GetParam());
}

TEST_P(ClusterClockTest, ALeaseThatAnEarlierProcessLeftTellsNothing) {
  Start();
  clocks.lease_age = GetParam();
  EXPECT_TRUE(absl::IsUnavailable(clock->Check({})));
}

}  // namespace
}  // namespace snug::test
