#include "libs/base/address.h"

#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

TEST(AddressTest, ReadsWhatItPrints) {
  for (const char* text : {"localhost:80", ":0", "[::1]:65535", "127.0.0.1:9810"}) {
    EXPECT_EQ(Must(ParseAddress(text)).ToString(), text);
  }
  EXPECT_EQ(Must(ParseAddress("[::1]:1")).host, "::1");
}

TEST(AddressTest, NamesWhatIsWrong) {
  for (const char* text : {"", "8080", "::1:80", "http://host:80", "a b:80"}) {
    EXPECT_THAT(ErrorOf(ParseAddress(text)), HasSubstr("host:port")) << text;
  }
  for (const char* text : {"host:", "host:65536", "host:-1", "host:http"}) {
    EXPECT_THAT(ErrorOf(ParseAddress(text)), HasSubstr("0 to 65535")) << text;
  }
}

}  // namespace
}  // namespace snug::test
