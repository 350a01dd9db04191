#include "cli/replay/gzip_file.h"

#include <zlib.h>

#include <memory>

#include <absl/strings/match.h>

#include "libs/base/status.h"
#include "libs/os/files.h"

namespace snug::cli {
namespace {

using File = std::unique_ptr<gzFile_s, decltype(&gzclose)>;

// zlib's messages begin with the path.
absl::Status ErrorOf(const File& file) {
  int code = Z_OK;
  const char* message = gzerror(file.get(), &code);
  return code == Z_OK ? absl::OkStatus() : Invalid(message);
}

}  // namespace

absl::StatusOr<std::string> ReadMaybeGzipped(const std::string& path) {
  const File file(gzopen(path.c_str(), "rb"), &gzclose);
  if (!file) return os::ErrnoStatus(path);
  std::string content;
  std::string chunk(size_t{1} << 20, '\0');
  while (const size_t size = gzfread(chunk.data(), 1, chunk.size(), file.get()))
    content.append(chunk, 0, size);
  SNUG_RETURN_IF_ERROR(ErrorOf(file));
  return content;
}

absl::Status WriteMaybeGzipped(const std::string& path, absl::string_view content) {
  File file(gzopen(path.c_str(), absl::EndsWith(path, ".gz") ? "wb" : "wT"), &gzclose);
  if (!file) return os::ErrnoStatus(path);
  gzfwrite(content.data(), 1, content.size(), file.get());
  SNUG_RETURN_IF_ERROR(ErrorOf(file));
  return gzclose(file.release()) == Z_OK ? absl::OkStatus() : os::ErrnoStatus(path);
}

}  // namespace snug::cli
