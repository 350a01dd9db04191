#include "libs/os/input_file.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include <absl/strings/strip.h>

#include "libs/base/status.h"
#include "libs/os/wakeup.h"

namespace snug::os {
namespace {

constexpr absl::Duration kWaitForWriter = absl::Seconds(1);
constexpr int kPollMillis = 20;

bool IsPipe(const Descriptor& file) {
  struct stat about{};
  return fstat(file.get(), &about) == 0 && S_ISFIFO(about.st_mode);
}

absl::Status ReadToEnd(const Descriptor& file, const SizeLimit& limit, TakePiece take,
                       const std::stop_token& stop) {
  size_t total = 0;
  std::array<char, 16384> chunk{};
  const Instant opened = Instant::Now();
  while (!stop.stop_requested()) {
    const ssize_t count = read(file.get(), chunk.data(), chunk.size());
    if (count > 0) {
      total += static_cast<size_t>(count);
      if (total > limit.bytes()) return limit.Exceeded();
      SNUG_RETURN_IF_ERROR(take({chunk.data(), static_cast<size_t>(count)}));
    } else if (count == 0) {
      // A pipe also reads as ended before its writer has opened it.
      if (total > 0 || !IsPipe(file)) return absl::OkStatus();
      if (Instant::Now() - opened > kWaitForWriter)
        return Invalid("nothing was written to this pipe");
      Sleep(absl::Milliseconds(kPollMillis), stop);
    } else {
      if (errno != EAGAIN && errno != EINTR) return ErrnoStatus("reading");
      pollfd readable{.fd = file.get(), .events = POLLIN};
      poll(&readable, 1, kPollMillis);
    }
  }
  return absl::CancelledError("interrupted");
}

}  // namespace

absl::Status SizeLimit::Exceeded() const {
  return Invalid("larger than ", mebibytes, " MiB, the limit for ", of);
}

absl::StatusOr<std::string> ReadInput(const Path& path, const SizeLimit& limit,
                                      const std::stop_token& stop) {
  std::string content;
  const auto append = [&](absl::string_view piece) {
    content.append(piece.data(), piece.size());
    return absl::OkStatus();
  };
  SNUG_RETURN_IF_ERROR(StreamInput(path, limit, append, stop));
  return content;
}

absl::Status StreamInput(const Path& path, const SizeLimit& limit, TakePiece take,
                         const std::stop_token& stop) {
  // To open a pipe would otherwise wait for a writer without end.
  const Descriptor file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file.valid()) return ErrnoStatus(path.string());
  return Annotate(ReadToEnd(file, limit, take, stop), path.string());
}

absl::string_view WithoutByteOrderMark(absl::string_view text) {
  return absl::StripPrefix(text, "\xEF\xBB\xBF");
}

absl::StatusOr<std::string> ReadCredentials(const Path& path) {
  SNUG_ASSIGN_OR_RETURN(const std::string text, ReadInput(path, kLargestCredentials));
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF") || text.find('\0') < 2)
    return Invalid(path.string(), " is UTF-16: save it as UTF-8");
  return std::string(WithoutByteOrderMark(text));
}

}  // namespace snug::os
