#pragma once

#include "snug/v1/pod.pb.h"

// A size is out of range from 2^63-1 millicores or bytes on. The API server stores it, but neither
// Snug nor the scheduler can calculate with it.
namespace snug {

// Anywhere in its spec or status.
bool HasSizeOutOfRange(const v1::Pod& pod);
v1::Pod WithoutSizesOutOfRange(v1::Pod pod);

}  // namespace snug
