#pragma once

#include <string>

namespace snug::kube {

inline constexpr const char* kJsonPatch = "application/json-patch+json";
inline constexpr const char* kMergePatch = "application/merge-patch+json";
inline constexpr const char* kStrategicMergePatch = "application/strategic-merge-patch+json";

struct Patch {
  std::string subresource;
  std::string content_type = kMergePatch;
  std::string body;
  // For the log.
  std::string why;
  // The server says what it would answer, and stores nothing.
  bool only_ask = false;
};

}  // namespace snug::kube
