#pragma once

#include <optional>
#include <string>

#include "libs/apis/sizing_log.h"
#include "libs/resources/size.h"

namespace snug::cli {

inline constexpr double kGibibyte = 1 << 30;

// CPU and memory, for sums that people read.
struct Amounts {
  double cores = 0;
  double bytes = 0;

  // What is missing counts as zero.
  static Amounts Of(const QuantityMap& quantities);
  static Amounts Of(const apis::CpuAndMemory& amounts) { return {amounts.cores, amounts.bytes}; }

  double& operator[](Resource resource) { return resource == Resource::kCpu ? cores : bytes; }
  double operator[](Resource resource) const { return resource == Resource::kCpu ? cores : bytes; }
  Amounts& operator+=(const Amounts& other) {
    cores += other.cores;
    bytes += other.bytes;
    return *this;
  }
  Amounts operator-(const Amounts& other) const {
    return {cores - other.cores, bytes - other.bytes};
  }
  Amounts operator/(double divisor) const { return {cores / divisor, bytes / divisor}; }
  bool IsZero() const { return cores == 0 && bytes == 0; }
};

// Adds what is known. The sum is unknown until something is.
void Accumulate(std::optional<Amounts>& sum, const std::optional<Amounts>& term);

// Rounded: "-250m", "12.5", "192Mi", "48.2Gi".
std::string Show(Resource resource, double amount);
// "250m/192Mi", or "-".
std::string Show(const std::optional<Amounts>& amounts);
// Of core-hours or byte-hours: "12.5 core-hours", "830 GiB-hours".
std::string ShowHours(Resource resource, double amount);
// The same as `Show`, with "-" for a resource that has no limit, which is zero.
std::string ShowLimits(const Amounts& limits);

}  // namespace snug::cli
