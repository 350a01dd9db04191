#include "libs/base/field_path.h"

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"

namespace snug {
namespace {

// Reads up to the first unescaped character of `ends`. gjson's other operators end it too, so that
// they are reported and not taken for part of a key.
std::string ConsumeUntil(absl::string_view& text, absl::string_view ends) {
  std::string word;
  while (!text.empty() && !absl::StrContains(ends, text.front()) && text != "\\") {
    absl::ConsumePrefix(&text, "\\");
    word += text.front();
    text.remove_prefix(1);
  }
  return word;
}

std::optional<FieldPath::Segment> ConsumeSegment(absl::string_view& text) {
  if (!absl::ConsumePrefix(&text, "#(")) {
    const std::string key = ConsumeUntil(text, ".*?|@#[]{}");
    return key.empty() ? std::nullopt : std::optional(FieldPath::Segment{.key = key});
  }
  const std::string member = ConsumeUntil(text, ".=!<>%)\" ");
  if (member.empty() || (!absl::ConsumePrefix(&text, "==\"") && !absl::ConsumePrefix(&text, "=\"")))
    return std::nullopt;
  const std::string value = ConsumeUntil(text, "\"");
  if (!absl::ConsumePrefix(&text, "\")")) return std::nullopt;
  return FieldPath::Segment{.key = member, .value = value};
}

}  // namespace

absl::StatusOr<FieldPath> FieldPath::Parse(absl::string_view text) {
  if (text.empty()) return Invalid("the path is empty");
  if (text.size() > kLongest) return Invalid("the path is longer than ", kLongest, " bytes");
  FieldPath path;
  for (absl::string_view rest = text;;) {
    const std::optional<Segment> segment = ConsumeSegment(rest);
    if (!segment || (!rest.empty() && rest.front() != '.')) {
      return Invalid(
          "the path has something other than a key, an index or #(key=\"value\") at byte ",
          text.size() - rest.size() + 1);
    }
    path.segments_.push_back(*segment);
    if (path.segments_.size() > kMostSegments)
      return Invalid("the path has more than ", kMostSegments, " segments");
    if (!absl::ConsumePrefix(&rest, ".")) return path;
  }
}

std::optional<FieldPath::Found> FieldPath::Find(Json root) const {
  Found found{.value = root};
  for (const Segment& segment : segments_) {
    if (found.value.IsObject() && !segment.value) {
      found = {found.value[segment.key], found.pointer + PointerToken(segment.key)};
      continue;
    }
    const std::vector<Json> items = found.value.Items();
    const auto is_named = [&](size_t index) {
      if (!segment.value) return std::to_string(index) == segment.key;
      const Json member = items[index][segment.key];
      return member.IsString() && member.Text() == *segment.value;
    };
    size_t index = 0;
    while (index < items.size() && !is_named(index)) ++index;
    if (index == items.size()) return std::nullopt;
    found = {items[index], absl::StrCat(found.pointer, "/", index)};
  }
  return found.value ? std::optional(found) : std::nullopt;
}

std::string PointerToken(absl::string_view key) {
  return "/" + absl::StrReplaceAll(key, {{"~", "~0"}, {"/", "~1"}});
}

}  // namespace snug
