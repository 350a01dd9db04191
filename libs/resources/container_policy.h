#pragma once

#include <absl/strings/string_view.h>

#include "libs/resources/size.h"
#include "snug/v1/policy.pb.h"

namespace snug {

// The first entry with the container's name, else the last `*`, else the defaults. Never a merge.
const v1::ContainerPolicy& PolicyFor(const v1::SizingPolicy& policy, absl::string_view container);

bool Controls(const v1::ContainerPolicy& policy, Resource resource);

// Raises to `minAllowed`, then lowers to `maxAllowed`. Zero is no bound.
Quantity ClampToAllowed(const v1::ContainerPolicy& policy, Resource resource, Quantity value);

}  // namespace snug
