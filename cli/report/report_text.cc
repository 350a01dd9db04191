#include <absl/strings/str_cat.h>

#include "cli/report/report_formats.h"

namespace snug::cli {
namespace {

std::string OrDash(const std::string& text) { return text.empty() ? "-" : text; }

Cell Difference(const Amounts& amounts, Colour colour) {
  return amounts.IsZero() ? Cell("-") : Cell(Show(amounts), colour);
}

// A table whose columns may be left out.
class Columns {
 public:
  void Add(const char* title, Cell cell, bool shown = true) {
    if (!shown) return;
    if (table_.size() == 2) table_.front().emplace_back(title);
    table_.back().push_back(std::move(cell));
  }
  void BeginRow() { table_.emplace_back(); }
  const Table& table() const { return table_; }

 private:
  Table table_ = Table(1);
};

Table WorkloadTable(const Report& report, bool with_namespace, bool wide) {
  const bool with_other = report.HasOtherAdvice();
  Columns columns;
  for (const WorkloadRow& row : report.workloads) {
    const std::vector<std::pair<std::string, Sizes>> whole_pod = {{"", row.per_pod}};
    bool first = true;
    for (const auto& [container, sizes] : wide ? row.containers : whole_pod) {
      const auto once = [&](Cell cell) { return first ? std::move(cell) : Cell(""); };
      columns.BeginRow();
      columns.Add("NAMESPACE", row.ns, with_namespace);
      columns.Add("WORKLOAD", row.workload.ToString());
      columns.Add("CONTAINER", container, wide);
      columns.Add("MODE", once(OrDash(row.mode)), wide);
      columns.Add("PODS", once(absl::StrCat(row.totals.pods)));
      columns.Add("REQUESTED", Show(sizes.requested));
      columns.Add("USED", Show(sizes.used));
      columns.Add("PEAK", Show(sizes.peak), wide);
      columns.Add("ADVISED", Show(sizes.advised));
      columns.Add("OTHER VPA", Show(sizes.other), with_other);
      columns.Add("FREED", once(Difference(row.totals.freed, Colour::kGreen)));
      columns.Add("LACKING", once(Difference(row.totals.lacking, Colour::kRed)));
      columns.Add("SAVED/MONTH", once(report.prices.Show(report.prices.SavedPerMonth(row.totals))),
                  report.prices.AreGiven());
      columns.Add("HISTORY", once({ShowHistory(row.history_hours),
                                   row.thin ? Colour::kYellow : Colour::kNone}));
      columns.Add("ADVICE FROM", once(OrDash(row.advice_source)), wide);
      columns.Add("HELD BY", once(OrDash(wide ? row.Details() : row.Reasons())));
      first = false;
    }
  }
  return columns.table();
}

Table TotalsTable(const Report& report) {
  const Prices& prices = report.prices;
  Columns columns;
  const auto add = [&](const std::string& name, const Totals& totals) {
    columns.BeginRow();
    columns.Add("NAMESPACE", name);
    columns.Add("PODS", absl::StrCat(totals.pods));
    columns.Add("REQUESTED", Show(totals.requested));
    columns.Add("USED", Show(totals.used));
    columns.Add("ADVISED", Show(totals.advised));
    columns.Add("FREED", Difference(totals.freed, Colour::kGreen));
    columns.Add("LACKING", Difference(totals.lacking, Colour::kRed));
    columns.Add("HELD BY HPA", Difference(totals.held_by_hpa, Colour::kYellow));
    columns.Add("COST/MONTH", prices.Show(prices.PerMonth(totals.requested)), prices.AreGiven());
    columns.Add("SAVED/MONTH", prices.Show(prices.SavedPerMonth(totals)), prices.AreGiven());
  };
  for (const auto& [ns, totals] : report.namespaces) add(ns, totals);
  if (report.namespaces.size() > 1) add("(all)", report.total);
  return columns.table();
}

}  // namespace

std::string ReportAsText(const Report& report, bool with_namespace, bool wide,
                         const Terminal& terminal) {
  if (report.workloads.empty()) return "";
  return absl::StrCat("CPU/memory of one ", wide ? "container" : "pod",
                      ". FREED, LACKING and the totals count all pods.\n\n",
                      terminal.Format(WorkloadTable(report, with_namespace, wide)), "\n",
                      terminal.Format(TotalsTable(report)),
                      report.total.held_by_hpa.IsZero()
                          ? ""
                          : "\nAn AverageValue target would free what is HELD BY HPA. "
                            "`kubectl snug diff` prints that change.\n");
}

}  // namespace snug::cli
