#include "tools/sandbox/scrape.h"

#include <map>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"
#include "libs/http/client.h"

namespace snug::sandbox {
namespace {

// Label values keep their escapes.
struct Series {
  absl::string_view name;
  std::map<absl::string_view, absl::string_view> labels;
};

absl::string_view NameIn(absl::string_view line) {
  return line.substr(0, line.find_first_of("{ "));
}

// Reads `name` or `name{label="value",...}`.
absl::StatusOr<Series> ParseSeries(absl::string_view text) {
  const auto malformed = [text] { return Invalid("not a metric with labels: ", text); };
  Series series{.name = NameIn(text)};
  absl::string_view rest = text.substr(series.name.size());
  if (rest.empty()) return series;
  if (!absl::ConsumePrefix(&rest, "{")) return malformed();
  while (rest != "}") {
    const size_t equals = rest.find("=\"");
    if (equals == absl::string_view::npos) return malformed();
    const size_t begin = equals + 2;
    size_t end = begin;
    while (end < rest.size() && rest[end] != '"') end += rest[end] == '\\' ? 2U : 1U;
    if (end >= rest.size()) return malformed();
    series.labels[rest.substr(0, equals)] = rest.substr(begin, end - begin);
    rest = absl::StripPrefix(rest.substr(end + 1), ",");
  }
  return series;
}

// Of the other types, only the names with a suffix such as _count have series.
bool Declares(absl::string_view line, absl::string_view name) {
  return absl::ConsumePrefix(&line, "# TYPE ") && absl::ConsumePrefix(&line, name) &&
         (line == " counter" || line == " gauge");
}

absl::StatusOr<bool> Matches(const Series& series, const Series& wanted) {
  bool matches = true;
  for (const auto& [label, value] : wanted.labels) {
    const auto found = series.labels.find(label);
    if (found == series.labels.end())
      return absl::NotFoundError(absl::StrCat(wanted.name, " has no label ", label));
    matches = matches && found->second == value;
  }
  return matches;
}

}  // namespace

absl::StatusOr<std::string> Scrape(const std::vector<Process>& processes) {
  std::string text;
  for (const Process& process : processes) {
    SNUG_ASSIGN_OR_RETURN(
        const http::Response response,
        Annotate(http::Client().Send({.url = process.metrics_url}), process.name));
    absl::StrAppend(&text, response.body, "\n");
  }
  return text;
}

absl::StatusOr<std::vector<double>> SeriesOf(absl::string_view text, absl::string_view selector) {
  SNUG_ASSIGN_OR_RETURN(const Series wanted, ParseSeries(selector));
  bool exists = false;
  std::vector<double> values;
  for (const absl::string_view line : absl::StrSplit(text, '\n', absl::SkipEmpty())) {
    exists = exists || Declares(line, wanted.name);
    if (NameIn(line) != wanted.name) continue;
    exists = true;
    const size_t space = line.rfind(' ');
    double value = 0;
    if (!absl::SimpleAtod(line.substr(space + 1), &value)) return Invalid("not a sample: ", line);
    SNUG_ASSIGN_OR_RETURN(const Series series, ParseSeries(line.substr(0, space)));
    SNUG_ASSIGN_OR_RETURN(const bool matches, Matches(series, wanted));
    if (matches) values.push_back(value);
  }
  if (!exists) return absl::NotFoundError(absl::StrCat("there is no metric ", wanted.name));
  return values;
}

absl::StatusOr<double> SumOf(absl::string_view text, absl::string_view selector) {
  SNUG_ASSIGN_OR_RETURN(const std::vector<double> values, SeriesOf(text, selector));
  if (values.empty() && absl::StrContains(selector, '='))
    return absl::NotFoundError(absl::StrCat("there is no series ", selector));
  return absl::c_accumulate(values, 0.0);
}

}  // namespace snug::sandbox
