#include "libs/apis/limit_range.h"

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::apis {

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

}  // namespace snug::apis
