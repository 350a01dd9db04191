#include "libs/resources/selector.h"

#include <algorithm>

#include <absl/algorithm/container.h>

namespace snug {
namespace {

bool Meets(const v1::ObjectMeta& object, const v1::LabelRequirement& requirement) {
  const auto label = object.labels().find(requirement.key());
  const bool exists = label != object.labels().end();
  const bool listed = exists && absl::c_linear_search(requirement.values(), label->second);
  switch (requirement.operator_()) {
    case v1::LABEL_OPERATOR_IN:
      return listed;
    case v1::LABEL_OPERATOR_NOT_IN:
      return !listed;
    case v1::LABEL_OPERATOR_EXISTS:
      return exists;
    case v1::LABEL_OPERATOR_DOES_NOT_EXIST:
      return !exists;
    default:
      return false;
  }
}

}  // namespace

bool Selects(const v1::Workload& workload, const v1::ObjectMeta& object) {
  return !workload.selector().empty() &&
         absl::c_all_of(workload.selector(),
                        [&](const auto& requirement) { return Meets(object, requirement); });
}

}  // namespace snug
