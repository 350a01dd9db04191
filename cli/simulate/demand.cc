#include "cli/simulate/demand.h"

#include <algorithm>
#include <cmath>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "cli/cluster/names.h"
#include "cli/replay/gzip_file.h"
#include "cli/replay/trace.h"
#include "cli/simulate/notes.h"
#include "cli/simulate/scenario_workload.h"
#include "cli/simulate/time_grid.h"
#include "libs/base/status.h"
#include "libs/base/time.h"

namespace snug::cli {
namespace {

using forecast::Recording;
using simulation::Demand;

// Containers times steps.
constexpr int64_t kMostValues = 20'000'000;

// By the container's name.
using SeriesOfWorkload = std::map<std::string, std::vector<forecast::Sample>>;

// With its kind spelt in one way.
std::string Normalized(const std::string& series) {
  const std::vector<std::string> parts = absl::StrSplit(series, '/');
  if (parts.size() != 4) return series;
  const absl::StatusOr<Name> name = ParseName(absl::StrCat(parts[1], "/", parts[2]));
  if (!name.ok()) return series;
  return absl::StrCat(parts[0], "/", absl::AsciiStrToLower(name->kind), "/", parts[2], "/",
                      parts[3]);
}

std::vector<std::string> LongLivedContainers(const simulation::Workload& workload) {
  std::vector<std::string> names;
  for (const v1::Container& container : workload.pod_template.containers()) {
    if (IsLongLived(container)) names.push_back(container.name());
  }
  return names;
}

// In the order of the workloads. The rest stays in the recording, and the report lists it.
absl::StatusOr<std::vector<SeriesOfWorkload>> Match(Recording& recording,
                                                    SimulationReport& report) {
  std::map<std::string, std::string> spellings;
  for (const auto& [name, samples] : recording) {
    if (const auto [other, is_new] = spellings.emplace(Normalized(name), name); !is_new)
      return Invalid("the series ", other->second, " and ", name, " are of the same container");
  }
  const size_t given = recording.size();
  std::vector<SeriesOfWorkload> matched;
  for (const simulation::Workload& workload : report.scenario.workloads) {
    SeriesOfWorkload& own = matched.emplace_back();
    for (const std::string& container : LongLivedContainers(workload)) {
      const std::string name = absl::StrCat(workload.Name(), "/", container);
      if (const auto spelling = spellings.extract(Normalized(name))) {
        own[container] = std::move(recording.extract(spelling.mapped()).mapped());
      } else {
        report.containers_without_series.push_back(name);
      }
    }
  }
  std::ranges::sort(report.containers_without_series);
  for (const auto& [name, samples] : recording) report.series_without_container.push_back(name);
  if (recording.size() < given) return matched;
  if (given == 0 || report.containers_without_series.empty())
    return Invalid("there is nothing to simulate");
  return Invalid("no series is named after a container: it has \"", recording.begin()->first,
                 "\", and NAMESPACE/KIND/NAME/CONTAINER would be such as \"",
                 report.containers_without_series.front(), "\"");
}

// The series that tell when the past was, and how often it was sampled.
struct Timing {
  std::vector<Samples> for_span;
  std::vector<Samples> for_interval;
};

// A Job has samples only while it runs. Unmatched series count only if there is nothing better.
Timing TimingOf(const simulation::Scenario& scenario, const std::vector<SeriesOfWorkload>& matched,
                const Recording& unmatched) {
  Timing timing;
  for (size_t i = 0; i < matched.size(); ++i) {
    for (const auto& [name, samples] : matched[i]) {
      timing.for_span.emplace_back(samples);
      if (!RunsToCompletion(scenario.workloads[i])) timing.for_interval.emplace_back(samples);
    }
  }
  if (!timing.for_interval.empty()) return timing;
  for (const auto& [name, samples] : unmatched) timing.for_span.emplace_back(samples);
  timing.for_interval = timing.for_span;
  return timing;
}

absl::Status CheckSpan(const TimeGrid& grid, absl::Duration warm_up) {
  const absl::Duration span = grid.step * grid.steps;
  const std::string covers = absl::StrCat("the samples run from ", FormatSeconds(grid.start),
                                          " to ", FormatSeconds(grid.start + span));
  if (span <= warm_up)
    return Invalid(covers,
                   ", and a simulation needs more than a day, as it does not count the first");
  if (span > absl::Hours(24 * kMostSimulatedDays))
    return Invalid(covers, ", which is more than ", kMostSimulatedDays,
                   " days, the limit for a simulation");
  return absl::OkStatus();
}

bool IsMeasured(const Demand& demand, size_t step) {
  return !std::isnan(demand.cores[step]) || !std::isnan(demand.bytes[step]);
}

// A Job runs in the steps in which it uses something.
void SetRuns(simulation::Workload& workload, size_t steps) {
  workload.present.assign(steps, false);
  for (auto& [name, demand] : workload.demand) {
    for (size_t i = 0; i < steps; ++i) {
      demand.cores[i] = std::fmax(demand.cores[i], 0);
      demand.bytes[i] = std::fmax(demand.bytes[i], 0);
      if (demand.cores[i] > 0 || demand.bytes[i] > 0) workload.present[i] = true;
    }
  }
}

// The steps from `first` up to `end`.
struct Stretch {
  size_t first = 0;
  size_t end = 0;
};

// From its first sample to its last. Up to `slack` steps at either end of the grid count as well.
Stretch LifeOf(const simulation::Workload& workload, size_t steps, size_t slack) {
  Stretch life{.first = steps};
  for (const auto& [name, demand] : workload.demand) {
    for (size_t i = 0; i < steps; ++i) {
      if (IsMeasured(demand, i)) life = {std::min(life.first, i), std::max(life.end, i + 1)};
    }
  }
  return {life.first <= slack ? 0 : life.first, life.end + slack >= steps ? steps : life.end};
}

// A gap holds the last value, and one at the start takes the first. Returns the steps filled.
int64_t FillGaps(std::vector<double>& values, const Stretch& life) {
  const auto known = std::ranges::find_if(values, [](double value) { return !std::isnan(value); });
  double held = known == values.end() ? 0 : *known;
  int64_t filled = 0;
  for (size_t i = 0; i < values.size(); ++i) {
    const bool lives = i >= life.first && i < life.end;
    if (!std::isnan(values[i])) {
      held = values[i];
    } else {
      values[i] = lives ? held : 0;
      filled += lives ? 1 : 0;
    }
  }
  return filled;
}

void SetLife(simulation::Workload& workload, const TimeGrid& grid, absl::Duration interval,
             Notes& notes) {
  const absl::Duration ragged = 2 * std::max(interval, grid.step);
  const auto steps = static_cast<size_t>(grid.steps);
  const Stretch life = LifeOf(workload, steps, static_cast<size_t>(ragged / grid.step));
  for (auto& [name, demand] : workload.demand) {
    const int64_t filled = std::max(FillGaps(demand.cores, life), FillGaps(demand.bytes, life));
    if (grid.step * filled > std::max(absl::Hours(1), 2 * ragged))
      notes.Add("Over an hour of samples is missing from these, and each gap holds the last value",
                absl::StrCat(workload.Name(), "/", name));
  }
  if (life.first == 0 && life.end == steps) return;
  workload.present.assign(steps, false);
  for (size_t i = life.first; i < life.end; ++i) workload.present[i] = true;
  notes.Add("These have pods only from their first sample to their last", workload.Name());
}

void SetDemand(simulation::Workload& workload, const SeriesOfWorkload& series, const TimeGrid& grid,
               absl::Duration usual, Notes& notes) {
  const bool is_job = RunsToCompletion(workload);
  absl::Duration longest = usual;
  for (const auto& [name, samples] : series) {
    // One series may be coarser than the rest, but what lies between a Job's samples is no run.
    const Samples own[] = {samples};
    const absl::Duration interval =
        is_job ? usual : std::min(UsualInterval(own, usual), std::max(usual, absl::Hours(1)));
    longest = std::max(longest, interval);
    workload.demand[name] = grid.Resample(samples, interval);
  }
  if (is_job) return SetRuns(workload, static_cast<size_t>(grid.steps));
  if (!series.empty()) SetLife(workload, grid, longest, notes);
}

}  // namespace

absl::Status AddDemand(Recording recording, SimulationReport& report,
                       std::optional<absl::Duration> interval) {
  simulation::Scenario& scenario = report.scenario;
  SNUG_ASSIGN_OR_RETURN(std::vector<SeriesOfWorkload> matched, Match(recording, report));
  const Timing timing = TimingOf(scenario, matched, recording);
  const absl::Duration usual = interval.value_or(UsualInterval(timing.for_interval, scenario.step));
  const TimeGrid grid = TimeGrid::Covering(timing.for_span, usual);
  recording.clear();
  SNUG_RETURN_IF_ERROR(CheckSpan(grid, scenario.warm_up));
  SNUG_RETURN_IF_ERROR(CheckDemandFits(scenario, grid.steps));
  scenario.start = grid.start;
  scenario.step = grid.step;
  scenario.steps = grid.steps;

  Notes notes;
  for (size_t i = 0; i < matched.size(); ++i)
    SetDemand(scenario.workloads[i], std::exchange(matched[i], {}), grid, usual, notes);
  notes.AppendTo(report.notes);
  if (usual > scenario.step &&
      absl::c_any_of(scenario.workloads, [](const simulation::Workload& each) {
        return RunsToCompletion(each) && !each.demand.empty();
      })) {
    report.notes.push_back(
        absl::StrCat("The samples are ", absl::FormatDuration(usual),
                     " apart, so a Job is taken to run that long for each of its own."));
  }
  return absl::OkStatus();
}

absl::Status AddDemandFromTrace(const std::string& path, SimulationReport& report) {
  SNUG_ASSIGN_OR_RETURN(std::string text, ReadMaybeGzipped(path, kLargestTrace));
  SNUG_ASSIGN_OR_RETURN(Recording recording, Annotate(ParseTrace(std::move(text)), path));
  return Annotate(AddDemand(std::move(recording), report), path);
}

absl::Status CheckDemandFits(const simulation::Scenario& scenario, int64_t steps) {
  int64_t containers = 0;
  for (const simulation::Workload& workload : scenario.workloads)
    containers += std::ssize(LongLivedContainers(workload));
  if (containers * steps <= kMostValues) return absl::OkStatus();
  return Invalid(containers, " containers times ", steps, " steps is more than ", kMostValues,
                 ", the limit for a simulation; take fewer workloads or fewer days");
}

}  // namespace snug::cli
