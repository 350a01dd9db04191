#include "libs/apis/admission.h"

#include "libs/testing/status.h"

namespace snug::test {
namespace {

bool CreatesPod(const std::string& fields) {
  return Must(apis::ReadAdmissionRequest(R"({"request":{"uid":"1",)" + fields + "}}")).creates_pod;
}

TEST(AdmissionTest, TellsTheCreationOfAPodFromOtherRequests) {
  EXPECT_TRUE(CreatesPod(R"("operation":"CREATE","kind":{"group":"","kind":"Pod"})"));
  EXPECT_FALSE(CreatesPod(R"("operation":"UPDATE","kind":{"kind":"Pod"})"));
  EXPECT_FALSE(CreatesPod(R"("operation":"CREATE","kind":{"group":"x.io","kind":"Pod"})"));
  EXPECT_FALSE(
      CreatesPod(R"("operation":"CREATE","kind":{"kind":"Pod"},"subResource":"eviction")"));
}

TEST(AdmissionTest, RefusesAReviewThatCannotBeAnswered) {
  EXPECT_THAT(ErrorOf(apis::ReadAdmissionRequest("<html>")), testing::HasSubstr("not JSON"));
  EXPECT_EQ(ErrorOf(apis::ReadAdmissionRequest(R"({"request":7})")), "request.uid is missing");
}

TEST(AdmissionTest, SendsPatchAndPatchTypeTogetherOrNotAtAll) {
  const auto response = [](const std::string& patch) {
    return Parsed(apis::AdmissionResponse("1", {.patch = patch}))["response"].Dump();
  };
  EXPECT_EQ(response(""), R"({"allowed":true,"uid":"1"})");
  EXPECT_EQ(response("[]"), R"({"allowed":true,"patch":"W10=","patchType":"JSONPatch","uid":"1"})");
}

}  // namespace
}  // namespace snug::test
