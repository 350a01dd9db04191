#include "cli/cluster/names.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "cli/commands/commands.h"
#include "libs/base/status.h"
#include "libs/workloads/kinds.h"

namespace snug::cli {
namespace {

struct TypedKind {
  std::string kind;
  std::string group;
};

// kubectl takes KIND, KIND.GROUP and KIND.VERSION.GROUP.
TypedKind Split(absl::string_view typed) {
  std::vector<std::string> parts = absl::StrSplit(typed, '.');
  const bool has_version = parts.size() > 1 && parts[1].size() > 1 && parts[1][0] == 'v' &&
                           absl::ascii_isdigit(static_cast<unsigned char>(parts[1][1]));
  return {parts[0], absl::AsciiStrToLower(
                        absl::StrJoin(parts.begin() + (has_version ? 2 : 1), parts.end(), "."))};
}

bool Spells(absl::string_view typed, const apis::Kind& kind, absl::string_view short_name) {
  return absl::EqualsIgnoreCase(typed, short_name) || absl::EqualsIgnoreCase(typed, kind.name) ||
         absl::EqualsIgnoreCase(typed, kind.plural);
}

std::string KindForKubectl(const Name& name) {
  return absl::AsciiStrToLower(workloads::QualifiedKind(name.ToRef()));
}

}  // namespace

v1::ObjectRef Name::ToRef() const { return workloads::Ref(kind, name, group); }

bool Name::Is(const v1::ObjectRef& other) const {
  return (absl::EqualsIgnoreCase(kind, other.kind()) ||
          absl::EqualsIgnoreCase(kind, other.kind() + "s")) &&
         workloads::IsSame(workloads::Ref(other.kind(), name, group), other);
}

std::string Name::ToString() const { return absl::StrCat(KindForKubectl(*this), "/", name); }

const apis::Kind* FindKind(absl::string_view typed) {
  const TypedKind parts = Split(typed);
  for (const workloads::WorkloadKind& kind : workloads::kKinds) {
    if (Spells(parts.kind, kind, kind.short_name))
      return workloads::FindKind(parts.group, kind.name);
  }
  for (const auto& [short_name, kind] : {std::pair("po", &apis::kPod),
                                         {"ns", &apis::kNamespace},
                                         {"vpa", &apis::kVerticalPodAutoscaler}}) {
    if (Spells(parts.kind, *kind, short_name)) return kind;
  }
  return nullptr;
}

absl::StatusOr<Name> ParseName(const std::string& text) {
  const std::vector<std::string> parts = absl::StrSplit(text, '/');
  if (parts.size() != 2 || parts[0].empty() || parts[1].empty())
    return Misuse(absl::StrCat("\"", text, "\" is not KIND/NAME, such as deployment/web"));
  const TypedKind typed = Split(parts[0]);
  // A namesake is spelt as the built-in kind is.
  const apis::Kind* known = FindKind(typed.kind);
  return Name{.kind = known == nullptr ? typed.kind : std::string(known->name),
              .name = parts[1],
              .group = typed.group};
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
  return absl::NotFoundError(
      absl::StrCat("there is no ", name.ToString(), ns.empty() ? "" : " in namespace ", ns,
                   "; see `kubectl get ", KindForKubectl(name), ns.empty() ? "" : " -n ", ns, "`"));
}

absl::Status NoneLabelled(const std::string& selector) {
  return absl::NotFoundError(absl::StrCat("no workload has the labels ", selector,
                                          "; see `kubectl get deployments --show-labels`"));
}

absl::Status NotTopMost(const Name& name, const Name& owner) {
  return Invalid(name.ToString(), " belongs to ", owner.ToString(), "; name that");
}

}  // namespace snug::cli
