#include "libs/apis/mistakes.h"

#include <absl/strings/substitute.h>
#include <gmock/gmock.h>

#include "libs/apis/fields.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

std::vector<std::string> OfWorkload(const std::string& metadata,
                                    const std::string& of_template = "") {
  const JsonDocument object = Parsed(absl::Substitute(
      R"({"metadata": {$0}, "spec": {"template": {"metadata": {$1},
          "spec": {"containers": [{"name": "app"}, {"name": "istio-proxy"}]}}}})",
      metadata, of_template));
  return apis::FindMistakes(apis::Marked::kWorkload, object.root());
}

std::string Annotated(const std::string& key, const std::string& value) {
  return absl::Substitute(R"("annotations": {"$0": "$1"})", key, value);
}

TEST(MistakesTest, EachIsNamedWithItsCure) {
  const std::array<std::array<const char*, 3>, 11> cases{
      {{"snug.dev/pause", "true", "but follows it; did you mean snug.dev/paused?"},
       {"snug.dev/min-mem", "1Gi", "did you mean snug.dev/min-memory?"},
       {"snug.io/profile", "safe", "did you mean snug.dev/profile?"},
       {"snug.dev/minCPU", "1", "did you mean snug.dev/min-cpu?"},
       {"snug.dev/colour", "red", "no such key"},
       {"snug.dev/mode", "auto", "must be a label"},
       {"snug.dev/paused", "yes", "\"yes\" is not true or false, and pauses"},
       {"snug.dev/skip-containers", "log,istio-prxy", "did you mean istio-proxy?"},
       {"snug.dev/max-cpu", "500", "did you mean 500m?"},
       {"snug.dev/shrink-window", "Mon 22:00-06:00", "the window stays closed"},
       {"snug.dev/frozen-until", "tomorrow", "nothing shrinks until that is mended"}}};
  for (const auto& [key, value, cure] : cases)
    EXPECT_THAT(OfWorkload(Annotated(key, value)), ElementsAre(HasSubstr(cure))) << key;
  EXPECT_THAT(OfWorkload(R"("labels": {"snug.dev/min-cpu": "1"})"),
              ElementsAre(HasSubstr("must be an annotation")));
  EXPECT_THAT(
      OfWorkload("", R"("labels": {"snug.dev/mode": "auto"})"),
      ElementsAre(HasSubstr("no effect on a pod or template; make it a label of the workload")));
}

TEST(MistakesTest, AValueOnAVpaOrATemplateIsCheckedToo) {
  const JsonDocument vpa = Parsed(R"({"metadata": {"annotations": {"snug.dev/qos": "burstible",
      "snug.dev/profile": "saef", "snug.dev/max-cpu": "500Mi", "snug.dev/hpa": "hold"}}})");
  EXPECT_THAT(apis::FindMistakes(apis::Marked::kVpa, vpa.root()),
              ElementsAre(HasSubstr("burstable?"), HasSubstr("safe?"), HasSubstr("500m?")));
  EXPECT_THAT(OfWorkload("", Annotated("snug.dev/runtime", "jmv")), ElementsAre(HasSubstr("jmv")));
}

TEST(MistakesTest, WhatWorksOrIsNotForSnugIsNone) {
  const std::string mode = R"("labels": {"snug.dev/mode": "auto"})";
  EXPECT_THAT(OfWorkload(mode, mode), IsEmpty());
  EXPECT_THAT(OfWorkload("", Annotated("snug.dev/runtime", "jvm")), IsEmpty());
  EXPECT_THAT(OfWorkload(Annotated("snug.dev/skip-containers", "linkerd-proxy,app")), IsEmpty());
  EXPECT_THAT(OfWorkload(Annotated("sandbox.snug.dev/usage", "")), IsEmpty());
  EXPECT_THAT(OfWorkload(Annotated("snug.example.com/owner", "")), IsEmpty());
}

TEST(MistakesTest, OnlyAHundredKeysAreCheckedAndTenAreNamed) {
  const auto after = [](int count, const std::string& prefix) {
    std::string labels;
    for (int i = 0; i < count; ++i)
      absl::SubstituteAndAppend(&labels, R"("$0/other-$1": "", )", prefix, i);
    return OfWorkload(R"("labels": {)" + labels + R"("snug.dev/mod": ""})").size();
  };
  EXPECT_EQ(after(99, "snug.example.com"), 1);
  EXPECT_EQ(after(100, "snug.example.com"), 0);
  EXPECT_EQ(after(50, "snug.dev"), 10);
}

TEST(MistakesTest, APauseThatCannotBeReadPauses) {
  const auto is_paused = [](const std::string& key, const std::string& value) {
    return apis::ReadMeta(Parsed(R"({"metadata": {)" + Annotated(key, value) + "}}").root())
        .paused();
  };
  EXPECT_TRUE(is_paused("snug.dev/paused", "yes"));
  EXPECT_TRUE(is_paused("snug.dev/paused", "True"));
  EXPECT_TRUE(is_paused("snug.dev/pause", "true"));
  EXPECT_TRUE(is_paused("snug.dev/restore", "orignal"));
  EXPECT_FALSE(is_paused("snug.dev/paused", "False"));
  EXPECT_FALSE(is_paused("snug.dev/paused", ""));
}

}  // namespace
}  // namespace snug::test
