#include <algorithm>

#include <absl/strings/str_cat.h>

#include "cli/simulate/simulation_report.h"
#include "cli/simulate/wording.h"

namespace snug::cli {
namespace {

// How long a list may be, unless the output is wide.
constexpr size_t kMostListed = 10;

std::string Line(absl::string_view text, size_t indent = 0) {
  return absl::StrCat(std::string(indent, ' '), Printable(text), "\n");
}

std::string AndMore(size_t count, size_t indent) {
  return count == 0 ? "" : Line(absl::StrCat("and ", count, " more; -o wide lists all"), indent);
}

std::string Names(const NameList& list, bool wide, size_t indent) {
  const size_t shown = wide ? list.names.size() : std::min(list.names.size(), kMostListed);
  std::string text = Line(list.lead, indent);
  for (size_t i = 0; i < shown; ++i) text += Line(list.names[i], indent + 2);
  return text + AndMore(list.names.size() - shown, indent + 2);
}

// Never cut short: these are what the reader must check before turning Snug on.
std::string WorseOffSection(const SimulationReport& report, const Terminal& terminal) {
  std::string lines;
  for (const WorseOff& worse : WorseOffUnder(report, report.snug)) {
    const std::string name = report.scenario.workloads.at(worse.workload).Name();
    absl::StrAppend(&lines, "  ", terminal.Paint(name, Colour::kRed), ": ",
                    Line(WhyWorseOff(report, worse)));
  }
  return lines.empty() ? "" : "\nWorse off under Snug than unchanged:\n" + lines;
}

Cell Change(double before, double after) {
  const std::string change = ShowChange(before, after);
  return {change, change.starts_with('-') ? Colour::kGreen : Colour::kNone};
}

Table SavingsTable(const SimulationReport& report, const std::vector<WorkloadSaving>& savings) {
  const std::vector<const v1::SizingPolicy*> vpas = VpasOfWorkloads(report.scenario);
  Table table = {{"WORKLOAD", "MODE", "UNCHANGED", "SNUG", "CPU", "MEMORY"}};
  if (report.prices.AreGiven()) table.back().emplace_back("RESERVED COST SAVED");
  for (const auto& [i, worth] : savings) {
    const Amounts before = MeanReserved(report.unchanged.workloads.at(i).totals, report.scenario);
    const Amounts after = MeanReserved(report.snug.workloads.at(i).totals, report.scenario);
    table.push_back({report.scenario.workloads.at(i).Name(), ShowUpdateMode(vpas.at(i)),
                     Show(before), Show(after), Change(before.cores, after.cores),
                     Change(before.bytes, after.bytes)});
    if (report.prices.AreGiven()) table.back().emplace_back(report.prices.Show(worth));
  }
  return table;
}

std::string SavingsSection(const SimulationReport& report, bool wide, const Terminal& terminal) {
  std::vector<WorkloadSaving> savings = SavingsBySize(report);
  const size_t all = savings.size();
  if (!wide) {
    savings.resize(std::min(all, kMostListed));
    // Sums of equal sizes can differ in their last digits.
    std::erase_if(savings, [](const WorkloadSaving& each) { return each.worth < 1e-9; });
  }
  if (savings.empty()) return "";
  return absl::StrCat("\n", wide ? "All workloads by their savings" : "The largest savings",
                      ", with the mean CPU/memory that all their pods reserved:\n",
                      terminal.Format(SavingsTable(report, savings)),
                      AndMore(all - savings.size(), 0));
}

std::string CaveatSections(const SimulationReport& report, bool wide) {
  std::string text;
  for (const NameList& list : WarningLists(report)) text += "\n" + Names(list, wide, 0);
  for (const NameList& list : UnmatchedLists(report)) text += "\n" + Names(list, wide, 0);
  if (!report.notes.empty()) text += "\nNotes:\n";
  for (const std::string& note : report.notes) text += Line(note, 2);
  text += "\nWhat the past cannot show:\n";
  for (const std::string& each : WhatThePastCannotShow(report.scenario)) text += Line(each, 2);
  for (const NameList& list : HiddenDemandLists(report)) text += Names(list, wide, 2);
  return text;
}

}  // namespace

std::string SimulationAsText(const SimulationReport& report, bool wide, const Terminal& terminal) {
  return absl::StrCat(terminal.Paint(SimulationAnswer(report), Colour::kBold), "\n",
                      WorseOffSection(report, terminal), "\n", terminal.Format(PolicyTable(report)),
                      "\n", Line(SimulationSetting(report)), SavingsSection(report, wide, terminal),
                      CaveatSections(report, wide));
}

}  // namespace snug::cli
