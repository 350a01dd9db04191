#include "libs/forecast/histogram.h"

#include <algorithm>
#include <cmath>

namespace snug::forecast {
namespace {

constexpr double kGrowth = 1.05;
// Less weight than this counts as none.
constexpr double kEpsilon = 0.0001;
constexpr int kMostHalfLives = 100;

double ZeroIfNegligible(double weight) { return weight < kEpsilon ? 0 : weight; }

}  // namespace

void DecayingHistogram::Add(double value, double weight, absl::Time at) {
  weight *= DecayFactor(at);
  weights_.at(BucketOf(value)) += weight;
  total_ += weight;
}

void DecayingHistogram::Subtract(double value, double weight, absl::Time at) {
  weight *= DecayFactor(at);
  double& bucket = weights_.at(BucketOf(value));
  bucket = ZeroIfNegligible(bucket - weight);
  total_ = ZeroIfNegligible(total_ - weight);
}

std::optional<double> DecayingHistogram::Percentile(double fraction) const {
  std::optional<size_t> found;
  double sum = 0;
  for (size_t bucket = 0; bucket < kBuckets; ++bucket) {
    if (weights_.at(bucket) >= kEpsilon) found = bucket;
    if (!found) continue;
    sum += weights_.at(bucket);
    if (sum >= fraction * total_) break;
  }
  if (!found) return std::nullopt;
  return StartOf(std::min(*found + 1, kBuckets - 1));
}

size_t DecayingHistogram::BucketOf(double value) const {
  if (value < first_bucket_width_) return 0;
  const double bucket =
      std::log((value * (kGrowth - 1) / first_bucket_width_) + 1) / std::log(kGrowth);
  return std::min(static_cast<size_t>(bucket), kBuckets - 1);
}

double DecayingHistogram::StartOf(size_t bucket) const {
  return first_bucket_width_ * (std::pow(kGrowth, bucket) - 1) / (kGrowth - 1);
}

double DecayingHistogram::DecayFactor(absl::Time at) {
  if (!reference_ || at > *reference_ + kMostHalfLives * half_life_) {
    const absl::Time origin = absl::UniversalEpoch();
    const absl::Time nearest = origin + absl::Floor(at - origin + half_life_ / 2, half_life_);
    const double scale = std::exp2(
        std::round(absl::FDivDuration(reference_.value_or(nearest) - nearest, half_life_)));
    for (double& weight : weights_) weight *= scale;
    total_ *= scale;
    reference_ = nearest;
  }
  return std::exp2(absl::FDivDuration(at - *reference_, half_life_));
}

}  // namespace snug::forecast
