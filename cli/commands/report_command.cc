#include <absl/algorithm/container.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/past_usage.h"
#include "cli/commands/commands.h"
#include "cli/report/report_formats.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

struct Options {
  Prices prices;
  PastUsage past;
};

void NoteWhatIsMissing(const Report& report, const ClusterSnapshot& snapshot, Session& session) {
  if (report.workloads.empty()) return session.Note("no workload was found in " + report.scope);
  const auto unenrolled = absl::c_count_if(report.workloads, [](const WorkloadRow& row) {
    return row.autoscaler.empty() && row.advice_source.empty();
  });
  if (unenrolled == 0 || snapshot.histories_replaced()) return;
  const Installation& installation = snapshot.installation();
  session.Note(absl::StrCat(
      "no advice for ", Count(static_cast<size_t>(unenrolled), "workload"), "; ",
      installation.Require().code() == absl::StatusCode::kNotFound || installation.dry_run
          ? "give --prometheus-url"
          : absl::StrCat("run `kubectl label namespace ",
                         session.ns().empty() ? "NAME" : session.ns(),
                         " snug.dev/mode=recommend`")));
}

absl::StatusOr<Exit> Run(Session& session, const Options& options) {
  SNUG_ASSIGN_OR_RETURN(Choice choice, ChooseWorkloads(session));
  SNUG_RETURN_IF_ERROR(options.past.Learn(session, choice));
  Report report;
  report.scope = session.ns().empty() ? "all namespaces" : "namespace " + session.ns();
  report.made = absl::Now();
  report.prices = options.prices;
  for (const Workload& workload : choice.workloads) {
    session.terminal().Progress(absl::StrCat("Planning: workload ", report.workloads.size() + 1,
                                             " of ", choice.workloads.size()));
    report.Add(RowFor(workload, *choice.snapshot, report.made));
  }
  NoteWhatIsMissing(report, *choice.snapshot, session);
  report.notes = session.notes();

  const std::string& format = session.options().output;
  if (session.WantsDocument()) {
    session.PrintDocument(ReportAsDocument(report));
  } else if (format == "csv") {
    session.Print(ReportAsCsv(report));
  } else if (format == "html") {
    session.Print(ReportAsHtml(report));
  } else {
    session.Print(ReportAsText(report, session.ns().empty(), session.IsWide(), session.terminal()));
  }
  return Exit::kDone;
}

}  // namespace

void AddPriceFlags(runtime::Flags& flags, Prices& prices) {
  constexpr double kHighestPrice = 1e6;
  flags.Add("--cpu-price", prices.cpu, 0, kHighestPrice, "Of one core for an hour");
  flags.Add("--memory-price", prices.memory, 0, kHighestPrice, "Of one GiB for an hour");
  flags.Add("--currency", prices.currency, "What stands before an amount of money");
}

Action DefineReport(runtime::Flags& flags, Session& session) {
  const auto options = std::make_shared<Options>();
  session.AddScopeTo(flags, "Only these workloads, such as deploy/web");
  session.AddTo(flags, {"csv", "html"});
  AddPriceFlags(flags, options->prices);
  options->past.AddTo(flags);
  return [&session, options] { return Run(session, *options); };
}

}  // namespace snug::cli
