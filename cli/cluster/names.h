#pragma once

#include <string>
#include <vector>

#include <absl/status/statusor.h>

#include "libs/apis/kinds.h"
#include "snug/v1/meta.pb.h"

// Objects as kubectl's users name them.
namespace snug::cli {

struct Name {
  // As Kubernetes spells it, or as it was typed if it is a custom kind.
  std::string kind;
  std::string name;
  // Empty if none was typed.
  std::string group;

  static Name Of(const v1::ObjectRef& ref) { return {ref.kind(), ref.name(), ref.group()}; }
  v1::ObjectRef ToRef() const;

  // Also if the kind was typed in the plural, or in another case.
  bool Is(const v1::ObjectRef& other) const;
  // "deployment/web", or "statefulset.apps.kruise.io/db" for a namesake of a built-in kind.
  std::string ToString() const;
};

// By its name, plural or short name, in any case and with or without its group. Null for a kind
// that is not a built-in workload, a pod, a namespace or a VPA.
const apis::Kind* FindKind(absl::string_view typed);

absl::StatusOr<Name> ParseName(const std::string& text);
// "deploy/web sts/db", or "deploy web api".
absl::StatusOr<std::vector<Name>> ParseNames(const std::vector<std::string>& words);

// Each says what to do next.
absl::Status NoSuch(const Name& name, const std::string& ns);
absl::Status NoneLabelled(const std::string& selector);
absl::Status NotTopMost(const Name& name, const Name& owner);

}  // namespace snug::cli
