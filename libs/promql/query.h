#pragma once

#include <initializer_list>
#include <string>

#include <absl/status/statusor.h>
#include <absl/strings/string_view.h>

// "Matchers" are what stands between a selector's braces, such as `cluster="prod",env=~"a|b"`.
namespace snug::promql {

// Parses a query, and writes it again with `matchers` in every selector. Only what the parser has
// understood is written, so the server finds no selector that the parser did not. It refuses
// anything but Prometheus' own language, and `info`, which selects series by itself.
absl::StatusOr<std::string> Restrict(absl::string_view query, const std::string& matchers);

// Checks matchers from a user, with or without their braces.
absl::StatusOr<std::string> ParseMatchers(absl::string_view text);

// Leaves out the empty ones.
std::string JoinMatchers(std::initializer_list<absl::string_view> all);

}  // namespace snug::promql
