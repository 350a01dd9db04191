#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "tools/sandbox/processes.h"

// Reads Prometheus' text format. A selector is a metric's name and, if wanted, some of its labels,
// as in `snug_writes_total{result="ok"}`.
namespace snug::sandbox {

// The metrics of all those processes, as one text.
absl::StatusOr<std::string> Scrape(const std::vector<Process>& processes);

// The value of each series that matches. It is an error if the metric is not registered, or if its
// series lack one of the labels. No match is not, although a label's value may be misspelt.
absl::StatusOr<std::vector<double>> SeriesOf(absl::string_view text, absl::string_view selector);

// Their sum. Labels that match no series are an error here, since nothing shows that they ever
// could. A registered metric without any series is 0, if the selector names no label.
absl::StatusOr<double> SumOf(absl::string_view text, absl::string_view selector);

}  // namespace snug::sandbox
