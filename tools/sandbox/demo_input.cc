#include "tools/sandbox/demo_input.h"

#include <algorithm>
#include <sstream>

#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"
#include "libs/kube/yaml.h"

namespace snug::sandbox {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Charges each value of a JSON text, and stops the parser at a limit.
struct JsonCounter final : json::json_sax_t {
  explicit JsonCounter(const kube::InputBudget& left) : budget(left) {}

  bool null() override { return Count(); }
  bool boolean(bool) override { return Count(); }
  bool number_integer(int64_t) override { return Count(); }
  bool number_unsigned(uint64_t) override { return Count(); }
  bool number_float(double, const std::string&) override { return Count(); }
  bool string(std::string&) override { return Count(); }
  bool binary(json::binary_t&) override { return Count(); }
  bool key(std::string&) override { return Count(); }
  bool start_object(size_t) override { return Count(+1); }
  bool start_array(size_t) override { return Count(+1); }
  bool end_object() override { return Count(-1); }
  bool end_array() override { return Count(-1); }
  bool parse_error(size_t, const std::string&, const json::exception&) override { return false; }

  bool Count(int levels = 0) {
    depth += levels;
    status = budget.Spend({.values = levels < 0 ? 0U : 1U, .depth = static_cast<size_t>(depth)});
    return status.ok();
  }

  kube::InputBudget budget;
  int depth = 0;
  absl::Status status;
};

// As kubectl reads a file: JSON objects for as long as they last, and the rest as YAML.
absl::Status Check(std::string text, kube::InputBudget& budget) {
  // kubectl takes UTF-16, as libyaml does. In other text, it replaces what is not UTF-8.
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF"))
    text = json::parse(apis::Serialize(text)).get<std::string>();
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);

  std::istringstream stream(text);
  size_t checked = 0;
  while ((stream >> std::ws).peek() == '{') {
    JsonCounter counter(budget);
    const bool is_json =
        json::sax_parse(stream, &counter, json::input_format_t::json, /*strict=*/false);
    SNUG_RETURN_IF_ERROR(counter.status);
    if (!is_json) break;
    budget = counter.budget;
    checked = static_cast<size_t>(stream.tellg());
  }
  // The empty lines keep the numbers of those that follow.
  const auto lines = static_cast<size_t>(std::ranges::count(text.substr(0, checked), '\n'));
  return kube::ParseYaml(text.replace(0, checked, lines, '\n'), budget).status();
}

absl::StatusOr<std::string> ReadChecked(const fs::path& file, kube::InputBudget& budget,
                                        const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(std::string text, budget.Read(file, stop));
  SNUG_RETURN_IF_ERROR(Annotate(Check(text, budget), file.string()));
  return text;
}

// The files that kubectl would take from it.
absl::Status CheckFolder(const fs::path& folder, kube::InputBudget& budget,
                         const std::stop_token& stop) {
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path extension = entry->path().extension();
    std::error_code unknown;
    if ((extension != ".yaml" && extension != ".yml" && extension != ".json") ||
        entry->is_directory(unknown))
      continue;
    if (entry->is_other(unknown)) return Invalid(entry->path().string(), ": not a regular file");
    SNUG_RETURN_IF_ERROR(ReadChecked(entry->path(), budget, stop).status());
  }
  return error ? Invalid(folder.string(), ": ", error.message()) : absl::OkStatus();
}

}  // namespace

absl::StatusOr<std::vector<ManifestSource>> ReadManifests(const std::vector<std::string>& paths,
                                                          const std::stop_token& stop) {
  kube::InputBudget budget("manifests");
  std::vector<ManifestSource> sources;
  for (const std::string& path : paths) {
    ManifestSource& source = sources.emplace_back(ManifestSource{.path = path});
    if (std::error_code unknown; fs::is_directory(path, unknown)) {
      SNUG_RETURN_IF_ERROR(CheckFolder(path, budget, stop));
    } else {
      SNUG_ASSIGN_OR_RETURN(source.text, ReadChecked(path, budget, stop));
    }
  }
  return sources;
}

}  // namespace snug::sandbox
