#include "cli/cluster/names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>

#include "cli/commands/commands.h"
#include "libs/base/status.h"

namespace snug::cli {

bool Name::Is(const std::string& other_kind, const std::string& other_name) const {
  return name == other_name && (absl::EqualsIgnoreCase(kind, other_kind) ||
                                absl::EqualsIgnoreCase(kind, other_kind + "s"));
}

std::string Name::ToString() const { return absl::StrCat(absl::AsciiStrToLower(kind), "/", name); }

const apis::Kind* FindKind(absl::string_view typed) {
  const std::pair<absl::string_view, const apis::Kind*> kinds[] = {
      {"deploy", apis::FindWorkloadKind("Deployment")},
      {"rs", apis::FindWorkloadKind("ReplicaSet")},
      {"sts", apis::FindWorkloadKind("StatefulSet")},
      {"ds", apis::FindWorkloadKind("DaemonSet")},
      {"job", apis::FindWorkloadKind("Job")},
      {"cj", apis::FindWorkloadKind("CronJob")},
      {"rc", apis::FindWorkloadKind("ReplicationController")},
      {"po", &apis::kPod},
      {"ns", &apis::kNamespace},
      {"vpa", &apis::kVerticalPodAutoscaler}};
  typed = typed.substr(0, typed.find('.'));
  for (const auto& [short_name, kind] : kinds) {
    for (const absl::string_view spelling : {short_name, kind->name, kind->plural}) {
      if (absl::EqualsIgnoreCase(typed, spelling)) return kind;
    }
  }
  return nullptr;
}

absl::StatusOr<Name> ParseName(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, '/');
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty())
    return Misuse(absl::StrCat("\"", text, "\" is not KIND/NAME, such as deployment/web"));
  const apis::Kind* known = FindKind(parts[0]);
  return Name{
      .kind = known == nullptr ? parts[0].substr(0, parts[0].find('.')) : std::string(known->name),
      .name = parts[1]};
}

absl::StatusOr<std::vector<Name>> ParseNames(const std::vector<std::string>& words) {
  const bool kind_first = words.size() > 1 && !absl::StrContains(words.front(), '/');
  std::vector<Name> names;
  for (size_t i = kind_first ? 1 : 0; i < words.size(); ++i) {
    SNUG_ASSIGN_OR_RETURN(const Name name,
                          ParseName(kind_first ? words.front() + "/" + words[i] : words[i]));
    // It may go into a path.
    if (!apis::IsObjectName(name.name))
      return Misuse(absl::StrCat("\"", name.name, "\" is not a Kubernetes name (see --help)"));
    names.push_back(name);
  }
  return names;
}

absl::Status NoSuch(const Name& name, const std::string& ns) {
  return absl::NotFoundError(absl::StrCat(
      "there is no ", name.ToString(), ns.empty() ? "" : " in namespace ", ns,
      "; see `kubectl get ", absl::AsciiStrToLower(name.kind), ns.empty() ? "" : " -n ", ns, "`"));
}

absl::Status NoneLabelled(const std::string& selector) {
  return absl::NotFoundError(absl::StrCat("no workload has the labels ", selector,
                                          "; see `kubectl get deployments --show-labels`"));
}

absl::Status NotTopMost(const Name& name, const Name& owner) {
  return Invalid(name.ToString(), " belongs to ", owner.ToString(), "; name that");
}

}  // namespace snug::cli
