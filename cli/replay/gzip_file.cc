#include "cli/replay/gzip_file.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zlib.h>

#include <memory>

#include <absl/strings/match.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"

namespace snug::cli {
namespace {

using File = std::unique_ptr<gzFile_s, decltype(&gzclose)>;

absl::Status ErrorOf(const File& file, const std::string& path) {
  int code = Z_OK;
  const absl::string_view message = gzerror(file.get(), &code);
  // zlib's messages begin with its own name for the file.
  return code == Z_OK
             ? absl::OkStatus()
             : Invalid(path, ": ", absl::StripPrefix(message.substr(message.rfind(':') + 1), " "));
}

// zlib reads a copy, as it would wait on a pipe, or skip empty blocks, without end.
absl::StatusOr<File> OpenCopy(const std::string& path, const os::SizeLimit& limit) {
  SNUG_ASSIGN_OR_RETURN(const std::string packed, os::ReadInput(path, limit));
  os::Descriptor copy(memfd_create("snug", MFD_CLOEXEC));
  SNUG_RETURN_IF_ERROR(Annotate(copy.WriteAll(packed), path));
  lseek(copy.get(), 0, SEEK_SET);
  File file(gzdopen(copy.get(), "rb"), &gzclose);
  if (!file) return os::ErrnoStatus(path);
  copy.Release();
  return file;
}

}  // namespace

absl::StatusOr<std::string> ReadMaybeGzipped(const std::string& path, const os::SizeLimit& limit) {
  SNUG_ASSIGN_OR_RETURN(const File file, OpenCopy(path, limit));
  std::string content;
  // Pages cost nothing until they are filled, and the text is never moved.
  content.reserve(limit.bytes());
  std::string chunk(size_t{1} << 20, '\0');
  while (const size_t size = gzfread(chunk.data(), 1, chunk.size(), file.get())) {
    if (content.size() + size > limit.bytes())
      return Annotate(limit.Exceeded(), path + ": unpacked");
    content.append(chunk, 0, size);
  }
  SNUG_RETURN_IF_ERROR(ErrorOf(file, path));
  return content;
}

absl::Status WriteMaybeGzipped(const std::string& path, absl::FunctionRef<void(Write)> produce) {
  File file(gzopen(path.c_str(), absl::EndsWith(path, ".gz") ? "wb" : "wT"), &gzclose);
  if (!file) return os::ErrnoStatus(path);
  produce([&](absl::string_view text) { gzfwrite(text.data(), 1, text.size(), file.get()); });
  SNUG_RETURN_IF_ERROR(ErrorOf(file, path));
  return gzclose(file.release()) == Z_OK ? absl::OkStatus() : os::ErrnoStatus(path);
}

}  // namespace snug::cli
