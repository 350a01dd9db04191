#include "libs/base/hash.h"

#include <xxhash.h>

namespace snug {

uint64_t StableHash(absl::string_view bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

}  // namespace snug
