#include "libs/factors/permissions.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "libs/apis/kinds.h"
#include "libs/base/field_path.h"
#include "libs/base/status.h"
#include "libs/workloads/kinds.h"

namespace snug::factors {
namespace {

std::string KindOf(const v1::FieldScaler& scaler) {
  return scaler.target_api_version() + "/" + scaler.target().kind();
}

absl::Status CheckKindName(const std::string& kind) {
  if (kind == "v1/Secret") return Invalid("Secrets are never allowed");
  if (!absl::StrContains(kind, '/') || kind.front() == '/' || kind.back() == '/') {
    return Invalid("\"", kind, "\" is not apiVersion/Kind, such as apps/v1/Deployment");
  }
  return absl::OkStatus();
}

absl::Status CheckName(const std::string& name, const char* field) {
  if (name.empty() || apis::IsObjectName(name)) return absl::OkStatus();
  return Invalid(field, " is not the name of an object");
}

}  // namespace

Permissions::Permissions()
    : source_kinds_{"v1/ConfigMap",
                    absl::StrCat(apis::kScaleFactor.api_version, "/", apis::kScaleFactor.name)} {
  for (const workloads::WorkloadKind& kind : workloads::kKinds) {
    auto& patterns = patterns_[absl::StrCat(kind.api_version, "/", kind.name)];
    patterns.push_back({"spec", "replicas"});
    for (const char* list : {"containers", "initContainers"}) {
      for (const char* side : {"requests", "limits"}) {
        std::vector<std::string> pattern = absl::StrSplit(kind.template_path, '.');
        pattern.insert(pattern.end(), {"spec", list, "*", "resources", side, "*"});
        patterns.push_back(std::move(pattern));
      }
    }
  }
}

absl::Status Permissions::AllowField(const std::string& rule) {
  const size_t colon = rule.find(':');
  if (colon == std::string::npos) return Invalid("\"", rule, "\" is not apiVersion/Kind:path");
  const std::string kind = rule.substr(0, colon);
  SNUG_RETURN_IF_ERROR(CheckKindName(kind));
  SNUG_ASSIGN_OR_RETURN(const FieldPath path, FieldPath::Parse(absl::StrReplaceAll(
                                                  rule.substr(colon + 1), {{"*", "\\*"}})));
  std::vector<std::string> pattern;
  for (const FieldPath::Segment& segment : path.segments()) {
    if (segment.value) return Invalid("a rule takes * in place of #(...)");
    pattern.push_back(segment.key);
  }
  patterns_[kind].push_back(std::move(pattern));
  return absl::OkStatus();
}

absl::Status Permissions::AllowSourceKind(const std::string& kind) {
  SNUG_RETURN_IF_ERROR(CheckKindName(kind));
  source_kinds_.insert(kind);
  return absl::OkStatus();
}

absl::Status Permissions::AllowSourceNamespace(const std::string& ns) {
  SNUG_RETURN_IF_ERROR(CheckName(ns, "it"));
  source_namespaces_.insert(ns);
  return absl::OkStatus();
}

absl::Status Permissions::CheckTarget(const v1::FieldScaler& scaler) const {
  if (scaler.target_api_version().empty() || scaler.target().kind().empty()) {
    return Invalid("spec.targetRef: apiVersion and kind are required");
  }
  if (!patterns_.contains(KindOf(scaler))) {
    return Invalid("spec.targetRef: ", KindOf(scaler),
                   " is not allowed; an administrator allows it with --allow-scaled-field");
  }
  return CheckName(scaler.target().name(), "spec.targetRef.name");
}

absl::Status Permissions::CheckField(const v1::FieldScaler& scaler, const std::string& path) const {
  SNUG_RETURN_IF_ERROR(CheckTarget(scaler));
  SNUG_ASSIGN_OR_RETURN(const FieldPath parsed, FieldPath::Parse(path));
  for (const std::vector<std::string>& pattern : patterns_.at(KindOf(scaler))) {
    const bool matches = absl::c_equal(
        pattern, parsed.segments(), [](const std::string& key, const FieldPath::Segment& segment) {
          return key == "*" || (!segment.value && key == segment.key);
        });
    if (matches) return absl::OkStatus();
  }
  return Invalid("field: ", path,
                 " is not allowed; an administrator allows it with --allow-scaled-field");
}

absl::Status Permissions::CheckSource(const v1::FieldScaler& scaler,
                                      const v1::FactorSource& source) const {
  if (source.api_version().empty() || source.kind().empty() || source.name().empty()) {
    return Invalid("scaleFactorObject: apiVersion, kind and name are required");
  }
  const std::string kind = source.api_version() + "/" + source.kind();
  SNUG_RETURN_IF_ERROR(Annotate(CheckKindName(kind), "scaleFactorObject"));
  if (!source_kinds_.contains(kind)) {
    return Invalid("scaleFactorObject: ", kind,
                   " is not allowed; an administrator allows it with --allow-factor-kind");
  }
  const std::string& ns = source.namespace_();
  if (!ns.empty() && ns != scaler.meta().namespace_() && !source_namespaces_.contains(ns)) {
    return Invalid("scaleFactorObject.namespace: ", ns,
                   " is not allowed; an administrator allows it with --allow-factor-namespace");
  }
  return CheckName(source.name(), "scaleFactorObject.name");
}

}  // namespace snug::factors
