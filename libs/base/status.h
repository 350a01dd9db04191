#pragma once

#include <utility>

#include <absl/status/status.h>
#include <absl/status/statusor.h>
#include <absl/strings/str_cat.h>

namespace snug {

// Says what was being attempted, and keeps the code.
inline absl::Status Annotate(const absl::Status& status, absl::string_view context) {
  if (status.ok()) return status;
  return {status.code(), absl::StrCat(context, ": ", status.message())};
}

template <typename T>
absl::StatusOr<T> Annotate(absl::StatusOr<T> result, absl::string_view context) {
  if (result.ok()) return result;
  return Annotate(result.status(), context);
}

template <typename... Parts>
absl::Status Invalid(const Parts&... parts) {
  return absl::InvalidArgumentError(absl::StrCat(parts...));
}

}  // namespace snug

#define SNUG_RETURN_IF_ERROR(...) \
  if (absl::Status snug_status = (__VA_ARGS__); !snug_status.ok()) return snug_status

// NOLINTBEGIN(bugprone-macro-parentheses): `target` is a declaration.
#define SNUG_ASSIGN_OR_RETURN(target, ...) \
  SNUG_ASSIGN_THROUGH(SNUG_JOIN(snug_result_, __LINE__), target, __VA_ARGS__)

#define SNUG_ASSIGN_THROUGH(result, target, ...) \
  auto result = (__VA_ARGS__);                   \
  if (!result.ok()) return result.status();      \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

#define SNUG_JOIN(a, b) SNUG_JOIN_EXPANDED(a, b)
#define SNUG_JOIN_EXPANDED(a, b) a##b
