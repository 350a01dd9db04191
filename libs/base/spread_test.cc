#include "libs/base/spread.h"

#include <array>

#include <gmock/gmock.h>

namespace snug::test {
namespace {

constexpr absl::Duration kPeriod = absl::Minutes(10);
constexpr absl::Time kStart = absl::FromUnixSeconds(1'700'000'000);

TEST(SpreadTest, ATurnComesOncePerPeriodWheneverItIsAskedFor) {
  const absl::Time turn = kStart + UntilSlotOf("shop/web", kPeriod, kStart);
  EXPECT_GT(turn, kStart);
  EXPECT_LE(turn, kStart + kPeriod);
  EXPECT_EQ(UntilSlotOf("shop/web", kPeriod, turn - absl::Seconds(1)), absl::Seconds(1));
  EXPECT_EQ(UntilSlotOf("shop/web", kPeriod, turn), kPeriod);
}

TEST(SpreadTest, NamesThatBeginTogetherTakeTurnsAllOverThePeriod) {
  std::array<int, 10> by_minute{};
  for (int i = 0; i < 10'000; ++i) {
    const absl::Duration wait = UntilSlotOf("shop/web-" + std::to_string(i), kPeriod, kStart);
    ++by_minute.at(static_cast<size_t>(absl::ToInt64Minutes(kPeriod - wait)));
  }
  EXPECT_THAT(by_minute, testing::Each(testing::AllOf(testing::Gt(900), testing::Lt(1100))));
}

TEST(SpreadTest, ThePaceQuickensOnlyToEndInTime) {
  const auto pace = [](int64_t count) {
    return PaceOf(count, absl::Milliseconds(1), absl::Seconds(1));
  };
  EXPECT_EQ(pace(0), absl::Milliseconds(1));
  EXPECT_EQ(pace(1000), absl::Milliseconds(1));
  EXPECT_EQ(pace(4000), absl::Microseconds(250));
}

}  // namespace
}  // namespace snug::test
