#include "libs/promql/query.h"

#include <utility>
#include <vector>

#include <absl/algorithm/container.h>
#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"
#include "libs/promql/tokens.h"

namespace snug::promql {
namespace {

using Kind = Token::Kind;

constexpr int kDeepest = 128;

constexpr absl::string_view kAggregations =
    "avg bottomk count count_values group limit_ratio limitk max min quantile stddev stdvar sum "
    "topk";
// Each of these reads only its arguments.
constexpr absl::string_view kFunctions =
    "abs absent absent_over_time acos acosh asin asinh atan atanh avg_over_time ceil changes clamp "
    "clamp_max clamp_min cos cosh count_over_time day_of_month day_of_week day_of_year "
    "days_in_month deg delta deriv double_exponential_smoothing exp first_over_time floor "
    "histogram_avg histogram_count histogram_fraction histogram_quantile histogram_stddev "
    "histogram_stdvar histogram_sum holt_winters hour idelta increase irate label_join "
    "label_replace last_over_time ln log10 log2 mad_over_time max_over_time min_over_time minute "
    "month pi predict_linear present_over_time quantile_over_time rad rate resets round scalar sgn "
    "sin sinh sort sort_by_label sort_by_label_desc sort_desc sqrt stddev_over_time "
    "stdvar_over_time sum_over_time tan tanh time timestamp vector year";
constexpr absl::string_view kComparisons = "== != < <= > >=";
constexpr absl::string_view kOtherOperators = "+ - * / % ^ and or unless atan2";

bool IsAmong(absl::string_view text, absl::string_view words) {
  const std::vector<absl::string_view> all = absl::StrSplit(words, ' ');
  return absl::c_linear_search(all, text);
}

// Such a label is an order to some servers. VictoriaMetrics' __graphite__ is one.
bool IsReserved(const Token& label) {
  const absl::string_view name = absl::StripSuffix(absl::StripPrefix(label.text, "\""), "\"");
  return (absl::StartsWith(name, "__") && name != "__name__") || absl::StrContains(name, '\\');
}

// Writes each token as it takes it. Their order stays, so precedence is left to the server.
// NOLINTBEGIN(misc-no-recursion): the depth is limited.
class Parser {
 public:
  Parser(std::vector<Token> tokens, std::string matchers)
      : tokens_(std::move(tokens)), matchers_(std::move(matchers)) {}

  absl::StatusOr<std::string> Query() {
    SNUG_RETURN_IF_ERROR(Expression());
    if (Next().kind != Kind::kEnd) return Expected("an operator");
    return out_;
  }

  absl::StatusOr<std::string> BareMatchers() {
    const bool braced = Skip("{");
    SNUG_RETURN_IF_ERROR(Matcher(/*may_be_name=*/false));
    while (Take(",")) SNUG_RETURN_IF_ERROR(Matcher(/*may_be_name=*/false));
    if (braced && !Skip("}")) return Expected("}");
    if (Next().kind != Kind::kEnd) return Expected("a comma");
    return out_;
  }

 private:
  const Token& Next() const { return tokens_[at_]; }

  // `choices` are symbols and keywords, between spaces. A keyword may be in any case.
  bool IsNext(absl::string_view choices) const {
    return IsAmong(absl::AsciiStrToLower(Next().text), choices);
  }

  bool Skip(absl::string_view choices) {
    const bool found = IsNext(choices);
    if (found) ++at_;
    return found;
  }

  void Write(absl::string_view text) { absl::StrAppend(&out_, text); }

  bool Take(absl::string_view choices) {
    if (!IsNext(choices)) return false;
    Write(absl::AsciiStrToLower(tokens_[at_++].text));
    return true;
  }

  bool TakeSpaced(absl::string_view choices) {
    if (!IsNext(choices)) return false;
    if (!out_.ends_with(' ')) Write(" ");
    Take(choices);
    Write(" ");
    return true;
  }

  bool Take(Kind kind) {
    if (Next().kind != kind) return false;
    Write(tokens_[at_++].text);
    return true;
  }

  absl::Status Need(absl::string_view symbol) {
    return Take(symbol) ? absl::OkStatus() : Expected(symbol);
  }

  absl::Status Need(Kind kind, absl::string_view what) {
    return Take(kind) ? absl::OkStatus() : Expected(what);
  }

  static absl::Status Fault(const Token& token, absl::string_view why) {
    return Invalid("at byte ", token.offset + 1, ": ", why);
  }

  static std::string Shown(const Token& token) {
    constexpr size_t kLongest = 40;
    if (token.kind == Kind::kEnd) return "the end";
    return token.kind == Kind::kString ? "a string" : Quote(token.text.substr(0, kLongest));
  }

  absl::Status Expected(absl::string_view what) const {
    return Fault(Next(), absl::StrCat("expected ", what, ", and found ", Shown(Next())));
  }

  absl::Status Expression() {
    if (++depth_ > kDeepest)
      return Fault(Next(), absl::StrCat("it is nested more than ", kDeepest, " deep"));
    SNUG_RETURN_IF_ERROR(Operand());
    while (IsNext(kComparisons) || IsNext(kOtherOperators)) {
      SNUG_RETURN_IF_ERROR(Operator());
      SNUG_RETURN_IF_ERROR(Operand());
    }
    --depth_;
    return absl::OkStatus();
  }

