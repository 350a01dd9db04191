#include "libs/apis/memory_peaks.h"

#include <cmath>
#include <utility>

#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

namespace snug::apis {
namespace {

std::string Suffix(const v1::ObjectRef& target) {
  return absl::StrCat(" in ", target.kind(), "/", target.name());
}

}  // namespace

std::string PeaksMessage(const MemoryPeaks& peaks, const v1::ObjectRef& target) {
  return peaks.empty() ? "" : absl::StrJoin(peaks, ", ", absl::PairFormatter("=")) + Suffix(target);
}

MemoryPeaks PeaksNotedIn(const v1::SizingPolicy& policy) {
  constexpr int64_t kMostBytes = int64_t{1} << 50;
  MemoryPeaks peaks;
  for (const v1::Condition& condition : policy.status().conditions()) {
    absl::string_view list = condition.message();
    if (condition.type() != kMemoryPeakCondition ||
        !absl::ConsumeSuffix(&list, Suffix(policy.target())))
      continue;
    for (const absl::string_view entry : absl::StrSplit(list, ", ")) {
      const std::pair<std::string, std::string> parts = absl::StrSplit(entry, '=');
      if (int64_t bytes = 0;
          absl::SimpleAtoi(parts.second, &bytes) && bytes > 0 && bytes <= kMostBytes)
        peaks[parts.first] = bytes;
    }
  }
  return peaks;
}

int64_t LimitFloorAbove(int64_t peak_bytes) {
  constexpr double kMargin = 1.15;
  constexpr int64_t kMebibyte = 1 << 20;
  const double mebibytes = std::ceil(static_cast<double>(peak_bytes) * kMargin / kMebibyte);
  return static_cast<int64_t>(mebibytes) * kMebibyte;
}

}  // namespace snug::apis
