#pragma once

#include <compare>
#include <cstdint>
#include <iosfwd>
#include <string>

#include <absl/numeric/int128.h>
#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace snug {

enum class Notation : uint8_t { kDecimal, kBinary, kExponent };

// What becomes of a number that the API server stores and a Quantity cannot hold, such as 1e30.
enum class IfHuge : uint8_t { kRefuse, kSaturate };

// An exact Kubernetes quantity. It compares by value; the notation only affects how it prints.
class Quantity {
 public:
  Quantity() = default;

  // Rounds anything finer than 10^-9 away from zero. Beyond 2^63-1, a binary value saturates as it
  // does in Kubernetes, and `if_huge` decides on any other.
  static absl::StatusOr<Quantity> Parse(absl::string_view text, IfHuge if_huge = IfHuge::kRefuse);
  static Quantity FromNanos(absl::int128 nanos, Notation notation);
  static Quantity FromMillis(int64_t millis);
  static Quantity FromUnits(int64_t units, Notation notation);
  static Quantity Largest();

  absl::int128 nanos() const { return nanos_; }
  Notation notation() const { return notation_; }
  bool IsZero() const { return nanos_ == 0; }
  bool IsPositive() const { return nanos_ > 0; }

  // Both round away from zero and saturate.
  int64_t Millis() const;
  int64_t Units() const;
  // Rounded away from zero to thousandths, as the API server stores a container's resources.
  Quantity AsStored() const;
  // Inexact: for metrics.
  double ToDouble() const;
  // Kubernetes' canonical spelling.
  std::string ToString() const;

  // A sum keeps the notation of its first term that is not zero.
  Quantity& operator+=(const Quantity& other);
  friend Quantity operator+(Quantity a, const Quantity& b) { return a += b; }
  friend Quantity operator-(Quantity a, const Quantity& b) {
    return a += FromNanos(-b.nanos_, b.notation_);
  }
  friend bool operator==(const Quantity& a, const Quantity& b) { return a.nanos_ == b.nanos_; }
  friend std::weak_ordering operator<=>(const Quantity& a, const Quantity& b) {
    if (a == b) return std::weak_ordering::equivalent;
    return a.nanos_ < b.nanos_ ? std::weak_ordering::less : std::weak_ordering::greater;
  }
  friend std::ostream& operator<<(std::ostream& out, const Quantity& quantity);

 private:
  absl::int128 nanos_ = 0;
  Notation notation_ = Notation::kDecimal;
};

inline constexpr int64_t kNanosPerUnit = 1'000'000'000;

// The nearest value within ±(2^63-1).
int64_t Saturate(absl::int128 value);

}  // namespace snug