  absl::Status Operator() {
    if (TakeSpaced(kComparisons)) {
      TakeSpaced("bool");
    } else {
      TakeSpaced(kOtherOperators);
    }
    if (!TakeSpaced("on ignoring")) return absl::OkStatus();
    SNUG_RETURN_IF_ERROR(LabelNames());
    if (TakeSpaced("group_left group_right")) {
      if (IsNext("(")) {
        SNUG_RETURN_IF_ERROR(LabelNames());
      } else {
        Write("()");
      }
    }
    Write(" ");
    return absl::OkStatus();
  }

  absl::Status Operand() {
    while (IsNext("+ -")) Take("+ -");
    SNUG_RETURN_IF_ERROR(Primary());
    while (IsNext("[ offset @")) SNUG_RETURN_IF_ERROR(Suffix());
    return absl::OkStatus();
  }

  absl::Status Primary() {
    if (Take(Kind::kNumber) || Take(Kind::kString) || Take("inf nan")) return absl::OkStatus();
    if (Take("(")) {
      SNUG_RETURN_IF_ERROR(Expression());
      return Need(")");
    }
    if (IsNext("{")) return Selector();
    const Token& word = Next();
    SNUG_RETURN_IF_ERROR(Need(Kind::kWord, "a selector, a function or a number"));
    if (IsAmong(absl::AsciiStrToLower(word.text), kAggregations) && IsNext("( by without"))
      return Aggregation();
    if (!IsNext("(")) return Selector();
    if (IsAmong(word.text, kFunctions)) return Arguments();
    return Fault(word, Shown(word) + " is not among the functions of PromQL that Snug allows");
  }

  absl::Status Suffix() {
    if (Take("[")) {
      SNUG_RETURN_IF_ERROR(Need(Kind::kNumber, "a duration"));
      if (Take(":")) Take(Kind::kNumber);
      return Need("]");
    }
    const bool is_time = IsNext("@");
    TakeSpaced("offset @");
    if (is_time && Take("start end")) {
      SNUG_RETURN_IF_ERROR(Need("("));
      return Need(")");
    }
    Take("+ -");
    return Need(Kind::kNumber, is_time ? "a time" : "a duration");
  }

  absl::Status Aggregation() {
    const bool grouped = TakeSpaced("by without");
    if (grouped) {
      SNUG_RETURN_IF_ERROR(LabelNames());
    }
    SNUG_RETURN_IF_ERROR(Arguments());
    return !grouped && TakeSpaced("by without") ? LabelNames() : absl::OkStatus();
  }

  absl::Status Arguments() {
    SNUG_RETURN_IF_ERROR(Need("("));
    if (Take(")")) return absl::OkStatus();
    SNUG_RETURN_IF_ERROR(Expression());
    while (Take(",")) SNUG_RETURN_IF_ERROR(Expression());
    return Need(")");
  }

  absl::Status LabelNames() {
    SNUG_RETURN_IF_ERROR(Need("("));
    while (Take(Kind::kWord) || Take(Kind::kString)) {
      if (!Take(",")) break;
    }
    return Need(")");
  }

  // All that follows a metric's name, if there is one.
  absl::Status Selector() {
    Write("{");
    if (Skip("{")) {
      while (!Skip("}")) {
        SNUG_RETURN_IF_ERROR(Matcher(/*may_be_name=*/true));
        if (!Skip(",") && !IsNext("}")) return Expected("a comma or }");
        Write(",");
      }
    }
    absl::StrAppend(&out_, matchers_, "}");
    return absl::OkStatus();
  }

  absl::Status Matcher(bool may_be_name) {
    if (IsReserved(Next()))
      return Fault(Next(), "a label's name must not have an escape, or begin with __");
    const bool quoted = Take(Kind::kString);
    if (!quoted && !Take(Kind::kWord)) return Expected("the name of a label");
    if (Take("= != =~ !~")) return Need(Kind::kString, "a value in quotes");
    return quoted && may_be_name ? absl::OkStatus() : Expected("=, !=, =~ or !~");
  }

  const std::vector<Token> tokens_;
  const std::string matchers_;
  size_t at_ = 0;
  int depth_ = 0;
  std::string out_;
};
// NOLINTEND(misc-no-recursion)

}  // namespace

absl::StatusOr<std::string> Restrict(absl::string_view query, const std::string& matchers) {
  SNUG_ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(query));
  return Parser(std::move(tokens), matchers).Query();
}

absl::StatusOr<std::string> ParseMatchers(absl::string_view text) {
  SNUG_ASSIGN_OR_RETURN(std::vector<Token> tokens, Tokenize(text));
  return Parser(std::move(tokens), "").BareMatchers();
}

std::string JoinMatchers(std::initializer_list<absl::string_view> all) {
  std::string joined;
  for (const absl::string_view each : all)
    absl::StrAppend(&joined, joined.empty() || each.empty() ? "" : ",", each);
  return joined;
}

}  // namespace snug::promql
