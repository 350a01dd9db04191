#include "libs/kube/yaml.h"

#include <yaml.h>

#include <algorithm>
#include <map>
#include <span>

#include <absl/cleanup/cleanup.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"

// libyaml hands over each value as it reads it. yaml-cpp first scans all of a collection in
// brackets, at some 200 bytes for each one read, so no limit could stop it in time.
namespace snug::kube {
namespace {

using Type = YamlNode::Type;

constexpr ptrdiff_t kMostTagDirectives = 100;

absl::string_view TextOf(const yaml_char_t* text) {
  return absl::NullSafeStringView(reinterpret_cast<const char*>(text));
}

// Turns events into nodes.
class Builder {
 public:
  explicit Builder(InputBudget& budget) : budget_(budget) {}

  absl::Status Take(const yaml_event_t& event) {
    const size_t line = event.start_mark.line + 1;
    switch (event.type) {
      case YAML_DOCUMENT_START_EVENT:
        anchors_.clear();
        return absl::OkStatus();
      case YAML_SCALAR_EVENT:
        return TakeScalar(event, line);
      case YAML_ALIAS_EVENT:
        return TakeAlias(std::string(TextOf(event.data.alias.anchor)));
      case YAML_SEQUENCE_START_EVENT:
        return Open(Type::kList, line, event.data.sequence_start);
      case YAML_MAPPING_START_EVENT:
        return Open(Type::kMapping, line, event.data.mapping_start);
      case YAML_SEQUENCE_END_EVENT:
      case YAML_MAPPING_END_EVENT:
        Close();
        return absl::OkStatus();
      default:
        return absl::OkStatus();
    }
  }

  const std::vector<YamlNode::Pointer>& documents() const { return documents_; }

 private:
  struct Value {
    // Of an anchor, null until its value has ended.
    std::shared_ptr<YamlNode> node;
    InputBudget::Cost expanded;
  };
  struct Opened {
    Value value;
    std::string anchor;
  };

  // A tag counts, since a directive can make each one long.
  template <typename Start>
  absl::Status Open(Type type, size_t line, const Start& start) {
    const size_t levels = type == Type::kList || type == Type::kMapping ? 1 : 0;
    auto& [value, anchor] = open_.emplace_back();
    value.node = std::make_shared<YamlNode>(YamlNode{.type = type, .line = line});
    value.expanded = {.values = 1, .depth = levels};
    anchor = std::string(TextOf(start.anchor));
    if (!anchor.empty()) anchors_[anchor] = {};
    return budget_.Spend(
        {.values = 1, .bytes = TextOf(start.tag).size(), .depth = open_.size() - 1 + levels});
  }

  void Close() {
    const Opened closed = std::move(open_.back());
    open_.pop_back();
    if (!closed.anchor.empty()) anchors_[closed.anchor] = closed.value;
    Attach(closed.value);
  }

  void Attach(const Value& value) {
    if (open_.empty()) return documents_.push_back(value.node);
    auto& [parent, expanded] = open_.back().value;
    parent->children.push_back(value.node);
    expanded.values += value.expanded.values;
    expanded.bytes += value.expanded.bytes;
    expanded.depth = std::max(expanded.depth, value.expanded.depth + 1);
  }

  absl::Status TakeScalar(const yaml_event_t& event, size_t line) {
    const auto& scalar = event.data.scalar;
    const absl::string_view text(reinterpret_cast<const char*>(scalar.value), scalar.length);
    const bool is_null =
        scalar.style == YAML_PLAIN_SCALAR_STYLE &&
        (text.empty() || text == "~" || text == "null" || text == "Null" || text == "NULL");
    SNUG_RETURN_IF_ERROR(Open(is_null ? Type::kNull : Type::kScalar, line, scalar));
    if (!is_null) open_.back().value.node->text = std::string(text);
    open_.back().value.node->plain = scalar.plain_implicit != 0;
    open_.back().value.expanded.bytes = text.size();
    Close();
    return absl::OkStatus();
  }

  absl::Status TakeAlias(const std::string& name) {
    const auto anchor = anchors_.find(name);
    if (anchor == anchors_.end()) return Invalid("the alias *", name, " has no anchor");
    const auto& [node, expanded] = anchor->second;
    if (!node) return Invalid("the alias *", name, " is inside its own anchor, so it never ends");
    InputBudget::Cost cost = expanded;
    cost.depth += open_.size();
    SNUG_RETURN_IF_ERROR(Annotate(budget_.Spend(cost), "with aliases expanded"));
    Attach(anchor->second);
    return absl::OkStatus();
  }

