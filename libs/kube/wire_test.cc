#include "libs/kube/wire.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include "libs/testing/status.h"

namespace snug::test {
namespace {

using kube::Encoding;
using testing::ElementsAre;

class WatchStreamTest : public testing::Test {
 protected:
  absl::Status Feed(Encoding encoding, absl::string_view bytes, size_t chunk_size = 1 << 20) {
    kube::WatchStream stream;
    events.clear();
    const auto record = [&](kube::EventType type, const kube::Object& object) {
      events.push_back(
          absl::StrCat(static_cast<int>(type), " ", object.key.name, "@", object.resource_version));
    };
    for (size_t at = 0; at < bytes.size(); at += chunk_size) {
      if (absl::Status status = stream.Feed(encoding, bytes.substr(at, chunk_size), record);
          !status.ok())
        return status;
    }
    return absl::OkStatus();
  }

  std::vector<std::string> events;
};

TEST_F(WatchStreamTest, JsonMayBeCutAnywhereAndAnUnfinishedEventIsDropped) {
  const std::string bytes =
      R"({"type":"DELETED","object":{"metadata":{"name":"a","resourceVersion":"7"}}}
{"type":"BOOKMARK","object":{"metadata":{"resourceVersion":"9"}}}
{"type":"ADDED","obj)";
  for (size_t size = 1; size <= bytes.size(); ++size) {
    Must(Feed(Encoding::kJson, bytes, size));
    EXPECT_THAT(events, ElementsAre("1 a@7", "2 @9"));
  }
}

TEST_F(WatchStreamTest, ProtobufMayBeCutAnywhere) {
  const std::string frame = absl::HexStringToBytes(
      "000000240a054144444544121b0a196b3873000a090a0276311203506f6412080a060a0161320137");
  for (size_t size = 1; size <= 2 * frame.size(); ++size) {
    Must(Feed(Encoding::kProtobuf, frame + frame, size));
    EXPECT_THAT(events, ElementsAre("0 a@7", "0 a@7"));
  }
}

TEST_F(WatchStreamTest, TellsLostHistoryFromGarbage) {
  EXPECT_TRUE(absl::IsOutOfRange(
      Feed(Encoding::kJson, "{\"type\":\"ERROR\",\"object\":{\"code\":410}}\n")));
  EXPECT_TRUE(absl::IsDataLoss(Feed(Encoding::kJson, "<html>\n")));
  EXPECT_TRUE(absl::IsDataLoss(Feed(Encoding::kProtobuf, std::string(17 << 20, '\xff'))));
}

TEST(ErrorOfTest, ReadsAStatusOrPlainText) {
  EXPECT_EQ(ErrorOf(409, Encoding::kJson, R"({"message":"modified"})"),
            absl::AbortedError("HTTP 409: modified"));
  EXPECT_EQ(ErrorOf(429, Encoding::kJson, "Slow down.\n"),
            absl::ResourceExhaustedError("HTTP 429: Slow down."));
  EXPECT_TRUE(
      absl::IsOutOfRange(ErrorOf(504, Encoding::kJson, "Timeout: Too large resource version: 9")));
}

}  // namespace
}  // namespace snug::test
