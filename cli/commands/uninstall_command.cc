#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/read_snapshot.h"
#include "cli/commands/commands.h"
#include "cli/commands/restoring.h"
#include "cli/commands/shortfall.h"
#include "cli/report/amounts.h"
#include "libs/apis/enrolment.h"
#include "libs/apis/fields.h"
#include "libs/apis/vpa.h"
#include "libs/base/status.h"
#include "libs/planner/targets/revert.h"

namespace snug::cli {
namespace {

constexpr const apis::Kind& kVpa = apis::kVerticalPodAutoscaler;

struct Options {
  bool dry_run = false;
  absl::Duration timeout = absl::Minutes(2);
};

struct Outcome {
  Restoring sleepers;
  Restoring under_hpas;
  std::set<std::string> removed;
  std::vector<Shortfall> shortfalls;
};

absl::StatusOr<std::vector<v1::ObjectMeta>> ListSnugsVpas(Session& session,
                                                          const v1::Settings& settings) {
  std::vector<v1::ObjectMeta> vpas;
  const auto add = [&](Json object) {
    const v1::SizingPolicy vpa = apis::PolicyFromVpa(object).value_or(v1::SizingPolicy());
    if (vpa.enrolled() && !vpa.meta().deleting() &&
        settings::ServesVpasIn(settings, vpa.meta().namespace_()))
      vpas.push_back(vpa.meta());
  };
  SNUG_RETURN_IF_ERROR(session.List(kVpa, "", add, apis::kEnrolledLabel));
  return vpas;
}

absl::Status Remove(Session& session, const v1::ObjectMeta& vpa, bool dry_run) {
  session.terminal().Progress("Removing VerticalPodAutoscaler " + KeyOf(vpa).ToString());
  nlohmann::json how = {{"preconditions", {{"uid", vpa.uid()}}}};
  if (dry_run) how["dryRun"].push_back("All");
  const absl::Status status =
      session
          .Send({.method = "DELETE", .path = kVpa.Path(KeyOf(vpa)), .body = apis::Serialize(how)})
          .status();
  return absl::IsNotFound(status) || absl::IsAborted(status) ? absl::OkStatus() : status;
}

// The recommender removes them too, but may be down. Until it has heard, it may also make one anew.
absl::Status RemoveVpas(Session& session, const v1::Settings& settings, bool dry_run) {
  constexpr int kMostRounds = 30;
  for (int round = 0; round < kMostRounds; ++round) {
    SNUG_ASSIGN_OR_RETURN(const auto vpas, ListSnugsVpas(session, settings));
    for (const v1::ObjectMeta& vpa : vpas) SNUG_RETURN_IF_ERROR(Remove(session, vpa, dry_run));
    if (vpas.empty() || dry_run) return absl::OkStatus();
    absl::SleepFor(absl::Seconds(1));
  }
  return absl::DeadlineExceededError(
      "Snug's VerticalPodAutoscalers keep coming back; stop the recommender, and run this again");
}

// The snapshot was read while the VPAs and their advice were still there.
absl::StatusOr<Outcome> Prepare(Session& session, ClusterSnapshot& snapshot,
                                const Options& options) {
  const Installation& installation = snapshot.installation();
  Outcome outcome;
  for (const Workload& workload : snapshot.Workloads()) {
    for (Shortfall& shortfall : ShortfallsOf(workload, snapshot))
      outcome.shortfalls.push_back(std::move(shortfall));
  }
  for (const Policy& vpa : snapshot.view().policies().vpas().ListAll()) {
    if (vpa->enrolled()) outcome.removed.insert(KeyOf(vpa->meta()).ToString());
  }

  const PauseTargets cluster = {ClusterPauseTarget(installation)};
  // A revert that is under way goes on.
  const v1::Restore restore = planner::WiderOf(installation.state.restore, v1::RESTORE_SLEEPERS);
  SNUG_RETURN_IF_ERROR(
      Pause(session, cluster.front(), restore, /*uninstalling=*/true, options.dry_run));
  const Instant deadline = Instant::Now() + options.timeout;
  const auto await = [&](Owed owed) -> absl::StatusOr<Restoring> {
    if (options.dry_run) return Assess(snapshot, cluster, owed, absl::Now());
    return AwaitRestoring(session, "", snapshot, cluster, owed, deadline - Instant::Now());
  };
  SNUG_ASSIGN_OR_RETURN(outcome.sleepers, await(Owed::kWakingSize));
  // The pods have just been read, and waiting would list the whole cluster twice more.
  if (Assess(snapshot, cluster, Owed::kCpuUnderHpa, absl::Now()).touched > 0) {
    SNUG_ASSIGN_OR_RETURN(outcome.under_hpas, await(Owed::kCpuUnderHpa));
  }
  SNUG_RETURN_IF_ERROR(RemoveVpas(session, installation.settings, options.dry_run));
  return outcome;
}

std::string FieldOf(const Shortfall& shortfall) {
  return NameOf(shortfall.resource) + (shortfall.of_limit ? " limit" : " request");
}

Document DocumentOf(const Outcome& outcome, bool dry_run) {
  Document templates = Document::array();
  for (const Shortfall& each : outcome.shortfalls) {
    templates.push_back(
        {{"namespace", each.ns},
         {"kind", each.workload.kind},
         {"name", each.workload.name},
         {"container", each.container},
         {"field", FieldOf(each)},
         {"template", each.in_template ? Document(each.in_template->ToString()) : Document()},
         {"need", each.need.ToString()}});
  }
  return {{"dryRun", dry_run},
          {"sleepers", ToDocument(outcome.sleepers, dry_run)},
          {"underHPAs", ToDocument(outcome.under_hpas, dry_run)},
          {"removedAutoscalers", outcome.removed},
          {"templatesBelowNeed", templates}};
}

std::string TextOf(const Outcome& outcome, bool dry_run, const Terminal& terminal) {
  const Restoring& sleepers = outcome.sleepers;
  std::string text = absl::StrCat(dry_run ? "Would pause" : "Paused",
                                  " the cluster. `kubectl snug resume -A` takes that back.\n",
                                  dry_run ? "Would remove " : "Removed ",
                                  Count(outcome.removed.size(), "VerticalPodAutoscaler"),
                                  " that Snug made.\nAt their waking size: ", sleepers.Tally(),
                                  " that can sleep.\n");
  if (!sleepers.pods.empty())
    absl::StrAppend(&text, "\n", terminal.Format(ToTable(sleepers, dry_run)));
  const Restoring& under_hpas = outcome.under_hpas;
  if (under_hpas.touched > 0)
    absl::StrAppend(&text, "At their template's CPU: ", under_hpas.Tally(), " under an HPA.\n");
  if (!under_hpas.pods.empty())
    absl::StrAppend(&text, "\n", terminal.Format(ToTable(under_hpas, dry_run)));
  if (outcome.shortfalls.empty()) return text + "\nNo template is below what its pods need.\n";

  Table table = {{"NAMESPACE", "WORKLOAD", "CONTAINER", "FIELD", "TEMPLATE", "NEED"}};
  for (const Shortfall& each : outcome.shortfalls) {
    table.push_back({each.ns, each.workload.ToString(), each.container, FieldOf(each),
                     Cell(each.in_template ? each.in_template->ToString() : "none", Colour::kRed),
                     Show(each.resource, each.need.ToDouble())});
  }
  return absl::StrCat(
      text,
      "\nWithout Snug, new pods get their template's size, and these are below what "
      "they need.\n`kubectl snug diff -A` prints patches.\n\n",
      terminal.Format(table));
}

absl::StatusOr<Exit> Run(Session& session, const Options& options) {
  if (!session.options().ns.empty())
    return Misuse(
        "prepare-uninstall is for the whole cluster; say where Snug is with --snug-namespace");
  SNUG_RETURN_IF_ERROR(session.Connect());
  SNUG_ASSIGN_OR_RETURN(const auto snapshot, ReadSnapshot(session, ""));
  SNUG_RETURN_IF_ERROR(snapshot->installation().Require());
  if (!snapshot->installation().settings_readable)
    return absl::FailedPreconditionError(
        "without the scaler's settings, it is not known which VPAs are Snug's to remove; use the "
        "plugin of the scaler's version");
  const bool harmless = snapshot->installation().dry_run;
  SNUG_ASSIGN_OR_RETURN(const Outcome outcome,
                        harmless ? Outcome() : Prepare(session, *snapshot, options));
  if (session.WantsDocument()) {
    session.PrintDocument(DocumentOf(outcome, options.dry_run));
  } else {
    session.Print(harmless ? "Snug runs with --dry-run, so there is nothing to prepare.\n"
                           : TextOf(outcome, options.dry_run, session.terminal()));
  }
  const bool is_done = outcome.sleepers.pods.empty() && outcome.under_hpas.pods.empty();
  return options.dry_run || is_done ? Exit::kDone : Exit::kAttention;
}

}  // namespace

Action DefinePrepareUninstall(runtime::Flags& flags, Session& session) {
  const auto options = std::make_shared<Options>();
  flags.Add("--dry-run", options->dry_run, "Show what would be done, and change nothing");
  flags.Add("--timeout", options->timeout, "How long to wait for pods to be restored");
  session.AddTo(flags);
  return [&session, options] { return Run(session, *options); };
}

}  // namespace snug::cli
