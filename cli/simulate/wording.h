#pragma once

#include <string>
#include <vector>

#include "cli/simulate/findings.h"

// The sentences and figures that the formats share. Users' text in them is not escaped.
namespace snug::cli {

// One sentence on what Snug would have done.
std::string SimulationAnswer(const SimulationReport& report);
// Which time was simulated, and what the policies are.
std::string SimulationSetting(const SimulationReport& report);
// Its harms under Snug, and Snug's warnings about it.
std::string WhyWorseOff(const SimulationReport& report, const WorseOff& worse);
// A row for each measure, and a column for each policy.
Table PolicyTable(const SimulationReport& report);
// "-41%", "+0.3%", "0%", or "from 0".
std::string ShowChange(double before, double after);

// Names that the reader should know about, after the sentence that introduces them.
struct NameList {
  std::string lead;
  std::vector<std::string> names;
};
// The series and the containers that found no partner. Empty lists are left out.
std::vector<NameList> UnmatchedLists(const SimulationReport& report);
// Each workload's most frequent Warning, with the most frequent of all first. Empty if there is
// none.
std::vector<NameList> WarningLists(const SimulationReport& report);
// The workloads whose demand a limit may have hidden. Empty lists are left out.
std::vector<NameList> HiddenDemandLists(const SimulationReport& report);
// Sentences on what no record of usage shows.
std::vector<std::string> WhatThePastCannotShow(const simulation::Scenario& scenario);

}  // namespace snug::cli
