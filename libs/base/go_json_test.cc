#include "libs/base/go_json.h"

#include "libs/testing/status.h"

namespace snug::test {
namespace {

std::string Read(const std::string& value) {
  const JsonDocument list = Must(ParseGoJson(R"({"before": "\\\"é\ud83d\ude00 1e999", "odd": )" +
                                             value + R"(, "after": [-7, 0.5]})"));
  EXPECT_EQ(list["before"].Text(), "\\\"é😀 1e999");
  EXPECT_EQ(list["after"].Dump(), "[-7,0.5]");
  return list["odd"].Dump();
}

TEST(GoJsonTest, ANumberOfAnySizeSpoilsNothingAroundIt) {
  EXPECT_EQ(Read("100000000000000000000"), "1e+20");
  EXPECT_EQ(Read("-100000000000000000000"), "-1e+20");
  EXPECT_EQ(Read("-1e999"), R"("-1e999")");
  EXPECT_EQ(Read(std::string(400, '9')), '"' + std::string(400, '9') + '"');
}

TEST(GoJsonTest, WhatIsNotUnicodeIsReplaced) {
  for (const std::string odd : {R"(\ud800)", R"(\uDFFF)", "\xff", "\x80", "\xe2"}) {
    EXPECT_EQ(Read("\"" + odd + "\""), "\"�\"");
    EXPECT_EQ(Read("\"é" + odd + R"(\u0041")"), "\"é�A\"");
  }
}

TEST(GoJsonTest, RefusesWhatGoDoes) {
  for (const char* text : {"", "{", "-", "1.2.3", "01", "\"", "\"\\", R"("\ud8)", R"("\ud8zz")"})
    EXPECT_THAT(ErrorOf(ParseGoJson(text)), testing::StartsWith("not JSON")) << text;
}

}  // namespace
}  // namespace snug::test
