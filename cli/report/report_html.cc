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
constexpr absl::string_view kTimelinesScript =
#include "timelines.js.inc"
    ;

const char* TitleOf(Resource resource) { return resource == Resource::kCpu ? "CPU" : "Memory"; }

void AddSaving(const Totals& totals, const Prices& prices, Sheet& sheet) {
  const double saved = prices.SavedPerMonth(totals);
  const double realised = prices.PerMonth(totals.realised);
  sheet.Number("Realised", realised, prices.Show(realised), realised < 0 ? "lacking" : "");
  sheet.Number("To come", saved, prices.Show(saved), saved < 0 ? "lacking" : "");
}

std::string TotalsSheet(const Report& report, const char* title,
                        const std::map<std::string, Totals>& rows) {
  Sheet sheet;
  for (const auto& [name, totals] : rows) {
    sheet.BeginRow();
    sheet.Group("");
    sheet.Text(title, name.empty() ? "(none)" : name);
    sheet.Number("Pods", static_cast<double>(totals.pods), absl::StrCat(totals.pods));
    for (const Resource resource : kResources) {
      sheet.Group(TitleOf(resource));
      sheet.Amount("Requested", totals.requested, resource);
      sheet.Amount("Used", totals.used, resource);
      sheet.Difference("Realised", totals.realised[resource], resource, "");
      sheet.Difference("To free", totals.freed[resource], resource, "freed");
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

std::string Details(const std::string& summary, const std::vector<std::string>& lines) {
  if (lines.empty()) return "-";
  std::string markup = absl::StrCat("<details><summary>", Escape(summary), "</summary>");
  for (const std::string& line : lines) absl::StrAppend(&markup, "<p>", Escape(line), "</p>");
  return markup + "</details>";
}

std::string HoldsOf(const WorkloadRow& row) {
  std::vector<std::string> lines;
  lines.reserve(row.holds.size());
  for (const Hold& hold : row.holds) lines.push_back(hold.detail);
  return Details(absl::StrReplaceAll(row.Reasons(), {{",", ", "}}), lines);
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
      sheet.Difference("Limit", row.per_pod.limits[resource], resource, "");
      sheet.Amount("Used", row.per_pod.used, resource);
      sheet.Amount("Advised", row.per_pod.advised, resource);
      if (with_other) sheet.Amount("Other VPA", row.per_pod.other, resource);
      sheet.Difference("To free", row.totals.freed[resource], resource, "freed");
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

// Nothing for a table without rows.
std::string Section(absl::string_view title, absl::string_view text, bool has_rows,
                    const std::string& table) {
  return has_rows ? absl::StrFormat(
                        R"(<h2>%s</h2><p>%s</p><div class="card sheet"><table>%s</table></div>)",
                        title, text, table)
                  : "";
}

std::string HeldSection(const Report& report) {
  Sheet sheet;
  for (const auto& [reason, amounts] : report.total.held) {
    sheet.BeginRow();
    sheet.Group("");
    sheet.Text("Held by", reason);
    for (const Resource resource : kResources)
      sheet.Difference(TitleOf(resource), amounts[resource], resource, "");
    if (const Prices& prices = report.prices; prices.AreGiven())
      sheet.Number("Per month", prices.PerMonth(amounts), prices.Show(prices.PerMonth(amounts)));
    sheet.Text("To release it", StepToRelease(reason) + ".");
  }
  return Section("What will stay above the advice", "Snug does not promise this part.",
                 !report.total.held.empty(), sheet.ToHtml());
}

std::string StarvedSection(const Report& report) {
  Sheet sheet;
  for (const WorkloadRow& row : report.workloads) {
    for (const auto& [reason, pods] : row.StarvedByCause()) {
      sheet.BeginRow();
      sheet.Group("");
      sheet.Text("Namespace", row.ns);
      sheet.Text("Workload", row.workload.ToString());
      sheet.Number("Pods", static_cast<double>(pods.size()), absl::StrCat(pods.size()), "lacking");
      sheet.Markup("Cause", Details(reason, {pods.front()->cause.detail}));
    }
  }
  return Section("Starved pods", "These lack what they need, and Snug cannot give it to them.",
                 report.total.starved_pods > 0, sheet.ToHtml());
}

std::string PoolsSection(const Report& report) {
  Sheet sheet;
  for (const auto& [now, after] : report.pools) {
    std::vector<std::string> blockers;
    blockers.reserve(after.blockers.size());
    for (const auto& [node, pod, why] : after.blockers)
      blockers.push_back(
          absl::StrCat(node, pod.name.empty() ? "" : ": " + pod.ToString(), ", as ", why));
    sheet.BeginRow();
    sheet.Group("");
    sheet.Text("Pool", now.name);
    sheet.Number("Nodes", static_cast<double>(now.nodes), absl::StrCat(now.nodes));
    for (const auto& [title, pool] : {std::pair("Now", &now), std::pair("After sizing", &after)}) {
      sheet.Group(title);
      sheet.Text("Requested", ShowShares(*pool));
      sheet.Text("Binding", pool->binding);
      sheet.Markup("Could go", Details(Count(pool->spare.size(), "node"), pool->spare));
    }
    sheet.Group("");
    sheet.Markup("Blocked", Details(Count(after.blocked.size(), "node"), blockers));
  }
  return Section("Node pools", "Freed requests save money only when a node goes.",
                 !report.pools.empty(), sheet.ToHtml());
}

// Each time counts from the one before, and the amounts have three digits, to keep the page small.
std::string Attribute(const Timeline::Points& points, double unit) {
  std::string text;
  int64_t last = 0;
  for (const auto& [at, amount] : points)
    absl::StrAppendFormat(&text, "%d %.3g ", at - std::exchange(last, at), amount / unit);
  return text;
}

// The script draws them, and all but the first only when they come into view.
std::string Timelines(const Report& report) {
  std::vector<const WorkloadRow*> rows;
  for (const WorkloadRow& row : report.workloads) {
    if (!row.timelines.front().use.empty()) rows.push_back(&row);
  }
  std::ranges::sort(rows, {}, [](const WorkloadRow* row) {
    return std::tuple(row->starved.empty(),
                      -(row->totals.requested.cores + row->totals.realised.cores), row);
  });
  std::string markup;
  for (const WorkloadRow* row : rows) {
    absl::StrAppendFormat(&markup,
                          "\n"
                          R"(<div class="card timeline" data-words="%s"><h3>%s</h3>)",
                          Escape(row->Reasons()), Escape(row->ns + " " + row->workload.ToString()));
    for (const Resource resource : kResources) {
      const Timeline& timeline = row->timelines.at(static_cast<size_t>(resource));
      const double unit = resource == Resource::kCpu ? 1 : kGibibyte;
      absl::StrAppendFormat(
          &markup,
          R"(<figure data-of="%s" data-use="%s" data-request="%s" data-limit="%s"></figure>)",
          TitleOf(resource), Attribute(timeline.use, unit), Attribute(timeline.request, unit),
          Attribute(timeline.limit, unit));
    }
    markup += "</div>";
  }
  return rows.empty() ? "<p>No workload has a history yet.</p>" : markup;
}

std::string Cards(const Report& report) {
  const Totals& total = report.total;
  const Prices& prices = report.prices;
  std::string cards;
  const auto add = [&](const char* title, const char* style, const std::string& figures,
                       double money, const char* period) {
    absl::StrAppendFormat(
        &cards, R"(<div class="card"><span>%s</span><b class="%s">%s</b>%s</div>)", title, style,
        figures, prices.AreGiven() && period != nullptr ? Escape(prices.Show(money)) + period : "");
  };
  const auto both = [](const Amounts& amounts) {
    return absl::StrCat(Show(Resource::kCpu, amounts.cores), " CPU<br>",
                        Show(Resource::kMemory, amounts.bytes), " memory");
  };
  const auto colour_of = [](const Amounts& saved) {
    return saved.cores < 0 || saved.bytes < 0 ? "" : "freed";
  };
  add("Requested", "", both(total.requested), prices.PerMonth(total.requested), " a month");
  add("Saved now", colour_of(total.realised), both(total.realised), prices.PerMonth(total.realised),
      " a month");
  add("Saved in 30 days", colour_of(total.realised_hours),
      absl::StrCat(ShowHours(Resource::kCpu, total.realised_hours.cores), "<br>",
                   ShowHours(Resource::kMemory, total.realised_hours.bytes)),
      prices.OfHours(total.realised_hours), "");
  add("Still to come", "", both(total.freed - total.growth), prices.SavedPerMonth(total),
      " a month");
  if (!report.pools.empty()) {
    size_t now = 0;
    size_t after = 0;
    Amounts spare;
    for (const savings::PoolOutlook& pool : report.pools) {
      now += pool.now.spare.size();
      after += pool.after.spare.size();
      spare += Amounts::Of(pool.after.spare_allocatable);
    }
    add("Nodes that could go", "", absl::StrCat(now, " now<br>", after, " after sizing"),
        prices.PerMonth(spare), " a month");
  }
  add("Starved", total.starved_pods > 0 ? "lacking" : "", Count(total.starved_pods, "pod"), 0,
      nullptr);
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
  return FillPage(
      kPage,
      {{"{{scope}}", Escape(report.scope)},
       {"{{subtitle}}", subtitle},
       {"{{notes}}", notes},
       {"{{cards}}", Cards(report)},
       {"{{answers}}", StarvedSection(report) + PoolsSection(report) + HeldSection(report)},
       {"{{groups}}", Section("By " + Escape(report.group_by), "All pods together.",
                              !report.groups.empty(), TotalsSheet(report, "Group", report.groups))},
       {"{{namespaces}}", TotalsSheet(report, "Namespace", report.namespaces)},
       {"{{now}}", absl::StrCat(absl::ToUnixSeconds(report.made))},
       {"{{timelines}}", Timelines(report)},
       {"{{timelines script}}", kTimelinesScript},
       {"{{workloads}}", WorkloadSheet(report)}});
}

}  // namespace snug::cli
