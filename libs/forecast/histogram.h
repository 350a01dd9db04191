#pragma once

#include <array>
#include <optional>

#include <absl/status/status.h>
#include <absl/time/time.h>

namespace snug::v1 {
class SavedHistogram;
}  // namespace snug::v1

namespace snug::forecast {

// Weights in buckets that widen by 5% each. A sample weighs twice as much as one taken a half-life
// earlier. The arithmetic is upstream VPA's to the last bit, so the two give the same advice.
class DecayingHistogram {
 public:
  DecayingHistogram(double first_bucket_width, absl::Duration half_life)
      : first_bucket_width_(first_bucket_width), half_life_(half_life) {}

  void Add(double value, double weight, absl::Time at);
  // Takes back an Add with the same arguments.
  void Subtract(double value, double weight, absl::Time at);

  // The upper edge of the bucket that holds the percentile; nothing if there are no samples.
  std::optional<double> Percentile(double fraction) const;

  // `other` must have the same buckets.
  void Merge(const DecayingHistogram& other);
  void Save(v1::SavedHistogram& saved) const;
  absl::Status Restore(const v1::SavedHistogram& saved);

 private:
  static constexpr size_t kBuckets = 176;

  size_t BucketOf(double value) const;
  double StartOf(size_t bucket) const;
  // May move `reference_`, to keep the factor within a double's range.
  double DecayFactor(absl::Time at);

  double first_bucket_width_;
  absl::Duration half_life_;
  std::optional<absl::Time> reference_;
  std::array<double, kBuckets> weights_{};
  double total_ = 0;
};

}  // namespace snug::forecast
