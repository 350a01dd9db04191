#include "libs/apis/runtime_annotation.h"

#include <absl/strings/ascii.h>
#include <absl/strings/str_split.h>

#include "libs/base/status.h"

namespace snug::apis {

absl::StatusOr<Runtimes> ParseRuntimes(absl::string_view text) {
  static const std::map<std::string, v1::Runtime> kNames = {{"jvm", v1::RUNTIME_JVM},
                                                            {"go", v1::RUNTIME_GO},
                                                            {"node", v1::RUNTIME_NODE},
                                                            {"dotnet", v1::RUNTIME_DOTNET},
                                                            {"none", v1::RUNTIME_UNSPECIFIED}};
  Runtimes runtimes;
  for (const absl::string_view entry :
       absl::StrSplit(text, absl::ByAnyChar(",\n"), absl::SkipWhitespace())) {
    const size_t equals = entry.find('=');
    const bool named = equals != absl::string_view::npos;
    const absl::string_view name = absl::StripAsciiWhitespace(entry.substr(named ? equals + 1 : 0));
    const auto known = kNames.find(absl::AsciiStrToLower(name));
    if (known == kNames.end())
      return Invalid("\"", name, "\" is not jvm, go, node, dotnet or none");
    runtimes[std::string(absl::StripAsciiWhitespace(entry.substr(0, named ? equals : 0)))] =
        known->second;
  }
  return runtimes;
}

v1::RuntimeHint HintWith(const Runtimes& runtimes, const v1::Container& container) {
  auto found = runtimes.find(container.name());
  if (found == runtimes.end()) found = runtimes.find("");
  if (found == runtimes.end() || container.runtime().stated()) return container.runtime();
  v1::RuntimeHint hint;
  if (container.runtime().kind() == found->second) hint = container.runtime();
  hint.set_kind(found->second);
  hint.set_stated(true);
  return hint;
}

}  // namespace snug::apis
