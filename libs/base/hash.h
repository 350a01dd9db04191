#pragma once

#include <cstdint>

#include <absl/strings/string_view.h>

namespace snug {

// XXH3: the same in every process and release, unlike absl::Hash. Replicas agree through it.
uint64_t StableHash(absl::string_view bytes);

}  // namespace snug
