#include "libs/apis/stored_name.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/hash.h"

namespace snug::apis {
namespace {

constexpr const char* kTargetGroup = "snug.dev/target-group";

}  // namespace

std::string StoredName(const Kind& stored, absl::string_view workload_kind,
                       absl::string_view workload_name) {
  const std::string kind = absl::AsciiStrToLower(workload_kind);
  std::string name = absl::StrCat(kind, "-", workload_name);
  // A VPA's target is free text.
  if (IsObjectName(name) && name == absl::AsciiStrToLower(name) &&
      absl::ascii_isalnum(static_cast<unsigned char>(name.front())) &&
      absl::ascii_isalnum(static_cast<unsigned char>(name.back())))
    return name;
  // Clusters hold objects with both forms of hashed name, so neither may change.
  if (stored.name == kSizingRecord.name)
    return absl::StrCat(kind, "-", absl::Hex(StableHash(workload_name)));
  return absl::StrCat(absl::Hex(StableHash(name), absl::kZeroPad16));
}

v1::ObjectRef ReadStoredTarget(Json object) {
  v1::ObjectRef target = ReadRef(object["spec"]["targetRef"]);
  target.set_group(object["metadata"]["annotations"][kTargetGroup].String());
  return target;
}

void NoteTargetGroup(const v1::ObjectRef& target, nlohmann::json& object) {
  if (absl::StrContains(target.group(), '.'))
    object["metadata"]["annotations"][kTargetGroup] = target.group();
}

}  // namespace snug::apis
