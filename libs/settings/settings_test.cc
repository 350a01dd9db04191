#include "libs/settings/settings.h"

#include <gmock/gmock.h>

#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

TEST(SettingsTest, ComeBackAsTheyWerePublishedEvenWhereThatIsZeroOrUnderASecond) {
  v1::Settings published = settings::Faster(*settings::Defaults(), 86'400);
  published.set_pod_update_threshold(0);
  *published.mutable_max_node_size() = Amounts("30/-");
  published.add_disabled_apis("zeropod");
  published.add_ignored_vpa_namespaces("b");

  const v1::Settings read = Must(settings::FromJson(settings::ToJson(published)));
  EXPECT_EQ(read.DebugString(), published.DebugString());
  EXPECT_EQ(FromProto(read.pod_age()), absl::Milliseconds(500));
  EXPECT_EQ(FromProto(read.canary_window()), absl::Seconds(2));
  EXPECT_FALSE(settings::Serves(read, "zeropod"));
  EXPECT_TRUE(settings::Serves(read, "vpa"));
  EXPECT_FALSE(settings::ServesVpasIn(read, "b"));
  EXPECT_TRUE(settings::ServesVpasIn(read, "a"));
}

TEST(SettingsTest, WhatAnotherReleaseLeavesOutKeepsItsDefaultAndWhatItAddsIsIgnored) {
  EXPECT_EQ(Must(settings::FromJson(R"({"fromTheFuture": 1})")).DebugString(),
            settings::Defaults()->DebugString());
}

TEST(SettingsTest, WhatCannotBeReadIsAnErrorThatNamesTheField) {
  EXPECT_THAT(std::string(settings::FromJson(R"({"podAge": "12h"})").status().message()),
              testing::HasSubstr("pod"));
}

}  // namespace
}  // namespace snug::test