  InputBudget& budget_;
  std::vector<Opened> open_;
  std::map<std::string, Value> anchors_;
  std::vector<YamlNode::Pointer> documents_;
};

// libyaml compares each %TAG directive with all before it, and reports none until it has read the
// last. So the input ends early if there are too many.
struct Input {
  const yaml_parser_t& parser;
  absl::string_view unread;

  bool HasTooManyDirectives() const {
    constexpr ptrdiff_t kBuiltIn = 2;
    return parser.tag_directives.top - parser.tag_directives.start > kMostTagDirectives + kBuiltIn;
  }

  static int Read(void* self, unsigned char* buffer, size_t room, size_t* size) {
    Input& input = *static_cast<Input*>(self);
    *size = input.unread.copy(reinterpret_cast<char*>(buffer), room);
    input.unread.remove_prefix(*size);
    return input.HasTooManyDirectives() ? 0 : 1;
  }
};

size_t LinesIn(absl::string_view text) {
  return 1 + static_cast<size_t>(std::ranges::count(text, '\n'));
}

// libyaml's words do not name these, and an editor does not show them.
std::string InvisibleCause(absl::string_view text, size_t line_of_error) {
  size_t number = 0;
  for (const absl::string_view line : absl::StrSplit(text, '\n')) {
    if (++number > line_of_error) break;
    if (number == line_of_error &&
        absl::StrContains(line.substr(0, line.find_first_not_of(" \t")), '\t'))
      return ": indent with spaces, not tabs";
    // A key that is not followed by a space runs on into the next line.
    if (number + 1 >= line_of_error && absl::StrContains(line, "\xC2\xA0"))
      return absl::StrCat(": line ", number, " has a no-break space");
  }
  return "";
}

absl::Status ErrorOf(const yaml_parser_t& parser, absl::string_view text) {
  if (parser.error == YAML_READER_ERROR) {
    return Invalid("line ", LinesIn(text.substr(0, parser.problem_offset)), ": ", parser.problem,
                   ": save it as plain text in UTF-8");
  }
  // The end of the text is marked as a line of its own.
  const size_t line =
      std::min(parser.problem_mark.line + 1, LinesIn(absl::StripSuffix(text, "\n")));
  const std::string context = parser.context == nullptr
                                  ? ""
                                  : absl::StrCat(" ", parser.context, " from line ",
                                                 std::min(parser.context_mark.line + 1, line));
  return Invalid("line ", line, ": ", absl::NullSafeStringView(parser.problem), context,
                 InvisibleCause(text, line));
}

}  // namespace

// NOLINTNEXTLINE(misc-no-recursion): no deeper than the budget allows.
const YamlNode& YamlNode::operator[](absl::string_view key) const {
  static const YamlNode kMissing;
  if (type != Type::kMapping) return kMissing;
  for (size_t end = children.size(); end > 0; end -= 2) {
    if (children[end - 2]->text == key) return *children[end - 1];
  }
  for (size_t end = children.size(); end > 0; end -= 2) {
    if (children[end - 2]->text != "<<") continue;
    const Pointer& merged = children[end - 1];
    for (const Pointer& each :
         merged->type == Type::kList ? std::span(merged->children) : std::span(&merged, 1)) {
      if (const YamlNode& value = (*each)[key]; value.type != Type::kNull) return value;
    }
  }
  return kMissing;
}

absl::StatusOr<std::vector<YamlNode::Pointer>> ParseYaml(absl::string_view text,
                                                         InputBudget& budget) {
  yaml_parser_t parser;
  if (yaml_parser_initialize(&parser) == 0)
    return absl::ResourceExhaustedError("no memory to parse YAML");
  const absl::Cleanup delete_parser = [&] { yaml_parser_delete(&parser); };
  Input input{.parser = parser, .unread = text};
  yaml_parser_set_input(&parser, &Input::Read, &input);

  Builder builder(budget);
  while (true) {
    yaml_event_t event;
    const bool is_parsed = yaml_parser_parse(&parser, &event) != 0;
    const absl::Cleanup delete_event = [&] { yaml_event_delete(&event); };
    if (input.HasTooManyDirectives())
      return Invalid("more than ", kMostTagDirectives, " %TAG directives, the limit for YAML");
    if (!is_parsed) return ErrorOf(parser, text);
    if (event.type == YAML_STREAM_END_EVENT) return builder.documents();
    if (const absl::Status status = builder.Take(event); !status.ok())
      return Annotate(status, absl::StrCat("line ", event.start_mark.line + 1));
  }
}

}  // namespace snug::kube
