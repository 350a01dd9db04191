#include "cli/replay/gzip_file.h"

#include <zlib.h>

#include <memory>
#include <optional>

#include <absl/strings/ascii.h>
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

// gzread would wait on a pipe, or skip empty blocks, without end.
class Unpacker {
 public:
  explicit Unpacker(const os::SizeLimit& limit) : limit_(limit) {
    constexpr int kGzipHeader = 16;
    inflateInit2(&stream_, MAX_WBITS + kGzipHeader);
    // Pages cost nothing until they are filled, and the text is never moved.
    text_.reserve(limit.bytes());
  }
  Unpacker(const Unpacker&) = delete;
  Unpacker& operator=(const Unpacker&) = delete;
  ~Unpacker() { inflateEnd(&stream_); }

  absl::Status Take(absl::string_view piece) {
    if (!is_gzip_) is_gzip_ = piece.front() == kFirstByte;
    if (!*is_gzip_) return Append(piece);
    while (!piece.empty()) {
      // Files that were joined have several members, and some tools pad them.
      if (in_member_ || piece.front() == kFirstByte) {
        SNUG_RETURN_IF_ERROR(Inflate(piece));
      } else if (piece.front() == '\0' ||
                 absl::ascii_isspace(static_cast<unsigned char>(piece.front()))) {
        piece.remove_prefix(1);
      } else {
        return Invalid("something else follows its gzip data");
      }
    }
    return absl::OkStatus();
  }

  absl::StatusOr<std::string> Finish() {
    if (in_member_) return Invalid("unexpected end of file");
    return std::move(text_);
  }

 private:
  static constexpr char kFirstByte = '\x1f';

  absl::Status Inflate(absl::string_view& piece) {
    stream_.next_in = reinterpret_cast<Bytef*>(const_cast<char*>(piece.data()));
    stream_.avail_in = static_cast<uInt>(piece.size());
    stream_.next_out = reinterpret_cast<Bytef*>(chunk_.data());
    stream_.avail_out = static_cast<uInt>(chunk_.size());
    const int code = inflate(&stream_, Z_NO_FLUSH);
    if (code != Z_OK && code != Z_STREAM_END)
      return Invalid("not valid gzip: ", stream_.msg == nullptr ? zError(code) : stream_.msg);
    piece.remove_prefix(piece.size() - stream_.avail_in);
    in_member_ = code == Z_OK;
    SNUG_RETURN_IF_ERROR(
        Annotate(Append({chunk_.data(), chunk_.size() - stream_.avail_out}), "unpacked"));
    if (!in_member_) inflateReset(&stream_);
    return absl::OkStatus();
  }

  absl::Status Append(absl::string_view text) {
    if (text_.size() + text.size() > limit_.bytes()) return limit_.Exceeded();
    text_.append(text.data(), text.size());
    return absl::OkStatus();
  }

  const os::SizeLimit limit_;
  z_stream stream_{};
  std::optional<bool> is_gzip_;
  bool in_member_ = false;
  std::string chunk_ = std::string(size_t{1} << 18, '\0');
  std::string text_;
};

}  // namespace

absl::StatusOr<std::string> ReadMaybeGzipped(const std::string& path, const os::SizeLimit& limit) {
  Unpacker unpacker(limit);
  SNUG_RETURN_IF_ERROR(
      os::StreamInput(path, limit, [&](absl::string_view piece) { return unpacker.Take(piece); }));
  return Annotate(unpacker.Finish(), path);
}

absl::Status WriteMaybeGzipped(const std::string& path, absl::FunctionRef<void(Write)> produce) {
  File file(gzopen(path.c_str(), absl::EndsWith(path, ".gz") ? "wb" : "wT"), &gzclose);
  if (!file) return os::ErrnoStatus(path);
  produce([&](absl::string_view text) { gzfwrite(text.data(), 1, text.size(), file.get()); });
  SNUG_RETURN_IF_ERROR(ErrorOf(file, path));
  return gzclose(file.release()) == Z_OK ? absl::OkStatus() : os::ErrnoStatus(path);
}

}  // namespace snug::cli
