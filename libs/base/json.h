#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

namespace snug {

// A read-only value inside a JsonDocument, which must outlive it. As in Kubernetes, a member that
// is missing or null reads as the zero value, so lookups chain: pod["spec"]["nodeName"].Text().
class Json {
 public:
  Json() = default;

  Json operator[](absl::string_view key) const;
  // False for a missing member and for null.
  explicit operator bool() const { return present_; }

  bool IsObject() const;
  bool IsArray() const;
  bool IsString() const;

  // A value of another type reads as the zero value.
  absl::string_view Text() const;
  std::string String() const { return std::string(Text()); }
  int64_t Int() const;
  bool Bool() const;
  std::vector<Json> Items() const;
  std::vector<std::pair<absl::string_view, Json>> Members() const;

  // The value as compact JSON.
  std::string Dump() const;

 private:
  friend struct JsonAccess;

  // A simdjson::dom::element, kept opaque because its header is slow to compile.
  std::array<uintptr_t, 2> element_{};
  bool present_ = false;
};

// Owns parsed JSON. Moving it keeps its values valid.
class JsonDocument {
 public:
  static absl::StatusOr<JsonDocument> Parse(absl::string_view text);

  Json root() const { return root_; }
  Json operator[](absl::string_view key) const { return root_[key]; }

 private:
  std::shared_ptr<const void> storage_;
  Json root_;
};

}  // namespace snug
