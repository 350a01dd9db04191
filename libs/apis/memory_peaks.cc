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

absl::string_view ListIn(const v1::SizingPolicy& policy) {
  for (const v1::Condition& condition : policy.status().conditions()) {
    absl::string_view list = condition.message();
    if (condition.type() == kMemoryPeakCondition &&
        absl::ConsumeSuffix(&list, Suffix(policy.target())))
      return list;
  }
  return "";
}

std::optional<int64_t> BytesIn(absl::string_view text) {
  constexpr int64_t kMostBytes = int64_t{1} << 50;
  int64_t bytes = 0;
  if (!absl::SimpleAtoi(text, &bytes) || bytes <= 0 || bytes > kMostBytes) return std::nullopt;
  return bytes;
}

}  // namespace

std::string PeaksMessage(const MemoryPeaks& peaks, const v1::ObjectRef& target) {
  return peaks.empty() ? "" : absl::StrJoin(peaks, ", ", absl::PairFormatter("=")) + Suffix(target);
}

MemoryPeaks PeaksNotedIn(const v1::SizingPolicy& policy) {
  MemoryPeaks peaks;
  for (const absl::string_view entry : absl::StrSplit(ListIn(policy), ", ")) {
    const std::pair<absl::string_view, absl::string_view> parts = absl::StrSplit(entry, '=');
    if (const std::optional<int64_t> bytes = BytesIn(parts.second))
      peaks.emplace(parts.first, *bytes);
  }
  return peaks;
}

std::optional<int64_t> PeakNotedFor(absl::string_view container, const v1::SizingPolicy& policy) {
  for (absl::string_view entry : absl::StrSplit(ListIn(policy), ", ")) {
    if (absl::ConsumePrefix(&entry, container) && absl::ConsumePrefix(&entry, "="))
      return BytesIn(entry);
  }
  return std::nullopt;
}

int64_t LimitFloorAbove(int64_t peak_bytes) {
  constexpr double kMargin = 1.15;
  constexpr int64_t kMebibyte = 1 << 20;
  const double mebibytes = std::ceil(static_cast<double>(peak_bytes) * kMargin / kMebibyte);
  return static_cast<int64_t>(mebibytes) * kMebibyte;
}

}  // namespace snug::apis
