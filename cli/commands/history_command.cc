#include <absl/algorithm/container.h>
#include <absl/strings/str_join.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/read_snapshot.h"
#include "cli/cluster/sizing_logs.h"
#include "cli/commands/commands.h"
#include "libs/base/status.h"
#include "libs/savings/log_entries.h"

namespace snug::cli {
namespace {

using Logs = std::vector<const apis::SizingLog*>;

struct Entry {
  const apis::SizingLog* log;
  const apis::LoggedChange* change;
};

// A custom workload is known by its pods, so one that has none left is known only by its log.
absl::StatusOr<Logs> Choose(Session& session, const SizingLogs& logs) {
  SNUG_ASSIGN_OR_RETURN(const std::vector<Name> names, ParseNames(session.options().names));
  Logs chosen = logs.All();
  if (!names.empty()) {
    std::erase_if(chosen, [&](const apis::SizingLog* log) {
      return absl::c_none_of(names, [&](const Name& name) { return name.Is(log->target); });
    });
  }
  if (session.options().selector.empty() && (names.empty() || chosen.size() == names.size()))
    return chosen;
  SNUG_ASSIGN_OR_RETURN(const Choice choice, ChooseWorkloads(session));
  chosen.clear();
  for (const Workload& workload : choice.workloads) {
    if (const apis::SizingLog* log = logs.Of(workload)) chosen.push_back(log);
  }
  return chosen;
}

Document DocumentOf(const std::vector<Entry>& entries) {
  Document items = Document::array();
  for (const auto& [log, change] : entries) {
    items.push_back({{"time", FormatSeconds(change->at)},
                     {"namespace", log->meta.namespace_()},
                     {"kind", log->target.kind()},
                     {"name", log->target.name()},
                     {"reason", change->reason},
                     {"result", change->result},
                     {"count", change->count},
                     {"pods", change->pods},
                     {"message", change->message}});
  }
  return {{"items", items}};
}

Table TableOf(const std::vector<Entry>& entries, const Session& session) {
  Table table = {
      {"TIME", "WORKLOAD", session.IsWide() ? "PODS" : "COUNT", "CAUSE", "RESULT", "CHANGE"}};
  for (const auto& [log, change] : entries) {
    const bool stood =
        change->result == "InForce" || change->result == "Created" || change->result == "Evicted";
    const bool has_more = savings::HasUnnamedPods(*change);
    table.push_back({FormatSeconds(change->at),
                     (session.ns().empty() ? log->meta.namespace_() + "/" : "") +
                         Name::Of(log->target).ToString(),
                     session.IsWide() ? absl::StrJoin(change->pods, ",") + (has_more ? ",..." : "")
                                      : absl::StrCat(change->count),
                     change->reason, Cell(change->result, stood ? Colour::kNone : Colour::kYellow),
                     change->message});
  }
  return table;
}

absl::StatusOr<Exit> Run(Session& session, absl::Duration since) {
  SNUG_RETURN_IF_ERROR(ParseNames(session.options().names).status());
  SNUG_RETURN_IF_ERROR(session.Connect());
  SNUG_ASSIGN_OR_RETURN(const SizingLogs logs, SizingLogs::Read(session));
  SNUG_ASSIGN_OR_RETURN(const Logs chosen, Choose(session, logs));
  const absl::Time first = absl::Now() - since;
  std::vector<Entry> entries;
  for (const apis::SizingLog* log : chosen) {
    for (const apis::LoggedChange& change : log->changes) {
      if (change.at >= first) entries.push_back({log, &change});
    }
  }
  std::ranges::sort(entries, std::less(), [](const Entry& each) {
    return std::tuple(absl::ToUnixSeconds(each.change->at), each.log->meta.namespace_(),
                      each.log->meta.name(), each.change);
  });
  if (session.WantsDocument()) {
    session.PrintDocument(DocumentOf(entries));
  } else if (entries.empty()) {
    session.Note("no change is on record; `kubectl snug explain` says why pods stay as they are");
  } else {
    session.Print(session.terminal().Format(TableOf(entries, session)));
  }
  return Exit::kDone;
}

}  // namespace

Action DefineHistory(runtime::Flags& flags, Session& session) {
  const auto since = std::make_shared<absl::Duration>(absl::Hours(30 * 24));
  session.AddScopeTo(flags, "Only these workloads, such as deploy/web");
  flags.Add("--since", *since, "Only the changes of this much time, such as 12h");
  session.AddTo(flags);
  return [&session, since] { return Run(session, *since); };
}

}  // namespace snug::cli
