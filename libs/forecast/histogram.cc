#include "libs/forecast/histogram.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "libs/base/status.h"
#include "snug/v1/saved_history.pb.h"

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

void DecayingHistogram::Merge(const DecayingHistogram& other) {
  if (!other.reference_) return;
  const double factor = DecayFactor(*other.reference_);
  for (size_t bucket = 0; bucket < kBuckets; ++bucket)
    weights_.at(bucket) += factor * other.weights_.at(bucket);
  total_ += factor * other.total_;
}

void DecayingHistogram::Save(v1::SavedHistogram& saved) const {
  if (!reference_) return;
  saved.set_reference_unix_millis(absl::ToUnixMillis(*reference_));
  auto& weights = *saved.mutable_weights();
  weights.Add(weights_.begin(), weights_.end());
  while (!weights.empty() && *weights.rbegin() == 0) weights.RemoveLast();
}

absl::Status DecayingHistogram::Restore(const v1::SavedHistogram& saved) {
  if (saved.weights().empty()) return absl::OkStatus();
  if (std::cmp_greater(saved.weights_size(), kBuckets))
    return Invalid("a histogram has more than ", kBuckets, " buckets");
  const double factor = DecayFactor(absl::FromUnixMillis(saved.reference_unix_millis()));
  for (size_t bucket = 0; const double weight : saved.weights()) {
    weights_.at(bucket++) += factor * weight;
    total_ += factor * weight;
    if (weight < 0 || !std::isfinite(total_)) return Invalid("a histogram has the weight ", weight);
  }
  return absl::OkStatus();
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
