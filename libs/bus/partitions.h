#pragma once

#include <array>
#include <bitset>
#include <cstdint>

#include <absl/strings/string_view.h>

namespace snug::bus {

// Replicas divide namespaces by partition. Every release must agree on the count and the hash.
inline constexpr size_t kPartitionCount = 64;

using Partitions = std::bitset<kPartitionCount>;
// For each partition, the sum of its objects' hashes, so one change updates it in constant time.
using Digests = std::array<uint64_t, kPartitionCount>;

size_t PartitionOf(absl::string_view ns);

}  // namespace snug::bus
