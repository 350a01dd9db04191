#include "libs/forecast/histogram.h"

#include <gmock/gmock.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using forecast::DecayingHistogram;

int64_t Median(const DecayingHistogram& histogram) {
  return static_cast<int64_t>(histogram.Percentile(0.5).value_or(-1));
}

TEST(HistogramTest, AnswersWithTheUpperEdgeOfABucket) {
  DecayingHistogram bytes(1e7, absl::Hours(24));
  EXPECT_EQ(bytes.Percentile(0.5), std::nullopt);
  bytes.Add(1.5e7, 1, kNow);
  EXPECT_EQ(Median(bytes), 20'499'999);
  bytes.Subtract(1.5e7, 1, kNow);
  EXPECT_EQ(bytes.Percentile(0.5), std::nullopt);
}

TEST(HistogramTest, KeepsAHugeValueInTheLastBucket) {
  DecayingHistogram bytes(1e7, absl::Hours(24));
  bytes.Add(9e18, 1, kNow);
  EXPECT_EQ(Median(bytes) / 1'000'000'000, 1021);
}

TEST(HistogramTest, StaysFiniteOverThousandsOfHalfLives) {
  DecayingHistogram bytes(1e7, absl::Hours(24));
  for (int day = 0; day < 3000; ++day) {
    bytes.Add(day < 2990 ? 1e9 : 1.5e7, 1, kNow + absl::Hours(24) * day);
  }
  EXPECT_EQ(Median(bytes), 20'499'999);
}

}  // namespace
}  // namespace snug::test
