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
    absl::Status status = ReadQuantities(entry, "min", *item.mutable_min());
    status.Update(ReadQuantities(entry, "max", *item.mutable_max()));
    status.Update(
        ReadQuantities(entry, "maxLimitRequestRatio", *item.mutable_max_limit_request_ratio()));
    status.Update(
        ReadQuantities(entry, "defaultRequest", *item.mutable_defaults()->mutable_requests()));
    status.Update(ReadQuantities(entry, "default", *item.mutable_defaults()->mutable_limits()));
    SNUG_RETURN_IF_ERROR(Annotate(status, "spec.limits"));
  }
  return range;
}

}  // namespace snug::apis
