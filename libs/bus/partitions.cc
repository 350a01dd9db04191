#include "libs/bus/partitions.h"

#include "libs/base/hash.h"

namespace snug::bus {

size_t PartitionOf(absl::string_view ns) { return StableHash(ns) % kPartitionCount; }

}  // namespace snug::bus
