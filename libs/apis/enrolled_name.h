#pragma once

#include <string>

#include "libs/apis/enrolment.h"

namespace snug::apis {

// Such as "snug-statefulset.apps.kruise.io-db", where a workload of another API group may need the
// usual name.
inline std::string EnrolledVpaNameWithGroup(v1::ObjectRef target) {
  target.set_kind(target.kind() + "." + target.group());
  return EnrolledVpaName(target);
}

}  // namespace snug::apis
