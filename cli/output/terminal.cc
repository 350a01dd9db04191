#include "cli/output/terminal.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <iostream>

#include <absl/strings/ascii.h>
#include <absl/strings/str_cat.h>

#include "libs/os/files.h"

namespace snug::cli {
namespace {

constexpr absl::string_view kClearLine = "\r\x1b[K";

size_t WidthOf(int terminal) {
  constexpr size_t kUsual = 80;
  winsize size{};
  return ioctl(terminal, TIOCGWINSZ, &size) == 0 && size.ws_col > 1 ? size.ws_col : kUsual;
}

}  // namespace

std::string Printable(absl::string_view text) {
  std::string printable(text);
  std::ranges::replace_if(printable, absl::ascii_iscntrl, ' ');
  return printable;
}

std::string Count(size_t count, absl::string_view noun) {
  return absl::StrCat(count, " ", noun, count == 1 ? "" : "s");
}

Terminal Terminal::OfThisProcess() {
  const bool dumb = os::Environment("TERM") == "dumb";
  Terminal terminal;
  terminal.colours_ = isatty(STDOUT_FILENO) == 1 && !dumb && os::Environment("NO_COLOR").empty();
  if (isatty(STDERR_FILENO) == 1 && !dumb) terminal.progress_width_ = WidthOf(STDERR_FILENO);
  return terminal;
}

std::string Terminal::Paint(absl::string_view text, Colour colour) const {
  constexpr std::array kCodes{"", "1", "32", "33", "31"};
  if (!colours_ || colour == Colour::kNone) return Printable(text);
  return absl::StrCat("\x1b[", kCodes.at(static_cast<size_t>(colour)), "m", Printable(text),
                      "\x1b[0m");
}

std::string Terminal::Format(const Table& table) const {
  constexpr size_t kGap = 2;
  std::vector<size_t> widths;
  for (const std::vector<Cell>& row : table) {
    widths.resize(std::max(widths.size(), row.size()));
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].text.size());
  }
  std::string text;
  for (const std::vector<Cell>& row : table) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) {
      line += Paint(row[i].text, &row == &table.front() ? Colour::kBold : row[i].colour);
      line.append(widths[i] + kGap - row[i].text.size(), ' ');
    }
    absl::StrAppend(&text, absl::StripTrailingAsciiWhitespace(line), "\n");
  }
  return text;
}

void Terminal::Progress(absl::string_view text) {
  constexpr absl::Duration kBetweenLines = absl::Seconds(15);
  if (progress_width_ > 0) {
    std::cerr << kClearLine << Printable(text.substr(0, progress_width_ - 1)) << std::flush;
    progress_shown_ = true;
  } else if (Instant::Now() - last_progress_ >= kBetweenLines) {
    std::cerr << Printable(text) << '\n';
    last_progress_ = Instant::Now();
  }
}

void Terminal::EndProgress() {
  if (std::exchange(progress_shown_, false)) std::cerr << kClearLine << std::flush;
}

}  // namespace snug::cli
