#pragma once

#include <memory>
#include <string>

#include "libs/resources/size.h"
#include "snug/v1/limits.pb.h"
#include "snug/v1/pod.pb.h"
#include "snug/v1/policy.pb.h"

// Tests write CPU and memory as "250m/192Mi", with "-" for a value that is absent.
namespace snug::test {

inline constexpr absl::Time kNow = absl::FromUnixSeconds(1'772'409'600);  // 2026-03-02, 00:00 UTC

Quantity Q(absl::string_view text);
QuantityMap Amounts(absl::string_view text);
std::string Show(const ResourceList& amounts);
std::string Show(const QuantityMap& amounts);

// "requests" or "requests limits".
v1::Requirements Sizes(absl::string_view text);
std::string Show(const v1::Requirements& sizes);

v1::Container& AddContainer(v1::Pod& pod, const std::string& name, absl::string_view sizes,
                            v1::ContainerRole role = v1::CONTAINER_ROLE_UNSPECIFIED);
// Ready, and started an hour before kNow, with one container named "app".
v1::Pod RunningPod(absl::string_view sizes);

// Bounds that are left out equal the target.
void AddAdvice(v1::SizingPolicy& policy, const std::string& container, absl::string_view target,
               absl::string_view lower = "", absl::string_view upper = "");
// In mode InPlace, with advice for "app".
v1::SizingPolicy Advising(absl::string_view target, absl::string_view lower = "",
                          absl::string_view upper = "");

struct Limits {
  absl::string_view min = "-/-";
  absl::string_view max = "-/-";
  absl::string_view ratio = "-/-";
  bool per_pod = false;
};
std::shared_ptr<const v1::LimitRange> MakeLimitRange(const Limits& limits);

}  // namespace snug::test
