#include <algorithm>
#include <functional>
#include <tuple>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <nlohmann/json.hpp>

#include "cli/report/html.h"
#include "cli/simulate/simulation_data.h"
#include "cli/simulate/wording.h"

namespace snug::cli {
namespace {

constexpr absl::string_view kPage =
#include "simulation_page.html.inc"
    ;
constexpr absl::string_view kScript =
#include "simulation_page.js.inc"
    ;

// Without "<", no text in it can end the element or begin a comment.
std::string Embedded(absl::string_view id, const Document& data) {
  const std::string json =
      data.dump(-1, ' ', /*ensure_ascii=*/false, Document::error_handler_t::replace);
  return absl::StrCat(R"(<script type="application/json" id=")", id, R"(">)",
                      absl::StrReplaceAll(json, {{"<", R"(\u003c)"}}), "</script>\n");
}

// Timelines are most of the page. A column that never changes becomes one number, and one that an
// earlier policy has too becomes that policy's name.
Document Shortened(Document subject) {
  Document& timelines = subject["timelines"];
  const Document whole = timelines;
  for (const auto& [policy, columns] : whole.items()) {
    for (const auto& [name, column] : columns.items()) {
      auto first = whole.begin();
      while (!first->contains(name) || first->at(name) != column) ++first;
      const auto& values = column.get_ref<const Document::array_t&>();
      if (std::ranges::adjacent_find(values, std::not_equal_to()) == values.end()) {
        timelines[policy][name] = column.front();
      } else if (first.key() != policy) {
        timelines[policy][name] = first.key();
      }
    }
  }
  return subject;
}

// Each workload has an element of its own, which is parsed only when it is opened.
std::string EmbeddedData(const SimulationReport& report) {
  std::string data = Embedded("period-data", PeriodDocument(report)) +
                     Embedded("cluster-data", Shortened(ClusterDocument(report)));
  const std::vector<const v1::SizingPolicy*> vpas = VpasOfWorkloads(report.scenario);
  for (size_t i = 0; i < vpas.size(); ++i) {
    data += Embedded(absl::StrCat("workload-", i, "-data"),
                     Shortened(WorkloadDocument(report, i, vpas[i])));
  }
  return data;
}

std::string LinkTo(const SimulationReport& report, size_t workload) {
  return absl::StrFormat(R"(<a href="#workload-%d">%s</a>)", workload,
                         Escape(report.scenario.workloads.at(workload).Name()));
}

std::string WorseOffList(const SimulationReport& report) {
  std::string items;
  for (const WorseOff& worse : WorseOffUnder(report, report.snug)) {
    absl::StrAppendFormat(&items,
                          "\n"
                          R"(<li>%s: <span id="workload-%d-why">%s</span>)",
                          LinkTo(report, worse.workload), worse.workload,
                          Escape(WhyWorseOff(report, worse)));
  }
  if (items.empty()) return "";
  return absl::StrCat(R"(<h2>Worse off under Snug than unchanged</h2><ul class="card worse">)",
                      items, "</ul>");
}

std::string PolicyRowsHtml(const SimulationReport& report) {
  const Table table = PolicyTable(report);
  std::string rows;
  for (size_t i = 1; i < table.size(); ++i) {
    absl::StrAppend(&rows,
                    "\n"
                    R"(<tr><th scope="row">)",
                    Escape(table[i].front().text));
    for (size_t j = 1; j < table[i].size(); ++j) rows += "<td>" + Escape(table[i][j].text);
  }
  return rows;
}

void AddReserved(const SimulationReport& report, size_t workload, Resource resource, Sheet& sheet) {
  const auto mean = [&](const simulation::Outcome& outcome) {
    return MeanReserved(outcome.workloads.at(workload).totals, report.scenario);
  };
  sheet.Group(resource == Resource::kCpu ? "CPU reserved" : "Memory reserved");
  sheet.Amount("Unchanged", mean(report.unchanged), resource);
  sheet.Amount("VPA", mean(report.vpa), resource);
  sheet.Amount("Snug", mean(report.snug), resource);
  const double before = mean(report.unchanged)[resource];
  const double after = mean(report.snug)[resource];
  const std::string change = ShowChange(before, after);
  sheet.Number("Change", before > 0 ? (after / before) - 1 : after, change,
               change.starts_with('-') ? "freed" : "");
}

void AddEvents(const simulation::Totals& totals, Sheet& sheet) {
  const auto add = [&](const char* title, int64_t count) {
    sheet.Number(title, static_cast<double>(count), absl::StrCat(count));
  };
  add("OOM kills", totals.oom_kills);
  add("Evictions", totals.evictions);
  add("Resizes", totals.resizes);
}

std::string WorkloadSheet(const SimulationReport& report) {
  const std::vector<const v1::SizingPolicy*> vpas = VpasOfWorkloads(report.scenario);
  std::vector<std::string> harms(vpas.size());
  for (const WorseOff& worse : WorseOffUnder(report, report.snug)) {
    harms.at(worse.workload) = absl::StrJoin(
        worse.harms, ", ", [](std::string* out, const auto& harm) { *out += NameOf(harm.kind); });
  }
  std::vector<WorkloadSaving> savings = SavingsBySize(report);
  std::ranges::sort(savings, {}, [&](const WorkloadSaving& each) {
    return std::tuple(harms.at(each.workload).empty(), -each.worth, each.workload);
  });
  Sheet sheet;
  for (const auto& [i, worth] : savings) {
    sheet.BeginRow();
    sheet.Group("");
    sheet.Markup("Workload", LinkTo(report, i));
    sheet.Markup("Worse off", harms[i].empty() ? "" : R"(<b class="lacking">)" + harms[i] + "</b>");
    sheet.Text("Mode", ShowUpdateMode(vpas[i]));
    for (const Resource resource : kResources) AddReserved(report, i, resource, sheet);
    sheet.Group("Under Snug");
    AddEvents(report.snug.workloads[i].totals, sheet);
    if (report.prices.AreGiven()) sheet.Number("Saved", worth, report.prices.Show(worth));
  }
  return sheet.ToHtml();
}

std::string Bullets(const std::vector<std::string>& items, absl::string_view style = "") {
  std::string markup = absl::StrCat(R"(<ul class=")", style, R"(">)");
  for (const std::string& item : items) absl::StrAppend(&markup, "\n<li>", Escape(item));
  return markup + "</ul>";
}

std::string NameLists(const std::vector<NameList>& lists) {
  std::string markup;
  for (const NameList& list : lists)
    absl::StrAppend(&markup, "<p>", list.lead, "</p>", Bullets(list.names, "card names"));
  return markup;
}

std::string Warnings(const SimulationReport& report) {
  std::string markup;
  for (const NameList& list : WarningLists(report))
    absl::StrAppend(&markup, "<h2>What held Snug back</h2><p>", list.lead, "</p>",
                    Bullets(list.names));
  return markup;
}

std::string Notes(const SimulationReport& report) {
  const std::string markup =
      (report.notes.empty() ? "" : Bullets(report.notes)) + NameLists(UnmatchedLists(report));
  return markup.empty() ? "" : "<h2>Notes on the input</h2>" + markup;
}

}  // namespace

std::string SimulationAsHtml(const SimulationReport& report) {
  return FillPage(kPage, {{"{{answer}}", Escape(SimulationAnswer(report))},
                          {"{{setting}}", Escape(SimulationSetting(report))},
                          {"{{worse off}}", WorseOffList(report)},
                          {"{{policies}}", PolicyRowsHtml(report)},
                          {"{{workloads}}", WorkloadSheet(report)},
                          {"{{warnings}}", Warnings(report)},
                          {"{{notes}}", Notes(report)},
                          {"{{caveats}}", Bullets(WhatThePastCannotShow(report.scenario))},
                          {"{{hidden demand}}", NameLists(HiddenDemandLists(report))},
                          {"{{data}}", EmbeddedData(report)},
                          {"{{script}}", kScript}});
}

}  // namespace snug::cli
