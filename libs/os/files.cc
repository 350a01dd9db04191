#include "libs/os/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "libs/base/status.h"
#include "libs/os/input_file.h"

namespace snug::os {

absl::StatusOr<std::string> ReadFile(const Path& path) {
  return ReadInput(path, {.mebibytes = 256, .of = "a file"});
}

absl::Status WriteFile(const Path& path, absl::string_view content) {
  std::string draft = path.string() + ".XXXXXX";
  const Descriptor file(mkostemp(draft.data(), O_CLOEXEC));
  if (!file.valid()) return ErrnoStatus(path.string());
  absl::Status status = Annotate(file.WriteAll(content), path.string());
  if (status.ok() && rename(draft.c_str(), path.c_str()) != 0) status = ErrnoStatus(path.string());
  if (!status.ok()) unlink(draft.c_str());
  return status;
}

std::string Environment(const char* name) {
  const char* value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): Snug never sets one.
  return value == nullptr ? "" : value;
}

absl::Status ErrnoStatus(absl::string_view attempt) {
  const int error = errno;
  return {error == ENOENT ? absl::StatusCode::kNotFound : absl::StatusCode::kFailedPrecondition,
          absl::StrCat(attempt, ": ", std::generic_category().message(error))};
}

absl::StatusOr<TemporaryFolder> TemporaryFolder::Create(const std::string& prefix) {
  const std::string parent = Environment("TMPDIR");
  std::string path = Path(parent.empty() ? "/tmp" : parent) / (prefix + "-XXXXXX");
  if (mkdtemp(path.data()) == nullptr) return ErrnoStatus(path);
  return TemporaryFolder(path);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  if (!path_.empty()) std::filesystem::remove_all(path_, ignored);
}

Descriptor::~Descriptor() {
  if (valid()) close(fd_);
}

absl::StatusOr<std::string> Descriptor::ReadAll() const {
  constexpr size_t kLargest = size_t{256} << 20;
  std::string content;
  std::array<char, 16384> chunk{};
  while (content.size() < kLargest) {
    const ssize_t count = read(fd_, chunk.data(), chunk.size());
    if (count == 0) return content;
    if (count < 0 && errno != EINTR) return ErrnoStatus("reading");
    if (count > 0) content.append(chunk.data(), static_cast<size_t>(count));
  }
  return Invalid("larger than 256 MiB");
}

absl::Status Descriptor::WriteAll(absl::string_view content) const {
  while (!content.empty()) {
    const ssize_t count = write(fd_, content.data(), content.size());
    if (count < 0 && errno != EINTR) return ErrnoStatus("writing");
    if (count > 0) content.remove_prefix(static_cast<size_t>(count));
  }
  return absl::OkStatus();
}

}  // namespace snug::os
