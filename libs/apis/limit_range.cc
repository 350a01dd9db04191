#include "libs/apis/limit_range.h"

#include <absl/algorithm/container.h>

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/resources/size.h"

namespace snug::apis {
namespace {

// Also keeps the first `others` by name.
void KeepCpuAndMemory(QuantityMap& quantities, int others = 0) {
  for (const auto& [name, quantity] : FromProto(quantities)) {
    if (!ResourceNamed(name) && others-- <= 0) quantities.erase(name);
  }
}

// Other resources matter only as defaults that a pod lacks. If the sample misses one, the API
// server refuses the resize.
void KeepWhatBinds(v1::LimitRangeItem& item) {
  constexpr int kMostOtherDefaults = 100;
  for (QuantityMap* bounds :
       {item.mutable_min(), item.mutable_max(), item.mutable_max_limit_request_ratio()})
    KeepCpuAndMemory(*bounds);
  KeepCpuAndMemory(*item.mutable_defaults()->mutable_requests(), kMostOtherDefaults);
  KeepCpuAndMemory(*item.mutable_defaults()->mutable_limits(), kMostOtherDefaults);
}

}  // namespace

absl::StatusOr<v1::LimitRange> LimitRangeFromJson(Json object) {
  v1::LimitRange range;
  *range.mutable_meta() = ReadMeta(object);
  for (const Json entry : object["spec"]["limits"].Items()) {
    const absl::string_view type = entry["type"].Text();
    if (type != "Container" && type != "Pod") continue;
    v1::LimitRangeItem& item = type == "Pod" ? *range.add_per_pod() : *range.add_per_container();
    absl::Status status;
    for (const auto& [field, quantities] :
         {std::pair("min", item.mutable_min()), std::pair("max", item.mutable_max()),
          std::pair("maxLimitRequestRatio", item.mutable_max_limit_request_ratio()),
          std::pair("defaultRequest", item.mutable_defaults()->mutable_requests()),
          std::pair("default", item.mutable_defaults()->mutable_limits())})
      status.Update(ReadQuantities(entry, field, *quantities, IfHuge::kSaturate));
    SNUG_RETURN_IF_ERROR(Annotate(status, "spec.limits"));
  }
  return range;
}

v1::LimitRange LimitRangeOnCpuAndMemory(Json object) {
  v1::LimitRange range = LimitRangeFromJson(object).value_or(v1::LimitRange());
  *range.mutable_meta() = ReadMeta(object);
  absl::c_for_each(*range.mutable_per_container(), KeepWhatBinds);
  absl::c_for_each(*range.mutable_per_pod(), KeepWhatBinds);
  return range;
}

}  // namespace snug::apis
