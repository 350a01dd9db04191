#include "libs/base/backoff.h"

#include <gmock/gmock.h>

namespace snug::test {
namespace {

auto Near(int seconds) {
  return testing::AllOf(testing::Ge(absl::Seconds(seconds) * 0.75),
                        testing::Le(absl::Seconds(seconds)));
}

TEST(BackoffTest, DoublesUpToTheLongestAndStartsOver) {
  Backoff backoff(absl::Seconds(1), absl::Seconds(5));
  for (const int seconds : {1, 2, 4, 5, 5}) EXPECT_THAT(backoff.Next(), Near(seconds));
  backoff.Reset();
  EXPECT_THAT(backoff.Next(), Near(1));
}

}  // namespace
}  // namespace snug::test
