#include "libs/promql/namespace_access.h"

#include <utility>

#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>

#include "libs/base/status.h"
#include "libs/promql/query.h"
#include "libs/promql/tokens.h"

namespace snug::promql {
namespace {

// So it also means only itself in a regular expression.
bool IsNamespace(const std::string& name) {
  return !name.empty() &&
         name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789-") == std::string::npos;
}

}  // namespace

absl::Status NamespaceAccess::Allow(const std::string& grant) {
  const std::pair<std::string, std::string> names = absl::StrSplit(grant, absl::MaxSplits(':', 1));
  for (const std::string& name : {names.first, names.second}) {
    if (name != "*" && !IsNamespace(name))
      return Invalid("\"", grant, "\" is not two namespaces or *, such as shop:ingress-nginx");
  }
  grants_.insert(names);
  return absl::OkStatus();
}

std::set<std::string> NamespaceAccess::ReadBy(const std::string& reader) const {
  std::set<std::string> readable = {reader};
  for (const auto& [granted_to, ns] : grants_) {
    if (granted_to == reader || granted_to == "*") readable.insert(ns);
  }
  return readable;
}

absl::StatusOr<std::string> NamespaceAccess::Confine(const std::string& reader,
                                                     const std::string& query,
                                                     const std::string& matchers) const {
  if (!IsNamespace(reader)) return Invalid("\"", reader, "\" is not a namespace");
  const std::set<std::string> readable = ReadBy(reader);
  if (readable.contains("*")) {
    if (matchers.empty()) return query;
    return Restrict(query, matchers);
  }
  const std::string own = absl::StrCat(readable.size() == 1 ? "namespace=" : "namespace=~",
                                       Quote(absl::StrJoin(readable, "|")));
  return Restrict(query, JoinMatchers({own, matchers}));
}

}  // namespace snug::promql
