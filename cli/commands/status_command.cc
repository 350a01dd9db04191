#include <absl/algorithm/container.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/session.h"
#include "cli/commands/checks.h"
#include "cli/commands/commands.h"
#include "cli/commands/permissions.h"
#include "libs/apis/admission.h"
#include "libs/base/status.h"
#include "libs/workloads/kinds.h"

namespace snug::cli {
namespace {

using Checks = std::vector<Check>;

bool AnyFailed(const Checks& checks) {
  return absl::c_any_of(checks,
                        [](const Check& check) { return check.verdict == Verdict::kFailed; });
}

// A Lease is renewed every five seconds, so what it says may be over by now.
absl::StatusOr<Checks> WatchServices(Session& session, Installation& installation) {
  constexpr int kMostLooks = 7;
  const Installation first = installation;
  for (int look = 1;; ++look) {
    Checks checks = CheckServices(installation, first, absl::Now());
    if (!AnyFailed(checks) || !installation.found || look == kMostLooks) return checks;
    session.terminal().Progress("Waiting for the services' next heartbeat");
    absl::SleepFor(absl::Seconds(1));
    SNUG_ASSIGN_OR_RETURN(installation, Installation::Read(session));
  }
}

Check ProbeWebhook(Session& session, const Installation& installation, const std::string& ns) {
  const Document probe = {
      {"metadata",
       {{"name", "snug-probe"},
        {"annotations", {{std::string(apis::kProbeAnnotation), installation.instance}}}}},
      {"spec", {{"containers", Document::array()}}}};
  session.terminal().Progress("Trying the webhook");
  const absl::Status answer = session
                                  .Send({.method = "POST",
                                         .path = apis::kPod.Path({.ns = ns}) + "?dryRun=All",
                                         .body = probe.dump()})
                                  .status();
  const std::string registration =
      apis::kMutatingWebhook.Path({.name = installation.instance + "-mutator"});
  return CheckWebhook(answer, session.Send({.path = registration}).status(), installation);
}

Check FindRivals(Session& session, const Installation& installation) {
  std::vector<Rival> rivals;
  absl::Status search;
  session.terminal().Progress("Looking for other autoscalers");
  for (const apis::Kind& kind : std::initializer_list<apis::Kind>{
           workloads::kDeployment, workloads::kDaemonSet, apis::kMutatingWebhook}) {
    search.Update(session.List(kind, "", [&](Json object) {
      if (std::optional<Rival> rival = RivalIn(kind.name, object))
        rivals.push_back(*std::move(rival));
    }));
  }
  return CheckRivals(rivals, search, installation);
}

absl::StatusOr<Checks> RunChecks(Session& session) {
  SNUG_RETURN_IF_ERROR(session.Connect());
  SNUG_ASSIGN_OR_RETURN(Installation installation, Installation::Read(session));
  SNUG_ASSIGN_OR_RETURN(Checks checks, WatchServices(session, installation));
  // The webhook is not called for these two.
  const bool exempt = session.ns() == "kube-system" || session.ns() == installation.controls.ns;
  const std::string ns = exempt ? "default" : session.ns();
  checks.push_back(ProbeWebhook(session, installation, ns));
  checks.push_back(
      CheckMetrics(session.Send({.path = apis::kPodMetrics.Path({.ns = ns}) + "?limit=1"}).status(),
                   installation));
  if (installation.found || !installation.hidden.ok())
    checks.push_back(CheckPrometheus(installation));
  if (installation.found) checks.push_back(CheckPermissions(session, installation));
  checks.push_back(CheckResize(installation));
  checks.push_back(FindRivals(session, installation));
  if (installation.found) checks.push_back(CheckControls(installation, absl::Now()));
  return checks;
}

Cell CellOf(Verdict verdict) {
  if (verdict == Verdict::kOk) return {"ok", Colour::kGreen};
  if (verdict == Verdict::kFailed) return {"failed", Colour::kRed};
  return {verdict == Verdict::kWarning ? "warning" : "unknown", Colour::kYellow};
}

std::string TextOf(const Checks& checks, const Terminal& terminal) {
  Table table = {{"CHECK", "RESULT", "FINDING"}};
  for (const Check& check : checks) {
    table.push_back({check.name, CellOf(check.verdict), check.finding});
    if (!check.cure.empty()) table.push_back({"", "", "Cure: " + check.cure + "."});
  }
  return terminal.Format(table);
}

Document DocumentOf(const Checks& checks) {
  Document list = Document::array();
  for (const Check& check : checks) {
    list.push_back({{"name", check.name},
                    {"result", CellOf(check.verdict).text},
                    {"finding", check.finding},
                    {"cure", check.cure}});
  }
  return {{"checks", list}};
}

}  // namespace

Action DefineStatus(runtime::Flags& flags, Session& session) {
  session.AddTo(flags);
  return [&session]() -> absl::StatusOr<Exit> {
    SNUG_ASSIGN_OR_RETURN(const Checks checks, RunChecks(session));
    if (session.WantsDocument()) {
      session.PrintDocument(DocumentOf(checks));
    } else {
      session.Print(TextOf(checks, session.terminal()));
    }
    return AnyFailed(checks) ? Exit::kAttention : Exit::kDone;
  };
}

}  // namespace snug::cli
