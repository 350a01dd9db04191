#include "libs/apis/usage_history.h"

#include <absl/strings/str_replace.h>

#include "libs/apis/checkpoint.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::DoubleNear;
using testing::HasSubstr;

std::string Written() {
  v1::UsageSummary summary;
  summary.mutable_meta()->set_name("deployment-web");
  summary.set_expires_unix_seconds(absl::ToUnixSeconds(kNow));
  v1::ContainerSummary& container = *summary.add_containers();
  container.set_name("app");
  container.set_thin(true);
  *container.mutable_memory_limit_floor() = ToProto(Q("460Mi"));
  *container.mutable_peak() = Amounts("1/400Mi");
  v1::SavedHistory saved;
  saved.add_containers()->set_name("app");
  return apis::UsageHistoryToJson(summary, saved);
}

TEST(UsageHistoryTest, ReadsWhatItWrites) {
  const JsonDocument object = Parsed(Written());
  const v1::UsageSummary summary = Must(apis::UsageSummaryFromJson(object.root()));
  EXPECT_EQ(summary.expires_unix_seconds(), absl::ToUnixSeconds(kNow));
  EXPECT_TRUE(summary.containers(0).thin());
  EXPECT_EQ(FromProto(summary.containers(0).memory_limit_floor()), Q("460Mi"));
  EXPECT_EQ(Show(summary.containers(0).peak()), "1/400Mi");
  EXPECT_EQ(Must(apis::SavedHistoryFromJson(object.root())).containers(0).name(), "app");
}

TEST(UsageHistoryTest, RefusesANewerFormatAndDamagedState) {
  const auto error = [](absl::string_view from, absl::string_view to) {
    return ErrorOf(
        apis::SavedHistoryFromJson(Parsed(absl::StrReplaceAll(Written(), {{from, to}})).root()));
  };
  EXPECT_EQ(error(R"("format":1)", R"("format":2)"),
            "spec.format is 2, and this release reads only 1");
  EXPECT_EQ(error("CgUKA2FwcA==", "CgUKA2FwcQ=="), "spec.state is damaged");
  EXPECT_EQ(error("CgUKA2FwcA==", ""), "spec.state is damaged");
}

absl::StatusOr<v1::Checkpoint> Checkpoint(absl::string_view from = "v3",
                                          absl::string_view to = "v3") {
  return apis::CheckpointFromJson(Parsed(absl::StrReplaceAll(R"({
      "spec": {"vpaObjectName": "web", "containerName": "app"},
      "status": {"version": "v3", "totalSamplesCount": 4, "firstSampleStart": null,
        "cpuHistogram": {"referenceTimestamp": "2026-03-02T00:00:00Z",
                         "bucketWeights": {"8": 2500, "16": 10000}, "totalWeight": 0.5}}})",
                                                             {{from, to}}))
                                      .root());
}

TEST(CheckpointTest, ScalesTheBucketsToTheirTotal) {
  const v1::Checkpoint checkpoint = Must(Checkpoint());
  EXPECT_THAT(checkpoint.model().cores().weights(8), DoubleNear(0.1, 1e-9));
  EXPECT_THAT(checkpoint.model().cores().weights(16), DoubleNear(0.4, 1e-9));
  EXPECT_TRUE(checkpoint.model().peak_bytes().weights().empty());
}

TEST(CheckpointTest, NamesWhatIsWrong) {
  EXPECT_THAT(ErrorOf(Checkpoint("v3", "v2")), HasSubstr("not v3"));
  EXPECT_THAT(ErrorOf(Checkpoint("\"16\"", "\"176\"")), HasSubstr("cpuHistogram: bucketWeights"));
  EXPECT_THAT(ErrorOf(Checkpoint("0.5", "-1")), HasSubstr("totalWeight is -1"));
}

}  // namespace
}  // namespace snug::test
