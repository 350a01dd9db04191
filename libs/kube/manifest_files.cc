#include "libs/kube/manifest_files.h"

#include <algorithm>
#include <sstream>

#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/status.h"

namespace snug::kube {
namespace {

namespace fs = std::filesystem;
using nlohmann::json;

// Charges each value of a JSON text, and stops the parser at a limit.
struct JsonCounter final : json::json_sax_t {
  explicit JsonCounter(const InputBudget& left) : budget(left) {}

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

  InputBudget budget;
  int depth = 0;
  absl::Status status;
};

}  // namespace

absl::StatusOr<ManifestDocuments> SplitManifests(std::string text, InputBudget& budget) {
  // kubectl takes UTF-16, as libyaml does. In other text, it replaces what is not UTF-8.
  if (!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF"))
    text = json::parse(apis::Serialize(text)).get<std::string>();
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);

  ManifestDocuments documents;
  std::istringstream stream(text);
  size_t taken = 0;
  size_t lines = 0;
  const auto take = [&](std::streampos until) {
    std::string piece = text.substr(taken, static_cast<size_t>(until) - taken);
    taken += piece.size();
    lines += static_cast<size_t>(std::ranges::count(piece, '\n'));
    return piece;
  };
  while ((stream >> std::ws).peek() == '{') {
    const std::streampos start = stream.tellg();
    JsonCounter counter(budget);
    const bool is_json =
        json::sax_parse(stream, &counter, json::input_format_t::json, /*strict=*/false);
    SNUG_RETURN_IF_ERROR(counter.status);
    if (!is_json) break;
    budget = counter.budget;
    take(start);
    documents.json.push_back({.line = lines + 1, .text = take(stream.tellg())});
  }
  // The empty lines keep the numbers of those that follow.
  SNUG_ASSIGN_OR_RETURN(documents.yaml, ParseYaml(text.replace(0, taken, lines, '\n'), budget));
  return documents;
}

absl::StatusOr<std::vector<os::Path>> ManifestFilesIn(const os::Path& folder) {
  std::vector<os::Path> files;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); entry != fs::directory_iterator();
       entry.increment(error)) {
    const fs::path extension = entry->path().extension();
    std::error_code unknown;
    if ((extension != ".yaml" && extension != ".yml" && extension != ".json") ||
        entry->is_directory(unknown))
      continue;
    if (entry->is_other(unknown)) return Invalid(entry->path().string(), ": not a regular file");
    files.push_back(entry->path());
  }
  if (error) return Invalid(folder.string(), ": ", error.message());
  std::ranges::sort(files);
  return files;
}

}  // namespace snug::kube
