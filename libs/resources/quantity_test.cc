#include "libs/resources/quantity.h"

#include <limits>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <boost/multiprecision/cpp_int.hpp>

#include "libs/testing/builders.h"
#include "libs/testing/property.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;
using BigInt = boost::multiprecision::number<boost::multiprecision::cpp_int_backend<>,
                                             boost::multiprecision::et_off>;

constexpr int64_t kLargest = std::numeric_limits<int64_t>::max();

TEST(QuantityTest, ParsesAndPrintsAsKubernetesDoes) {
  const struct {
    const char* text;
    const char* printed;
    int64_t units;
    int64_t millis;
  } cases[] = {
      {"0.25", "250m", 1, 250},
      {"0.1m", "100u", 1, 1},
      {"2000M", "2G", 2'000'000'000, 2'000'000'000'000},
      {"12e2", "1200", 1200, 1'200'000},
      {"1e-10", "1e-9", 1, 1},
      {"2.5Gi", "2560Mi", 2'684'354'560, 2'684'354'560'000},
      {"0.1Gi", "107374182400m", 107'374'183, 107'374'182'400},
      {"0.5Ki", "512", 512, 512'000},
      {"2048Mi", "2Gi", 2'147'483'648, 2'147'483'648'000},
      {"9Ei", "9223372036854775807", kLargest, kLargest},
      {"1E", "1E", 1'000'000'000'000'000'000, kLargest},
      {"1E3", "1e3", 1000, 1'000'000},
      {"+5", "5", 5, 5000},
      {"1.", "1", 1, 1000},
      {"-.5", "-500m", -1, -500},
      {"0e2000000000", "0", 0, 0},
      {"1e-2000000000", "1e-9", 1, 1},
  };
  for (const auto& [text, printed, units, millis] : cases) {
    EXPECT_EQ(Q(text).ToString(), printed) << text;
    EXPECT_EQ(Q(text).Units(), units) << text;
    EXPECT_EQ(Q(text).Millis(), millis) << text;
  }
}

TEST(QuantityTest, RefusesOtherText) {
  for (const char* text :
       {"", "1K", "1mi", "1 Gi", "1e1.5", ".", "Mi", "1e", "--1", "1e+-1", " 1"}) {
    EXPECT_THAT(ErrorOf(Quantity::Parse(text)), HasSubstr("is not a quantity")) << text;
  }
  for (const char* text : {"9223372036854775808", "10E", "1e2000000000"}) {
    EXPECT_THAT(ErrorOf(Quantity::Parse(text)), HasSubstr("beyond 2^63-1")) << text;
  }
}

TEST(QuantityTest, CanReadWhateverTheApiServerStores) {
  const auto read = [](const char* text) { return Quantity::Parse(text, IfHuge::kSaturate); };
  for (const char* text : {"9223372036854775808", "10E", "1e30", "1e2000000000"})
    EXPECT_EQ(Must(read(text)).Units(), kLargest) << text;
  EXPECT_EQ(Must(read("-1e30")).Units(), -kLargest);
  EXPECT_EQ(Must(read("1e4294967299")), Q("1k"));
  EXPECT_THAT(ErrorOf(read("2 cores")), HasSubstr("is not a quantity"));
}

TEST(QuantityTest, ASumKeepsTheNotationOfItsFirstNonZeroTerm) {
  EXPECT_EQ((Q("0") + Q("512Mi") + Q("512Mi")).ToString(), "1Gi");
  EXPECT_EQ((Q("1Gi") + Q("512Mi")).ToString(), "1536Mi");
  EXPECT_EQ((Q("500m") + Q("1500m")).ToString(), "2");
  EXPECT_EQ((Q("1k") + Q("1Ki")).ToString(), "2024");
}

std::string Digits(int64_t most) {
  std::string digits;
  for (int64_t left = Between(0, most); left > 0; --left) absl::StrAppend(&digits, Between(0, 9));
  return digits;
}

Quantity AnyQuantity() {
  const absl::int128 scale = OneOf<int64_t>({1, 1'000'000, kNanosPerUnit, kNanosPerUnit << 20});
  return Quantity::FromNanos(Between(-4'000'000'000, 4'000'000'000) * scale,
                             OneOf({Notation::kDecimal, Notation::kBinary, Notation::kExponent}));
}

TEST(QuantityPropertyTest, ParsingAgreesWithArbitraryPrecision) {
  struct Suffix {
    const char* text;
    int tens;
    unsigned twos;
  };
  EXPECT_TRUE(Holds(3000, [] {
    const std::string whole = "0" + Digits(12);
    const std::string fraction = Digits(30);
    const auto suffix = OneOf<Suffix>({{"", 0, 0},
                                       {"n", -9, 0},
                                       {"m", -3, 0},
                                       {"k", 3, 0},
                                       {"T", 12, 0},
                                       {"e-7", -7, 0},
                                       {"E+2", 2, 0},
                                       {"Ki", 0, 10},
                                       {"Gi", 0, 30},
                                       {"Ei", 0, 60}});
    BigInt numerator = 0;
    for (const char digit : whole + fraction) numerator = numerator * 10 + (digit - '0');
    numerator =
        (numerator << suffix.twos) * pow(BigInt(10), static_cast<unsigned>(suffix.tens + 9));
    const BigInt denominator = pow(BigInt(10), static_cast<unsigned>(fraction.size()));
    const BigInt nanos = (numerator + denominator - 1) / denominator;
    const BigInt largest = BigInt(kLargest) * kNanosPerUnit;

    const auto parsed = Quantity::Parse(absl::StrCat(whole, ".", fraction, suffix.text));
    RC_ASSERT(parsed.ok() == (nanos <= largest || suffix.twos > 0));
    if (parsed.ok())
      RC_ASSERT(absl::StrFormat("%d", parsed->nanos()) == std::min(nanos, largest).str());
  }));
}

TEST(QuantityPropertyTest, TextAndMessagesLoseNothing) {
  EXPECT_TRUE(Holds(3000, [] {
    const Quantity quantity = AnyQuantity();
    RC_ASSERT(Q(quantity.ToString()) == quantity);
    RC_ASSERT(FromProto(ToProto(quantity)).ToString() == quantity.ToString());
  }));
}

TEST(QuantityPropertyTest, ArithmeticIsExactAndRoundingGoesAwayFromZero) {
  EXPECT_TRUE(Holds(3000, [] {
    const Quantity a = AnyQuantity();
    const Quantity b = AnyQuantity();
    RC_ASSERT(a + b - b == a);
    RC_ASSERT((a < b) == (b - a).IsPositive());
    const Quantity rounded = Quantity::FromMillis(a.Millis());
    const Quantity excess = a.IsPositive() ? rounded - a : a - rounded;
    RC_ASSERT(excess >= Quantity() && excess < Q("1m"));
  }));
}

TEST(QuantityPropertyTest, WhateverParsesPrintsAsTheSameValue) {
  EXPECT_TRUE(Holds(10000, [] {
    std::string text;
    for (int64_t left = Between(0, 6); left > 0; --left) {
      text += OneOf({'0', '1', '9', '.', '-', '+', 'e', 'E', 'i', 'K', 'M', 'm', ' ', '\0'});
    }
    if (const auto parsed = Quantity::Parse(text); parsed.ok()) {
      RC_ASSERT(Q(parsed->ToString()) == *parsed);
    }
  }));
}

}  // namespace
}  // namespace snug::test
