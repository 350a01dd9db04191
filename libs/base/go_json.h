#pragma once

#include "libs/base/json.h"

namespace snug {

// For what the API server sends. It stores some fields as any JSON that Go takes, and one such
// value must not make a whole list unreadable. An integer beyond 64 bits becomes a double, a number
// beyond a double becomes text, and what is not Unicode becomes U+FFFD.
absl::StatusOr<JsonDocument> ParseGoJson(absl::string_view text);

// For users' text that a message carries: its first 512 bytes, with U+FFFD for what is not UTF-8.
// Kubernetes takes any length in some fields, though no name, kind or version is so long.
std::string ShortUtf8(absl::string_view text);

}  // namespace snug
