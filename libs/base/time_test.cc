#include "libs/base/time.h"

#include <absl/strings/str_cat.h>

#include "libs/testing/property.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

TEST(DurationTest, ReadsGosSyntaxAndNothingElse) {
  EXPECT_EQ(Must(ParseGoDuration("1h30m")), absl::Minutes(90));
  EXPECT_EQ(Must(ParseGoDuration("1.5h")), absl::Minutes(90));
  EXPECT_EQ(Must(ParseGoDuration("0")), absl::ZeroDuration());
  for (const char* text :
       {"", "5", "1d", "-1s", "inf", "1 m", "2562048h", "99999999999999999999s"}) {
    EXPECT_THAT(ErrorOf(ParseGoDuration(text)), testing::HasSubstr("is not a duration")) << text;
  }
}

TEST(DurationPropertyTest, IsTheSumOfItsParts) {
  using Unit = std::pair<const char*, int64_t>;
  EXPECT_TRUE(Holds(3000, [] {
    std::string text;
    int64_t nanos = 0;
    for (int64_t left = Between(1, 4); left > 0; --left) {
      const auto unit = OneOf<Unit>({{"us", 1000},
                                     {"\u00b5s", 1000},
                                     {"ms", 1'000'000},
                                     {"s", 1'000'000'000},
                                     {"m", 60'000'000'000},
                                     {"h", 3'600'000'000'000}});
      const int64_t tenths = Between(0, 9999);
      absl::StrAppend(&text, tenths / 10, ".", tenths % 10, unit.first);
      nanos += tenths * (unit.second / 10);
    }
    RC_ASSERT(absl::ToInt64Nanoseconds(Must(ParseGoDuration(text))) == nanos);
  }));
}

TEST(DurationPropertyTest, WhateverParsesIsInRangeAndPrintsAsTheSameValue) {
  EXPECT_TRUE(Holds(10000, [] {
    std::string text;
    for (int64_t left = Between(0, 6); left > 0; --left)
      text += OneOf({"0", "7", "9999999", ".", "-", "h", "m", "s", "inf", "\xff"});
    if (const auto parsed = ParseGoDuration(text); parsed.ok()) {
      RC_ASSERT(*parsed >= absl::ZeroDuration() && *parsed < absl::InfiniteDuration());
      RC_ASSERT(Must(ParseGoDuration(absl::FormatDuration(*parsed))) == *parsed);
    }
  }));
}

}  // namespace
}  // namespace snug::test
