#include "cli/simulate/manifest_objects.h"

#include <cerrno>
#include <cmath>
#include <cstdlib>
#include <span>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>
#include <nlohmann/json.hpp>

#include "libs/base/status.h"
#include "libs/kube/manifest_files.h"

namespace snug::cli {
namespace {

using kube::YamlNode;
using nlohmann::json;

// kubectl reads YAML 1.1, with its many booleans.
std::optional<bool> AsBoolean(absl::string_view text) {
  constexpr absl::string_view kTrue[] = {"y",  "Y",  "yes",  "Yes",  "YES", "on",
                                         "On", "ON", "true", "True", "TRUE"};
  constexpr absl::string_view kFalse[] = {"n",   "N",   "no",    "No",    "NO",   "off",
                                          "Off", "OFF", "false", "False", "FALSE"};
  if (absl::c_linear_search(kTrue, text)) return true;
  if (absl::c_linear_search(kFalse, text)) return false;
  return std::nullopt;
}

// Null if it is none. An integer may be octal or hexadecimal.
json AsNumber(const std::string& text) {
  const std::string digits = absl::StrReplaceAll(text, {{"_", ""}, {"0o", "0"}});
  if (digits.empty() || text.front() == '_') return nullptr;
  char* end = nullptr;
  errno = 0;
  const int64_t whole = std::strtoll(digits.c_str(), &end, /*base=*/0);
  if (*end == '\0' && errno == 0) return whole;
  double number = 0;
  if (!absl::SimpleAtod(digits, &number) || !std::isfinite(number)) return nullptr;

  return number;
}

json ScalarToJson(const YamlNode& node) {
  if (!node.plain) return node.text;
  if (const std::optional<bool> boolean = AsBoolean(node.text)) return *boolean;
  const json number = AsNumber(node.text);
  return number.is_null() ? json(node.text) : number;
}

// NOLINTBEGIN(misc-no-recursion): no deeper than the budget allows.
json NodeToJson(const YamlNode& node);

// A mapping's own keys come before those that "<<" merges, and of those the earlier ones.
json MappingToJson(const YamlNode& node) {
  json object = json::object();
  for (size_t i = 0; i < node.children.size(); i += 2) {
    const std::string& key = node.children[i]->text;
    const YamlNode::Pointer& value = node.children[i + 1];
    if (key != "<<") {
      object[key] = NodeToJson(*value);
      continue;
    }
    for (const YamlNode::Pointer& each :
         value->type == YamlNode::Type::kList ? std::span(value->children) : std::span(&value, 1)) {
      if (const json merged = NodeToJson(*each); merged.is_object())
        object.insert(merged.begin(), merged.end());
    }
  }
  return object;
}

json NodeToJson(const YamlNode& node) {
  if (node.type == YamlNode::Type::kNull) return nullptr;
  if (node.type == YamlNode::Type::kScalar) return ScalarToJson(node);
  if (node.type == YamlNode::Type::kMapping) return MappingToJson(node);
  json list = json::array();
  for (const YamlNode::Pointer& item : node.children) list.push_back(NodeToJson(*item));
  return list;
}

// kubectl sends 3.0 as 3.
void DropZeroFractions(json& value) {
  constexpr double kLargestExact = 9e15;
  if (value.is_structured()) {
    for (json& each : value) DropZeroFractions(each);
  } else if (value.is_number_float()) {
    const double number = value;
    if (number == std::floor(number) && std::abs(number) < kLargestExact)
      value = static_cast<int64_t>(number);
  }
}

absl::Status TakeObjectOrList(json& object, const std::string& place, TakeManifest take) {
  if (!object.is_object()) return Invalid(place, ": this is not a Kubernetes object");
  const std::string kind = object["kind"].is_string() ? object["kind"].get<std::string>() : "";
  if (kind.empty()) return Invalid(place, ": it has no kind");
  absl::string_view item_kind = kind;
  if (!object.contains("items") || !absl::ConsumeSuffix(&item_kind, "List"))
    return Annotate(take(object, place), place);
  if (!object["items"].is_array() && !object["items"].is_null())
    return Invalid(place, ": items: not a list");
  for (size_t index = 0; json& item : object["items"]) {
    // The API server leaves these out of the items of a typed list.
    if (item.is_object() && !item.contains("kind"))
      item.update({{"kind", std::string(item_kind)}, {"apiVersion", object["apiVersion"]}});
    SNUG_RETURN_IF_ERROR(
        TakeObjectOrList(item, absl::StrCat(place, ": items[", index++, "]"), take));
  }
  return absl::OkStatus();
}
// NOLINTEND(misc-no-recursion)

// The last of a repeated key counts, so the object before it would be lost in silence.
absl::Status CheckOneKind(const YamlNode& document) {
  if (document.type != YamlNode::Type::kMapping) return absl::OkStatus();
  bool seen = false;
  for (size_t i = 0; i < document.children.size(); i += 2) {
    const YamlNode& key = *document.children[i];
    if (key.text == "kind" && std::exchange(seen, true))
      return Invalid("line ", key.line, ": a second kind; put a line of --- between two objects");
  }
  return absl::OkStatus();
}

absl::Status TakeFile(const os::Path& file, kube::InputBudget& budget, TakeManifest take) {
  const std::string name = file.string();
  SNUG_ASSIGN_OR_RETURN(std::string text, budget.Read(file));
  SNUG_ASSIGN_OR_RETURN(const kube::ManifestDocuments documents,
                        Annotate(kube::SplitManifests(std::move(text), budget), name));
  const auto take_at = [&](size_t line, json object) {
    DropZeroFractions(object);
    return TakeObjectOrList(object, absl::StrCat(name, ": line ", line), take);
  };
  for (const auto& document : documents.json)
    SNUG_RETURN_IF_ERROR(take_at(document.line, json::parse(document.text)));
  for (const YamlNode::Pointer& document : documents.yaml) {
    if (document->type == YamlNode::Type::kNull) continue;
    SNUG_RETURN_IF_ERROR(Annotate(CheckOneKind(*document), name));
    SNUG_RETURN_IF_ERROR(take_at(document->line, NodeToJson(*document)));
  }
  return absl::OkStatus();
}

}  // namespace

absl::Status ForEachManifest(const std::vector<std::string>& paths, TakeManifest take) {
  kube::InputBudget budget("manifests");
  for (const std::string& path : paths) {
    std::vector<os::Path> files{path};
    if (std::error_code unknown; std::filesystem::is_directory(path, unknown)) {
      SNUG_ASSIGN_OR_RETURN(files, kube::ManifestFilesIn(path));
    }
    for (const os::Path& file : files) SNUG_RETURN_IF_ERROR(TakeFile(file, budget, take));
  }
  return absl::OkStatus();
}

}  // namespace snug::cli
