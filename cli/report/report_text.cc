#include <absl/algorithm/container.h>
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
  const bool with_limits = absl::c_any_of(report.workloads, [](const WorkloadRow& row) {
    return absl::c_any_of(row.containers,
                          [](const auto& each) { return !each.second.limits.IsZero(); });
  });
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
      columns.Add("LIMITS", ShowLimits(sizes.limits), with_limits);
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

Table TotalsTable(const Report& report, const char* title,
                  const std::map<std::string, Totals>& rows) {
  const Prices& prices = report.prices;
  Columns columns;
  const auto add = [&](const std::string& name, const Totals& totals) {
    columns.BeginRow();
    columns.Add(title, name.empty() ? "(none)" : name);
    columns.Add("PODS", absl::StrCat(totals.pods));
    columns.Add("REQUESTED", Show(totals.requested));
    columns.Add("USED", Show(totals.used));
    columns.Add("ADVISED", Show(totals.advised));
    columns.Add("FREED", Difference(totals.freed, Colour::kGreen));
    columns.Add("LACKING", Difference(totals.lacking, Colour::kRed));
    columns.Add("HELD BY HPA", Difference(totals.held_by_hpa, Colour::kYellow));
    columns.Add("COST/MONTH", prices.Show(prices.PerMonth(totals.requested)), prices.AreGiven());
    columns.Add("SAVED/MONTH", prices.Show(prices.SavedPerMonth(totals)), prices.AreGiven());
    columns.Add("REALISED", Difference(totals.realised, Colour::kGreen),
                !report.total.realised.IsZero());
  };
  for (const auto& [name, totals] : rows) add(name, totals);
  if (rows.size() > 1) add("(all)", report.total);
  return columns.table();
}

Table AnswersTable(const Report& report) {
  const Totals& total = report.total;
  const Prices& prices = report.prices;
  Columns columns;
  const auto add = [&](const char* what, const Amounts& amounts,
                       std::string (*show)(Resource, double), const std::string& money) {
    columns.BeginRow();
    columns.Add("SAVINGS, NET OF GROWTH", what);
    columns.Add("CPU", show(Resource::kCpu, amounts.cores));
    columns.Add("MEMORY", show(Resource::kMemory, amounts.bytes));
    columns.Add("AT YOUR PRICES", money, prices.AreGiven());
  };
  add("Realised now", total.realised, Show,
      prices.Show(prices.PerMonth(total.realised)) + " a month");
  add("Realised in 30 days", total.realised_hours, ShowHours,
      prices.Show(prices.OfHours(total.realised_hours)));
  add("Still to come", total.freed - total.growth, Show,
      prices.Show(prices.SavedPerMonth(total)) + " a month");
  return columns.table();
}

Table HeldTable(const Report& report) {
  Table table = {{"HELD BY", "ABOVE ADVICE", "TO RELEASE IT"}};
  for (const auto& [reason, amounts] : report.total.held)
    table.push_back({reason, Show(amounts), StepToRelease(reason) + "."});
  return table;
}

Table StarvedTable(const Report& report) {
  Table table = {{"STARVED", "PODS", "CAUSE"}};
  for (const WorkloadRow& row : report.workloads) {
    for (const auto& [reason, pods] : row.StarvedByCause()) {
      table.push_back({Cell(row.ns + "/" + row.workload.ToString(), Colour::kRed),
                       absl::StrCat(pods.size()),
                       absl::StrCat(reason, ": ", pods.front()->cause.detail)});
    }
  }
  return table;
}

Table PoolsTable(const Report& report) {
  const Prices& prices = report.prices;
  Columns columns;
  for (const auto& [now, after] : report.pools) {
    columns.BeginRow();
    columns.Add("NODE POOL", now.name);
    columns.Add("NODES", absl::StrCat(now.nodes));
    columns.Add("REQUESTED", ShowShares(now));
    columns.Add("COULD GO NOW", absl::StrCat(now.spare.size()));
    columns.Add("AFTER SIZING", absl::StrCat(after.spare.size()));
    columns.Add("WORTH/MONTH", prices.Show(prices.PerMonth(Amounts::Of(after.spare_allocatable))),
                prices.AreGiven());
    columns.Add("BINDING", after.binding);
    columns.Add("BLOCKED", absl::StrCat(after.blocked.size()));
  }
  return columns.table();
}

Table BlockersTable(const Report& report, bool wide) {
  constexpr size_t kMostRows = 20;
  Table table = {{"BLOCKED NODE", "BY POD", "AS"}};
  for (const savings::PoolOutlook& pool : report.pools) {
    for (const auto& [node, pod, why] : pool.after.blockers)
      table.push_back({node, pod.name.empty() ? "-" : pod.ToString(), why});
  }
  if (wide || table.size() <= kMostRows + 1) return table;
  const size_t more = table.size() - kMostRows;
  table.erase(table.begin() + kMostRows, table.end());
  table.push_back({"", absl::StrCat(more, " more"), "-o wide lists them"});
  return table;
}

}  // namespace

std::string ReportAsText(const Report& report, bool with_namespace, bool wide,
                         const Terminal& terminal) {
  std::string text;
  const auto add = [&](std::initializer_list<Table> tables) {
    for (const Table& table : tables) {
      if (table.size() > 1)
        absl::StrAppend(&text, text.empty() ? "" : "\n", terminal.Format(table));
    }
  };
  if (!report.workloads.empty()) {
    text = absl::StrCat("CPU/memory of one ", wide ? "container" : "pod",
                        ". FREED, LACKING and the totals count all pods.\n");
    add({WorkloadTable(report, with_namespace, wide),
         TotalsTable(report, "NAMESPACE", report.namespaces),
         TotalsTable(report, "GROUP", report.groups), AnswersTable(report), HeldTable(report),
         StarvedTable(report)});
  }
  add({PoolsTable(report), BlockersTable(report, wide)});
  if (!text.empty() && (report.prices.AreGiven() || !report.pools.empty())) {
    absl::StrAppend(&text, "\nFreed requests save money only when a node goes.",
                    with_namespace ? "\n" : " With -A, the report shows which could.\n");
  }
  return text;
}

}  // namespace snug::cli
