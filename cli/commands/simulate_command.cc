#include <atomic>
#include <future>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/past_usage.h"
#include "cli/commands/commands.h"
#include "cli/simulate/build_scenario.h"
#include "cli/simulate/demand.h"
#include "cli/simulate/notes.h"
#include "libs/base/status.h"
#include "libs/controls/settings_flags.h"
#include "libs/promql/past_usage.h"
#include "simulation/simulate.h"

namespace snug::cli {
namespace {

constexpr const char* kStandardInput = "/dev/stdin";
constexpr int64_t kUsualDays = 8;

struct Options {
  std::vector<std::string> files;
  std::string trace;
  std::string mode = "in-place";
  std::optional<int64_t> days;
  double scale_down_utilization = simulation::Scenario().scale_down_utilization;
  // What goes on top of the installed settings.
  v1::Settings settings;
  Prices prices;
  PastUsage past;

  void AddTo(runtime::Flags& flags);
};

// kubectl takes "-f=shop.yaml" as well as "-f shop.yaml".
std::string PathOf(absl::string_view text) {
  absl::ConsumePrefix(&text, "=");
  return text == "-" ? kStandardInput : std::string(text);
}

void Options::AddTo(runtime::Flags& flags) {
  flags.Add("-f,--filename", "PATH", "",
            "Manifests in place of a cluster: a file, a folder or -; may be repeated",
            [this](const std::string& text) {
              files.push_back(PathOf(text));
              return files.back().empty() ? Invalid("the path is empty") : absl::OkStatus();
            });
  flags.Add("--trace", "FILE", "",
            "Demand as for replay, with series named NAMESPACE/KIND/NAME/CONTAINER",
            [this](const std::string& text) {
              trace = PathOf(text);
              return absl::OkStatus();
            });
  flags.Add("--mode", "initial|in-place|auto", mode, "For the workloads that have no autoscaler",
            [this](const std::string& text) {
              mode = text;
              if (text == "initial" || text == "in-place" || text == "auto")
                return absl::OkStatus();
              return Invalid("\"", text, "\" is not initial, in-place or auto");
            });
  flags.Add("--scale-down-utilization", scale_down_utilization, 0, 1,
            "A node may go if its pods request less than this share of it; 1 is like Karpenter");
  runtime::AddMaxNodeSizeFlag(flags, settings);
  AddPriceFlags(flags, prices);
  flags.AddInteger("--days", kUsualDays, 2, kMostSimulatedDays,
                   "How much to read from Prometheus; the first is not counted",
                   [this](int64_t given) { days = given; });
  past.AddTo(flags, "Take the demand from there, in place of a trace");
}

absl::Status CheckUse(const Options& options, const Session::Options& scope) {
  if (!options.files.empty()) {
    if (options.trace.empty() || options.past.IsGiven())
      return Misuse("-f needs --trace, and does not go with --prometheus-url (see --help)");
    if (scope.all_namespaces || !scope.selector.empty() || !scope.names.empty())
      return Misuse(
          "-A, -l and names choose from a cluster; repeat -f for more files (see --help)");
  }
  if (options.trace.empty() != options.past.IsGiven())
    return Misuse("give either --trace or --prometheus-url (see --help)");
  if (options.days && !options.past.IsGiven()) return Misuse("--days needs --prometheus-url");
  if (absl::c_count(options.files, kStandardInput) + (options.trace == kStandardInput ? 1 : 0) > 1)
    return Misuse("standard input can be read only once");
  return absl::OkStatus();
}

absl::Status AddDemandFromPrometheus(Session& session, const Options& options, const Choice& choice,
                                     SimulationReport& report) {
  constexpr absl::Duration kStep = promql::PastUsage::kStep;
  const int64_t days = options.days.value_or(kUsualDays);
  const absl::Duration span = absl::Hours(24 * days);
  SNUG_RETURN_IF_ERROR(CheckDemandFits(report.scenario, span / kStep));
  SNUG_ASSIGN_OR_RETURN(forecast::Recording past, options.past.ReadDemand(session, choice, span));
  SNUG_RETURN_IF_ERROR(Annotate(AddDemand(std::move(past), report, kStep), "Prometheus"));
  if (const absl::Duration found = kStep * report.scenario.steps; found < span - absl::Hours(1)) {
    session.Note(absl::StrCat("Prometheus has only ", absl::ToInt64Hours(found),
                              " hours of the last ", days, " days"));
  }
  return absl::OkStatus();
}

absl::StatusOr<SimulationReport> ReadInput(Session& session, const Options& options) {
  const std::string& ns = session.options().ns;
  SNUG_ASSIGN_OR_RETURN(const ClusterInput input,
                        options.files.empty()
                            ? ReadLiveInput(session)
                            : ReadManifestInput(options.files, ns.empty() ? "default" : ns));
  SNUG_ASSIGN_OR_RETURN(SimulationReport report, BuildScenario(input, options.mode));
  if (options.past.IsGiven()) {
    SNUG_RETURN_IF_ERROR(AddDemandFromPrometheus(session, options, input.choice, report));
  } else {
    session.terminal().Progress("Reading the trace");
    SNUG_RETURN_IF_ERROR(AddDemandFromTrace(options.trace, report));
  }
  for (std::string& note : session.TakeNotes()) {
    note.front() = absl::ascii_toupper(static_cast<unsigned char>(note.front()));
    report.notes.push_back(note + ".");
  }
  report.scenario.scale_down_utilization = options.scale_down_utilization;
  auto settings = std::make_shared<v1::Settings>(*report.scenario.settings);
  settings->MergeFrom(options.settings);
  report.scenario.settings = std::move(settings);
  report.prices = options.prices;
  return report;
}

// Each policy has a thread, and only this one uses the terminal.
void SimulateAll(SimulationReport& report, Terminal& terminal) {
  std::array<std::atomic<double>, 3> done{};
  std::vector<std::future<void>> runs;
  const auto start = [&](simulation::Policy policy, simulation::Outcome& outcome) {
    runs.push_back(
        std::async(std::launch::async, [&report, &outcome, policy, &own = done.at(runs.size())] {
          outcome = Simulate(report.scenario, policy,
                             {.on_progress = [&](double share) { own = share; }});
        }));
  };
  start(simulation::Policy::kUnchanged, report.unchanged);
  start(simulation::Policy::kVpa, report.vpa);
  start(simulation::Policy::kSnug, report.snug);
  const auto percent = [&](size_t run) { return static_cast<int>(100 * done.at(run)); };
  for (std::future<void>& run : runs) {
    while (run.wait_for(std::chrono::milliseconds(200)) != std::future_status::ready) {
      terminal.Progress(absl::StrCat("Simulating: unchanged ", percent(0), "%, vpa ", percent(1),
                                     "%, snug ", percent(2), "%"));
    }
    run.get();
  }
}

// No policy is worse off for that, so nothing else would tell.
void NoteWhatDidNotRun(SimulationReport& report) {
  Notes notes;
  for (size_t i = 0; i < report.scenario.workloads.size(); ++i) {
    const simulation::WorkloadOutcome& outcome = report.unchanged.workloads.at(i);
    const std::string name = report.scenario.workloads[i].Name();
    if (outcome.totals.pending_pod_hours > 0) {
      notes.Add(absl::StrCat("Even unchanged, these had pods Pending or refused (",
                             outcome.obstacle, ")"),
                name);
    } else if (outcome.totals.pod_hours == 0 && outcome.totals.demand_core_hours > 0) {
      notes.Add("Even unchanged, these had demand and no pod", name);
    }
  }
  notes.AppendTo(report.notes);
}

absl::StatusOr<Exit> Run(Session& session, const Options& options) {
  SNUG_RETURN_IF_ERROR(CheckUse(options, session.options()));
  SNUG_ASSIGN_OR_RETURN(SimulationReport report, ReadInput(session, options));
  SimulateAll(report, session.terminal());
  NoteWhatDidNotRun(report);
  if (session.WantsDocument()) {
    session.PrintDocument(SimulationAsDocument(report));
  } else if (session.options().output == "html") {
    session.Print(SimulationAsHtml(report));
  } else {
    session.Print(SimulationAsText(report, session.IsWide(), session.terminal()));
  }
  return Exit::kDone;
}

}  // namespace

Action DefineSimulate(runtime::Flags& flags, Session& session) {
  const auto options = std::make_shared<Options>();
  session.AddScopeTo(flags, "Only these workloads of the cluster, such as deploy/web");
  session.AddTo(flags, {"html"});
  options->AddTo(flags);
  return [&session, options] { return Run(session, *options); };
}

}  // namespace snug::cli
