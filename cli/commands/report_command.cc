#include <absl/algorithm/container.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/past_usage.h"
#include "cli/cluster/sizing_logs.h"
#include "cli/commands/commands.h"
#include "cli/report/past.h"
#include "cli/report/pools.h"
#include "cli/report/report_formats.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

struct Options {
  Prices prices;
  std::string group_by;
  PastUsage past;
};

// The workload's label, or else its pods', or else its namespace's.
class Grouping {
 public:
  explicit Grouping(std::string key) : key_(std::move(key)) {}

  void AddNamespace(Json metadata) {
    if (const Json value = metadata["labels"][key_])
      of_namespaces_[metadata["name"].String()] = value.String();
  }

  std::string GroupOf(const Workload& workload, const ClusterSnapshot& snapshot) const {
    const v1::Pod& pod = workload.pods.empty() ? *workload.pod_template : *workload.pods.front();
    for (const v1::ObjectMeta* meta : {&snapshot.LabelsOf(workload), &pod.meta()}) {
      if (meta->labels().contains(key_)) return meta->labels().at(key_);
    }
    const auto found = of_namespaces_.find(workload.ns);
    return found == of_namespaces_.end() ? "" : found->second;
  }

 private:
  std::string key_;
  std::map<std::string, std::string> of_namespaces_;
};

// A report can do without what the user may not read.
absl::Status OrNote(const absl::Status& status, const char* lack, Session& session) {
  if (!absl::IsPermissionDenied(status)) return status;
  session.Note(lack);
  return absl::OkStatus();
}

absl::Status ReadForPools(Session& session, savings::PoolSurvey& survey) {
  SNUG_RETURN_IF_ERROR(
      OrNote(session.List(apis::kDisruptionBudget, "",
                          [&](Json each) { survey.AddDisruptionBudget(each); }),
             "you may not list all poddisruptionbudgets, so they block no node here", session));
  return OrNote(session.List(apis::kPersistentVolume, "",
                             [&](Json each) { survey.AddPersistentVolume(each); }),
                "you may not list persistentvolumes, so each pod with a claim blocks its node here",
                session);
}

void NoteWhatIsMissing(const Report& report, const ClusterSnapshot& snapshot, Session& session) {
  if (report.workloads.empty()) return session.Note("no workload was found in " + report.scope);
  const auto unenrolled = absl::c_count_if(report.workloads, [](const WorkloadRow& row) {
    return row.autoscaler.empty() && row.advice_source.empty() && !row.has_opted_out;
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
  Grouping grouping(options.group_by);
  const auto take_in = [&](const apis::Kind& kind, Json object) {
    if (kind.name == apis::kNamespace.name) grouping.AddNamespace(object["metadata"]);
  };
  SNUG_ASSIGN_OR_RETURN(Choice choice, ChooseWorkloads(session, /*bare_pods=*/false, take_in));
  SNUG_RETURN_IF_ERROR(options.past.Learn(session, choice));
  Report report;
  report.scope = session.ns().empty() ? "all namespaces" : "namespace " + session.ns();
  report.made = absl::Now();
  report.prices = options.prices;
  report.group_by = options.group_by;
  const std::string& format = session.options().output;
  const absl::StatusOr<SizingLogs> logs = SizingLogs::Read(session);
  const bool runs = !absl::IsNotFound(choice.snapshot->installation().Require());
  // Without Snug, a user has no rule for a kind that is not there.
  if (runs) {
    SNUG_RETURN_IF_ERROR(OrNote(
        logs.status(), "you may not list sizinglogs, so the last 30 days are left out", session));
  }
  for (const Workload& workload : choice.workloads) {
    session.terminal().Progress(absl::StrCat("Planning: workload ", report.workloads.size() + 1,
                                             " of ", choice.workloads.size()));
    WorkloadRow row = RowFor(workload, *choice.snapshot, report.made);
    const apis::SizingLog* log = logs.ok() ? logs->Of(workload) : nullptr;
    if (log != nullptr) AddRealisedHours(*log, runs, report.made, row);
    if (format == "html") AddTimelines(choice.snapshot->PastOf(workload), log, report.made, row);
    row.group = grouping.GroupOf(workload, *choice.snapshot);
    report.Add(std::move(row));
  }
  if (session.ns().empty()) {
    savings::PoolSurvey survey;
    SNUG_RETURN_IF_ERROR(ReadForPools(session, survey));
    report.pools = PoolRows(std::move(survey), *choice.snapshot, report.workloads, report.made);
  }
  if (report.groups.size() == 1 && report.groups.contains(""))
    session.Note("no workload, pod or namespace has a label " + report.group_by);
  NoteWhatIsMissing(report, *choice.snapshot, session);
  report.notes = session.notes();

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
  flags.Add("--group-by", options->group_by, "Also add up by this label, such as team");
  options->past.AddTo(flags);
  return [&session, options] { return Run(session, *options); };
}

}  // namespace snug::cli
