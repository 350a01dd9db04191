#pragma once

#include <string>

#include "tools/sandbox/snapshot.h"

namespace snug::sandbox {

// Tables of each container's requests and each quota's use, before and after.
std::string Report(const Snapshot& before, const Snapshot& after);

}  // namespace snug::sandbox
