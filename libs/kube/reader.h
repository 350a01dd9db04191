#pragma once

#include <stop_token>
#include <string>

#include "libs/base/json.h"

namespace snug::kube {

// Reads what a reconciler's source does not carry, or must not be out of date.
class Reader {
 public:
  virtual ~Reader() = default;

  // An object or a collection. One that does not exist reads as an absent value.
  virtual absl::StatusOr<JsonDocument> FetchIfExists(const std::string& path,
                                                     const std::stop_token& stop) = 0;
};

}  // namespace snug::kube
