#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "libs/base/time.h"

namespace snug::cli {

enum class Colour : uint8_t { kNone, kBold, kGreen, kYellow, kRed };

struct Cell {
  // NOLINTBEGIN(google-explicit-constructor): most cells are plain text.
  Cell(const char* plain) : text(plain) {}
  Cell(std::string words, Colour paint = Colour::kNone) : text(std::move(words)), colour(paint) {}
  // NOLINTEND(google-explicit-constructor)

  std::string text;
  Colour colour = Colour::kNone;
};
// The first row is the header.
using Table = std::vector<std::vector<Cell>>;

// Without control characters, which in a name from the cluster could command the terminal.
std::string Printable(absl::string_view text);
// "1 pod", "2 pods".
std::string Count(size_t count, absl::string_view noun);

// What differs between a person's screen and a pipe. By default it writes as for a pipe.
class Terminal {
 public:
  // Looks at standard output and error, NO_COLOR and TERM.
  static Terminal OfThisProcess();

  std::string Paint(absl::string_view text, Colour colour) const;
  std::string Format(const Table& table) const;

  // On standard error: one line that is rewritten on a terminal, and elsewhere a line now and then.
  void Progress(absl::string_view text);
  void EndProgress();

 private:
  bool colours_ = false;
  // Zero unless standard error is a terminal.
  size_t progress_width_ = 0;
  bool progress_shown_ = false;
  Instant last_progress_ = Instant::Now();
};

}  // namespace snug::cli
