#include "libs/resources/quantity.h"

#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <ostream>
#include <ranges>

#include <absl/strings/escaping.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_format.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"

namespace snug {
namespace {

constexpr int64_t kNanosPerMilli = 1'000'000;
constexpr int kNanoDigits = 9;
constexpr int64_t kLargestUnits = std::numeric_limits<int64_t>::max();

// Indexed by the power of 1024, and by the power of 1000 above a nano-unit.
constexpr std::array<absl::string_view, 7> kBinarySuffixes{"", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei"};
constexpr std::array<absl::string_view, 10> kDecimalSuffixes{"n", "u", "m", "",  "k",
                                                             "M", "G", "T", "P", "E"};

struct Suffix {
  Notation notation = Notation::kDecimal;
  int64_t power_of_10 = 0;
  int64_t power_of_1024 = 0;
};

absl::string_view ConsumeDigits(absl::string_view& text) {
  const absl::string_view digits = text.substr(0, text.find_first_not_of("0123456789"));
  text.remove_prefix(digits.size());
  return digits;
}

// True for a minus sign.
bool ConsumeSign(absl::string_view& text) {
  return !absl::ConsumePrefix(&text, "+") && absl::ConsumePrefix(&text, "-");
}

std::optional<Suffix> ParseSuffix(absl::string_view text, IfHuge if_huge) {
  if (const auto* at = std::ranges::find(kDecimalSuffixes, text); at != kDecimalSuffixes.end()) {
    return Suffix{.power_of_10 = (3 * (at - kDecimalSuffixes.begin())) - kNanoDigits};
  }
  if (const auto* at = std::ranges::find(kBinarySuffixes, text); at != kBinarySuffixes.end()) {
    return Suffix{.notation = Notation::kBinary, .power_of_1024 = at - kBinarySuffixes.begin()};
  }
  if (!absl::ConsumePrefix(&text, "e") && !absl::ConsumePrefix(&text, "E")) return std::nullopt;
  const bool negative = ConsumeSign(text);
  int64_t exponent = 0;
  if (!absl::SimpleAtoi(absl::StrCat(negative ? "-" : "", ConsumeDigits(text)), &exponent) ||
      !text.empty())
    return std::nullopt;
  // Kubernetes keeps only 32 bits of it, so it stores 1e4294967296 and takes that for 1.
  const auto kept = static_cast<int32_t>(exponent);
  if (kept != exponent && if_huge == IfHuge::kRefuse) return std::nullopt;
  return Suffix{.notation = Notation::kExponent, .power_of_10 = kept};
}

// Long multiplication, because a mantissa may have any number of digits.
void MultiplyBy1024(std::string& digits) {
  int carry = 0;
  for (char& digit : std::views::reverse(digits)) {
    carry += (digit - '0') * 1024;
    digit = static_cast<char>('0' + (carry % 10));
    carry /= 10;
  }
  if (carry > 0) digits.insert(0, std::to_string(carry));
}

// digits * 10^shift, rounded up; nothing if that is above `largest`.
std::optional<absl::int128> Shift(absl::string_view digits, int64_t shift, absl::int128 largest) {
  digits.remove_prefix(std::min(digits.find_first_not_of('0'), digits.size()));
  if (digits.empty()) return 0;
  const auto whole = static_cast<size_t>(std::max<int64_t>(0, std::ssize(digits) + shift));
  absl::int128 value = 0;
  for (size_t i = 0; i < whole && value <= largest; ++i) {
    value = value * 10 + (i < digits.size() ? digits[i] - '0' : 0);
  }
  if (digits.find_first_not_of('0', whole) != absl::string_view::npos) ++value;
  if (value > largest) return std::nullopt;
  return value;
}

int64_t DivideAwayFromZero(absl::int128 value, int64_t divisor) {
  return Saturate((value + (value < 0 ? 1 - divisor : divisor - 1)) / divisor);
}

// Divides `mantissa` by `base` as often as that is exact, at most `most` times, and counts.
size_t RemoveFactors(absl::int128& mantissa, int base, size_t most) {
  size_t count = 0;
  for (; count < most && mantissa % base == 0; ++count) mantissa /= base;
  return count;
}

}  // namespace

absl::StatusOr<Quantity> Quantity::Parse(absl::string_view text, IfHuge if_huge) {
  constexpr size_t kLongestQuoted = 64;
  // Escaped, as errors travel in messages that take only whole UTF-8 characters.
  const auto quoted = [start = text.substr(0, kLongestQuoted)] { return absl::CEscape(start); };
  const bool negative = ConsumeSign(text);
  const absl::string_view whole = ConsumeDigits(text);
  const absl::string_view fraction = absl::ConsumePrefix(&text, ".") ? ConsumeDigits(text) : "";
  const std::optional<Suffix> suffix = ParseSuffix(text, if_huge);
  std::string digits = absl::StrCat(whole, fraction);
  if (digits.empty() || !suffix) {
    return Invalid("\"", quoted(), "\" is not a quantity such as 250m or 128Mi");
  }

  for (int64_t i = 0; i < suffix->power_of_1024; ++i) MultiplyBy1024(digits);
  const absl::int128 largest = Largest().nanos();
  const std::optional<absl::int128> nanos =
      Shift(digits, suffix->power_of_10 + kNanoDigits - std::ssize(fraction), largest);
  if (!nanos && suffix->notation != Notation::kBinary) {
    if (if_huge == IfHuge::kSaturate) return negative ? Quantity() - Largest() : Largest();
    return Invalid("the quantity \"", quoted(), "\" is beyond 2^63-1");
  }
  return FromNanos(nanos.value_or(largest) * (negative ? -1 : 1), suffix->notation);
}

Quantity Quantity::FromNanos(absl::int128 nanos, Notation notation) {
  Quantity quantity;
  quantity.nanos_ = nanos;
  quantity.notation_ = notation;
  return quantity;
}

Quantity Quantity::FromMillis(int64_t millis) {
  return FromNanos(absl::int128(millis) * kNanosPerMilli, Notation::kDecimal);
}

Quantity Quantity::FromUnits(int64_t units, Notation notation) {
  return FromNanos(absl::int128(units) * kNanosPerUnit, notation);
}

Quantity Quantity::Largest() { return FromUnits(kLargestUnits, Notation::kDecimal); }

int64_t Quantity::Millis() const { return DivideAwayFromZero(nanos_, kNanosPerMilli); }
int64_t Quantity::Units() const { return DivideAwayFromZero(nanos_, kNanosPerUnit); }
Quantity Quantity::AsStored() const {
  return nanos_ % kNanosPerMilli == 0 ? *this : FromMillis(Millis());
}
double Quantity::ToDouble() const { return static_cast<double>(nanos_) / kNanosPerUnit; }

std::string Quantity::ToString() const {
  if (IsZero()) return "0";
  absl::int128 mantissa = nanos_ / kNanosPerUnit;
  if (notation_ == Notation::kBinary && nanos_ % kNanosPerUnit == 0 &&
      (mantissa >= 1024 || mantissa <= -1024)) {
    const size_t power = RemoveFactors(mantissa, 1024, kBinarySuffixes.size() - 1);
    return absl::StrFormat("%d%s", mantissa, kBinarySuffixes.at(power));
  }
  mantissa = nanos_;
  const size_t power = RemoveFactors(mantissa, 1000, kDecimalSuffixes.size() - 1);
  const int exponent = (3 * static_cast<int>(power)) - kNanoDigits;
  if (notation_ == Notation::kExponent && exponent != 0) {
    return absl::StrFormat("%de%d", mantissa, exponent);
  }
  return absl::StrFormat("%d%s", mantissa, kDecimalSuffixes.at(power));
}

Quantity& Quantity::operator+=(const Quantity& other) {
  if (IsZero()) notation_ = other.notation_;
  nanos_ += other.nanos_;
  return *this;
}

std::ostream& operator<<(std::ostream& out, const Quantity& quantity) {
  return out << quantity.ToString();
}

int64_t Saturate(absl::int128 value) {
  return static_cast<int64_t>(std::clamp<absl::int128>(value, -kLargestUnits, kLargestUnits));
}

}  // namespace snug
