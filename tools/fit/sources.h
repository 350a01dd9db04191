#pragma once

#include <span>
#include <string>
#include <vector>

#include "cli/replay/score.h"
#include "libs/forecast/settings.h"

namespace snug::fit {

enum class Half : uint8_t { kFitted, kHeldOut, kBoth };

// Series of one origin. Each source weighs the same, however many series it has.
struct Source {
  std::string name;
  forecast::Recording usage;
  // Memory that never moves is a placeholder.
  bool has_memory = false;
  cli::Score vpa;
};

// The series of each trace go to the halves in turn, in the order of their names.
absl::StatusOr<Source> MakeSource(std::string name, std::vector<forecast::Recording> traces,
                                  Half half);

struct Result {
  const Source* source;
  cli::Score snug;
};

// Replays each source. They must outlive the results.
std::vector<Result> Evaluate(std::span<const Source> sources, const forecast::Settings& settings);

// Lower is better: what is reserved against VPA, plus a steep price for each risk above
// `most_risk` times VPA's, and for a mean of more than `most_changes` a day.
double Loss(std::span<const Result> results, double most_risk, double most_changes);

// A table in Markdown.
std::string FormatResults(std::span<const Result> results);

}  // namespace snug::fit
