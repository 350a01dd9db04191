#include "libs/resources/selector.h"

#include <gtest/gtest.h>

namespace snug::test {
namespace {

bool WebMeets(const std::string& key, v1::LabelOperator op, const std::string& value = "") {
  v1::ObjectMeta pod;
  (*pod.mutable_labels())["app"] = "web";
  v1::Workload workload;
  v1::LabelRequirement& requirement = *workload.add_selector();
  requirement.set_key(key);
  requirement.set_operator_(op);
  requirement.add_values(value);
  return Selects(workload, pod);
}

TEST(SelectorTest, AppliesEachOperator) {
  EXPECT_TRUE(WebMeets("app", v1::LABEL_OPERATOR_IN, "web"));
  EXPECT_FALSE(WebMeets("app", v1::LABEL_OPERATOR_IN, "db"));
  EXPECT_FALSE(WebMeets("app", v1::LABEL_OPERATOR_NOT_IN, "web"));
  EXPECT_TRUE(WebMeets("tier", v1::LABEL_OPERATOR_NOT_IN, "web"));
  EXPECT_TRUE(WebMeets("app", v1::LABEL_OPERATOR_EXISTS));
  EXPECT_FALSE(WebMeets("app", v1::LABEL_OPERATOR_DOES_NOT_EXIST));
}

TEST(SelectorTest, ReadsKubectlsSyntax) {
  EXPECT_EQ(FormatSelector(ParseSelector("a==1, b != 2,c in (x, y),d notin(z),e,!f.io/g").value()),
            "a=1,b notin (2),c in (x,y),d notin (z),e,!f.io/g");
  for (const char* text : {"", "a=1,", "a in x", "a in (x", "!a=1", "a>1"})
    EXPECT_FALSE(ParseSelector(text).ok()) << text;
}

TEST(SelectorTest, EmptyOrUnknownMatchesNothing) {
  EXPECT_FALSE(Selects({}, {}));
  EXPECT_FALSE(WebMeets("app", v1::LABEL_OPERATOR_UNSPECIFIED, "web"));
}

}  // namespace
}  // namespace snug::test
