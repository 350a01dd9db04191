#include "cli/output/document.h"

#include <array>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <nlohmann/json.hpp>
#include <yaml-cpp/emitter.h>

namespace snug::cli {
namespace {

// yaml-cpp quotes only what would not parse, not what would parse as another type.
bool MayBeAnotherType(const std::string& text) {
  constexpr std::array kWords{"y", "n", "yes", "no", "on", "off", "true", "false", "null"};
  // No number ends as these quantities do.
  if (text.ends_with('m') || text.ends_with('i')) return false;
  return text.empty() || !absl::ascii_isalpha(static_cast<unsigned char>(text.front())) ||
         absl::c_linear_search(kWords, absl::AsciiStrToLower(text));
}

void EmitText(const std::string& text, YAML::Emitter& out) {
  if (MayBeAnotherType(text)) out << YAML::DoubleQuoted;
  out << text;
}

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the documents that the commands build.
void Emit(const Document& value, YAML::Emitter& out) {
  if (value.is_structured() && value.empty()) out << YAML::Flow;
  if (value.is_object()) {
    out << YAML::BeginMap;
    for (const auto& [key, member] : value.items()) {
      EmitText(key, out);
      Emit(member, out);
    }
    out << YAML::EndMap;
  } else if (value.is_array()) {
    out << YAML::BeginSeq;
    for (const Document& item : value) Emit(item, out);
    out << YAML::EndSeq;
  } else if (value.is_string()) {
    EmitText(value.get<std::string>(), out);
  } else if (value.is_null()) {
    out << YAML::Null;
  } else {
    out << value.dump();
  }
}

}  // namespace

std::string ToJson(const Document& document) {
  return document.dump(2, ' ', /*ensure_ascii=*/false, Document::error_handler_t::replace) + "\n";
}

std::string ToYaml(const Document& document) {
  YAML::Emitter out;
  Emit(document, out);
  return std::string(out.c_str()) + "\n";
}

}  // namespace snug::cli
