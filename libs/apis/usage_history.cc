#include "libs/apis/usage_history.h"

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::apis {

absl::StatusOr<v1::UsageSummary> UsageSummaryFromJson(Json object) {
  v1::UsageSummary summary;
  *summary.mutable_meta() = ReadMeta(object);
  *summary.mutable_target() = ReadRef(object["spec"]["targetRef"]);
  for (const Json entry : object["spec"]["containers"].Items()) {
    v1::ContainerSummary& container = *summary.add_containers();
    container.set_name(entry["name"].String());
    container.set_thin(entry["thin"].Bool());
    SNUG_ASSIGN_OR_RETURN(const Quantity floor, ReadQuantity(entry["memoryLimitFloor"]));
    *container.mutable_memory_limit_floor() = ToProto(floor);
  }
  return summary;
}

}  // namespace snug::apis
