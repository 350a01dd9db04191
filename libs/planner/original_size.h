#pragma once

#include "libs/resources/size.h"

namespace snug::planner {

// The pod with no request or limit above what it first had.
v1::Pod WithoutGrowth(v1::Pod pod);

// Unless the container already has an original size, its present one becomes that.
void RememberOriginal(v1::Container& container);

}  // namespace snug::planner
