#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/read_snapshot.h"
#include "cli/commands/commands.h"
#include "cli/commands/restoring.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

struct Options {
  bool dry_run = false;
  absl::Duration timeout = absl::Minutes(2);
  std::optional<absl::Time> until;
};

std::shared_ptr<Options> AddFlags(runtime::Flags& flags, Session& session) {
  auto options = std::make_shared<Options>();
  session.AddScopeTo(flags, "Such as deploy/web, pod/NAME, vpa/NAME or namespace/shop");
  flags.Add("--dry-run", options->dry_run, "Show what would be done, and change nothing");
  session.AddTo(flags);
  return options;
}

// Each line is printed at once, so that an error halfway leaves no doubt of what was done.
absl::StatusOr<Document> FlipAll(Session& session, const PauseTargets& targets, const char* done,
                                 bool dry_run,
                                 absl::FunctionRef<absl::Status(const PauseTarget&)> flip) {
  Document document = {{"dryRun", dry_run}, {done, Document::array()}};
  for (const PauseTarget& each : targets) {
    SNUG_RETURN_IF_ERROR(flip(each));
    document[done].push_back(each.label);
    if (!session.WantsDocument())
      session.Print(absl::StrCat(each.label, " ", done, dry_run ? " (dry run)\n" : "\n"));
  }
  return document;
}

absl::StatusOr<Document> PauseAll(Session& session, const PauseTargets& targets,
                                  v1::Restore restore, bool dry_run) {
  return FlipAll(session, targets, "paused", dry_run, [&](const PauseTarget& each) {
    return Pause(session, each, restore, /*uninstalling=*/false, dry_run);
  });
}

// Empty if they are in several.
std::string NamespaceOf(const PauseTargets& targets) {
  const std::string& first = targets.front().ns;
  return absl::c_all_of(targets, [&](const PauseTarget& each) { return each.ns == first; }) ? first
                                                                                            : "";
}

// Both are empty if there is none.
std::string PauseOf(const v1::Pod& pod, const ClusterSnapshot& snapshot) {
  const std::string& ns = pod.meta().namespace_();
  std::string what = snapshot.InputsFor(pod).paused;
  if (what.empty()) return "";
  if (pod.meta().paused()) what = "pod " + pod.meta().name();
  return what == snapshot.view().WhatIsPaused(ns) ? what : absl::StrCat(what, " in ", ns);
}

std::string FreezeOf(const v1::Pod& pod, const ClusterSnapshot& snapshot) {
  const planner::PlanInputs inputs = snapshot.InputsFor(pod);
  return inputs.frozen_until > absl::Now() ? inputs.frozen : "";
}

// A pause or a freeze above or below those that were lifted still holds.
void NoteWhatStillHolds(Session& session, const PauseTargets& targets, const char* state,
                        decltype(PauseOf) hold_of) {
  const auto snapshot = ReadSnapshot(session, NamespaceOf(targets));
  if (!snapshot.ok()) return;
  std::set<std::string> holds;
  for (const auto& pod : PodsBelow(targets, **snapshot)) holds.insert(hold_of(*pod, **snapshot));
  holds.erase("");
  if (!holds.empty()) session.Note(absl::StrCat("still ", state, ": ", absl::StrJoin(holds, ", ")));
}

absl::StatusOr<Exit> Revert(Session& session, const Options& options) {
  SNUG_ASSIGN_OR_RETURN(const PauseTargets targets, ChoosePauseTargets(session));
  SNUG_ASSIGN_OR_RETURN(Document document,
                        PauseAll(session, targets, v1::RESTORE_ORIGINAL, options.dry_run));
  const std::string ns = NamespaceOf(targets);
  SNUG_ASSIGN_OR_RETURN(const auto snapshot, ReadSnapshot(session, ns));
  SNUG_ASSIGN_OR_RETURN(
      const Restoring restoring,
      options.dry_run
          ? Assess(*snapshot, targets, Owed::kOriginalSize, absl::Now())
          : AwaitRestoring(session, ns, *snapshot, targets, Owed::kOriginalSize, options.timeout));
  const Exit exit = options.dry_run || restoring.pods.empty() ? Exit::kDone : Exit::kAttention;
  if (session.WantsDocument()) {
    document.update(ToDocument(restoring, options.dry_run));
    session.PrintDocument(document);
    return exit;
  }
  session.Print(
      absl::StrCat("At their original size: ", restoring.Tally(), " that Snug had changed.\n"));
  if (!restoring.pods.empty())
    session.Print("\n" + session.terminal().Format(ToTable(restoring, options.dry_run)));
  if (exit == Exit::kAttention)
    session.Print("\nThe scaler keeps trying. A pod that replaces one gets its template's size.\n");
  return exit;
}

