#include "libs/kube/yaml.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>

#include "libs/testing/status.h"

namespace snug::test {
namespace {

using kube::InputBudget;
using testing::EndsWith;

absl::StatusOr<std::vector<kube::YamlNode::Pointer>> Parse(const std::string& text) {
  InputBudget budget("a test");
  return kube::ParseYaml(text, budget);
}

std::string Repeated(const std::string& text, size_t times) {
  std::string all;
  for (size_t i = 0; i < times; ++i) all += text;
  return all;
}

std::string Nested(size_t depth, const std::string& inner = "x") {
  return std::string(depth, '[') + inner + std::string(depth, ']');
}

TEST(YamlTest, AMappingsOwnKeysWinOverMergedOnesAndEarlierMergesOverLater) {
  const auto documents =
      Must(Parse("a: &a {x: a, y: a}\nb: &b {y: b, z: b}\nc: {<<: [*a, *b], x: c, n: ~, q: "
                 "'null'}\n---\nd: 1"));
  ASSERT_EQ(documents.size(), 2);
  const kube::YamlNode& c = (*documents[0])["c"];
  EXPECT_EQ(c["x"].text + c["y"].text + c["z"].text, "cab");
  EXPECT_EQ(c["n"].type, kube::YamlNode::Type::kNull);
  EXPECT_EQ(c["q"].text, "null");
  EXPECT_EQ((*documents[1])["d"].line, 5);
}

TEST(YamlTest, LimitsNestingAlsoThroughAliases) {
  const std::string refusal = "nested more than 64 levels deep, the limit for a test";
  EXPECT_EQ(ErrorOf(Parse(Nested(64))), "");
  for (const std::string& text : {Nested(65), std::string(4 << 20, '['), Repeated("- ", 1000),
                                  Repeated("{\"a\":", 1000), Repeated("? ", 1000)})
    EXPECT_EQ(ErrorOf(Parse(text)), "line 1: " + refusal);
  const std::string anchor = "- &a " + Nested(40) + "\n- ";
  EXPECT_EQ(ErrorOf(Parse(anchor + Nested(23, "*a"))), "");
  EXPECT_EQ(ErrorOf(Parse(anchor + Nested(24, "*a"))), "line 2: with aliases expanded: " + refusal);
}

TEST(YamlTest, LimitsWhatAliasesExpandTo) {
  std::string laughs = "- &0 x\n";
  for (int i = 1; i < 20; ++i)
    laughs += absl::Substitute("- &$0 [*$1, *$1, *$1, *$1, *$1, *$1, *$1, *$1]\n", i, i - 1);
  EXPECT_EQ(ErrorOf(Parse(laughs)),
            "line 8: with aliases expanded: more than 500000 values in all, the limit for a test");
  const std::string long_text = "- &a [" + std::string(1 << 20, 'x') + "]\n";
  EXPECT_EQ(ErrorOf(Parse(long_text + Repeated("- *a\n", 16))), "");
  EXPECT_THAT(ErrorOf(Parse(long_text + Repeated("- *a\n", 17))),
              EndsWith("more than 16 MiB in all, the limit for a test"));
}

TEST(YamlTest, LimitsTheValuesOfAllDocumentsTogether) {
  EXPECT_EQ(ErrorOf(Parse(Repeated("---\n", InputBudget::kMostValues))), "");
  EXPECT_THAT(ErrorOf(Parse(Repeated("---\n", InputBudget::kMostValues + 1))),
              EndsWith("more than 500000 values in all, the limit for a test"));
}

TEST(YamlTest, LimitsTagDirectives) {
  const auto with = [](int count) {
    std::string text;
    for (int i = 0; i < count; ++i) absl::StrAppend(&text, "%TAG !", i, "! a\r");
    return ErrorOf(Parse(text + "--- x"));
  };
  EXPECT_EQ(with(100), "");
  for (const int count : {101, 500'000})
    EXPECT_EQ(with(count), "more than 100 %TAG directives, the limit for YAML");
}

TEST(YamlTest, TheLastOfARepeatedKeyCounts) {
  const auto documents = Must(Parse("{a: 1, <<: {b: 2, c: 2}, <<: {c: 3}, a: 4}"));
  const kube::YamlNode& root = *documents.at(0);
  EXPECT_EQ(root["a"].text + root["b"].text + root["c"].text, "423");
}

TEST(YamlTest, ReadsTextAsWindowsSavesIt) {
  const std::string text = "# A title\r\na: b\r\n";
  std::string utf16 = "\xFF\xFE";
  for (const char letter : text) utf16 += {letter, '\0'};
  for (const std::string& saved : {text, "\xEF\xBB\xBF" + text, utf16})
    EXPECT_EQ((*Must(Parse(saved)).at(0))["a"].text, "b");
}

TEST(YamlTest, NamesTheLineAndTheCause) {
  const std::pair<const char*, const char*> cases[] = {
      {"a: &a\n  b: [*a]", "line 2: the alias *a is inside its own anchor"},
      {"a: &a x\nb: &a {<<: *a}", "line 2: the alias *a is inside its own anchor"},
      {"a: &a x\n---\nb: *a", "line 3: the alias *a has no anchor"},
      {"a: b\nc: 'd\n", "line 2: found unexpected end of stream"},
      {"a: b\nc: \x01", "line 2: control characters are not allowed"},
      {"a: b\n# caf\xE9\nc: d", "line 2: invalid trailing UTF-8 octet: save it as plain text"}};
  for (const auto& [text, error] : cases)
    EXPECT_THAT(ErrorOf(Parse(text)), testing::StartsWith(error));
  EXPECT_THAT(ErrorOf(Parse("a:\n\tb: c")), EndsWith(": indent with spaces, not tabs"));
  EXPECT_THAT(ErrorOf(Parse("a:\u00A0b\nc: d")), EndsWith(": line 1 has a no-break space"));
}

}  // namespace
}  // namespace snug::test
