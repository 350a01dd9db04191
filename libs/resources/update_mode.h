#pragma once

#include "snug/v1/policy.pb.h"

namespace snug {

inline bool IsOn(const v1::SizingPolicy& policy) {
  return policy.mode() != v1::UPDATE_MODE_OFF && policy.mode() != v1::UPDATE_MODE_UNSPECIFIED;
}

inline bool ResizesInPlace(const v1::SizingPolicy& policy) {
  return policy.mode() == v1::UPDATE_MODE_IN_PLACE ||
         policy.mode() == v1::UPDATE_MODE_IN_PLACE_OR_RECREATE;
}

}  // namespace snug
