#include "cli/commands/completion.h"

#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

#include "cli/cluster/names.h"
#include "cli/commands/command_line.h"

namespace snug::cli {
namespace {

using Words = std::vector<std::string>;

// Cobra's directives.
constexpr absl::string_view kFiles = ":0\n";
constexpr absl::string_view kNoFiles = ":4\n";
constexpr absl::string_view kNoFilesOrSpace = ":6\n";

constexpr absl::string_view kForKubectl = "#!/bin/sh\nexec kubectl snug __complete \"$@\"\n";
constexpr absl::string_view kForBash = R"(_kubectl_snug() {
  local words answer
  read -ra words <<<"${COMP_LINE:0:COMP_POINT}"
  [[ ${COMP_LINE:COMP_POINT-1:1} == " " ]] && words+=("")
  answer=$("${words[0]}" __complete "${words[@]:1}" 2>/dev/null)
  mapfile -t COMPREPLY < <(sed '$d' <<<"$answer" | cut -f1)
  [[ $answer == *:0 ]] && compopt -o default
  [[ $answer == *:6 ]] && compopt -o nospace
  return 0
}
complete -F _kubectl_snug kubectl-snug
)";

std::string Offer(const Words& candidates, const std::string& typed,
                  absl::string_view directive = kNoFiles) {
  std::string text;
  for (const std::string& candidate : candidates) {
    if (absl::StartsWith(candidate, typed)) absl::StrAppend(&text, candidate, "\n");
  }
  return absl::StrCat(text, directive);
}

// The line is not finished, so the parser would refuse it.
void NoteFlags(const Words& words, Session::Options& options) {
  const std::pair<absl::string_view, std::string*> flags[] = {
      {"-n", &options.ns},
      {"--namespace", &options.ns},
      {"--context", &options.context},
      {"--kubeconfig", &options.kubeconfig}};
  for (size_t i = 0; i < words.size(); ++i) {
    for (const auto& [flag, value] : flags) {
      if (words[i] == flag && i + 1 < words.size()) *value = words[i + 1];
      if (absl::StartsWith(words[i], absl::StrCat(flag, "=")))
        *value = words[i].substr(flag.size() + 1);
    }
  }
  options.request_timeout = absl::Seconds(3);
}

// Empty if the cluster does not say.
Words NamesOf(const apis::Kind& kind, const std::string& prefix, Session& session) {
  Words names;
  if (!session.Connect().ok()) return names;
  const auto add = [&](Json object) {
    names.push_back(prefix + object["metadata"]["name"].String());
  };
  session.List(kind, kind.name == apis::kNamespace.name ? "" : session.ns(), add).IgnoreError();
  return names;
}

std::string OfferValue(const std::string& flag, const std::string& typed, Session& session) {
  if (flag == "-n" || flag == "--namespace" || flag == "--snug-namespace")
    return Offer(NamesOf(apis::kNamespace, "", session), typed);
  if (flag == "-o" || flag == "--output") return Offer(session.formats(), typed);
  if (flag == "--context") return Offer(kube::ContextNames(session.Sources()), typed);
  const bool is_file = flag == "--kubeconfig" || flag == "--trace" || flag == "--recommendations" ||
                       flag == "-f" || flag == "--filename" || absl::EndsWith(flag, "-file");
  return std::string(is_file ? kFiles : kNoFiles);
}

std::string OfferObject(const Command& command, const std::string& typed, Session& session) {
  if (command.name == "completion") return Offer({"bash", "kubectl"}, typed);
  if (command.name == "quota") return Offer(NamesOf(apis::kElasticQuotas[0], "", session), typed);
  const size_t slash = typed.find('/');
  if (slash == std::string::npos) {
    Words kinds = {"cronjob/", "daemonset/", "deployment/", "job/", "pod/", "statefulset/", "vpa/"};
    if (command.name == "pause" || command.name == "resume" || command.name == "revert" ||
        command.name == "freeze" || command.name == "unfreeze")
      kinds.emplace_back("namespace/");
    return Offer(kinds, typed, kNoFilesOrSpace);
  }
  const apis::Kind* kind = FindKind(typed.substr(0, slash));
  return Offer(kind == nullptr ? Words() : NamesOf(*kind, typed.substr(0, slash + 1), session),
               typed);
}

}  // namespace

std::string Complete(Words words) {
  const std::string typed = words.empty() ? "" : words.back();
  if (!words.empty()) words.pop_back();
  CommandLine line;
  CommandLine::Entry* entry = line.Find(words);
  Words candidates;
  if (entry == nullptr) {
    for (const Command& each : Commands())
      candidates.push_back(absl::StrCat(each.name, "\t", each.summary));
    return Offer(candidates, typed);
  }
  const Command& command = entry->command;
  Session& session = entry->session;
  NoteFlags(words, session.options());
  std::map<std::string, bool> takes_value = entry->flags.Names();
  if (const size_t equals = typed.find('='); typed.starts_with("--") && equals != std::string::npos)
    return OfferValue(typed.substr(0, equals), typed.substr(equals + 1), session);
  for (const auto& [name, ignored] : takes_value) candidates.push_back(name);
  if (!words.empty() && takes_value[words.back()]) return OfferValue(words.back(), typed, session);
  const bool takes_names = takes_value.contains("--selector") || command.name == "completion";
  return takes_names && !typed.starts_with('-') ? OfferObject(command, typed, session)
                                                : Offer(candidates, typed);
}

Action DefineCompletion(runtime::Flags& flags, Session& session) {
  const auto target = std::make_shared<std::string>();
  flags.Add("FOR", *target, "kubectl, which serves every shell that it completes in; or bash");
  return [&session, target]() -> absl::StatusOr<Exit> {
    if (*target != "kubectl" && *target != "bash")
      return Misuse(
          "give kubectl, which serves zsh, fish and PowerShell too, or bash (see --help)");
    session.Print(*target == "bash" ? kForBash : kForKubectl);
    return Exit::kDone;
  };
}

}  // namespace snug::cli
