#pragma once

#include "libs/apis/placement.h"
#include "snug/kubernetes/v1/wire.pb.h"

namespace snug::apis {

// Those of a node selector and of a label selector are encoded alike.
inline void RequireExpressions(
    const google::protobuf::RepeatedPtrField<kubernetes::v1::Requirement>& expressions,
    Selector& selector) {
  for (const kubernetes::v1::Requirement& each : expressions) {
    selector.Add(
        Requirement(each.key(), each.operator_(), {each.values().begin(), each.values().end()}));
  }
}

}  // namespace snug::apis
