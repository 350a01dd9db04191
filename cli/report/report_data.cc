#include <cmath>

#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <nlohmann/json.hpp>

#include "cli/replay/csv.h"
#include "cli/report/report_formats.h"

namespace snug::cli {
namespace {

double Cores(const Amounts& amounts) { return std::round(amounts.cores * 1000) / 1000; }
double Cents(double money) { return (std::round(money * 100) / 100) + 0.0; }

Document DocumentOf(const std::optional<Amounts>& amounts) {
  constexpr double kMostBytes = 9e18;
  if (!amounts) return nullptr;
  return {{"cores", Cores(*amounts)},
          {"bytes", std::llround(std::min(amounts->bytes, kMostBytes))}};
}

Document TextOrNull(const std::string& text) { return text.empty() ? Document() : Document(text); }

Document DocumentOf(const Sizes& sizes, Document document = Document::object()) {
  document["requested"] = DocumentOf(sizes.requested);
  document["used"] = DocumentOf(sizes.used);
  document["peak"] = DocumentOf(sizes.peak);
  document["advised"] = DocumentOf(sizes.advised);
  document["otherAdvice"] = DocumentOf(sizes.other);
  return document;
}

Document DocumentOf(const Totals& totals, const Prices& prices,
                    Document document = Document::object()) {
  document["pods"] = totals.pods;
  document["requested"] = DocumentOf(totals.requested);
  document["used"] = DocumentOf(totals.used);
  document["advised"] = DocumentOf(totals.advised);
  document["freed"] = DocumentOf(totals.freed);
  document["lacking"] = DocumentOf(totals.lacking);
  document["heldByHPA"] = DocumentOf(totals.held_by_hpa);
  if (!prices.AreGiven()) return document;
  document["costPerMonth"] = Cents(prices.PerMonth(totals.requested));
  document["savedPerMonth"] = Cents(prices.SavedPerMonth(totals));
  document["heldByHPAPerMonth"] = Cents(prices.PerMonth(totals.held_by_hpa));
  return document;
}

Document DocumentOf(const WorkloadRow& row, const Prices& prices) {
  Document containers = Document::array();
  for (const auto& [name, sizes] : row.containers)
    containers.push_back(DocumentOf(sizes, {{"name", name}}));
  Document holds = Document::array();
  for (const Hold& hold : row.holds)
    holds.push_back({{"reason", hold.reason}, {"message", hold.detail}});
  return {{"namespace", row.ns},
          {"kind", row.workload.kind},
          {"name", row.workload.name},
          {"autoscaler", TextOrNull(row.autoscaler)},
          {"mode", TextOrNull(row.mode)},
          {"adviceFrom", TextOrNull(row.advice_source)},
          {"otherAdviceFrom", TextOrNull(row.other_source)},
          {"historyHours", row.history_hours ? Document(*row.history_hours) : Document()},
          {"thin", row.thin},
          {"perPod", DocumentOf(row.per_pod)},
          {"containers", containers},
          {"total", DocumentOf(row.totals, prices)},
          {"heldBy", holds}};
}

// A spreadsheet would run "=1+1", and would read "007", "1e5", "mar-1" or "true" as something else.
std::string CsvText(const std::string& text) {
  const std::string lower = absl::AsciiStrToLower(text);
  const std::string word = lower.substr(0, lower.find_first_not_of("abcdefghijklmnopqrstuvwxyz"));
  const absl::string_view months =
      " january february march april may june july august september october november december";
  const bool date = word.size() >= 3 && word != lower &&
                    months.find(" " + word) != absl::string_view::npos &&
                    lower.find_first_not_of("0123456789-. ", word.size()) == std::string::npos;
  const bool is_plain =
      text.empty() || (!word.empty() && !date && lower != "true" && lower != "false");
  return CsvField(is_plain ? text : "'" + text);
}

// The names of the columns, and their values in one row.
std::vector<std::pair<std::string, std::string>> CsvColumns(const WorkloadRow& row,
                                                            const Prices& prices) {
  const Totals& totals = row.totals;
  std::vector<std::pair<std::string, std::string>> columns = {{"namespace", CsvText(row.ns)},
                                                              {"kind", CsvText(row.workload.kind)},
                                                              {"name", CsvText(row.workload.name)},
                                                              {"mode", row.mode},
                                                              {"pods", absl::StrCat(totals.pods)}};
  const auto add = [&](const std::string& name, const std::optional<Amounts>& amounts) {
    columns.emplace_back(name + "_cores", amounts ? absl::StrFormat("%.3f", amounts->cores) : "");
    columns.emplace_back(name + "_bytes", amounts ? absl::StrFormat("%.0f", amounts->bytes) : "");
  };
  const auto pods = static_cast<double>(totals.pods);
  const std::optional<Amounts>& other = row.per_pod.other;
  add("requested", totals.requested);
  add("used", totals.used);
  add("advised", row.per_pod.advised ? std::optional(totals.advised) : std::nullopt);
  add("other_advice",
      other ? std::optional(Amounts{other->cores * pods, other->bytes * pods}) : std::nullopt);
  add("freed", totals.freed);
  add("lacking", totals.lacking);
  add("held_by_hpa", totals.held_by_hpa);
  if (prices.AreGiven()) {
    columns.emplace_back("cost_per_month",
                         absl::StrFormat("%.2f", prices.PerMonth(totals.requested)));
    columns.emplace_back("saved_per_month",
                         absl::StrFormat("%.2f", Cents(prices.SavedPerMonth(totals))));
  }
  columns.emplace_back("history_hours", row.history_hours ? absl::StrCat(*row.history_hours) : "");
  columns.emplace_back("advice_from", CsvText(row.advice_source));
  columns.emplace_back("held_by", CsvText(row.Reasons()));
  return columns;
}

}  // namespace

Document ReportAsDocument(const Report& report) {
  Document workloads = Document::array();
  for (const WorkloadRow& row : report.workloads)
    workloads.push_back(DocumentOf(row, report.prices));
  Document namespaces = Document::array();
  for (const auto& [ns, totals] : report.namespaces)
    namespaces.push_back(DocumentOf(totals, report.prices, {{"name", ns}}));
  return {{"time", FormatSeconds(report.made)},
          {"workloads", std::move(workloads)},
          {"namespaces", std::move(namespaces)},
          {"total", DocumentOf(report.total, report.prices)},
          {"notes", report.notes}};
}

std::string ReportAsCsv(const Report& report) {
  const auto line = [&](const WorkloadRow& row, bool names) {
    return absl::StrJoin(CsvColumns(row, report.prices), ",",
                         [&](std::string* out, const auto& column) {
                           *out += names ? column.first : column.second;
                         }) +
           "\n";
  };
  std::string text = line(WorkloadRow(), /*names=*/true);
  for (const WorkloadRow& row : report.workloads) text += line(row, /*names=*/false);
  return text;
}

}  // namespace snug::cli
