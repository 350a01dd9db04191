#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libs/base/json.h"

namespace snug {

// A path to one value, in the part of gjson's syntax that can name a single field:
//
//   spec.containers.0.resources.limits.nvidia\.com/gpu
//   spec.containers.#(name="app").resources.requests.cpu
class FieldPath {
 public:
  static constexpr size_t kLongest = 512;
  static constexpr size_t kMostSegments = 32;

  struct Segment {
    // A member, or the index of an item.
    std::string key;
    // If set, the segment is the first item whose member `key` has this value.
    std::optional<std::string> value;

    friend bool operator==(const Segment&, const Segment&) = default;
  };

  struct Found {
    Json value;
    std::string pointer;  // RFC 6901, for a JSON Patch.
  };

  static absl::StatusOr<FieldPath> Parse(absl::string_view text);

  // Nothing if the value is missing or null.
  std::optional<Found> Find(Json root) const;
  const std::vector<Segment>& segments() const { return segments_; }

 private:
  std::vector<Segment> segments_;
};

// One step of a JSON Pointer, with its leading slash.
std::string PointerToken(absl::string_view key);

}  // namespace snug