absl::StatusOr<absl::Time> ParseEnd(const std::string& text, absl::Time now) {
  const absl::StatusOr<absl::Duration> span = ParseGoDuration(text);
  const std::optional<absl::Time> end = span.ok() ? now + *span : ParseTimestamp(text);
  if (!end)
    return Invalid(
        "give a duration such as 72h, or a time with its zone such as 2030-12-27T06:00:00+01:00");
  if (*end <= now) return Invalid("that time has passed");
  if (*end > now + absl::Hours(366 * 24))
    return Invalid("a freeze lasts a year at most; `kubectl snug pause` has no end");
  return *end;
}

// Without a time, it ends the freeze.
absl::StatusOr<Exit> FreezeAll(Session& session, std::optional<absl::Time> until, bool dry_run) {
  SNUG_ASSIGN_OR_RETURN(const PauseTargets targets, ChoosePauseTargets(session));
  for (const PauseTarget& each : targets) {
    if (each.label.starts_with("pod/"))
      return Misuse("a freeze is of a workload, a namespace or the cluster, and not of a pod");
  }
  absl::Time first_end = absl::InfiniteFuture();
  const auto freeze = [&](const PauseTarget& each) -> absl::Status {
    SNUG_ASSIGN_OR_RETURN(const absl::Time end, Freeze(session, each, until, dry_run));
    first_end = std::min(first_end, end);
    return absl::OkStatus();
  };
  SNUG_ASSIGN_OR_RETURN(Document document,
                        FlipAll(session, targets, until ? "frozen" : "unfrozen", dry_run, freeze));
  if (!until && !dry_run) NoteWhatStillHolds(session, targets, "frozen", FreezeOf);
  if (until) document["until"] = FormatSeconds(first_end);
  if (session.WantsDocument()) {
    session.PrintDocument(document);
  } else if (until) {
    session.Print(absl::StrCat("Nothing there shrinks until ", FormatSeconds(first_end),
                               ". Growth and rescues go on.\n"));
  }
  return Exit::kDone;
}

}  // namespace

Action DefineFreeze(runtime::Flags& flags, Session& session) {
  const std::shared_ptr<Options> options = AddFlags(flags, session);
  flags.Add("--until", "TIME", "", "When it ends: a duration such as 72h, or an RFC 3339 time",
            [options](const std::string& text) -> absl::Status {
              SNUG_ASSIGN_OR_RETURN(options->until, ParseEnd(text, absl::Now()));
              return absl::OkStatus();
            });
  return [&session, options]() -> absl::StatusOr<Exit> {
    if (!options->until) return Misuse("say when the freeze ends, such as --until 72h");
    return FreezeAll(session, options->until, options->dry_run);
  };
}

Action DefineUnfreeze(runtime::Flags& flags, Session& session) {
  return [&session, options = AddFlags(flags, session)] {
    return FreezeAll(session, std::nullopt, options->dry_run);
  };
}

Action DefinePause(runtime::Flags& flags, Session& session) {
  return [&session, options = AddFlags(flags, session)]() -> absl::StatusOr<Exit> {
    SNUG_ASSIGN_OR_RETURN(const PauseTargets targets, ChoosePauseTargets(session));
    SNUG_ASSIGN_OR_RETURN(const Document document,
                          PauseAll(session, targets, v1::RESTORE_UNSPECIFIED, options->dry_run));
    if (session.WantsDocument()) session.PrintDocument(document);
    return Exit::kDone;
  };
}

Action DefineResume(runtime::Flags& flags, Session& session) {
  return [&session, options = AddFlags(flags, session)]() -> absl::StatusOr<Exit> {
    SNUG_ASSIGN_OR_RETURN(const PauseTargets targets, ChoosePauseTargets(session));
    const auto resume = [&](const PauseTarget& each) {
      return Resume(session, each, options->dry_run);
    };
    SNUG_ASSIGN_OR_RETURN(const Document document,
                          FlipAll(session, targets, "resumed", options->dry_run, resume));
    if (session.WantsDocument()) session.PrintDocument(document);
    if (!options->dry_run) NoteWhatStillHolds(session, targets, "paused", PauseOf);
    return Exit::kDone;
  };
}

Action DefineRevert(runtime::Flags& flags, Session& session) {
  const std::shared_ptr<Options> options = AddFlags(flags, session);
  flags.Add("--timeout", options->timeout, "How long to wait for the pods");
  return [&session, options] { return Revert(session, *options); };
}

}  // namespace snug::cli
