#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/str_format.h>
#include <absl/strings/str_join.h>
#include <absl/time/clock.h>
#include <nlohmann/json.hpp>

#include "cli/cluster/read_snapshot.h"
#include "cli/commands/commands.h"
#include "cli/commands/explanation.h"
#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

using Lines = std::vector<std::string>;

// By pod. A disruption budget or an admission policy says no only when the scaler asks it.
using Refusals = std::map<ObjectKey, std::pair<int64_t, std::string>>;

Refusals ReadRefusals(Session& session) {
  using enum planner::Reason;
  Refusals refusals;
  const auto events = session.Send({.path = apis::kEvent.Path({.ns = session.ns()}) +
                                            "?fieldSelector=source%3Dsnug-scaler,type%3DWarning"});
  const JsonDocument list = events.value_or(JsonDocument());
  for (const Json event : list["items"].Items()) {
    const absl::string_view reason = event["reason"].Text();
    if (reason != NameOf(kCannotEvict) && reason != NameOf(kWouldRestart) &&
        reason != NameOf(kResizeRefused))
      continue;
    const Json pod = event["involvedObject"];
    auto& latest = refusals[{pod["namespace"].String(), pod["name"].String()}];
    latest = std::max(latest,
                      {apis::ReadUnixSeconds(event["lastTimestamp"]),
                       absl::StrCat(event["lastTimestamp"].Text(), ": ", event["message"].Text())});
  }
  return refusals;
}

// Only where a change is still to come.
Lines RefusalOf(const Case& each, const std::string& ns, const Refusals& refusals) {
  for (const std::string& pod : IsChange(each.reason) ? each.pods : Lines()) {
    if (const auto found = refusals.find({ns, pod}); found != refusals.end())
      return {found->second.second};
  }
  return {};
}

std::string TextOf(const Explanation& explanation, const Refusals& refusals, Session& session) {
  const Terminal& terminal = session.terminal();
  std::string text;
  const auto heading = [&](const std::string& title) {
    absl::StrAppend(&text, text.empty() ? "" : "\n", terminal.Paint(title, Colour::kBold), "\n");
  };
  const auto topic = [&](std::string title, const Lines& lines, Colour colour = Colour::kNone) {
    for (const std::string& line : lines)
      absl::StrAppendFormat(&text, "  %-12s%s\n", std::exchange(title, ""),
                            terminal.Paint(line, colour));
  };
  heading(absl::StrCat(explanation.subject.ToString(), " in ", explanation.ns));
  for (const auto& [title, lines] : explanation.facts) topic(title, lines);
  for (const Case& each : explanation.cases) {
    heading(each.title);
    if (session.IsWide()) topic("Pods", each.pods);
    topic("Has", each.before);
    int number = 0;
    for (const planner::Remark& remark : each.remarks) {
      topic(absl::StrCat("Step ", ++number),
            {absl::StrCat(remark.ToString(), " [", NameOf(remark.reason), "]")},
            IsObstacle(remark.reason) ? Colour::kYellow : Colour::kNone);
    }
    topic("Result", {each.result + "."}, IsChange(each.reason) ? Colour::kGreen : Colour::kNone);
    topic("", each.after);
    if (!each.next.empty()) topic("Next", {each.next + "."});
    topic("Refused at", RefusalOf(each, explanation.ns, refusals), Colour::kRed);
  }
  return text;
}

Document DocumentOf(const Explanation& explanation, const Refusals& refusals) {
  Document document = {{"namespace", explanation.ns},
                       {"kind", explanation.subject.kind},
                       {"name", explanation.subject.name}};
  for (const auto& [title, lines] : explanation.facts)
    document[absl::AsciiStrToLower(title)] = lines;
  document["cases"] = Document::array();
  for (const Case& each : explanation.cases) {
    Document remarks = Document::array();
    for (const planner::Remark& remark : each.remarks) {
      remarks.push_back({{"reason", std::string(NameOf(remark.reason))},
                         {"container", remark.container},
                         {"message", remark.detail}});
    }
    document["cases"].push_back({{"title", each.title},
                                 {"pods", each.pods},
                                 {"before", each.before},
                                 {"steps", remarks},
                                 {"reason", std::string(NameOf(each.reason))},
                                 {"result", each.result},
                                 {"after", each.after},
                                 {"next", each.next},
                                 {"refused", RefusalOf(each, explanation.ns, refusals)}});
  }
  return document;
}

std::vector<Explanation> ExplainAll(const Choice& choice, const std::string& ns) {
  const absl::Time now = absl::Now();
  const ClusterSnapshot& snapshot = *choice.snapshot;
  std::vector<Explanation> explanations;
  for (const Name& name : choice.names) {
    const auto named =
        absl::c_find_if(choice.workloads, [&](auto& each) { return IsNamed(each, name); });
    const Workload* workload = named == choice.workloads.end() ? nullptr : &*named;
    explanations.push_back(
        name.kind == apis::kPod.name && (workload == nullptr || !name.Is(workload->ref))
            ? Explain(*snapshot.FindPod({ns, name.name}), workload, snapshot, now)
            : Explain(*named, snapshot, now));
  }
  if (!choice.names.empty()) return explanations;
  for (const Workload& workload : choice.workloads)
    explanations.push_back(Explain(workload, snapshot, now));
  return explanations;
}

absl::StatusOr<Exit> Run(Session& session) {
  const Session::Options& options = session.options();
  if (options.names.empty() && options.selector.empty())
    return Misuse("name a pod or a workload, such as deployment/web, or give -l");
  SNUG_ASSIGN_OR_RETURN(const Choice choice, ChooseWorkloads(session, /*bare_pods=*/true));
  const std::vector<Explanation> explanations = ExplainAll(choice, session.ns());
  if (explanations.empty()) return NoneLabelled(options.selector);
  const Refusals refusals = ReadRefusals(session);
  if (session.WantsDocument()) {
    Document items = Document::array();
    for (const Explanation& each : explanations) items.push_back(DocumentOf(each, refusals));
    session.PrintDocument({{"items", items}});
    return Exit::kDone;
  }
  session.Print(absl::StrJoin(explanations, "\n", [&](std::string* out, const Explanation& each) {
    *out += TextOf(each, refusals, session);
  }));
  return Exit::kDone;
}

}  // namespace

Action DefineExplain(runtime::Flags& flags, Session& session) {
  session.AddScopeTo(flags, "Such as pod/NAME or deploy/web");
  session.AddTo(flags);
  return [&session] { return Run(session); };
}

}  // namespace snug::cli
