#include "libs/apis/kinds.h"

#include <algorithm>

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>

namespace snug::apis {

std::string Kind::Id() const { return absl::StrCat(plural, qualifier); }

std::string Kind::GroupPath() const {
  return absl::StrCat(absl::StrContains(api_version, '/') ? "/apis/" : "/api/", api_version);
}

std::string Kind::Path(const ObjectKey& key, absl::string_view subresource) const {
  std::string path = GroupPath();
  if (!key.ns.empty()) absl::StrAppend(&path, "/namespaces/", key.ns);
  absl::StrAppend(&path, "/", plural);
  if (!key.name.empty()) absl::StrAppend(&path, "/", key.name);
  if (!subresource.empty()) absl::StrAppend(&path, "/", subresource);
  return path;
}

bool IsObjectName(absl::string_view name) {
  constexpr size_t kLongest = 253;
  return !name.empty() && name.size() <= kLongest && name.front() != '.' &&
         std::ranges::all_of(name, [](unsigned char character) {
           return absl::ascii_isalnum(character) || character == '-' || character == '.';
         });
}

}  // namespace snug::apis
