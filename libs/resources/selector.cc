#include "libs/resources/selector.h"

#include <algorithm>
#include <array>
#include <functional>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_join.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"

namespace snug {
namespace {

bool IsGreater(const std::string& a, const std::string& b) {
  int64_t first = 0;
  int64_t second = 0;
  return absl::SimpleAtoi(a, &first) && absl::SimpleAtoi(b, &second) && first > second;
}

bool Tolerates(const v1::Taint& toleration, const v1::Taint& taint) {
  return (toleration.key().empty() || toleration.key() == taint.key()) &&
         (!toleration.has_value() || toleration.value() == taint.value()) &&
         (toleration.effect().empty() || toleration.effect() == taint.effect());
}

bool IsTolerated(const v1::Placement& placement, const v1::Taint& taint) {
  return absl::c_any_of(placement.tolerations(),
                        [&](const v1::Taint& each) { return Tolerates(each, taint); });
}

bool Meets(const v1::ObjectMeta& object, const v1::LabelRequirement& requirement) {
  const auto label = object.labels().find(requirement.key());
  const bool exists = label != object.labels().end();
  const bool listed = exists && absl::c_linear_search(requirement.values(), label->second);
  switch (requirement.operator_()) {
    case v1::LABEL_OPERATOR_IN:
      return listed;
    case v1::LABEL_OPERATOR_NOT_IN:
      return !listed;
    case v1::LABEL_OPERATOR_EXISTS:
      return exists;
    case v1::LABEL_OPERATOR_DOES_NOT_EXIST:
      return !exists;
    case v1::LABEL_OPERATOR_GREATER:
      return exists && requirement.values_size() == 1 &&
             IsGreater(label->second, requirement.values(0));
    case v1::LABEL_OPERATOR_LESS:
      return exists && requirement.values_size() == 1 &&
             IsGreater(requirement.values(0), label->second);
    default:
      return false;
  }
}

bool Consume(absl::string_view& text, absl::string_view token) {
  text = absl::StripLeadingAsciiWhitespace(text);
  return absl::ConsumePrefix(&text, token);
}

std::string ConsumeWord(absl::string_view& text) {
  text = absl::StripLeadingAsciiWhitespace(text);
  const std::string word(text.begin(), std::ranges::find_if_not(text, [](unsigned char character) {
                           return absl::ascii_isalnum(character) ||
                                  absl::StrContains("-_./", static_cast<char>(character));
                         }));
  text.remove_prefix(word.size());
  return word;
}

bool ConsumeRequirement(absl::string_view& text, v1::LabelRequirement& requirement) {
  const bool negated = Consume(text, "!");
  requirement.set_key(ConsumeWord(text));
  requirement.set_operator_(negated ? v1::LABEL_OPERATOR_DOES_NOT_EXIST
                                    : v1::LABEL_OPERATOR_EXISTS);
  if (negated || requirement.key().empty()) return !requirement.key().empty();

  if (const bool differs = Consume(text, "!=");
      differs || Consume(text, "==") || Consume(text, "=")) {
    requirement.set_operator_(differs ? v1::LABEL_OPERATOR_NOT_IN : v1::LABEL_OPERATOR_IN);
    requirement.add_values(ConsumeWord(text));
  } else if (const bool outside = Consume(text, "notin"); outside || Consume(text, "in")) {
    requirement.set_operator_(outside ? v1::LABEL_OPERATOR_NOT_IN : v1::LABEL_OPERATOR_IN);
    if (!Consume(text, "(")) return false;
    do {
      requirement.add_values(ConsumeWord(text));
    } while (Consume(text, ","));
    return Consume(text, ")");
  }
  return true;
}

}  // namespace

bool Selects(const v1::Workload& workload, const v1::ObjectMeta& object) {
  return !workload.selector().empty() && MeetsAll(object, workload.selector());
}

bool MeetsAll(const v1::ObjectMeta& object, const Selector& selector) {
  return absl::c_all_of(selector,
                        [&](const auto& requirement) { return Meets(object, requirement); });
}

// A cordoned node is often on its way out, and some pools have taints of their own with this
// prefix.
bool IsPassingTaint(absl::string_view key) {
  constexpr std::array kConditions{"not-ready",     "unreachable",  "memory-pressure",
                                   "disk-pressure", "pid-pressure", "network-unavailable",
                                   "out-of-service"};
  return absl::ConsumePrefix(&key, "node.kubernetes.io/") &&
         absl::c_linear_search(kConditions, key);
}

bool Allows(const v1::Placement& placement, const v1::Node& node) {
  return AllowsOnceHealthy(placement, node) &&
         absl::c_all_of(node.taints(), std::bind_front(IsTolerated, std::cref(placement)));
}

bool AllowsOnceHealthy(const v1::Placement& placement, const v1::Node& node) {
  v1::ObjectMeta fields;
  const auto matches = [&](const v1::NodeTerm& term) {
    if (term.fields().empty())
      return !term.labels().empty() && MeetsAll(node.meta(), term.labels());
    if (fields.labels().empty()) (*fields.mutable_labels())["metadata.name"] = node.meta().name();
    return MeetsAll(fields, term.fields()) && MeetsAll(node.meta(), term.labels());
  };
  const auto tolerated = [&](const v1::Taint& taint) {
    return IsPassingTaint(taint.key()) || IsTolerated(placement, taint);
  };
  return MeetsAll(node.meta(), placement.selector()) &&
         (placement.terms().empty() || absl::c_any_of(placement.terms(), matches)) &&
         absl::c_all_of(node.taints(), tolerated);
}

absl::StatusOr<Selector> ParseSelector(absl::string_view text) {
  Selector selector;
  absl::string_view rest = text;
  bool valid = true;
  do {
    valid = ConsumeRequirement(rest, *selector.Add());
  } while (valid && Consume(rest, ","));
  if (valid && absl::StripAsciiWhitespace(rest).empty()) return selector;
  return Invalid("not a label selector, at character ", text.size() - rest.size() + 1);
}

std::string FormatSelector(const Selector& selector) {
  return absl::StrJoin(
      selector, ",", [](std::string* out, const v1::LabelRequirement& requirement) {
        const v1::LabelOperator op = requirement.operator_();
        absl::StrAppend(out, op == v1::LABEL_OPERATOR_DOES_NOT_EXIST ? "!" : "", requirement.key());
        if (op == v1::LABEL_OPERATOR_IN && requirement.values_size() == 1) {
          absl::StrAppend(out, "=", requirement.values(0));
        } else if (op == v1::LABEL_OPERATOR_IN || op == v1::LABEL_OPERATOR_NOT_IN) {
          absl::StrAppend(out, op == v1::LABEL_OPERATOR_IN ? " in (" : " notin (",
                          absl::StrJoin(requirement.values(), ","), ")");
        }
      });
}

}  // namespace snug
