#include "cli/simulate/field_rules.h"

#include <limits>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "libs/apis/fields.h"
#include "libs/apis/kinds.h"
#include "libs/base/go_json.h"
#include "libs/base/status.h"

namespace snug::cli {
namespace {

using Type = FieldRule::Type;

template <typename... Parts>
absl::Status IsNot(Json value, const Parts&... wanted) {
  return Invalid(ShortUtf8(value.Dump()), " is not ", wanted...);
}

absl::Status CheckCount(Json value, int64_t least) {
  constexpr int64_t kMost = std::numeric_limits<int32_t>::max();
  if (value.Dump() == absl::StrCat(value.Int()) && value.Int() >= least && value.Int() <= kMost)
    return absl::OkStatus();
  return IsNot(value, "a whole number from ", least, " to ", kMost);
}

absl::Status CheckPercent(Json value) {
  absl::string_view text = value.Text();
  if (int32_t percent = 0;
      absl::ConsumeSuffix(&text, "%") && absl::SimpleAtoi(text, &percent) && percent >= 0)
    return absl::OkStatus();
  return IsNot(value, "a whole number or a percentage");
}

absl::Status CheckQuantity(Json value, double most) {
  SNUG_ASSIGN_OR_RETURN(const Quantity quantity, apis::ReadQuantity(value, IfHuge::kSaturate));
  if (quantity < Quantity()) return Invalid(ShortUtf8(value.Dump()), " is negative");
  if (quantity.ToDouble() <= most) return absl::OkStatus();
  return Invalid(ShortUtf8(value.Dump()), " is more than ", most, ", the limit for a simulation");
}

absl::Status CheckText(Json value, const FieldRule& rule) {
  if (value.IsObject() || value.IsArray()) return IsNot(value, "text");
  if (!value.IsString()) return Invalid("it is read as ", value.Dump(), "; put it in quotes");
  if (rule.type == Type::kName &&
      (!apis::IsObjectName(value.Text()) || absl::c_any_of(value.Text(), absl::ascii_isupper)))
    return IsNot(value, "a Kubernetes name");
  const std::vector<absl::string_view> choices = absl::StrSplit(rule.choices, ", ");
  if (rule.choices.empty() || absl::c_linear_search(choices, value.Text())) return absl::OkStatus();
  return IsNot(value, "one of ", rule.choices);
}

absl::Status CheckValue(Json value, const FieldRule& rule, const std::string& path) {
  switch (rule.type) {
    case Type::kText:
    case Type::kName:
      return CheckText(value, rule);
    case Type::kBoolean:
      return value.Bool() || value.Dump() == "false" ? absl::OkStatus()
                                                     : IsNot(value, "true or false");
    case Type::kCount:
      return CheckCount(value, 0);
    case Type::kPositive:
      return CheckCount(value, 1);
    case Type::kCountOrPercent:
      return value.IsString() ? CheckPercent(value) : CheckCount(value, 0);
    case Type::kQuantity:
      return CheckQuantity(value, std::numeric_limits<double>::max());
    case Type::kAmount:
      return CheckQuantity(value, absl::EndsWith(path, ".cpu") ? 1e5 : 1e15);
  }
  return absl::OkStatus();
}

// NOLINTNEXTLINE(misc-no-recursion): once for each key of the rule.
absl::Status Check(Json value, absl::string_view rest, const FieldRule& rule,
                   const std::string& path) {
  if (!value) return rest.empty() && rule.required ? Invalid(path, ": missing") : absl::OkStatus();
  if (rest.empty()) return Annotate(CheckValue(value, rule, path), path);
  if (absl::ConsumePrefix(&rest, "[]")) {
    if (!value.IsArray()) return Invalid(path, ": not a list");
    for (size_t index = 0; const Json item : value.Items()) {
      const std::string item_path = absl::StrCat(path, "[", index++, "]");
      SNUG_RETURN_IF_ERROR(item ? Check(item, rest, rule, item_path)
                                : Invalid(item_path, ": empty"));
    }
    return absl::OkStatus();
  }
  if (!value.IsObject()) return Invalid(path, ": not a mapping");
  absl::ConsumePrefix(&rest, ".");
  const absl::string_view key = rest.substr(0, rest.find_first_of(".["));
  rest.remove_prefix(key.size());
  for (const auto& [name, member] :
       key == "*" ? value.Members() : std::vector{std::pair(key, value[key])})
    SNUG_RETURN_IF_ERROR(
        Check(member, rest, rule, absl::StrCat(path, path.empty() ? "" : ".", name)));
  return absl::OkStatus();
}

}  // namespace

absl::Status CheckFields(Json root, std::span<const FieldRule> rules, const std::string& prefix) {
  for (const FieldRule& rule : rules) SNUG_RETURN_IF_ERROR(Check(root, rule.path, rule, prefix));
  return absl::OkStatus();
}

}  // namespace snug::cli
