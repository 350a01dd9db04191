#include "libs/base/field_path.h"

#include <absl/strings/str_cat.h>

#include "libs/testing/property.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

std::string PointerOf(const std::string& path) {
  const JsonDocument object =
      Parsed(R"({"spec":{"0":1,"list":[{"name":"a"},{"name":"b","nvidia.com/gpu":2}]}})");
  return Must(FieldPath::Parse(path))
      .Find(object.root())
      .value_or(FieldPath::Found{.pointer = "none"})
      .pointer;
}

TEST(FieldPathTest, FindsKeysIndexesAndFirstMatches) {
  EXPECT_EQ(PointerOf("spec.0"), "/spec/0");
  EXPECT_EQ(PointerOf("spec.list.0.name"), "/spec/list/0/name");
  EXPECT_EQ(PointerOf(R"(spec.list.#(name="b").nvidia\.com/gpu)"), "/spec/list/1/nvidia.com~1gpu");
  EXPECT_EQ(PointerOf(R"(spec.list.#(name=="a"))"), "/spec/list/0");
  for (const char* path :
       {"spec.list.2", "spec.list.name", R"(spec.#(name="a"))", "spec.0.deeper", "status"}) {
    EXPECT_EQ(PointerOf(path), "none") << path;
  }
}

TEST(FieldPathTest, RefusesWhatCannotNameOneField) {
  for (const char* path : {"a[name=b].c", "a.[0]", "a.*", "a.#", R"(a.#(b="c")#)", "a|b", "a.@this",
                           "a..b", "a.", "a\\"}) {
    EXPECT_THAT(ErrorOf(FieldPath::Parse(path)), HasSubstr("at byte")) << path;
  }
  EXPECT_EQ(ErrorOf(FieldPath::Parse(std::string(512, 'a'))), "");
  EXPECT_THAT(ErrorOf(FieldPath::Parse(std::string(513, 'a'))), HasSubstr("longer than 512"));
  std::string deep = "a";
  for (int i = 0; i < 32; ++i) deep += ".a";
  EXPECT_THAT(ErrorOf(FieldPath::Parse(deep)), HasSubstr("more than 32"));
}

std::string AnyText(int64_t shortest) {
  std::string text;
  for (int64_t left = Between(shortest, 6); left > 0; --left)
    text += OneOf({'a', '0', '.', '\\', '#', '(', ')', '=', '"', '*', '/', ' '});
  return text;
}

std::string Escaped(const std::string& text) {
  std::string escaped;
  for (const char character : text) escaped += {'\\', character};
  return escaped;
}

std::string Print(const std::vector<FieldPath::Segment>& segments) {
  std::string text;
  for (const auto& [key, value] : segments) {
    absl::StrAppend(&text, text.empty() ? "" : ".",
                    value ? "#(" + Escaped(key) + "=\"" + Escaped(*value) + "\")" : Escaped(key));
  }
  return text;
}

TEST(FieldPathPropertyTest, AnySegmentsCanBeWritten) {
  EXPECT_TRUE(Holds(3000, [] {
    std::vector<FieldPath::Segment> segments;
    for (int64_t left = Between(1, 8); left > 0; --left) {
      segments.push_back(
          {.key = AnyText(1), .value = OneIn(3) ? std::optional(AnyText(0)) : std::nullopt});
    }
    RC_ASSERT(Must(FieldPath::Parse(Print(segments))).segments() == segments);
  }));
}

TEST(FieldPathPropertyTest, WhateverParsesPrintsAsTheSamePath) {
  EXPECT_TRUE(Holds(10000, [] {
    if (const auto path = FieldPath::Parse(AnyText(0) + AnyText(0)); path.ok()) {
      RC_ASSERT(Must(FieldPath::Parse(Print(path->segments()))).segments() == path->segments());
    }
  }));
}

}  // namespace
}  // namespace snug::test
