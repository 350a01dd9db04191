#include <algorithm>
#include <cmath>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_replace.h>

#include "cli/report/html.h"
#include "cli/report/report_formats.h"

namespace snug::cli {
namespace {

constexpr absl::string_view kPage =
#include "report_page.inc"
    ;

const char* TitleOf(Resource resource) { return resource == Resource::kCpu ? "CPU" : "Memory"; }

void AddSaving(const Totals& totals, const Prices& prices, Sheet& sheet) {
  const double saved = prices.SavedPerMonth(totals);
  sheet.Number("Saved", saved, prices.Show(saved), saved < 0 ? "lacking" : "");
}

std::string NamespaceSheet(const Report& report) {
  Sheet sheet;
  for (const auto& [ns, totals] : report.namespaces) {
    sheet.BeginRow();
    sheet.Group("");
    sheet.Text("Namespace", ns);
    sheet.Number("Pods", static_cast<double>(totals.pods), absl::StrCat(totals.pods));
    for (const Resource resource : kResources) {
      sheet.Group(TitleOf(resource));
      sheet.Amount("Requested", totals.requested, resource);
      sheet.Amount("Used", totals.used, resource);
      sheet.Amount("Advised", totals.advised, resource);
      sheet.Difference("Freed", totals.freed[resource], resource, "freed");
      sheet.Difference("Lacking", totals.lacking[resource], resource, "lacking");
      sheet.Difference("Held by HPA", totals.held_by_hpa[resource], resource, "");
    }
    if (!report.prices.AreGiven()) continue;
    const double cost = report.prices.PerMonth(totals.requested);
    sheet.Group("Per month");
    sheet.Number("Cost", cost, report.prices.Show(cost));
    AddSaving(totals, report.prices, sheet);
  }
  return sheet.ToHtml();
}

std::string HoldsOf(const WorkloadRow& row) {
  if (row.holds.empty()) return "-";
  std::string markup =
      absl::StrCat("<details><summary>", Escape(absl::StrReplaceAll(row.Reasons(), {{",", ", "}})),
                   "</summary>");
  for (const Hold& hold : row.holds) absl::StrAppend(&markup, "<p>", Escape(hold.detail), "</p>");
  return markup + "</details>";
}

std::string WorkloadSheet(const Report& report) {
  const bool with_other = report.HasOtherAdvice();
  Sheet sheet;
  for (const WorkloadRow& row : report.workloads) {
    sheet.BeginRow();
    sheet.Group("");
    sheet.Text("Namespace", row.ns);
    sheet.Text("Workload", row.workload.ToString());
    sheet.Number("Pods", static_cast<double>(row.totals.pods), absl::StrCat(row.totals.pods));
    for (const Resource resource : kResources) {
      sheet.Group(TitleOf(resource));
      sheet.Amount("Requested", row.per_pod.requested, resource);
      sheet.Amount("Used", row.per_pod.used, resource);
      sheet.Amount("Advised", row.per_pod.advised, resource);
      if (with_other) sheet.Amount("Other VPA", row.per_pod.other, resource);
      sheet.Difference("Freed", row.totals.freed[resource], resource, "freed");
      sheet.Difference("Lacking", row.totals.lacking[resource], resource, "lacking");
    }
    if (report.prices.AreGiven()) {
      sheet.Group("Per month");
      AddSaving(row.totals, report.prices, sheet);
    }
    sheet.Group("");
    sheet.Number("History", static_cast<double>(row.history_hours.value_or(-1)),
                 ShowHistory(row.history_hours));
    sheet.Markup("Held by", HoldsOf(row));
  }
  return sheet.ToHtml();
}

using Subjects = std::vector<std::pair<std::string, Totals>>;

std::string Chart(Subjects subjects, const char* by, Resource resource) {
  constexpr size_t kMostBars = 10;
  std::ranges::sort(subjects, {}, [&](const auto& subject) {
    return std::pair(
        -std::abs(subject.second.requested[resource] - subject.second.advised[resource]),
        subject.first);
  });
  subjects.resize(std::min(subjects.size(), kMostBars));
  double longest = 0;
  for (const auto& [name, totals] : subjects) {
    longest = std::max({longest, totals.requested[resource], totals.advised[resource],
                        totals.used.value_or(Amounts())[resource]});
  }
  std::string rows;
  const auto bar = [&](const char* what, const Amounts& amounts) {
    absl::StrAppendFormat(
        &rows, R"(<div class="bar is-%s" title="%s" style="width:%.1f%%"><span>%s</span></div>)",
        what, what, longest > 0 ? 100 * amounts[resource] / longest : 0,
        Show(resource, amounts[resource]));
  };
  for (const auto& [name, totals] : subjects) {
    absl::StrAppendFormat(&rows,
                          "\n"
                          R"(<span title="%s">%s</span><div class="bars">)",
                          Escape(name), Escape(name));
    bar("requested", totals.requested);
    if (totals.used) bar("used", *totals.used);
    bar("advised", totals.advised);
    rows += "</div>";
  }
  return absl::StrFormat(R"(<div class="card"><h3>%s by %s</h3><div class="chart">%s</div></div>)",
                         TitleOf(resource), by, rows);
}

std::string Charts(const Report& report) {
  const bool several = report.namespaces.size() > 1;
  Subjects workloads;
  for (const WorkloadRow& row : report.workloads) {
    if (row.totals.pods > 0)
      workloads.emplace_back((several ? row.ns + "/" : "") + row.workload.name, row.totals);
  }
  std::string charts;
  for (const Resource resource : kResources) {
    if (several)
      charts += Chart({report.namespaces.begin(), report.namespaces.end()}, "namespace", resource);
  }
  for (const Resource resource : kResources) charts += Chart(workloads, "workload", resource);
  return charts;
}

std::string Cards(const Report& report) {
  std::string cards;
  const auto add = [&](const char* title, const char* style, const std::string& figures) {
    absl::StrAppendFormat(&cards, R"(<div class="card"><span>%s</span><b class="%s">%s</b></div>)",
                          title, style, figures);
  };
  const auto both = [](const Amounts& amounts) {
    return absl::StrCat(Show(Resource::kCpu, amounts.cores), " CPU<br>",
                        Show(Resource::kMemory, amounts.bytes), " memory");
  };
  const Totals& total = report.total;
  add("Requested", "", both(total.requested));
  add("Would be freed", "freed", both(total.freed));
  add("Lacking", total.lacking.IsZero() ? "" : "lacking", both(total.lacking));
  add("Held by HPAs", "", both(total.held_by_hpa));
  if (const Prices& prices = report.prices; prices.AreGiven()) {
    add("Saved per month", "",
        absl::StrCat(Escape(prices.Show(prices.SavedPerMonth(total))), "<br>of ",
                     Escape(prices.Show(prices.PerMonth(total.requested)))));
  }
  return cards;
}

}  // namespace

std::string ReportAsHtml(const Report& report) {
  std::string notes;
  for (const std::string& note : report.notes)
    absl::StrAppend(&notes, "<p>Note: ", Escape(note), "</p>");
  const std::string subtitle = absl::StrCat(
      Count(report.total.workloads, "workload"), " with ", Count(report.total.pods, "pod"),
      ", as of ", absl::FormatTime("%Y-%m-%d %H:%M UTC", report.made, absl::UTCTimeZone()));
  return FillPage(kPage, {{"{{scope}}", Escape(report.scope)},
                          {"{{subtitle}}", subtitle},
                          {"{{notes}}", notes},
                          {"{{cards}}", Cards(report)},
                          {"{{charts}}", Charts(report)},
                          {"{{namespaces}}", NamespaceSheet(report)},
                          {"{{workloads}}", WorkloadSheet(report)}});
}

}  // namespace snug::cli
