#pragma once

#include <cstddef>
#include <stop_token>
#include <string>

#include <absl/functional/function_ref.h>
#include <absl/status/statusor.h>

#include "libs/os/files.h"

namespace snug::os {

struct SizeLimit {
  size_t mebibytes = 0;
  // Completes "the limit for".
  absl::string_view of;

  constexpr size_t bytes() const { return mebibytes << 20; }
  absl::Status Exceeded() const;
};

// Reads a file that a user named, which may be a device or a pipe. It refuses a pipe that has no
// writer after a second, and waits for a writer that is slow. An error begins with the path.
absl::StatusOr<std::string> ReadInput(const Path& path, const SizeLimit& limit,
                                      const std::stop_token& stop = {});

// The same, piece by piece. It stops at the first error of `take`.
using TakePiece = absl::FunctionRef<absl::Status(absl::string_view)>;
absl::Status StreamInput(const Path& path, const SizeLimit& limit, TakePiece take,
                         const std::stop_token& stop = {});

// Editors on Windows begin a file with one.
absl::string_view WithoutByteOrderMark(absl::string_view text);

// Of a file, and of a plugin's answer. A bundle of all public authorities is a quarter of a MiB.
inline constexpr SizeLimit kLargestCredentials{.mebibytes = 4, .of = "credentials"};

// Reads a password, token or key as a user saved it. An error begins with the path.
absl::StatusOr<std::string> ReadCredentials(const Path& path);

}  // namespace snug::os
