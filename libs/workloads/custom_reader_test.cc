#include "libs/workloads/custom_reader.h"

#include <absl/strings/substitute.h>
#include <gmock/gmock.h>

#include "libs/apis/fields.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

constexpr const char* kPath = "/apis/example.com/v1/namespaces/shop/things/a";
constexpr const char* kObject = R"({"metadata": {"uid": "read", "resourceVersion": "7",
    "labels": {"snug.dev/mode": "off"}, "annotations": {"snug.dev/paused": "true"}, "ownerReferences": [
    {"apiVersion": "example.org/v2", "kind": "Top", "name": "b", "uid": "up", "controller": true}]}})";
constexpr const char* kScale =
    R"({"metadata": {"uid": "read"}, "spec": {"replicas": 3}, "status": {"selector": "app=web"}})";

class CustomReaderTest : public testing::Test {
 protected:
  absl::StatusOr<v1::Workload> Read(const v1::Workload& earlier = {}) {
    asked.clear();
    const auto get = [this](const std::string& path) -> absl::StatusOr<JsonDocument> {
      asked.push_back(path);
      return answers.contains(path) ? answers.at(path) : absl::PermissionDeniedError("forbidden");
    };
    const auto resources = [this](const apis::Kind&) {
      return Parsed(absl::Substitute(R"({"resources": [{"name": "things/$0", "kind": "Thing"},
          {"name": "things", "kind": "Thing", "namespaced": $1}]})",
                                     subresource, namespaced));
    };
    return workloads::ReadCustom(wanted, {resources, get, get}, earlier);
  }
  static std::string At(const std::string& subresource) { return kPath + ("/" + subresource); }

  workloads::CustomReference wanted{.ns = "shop",
                                    .ref = workloads::Ref("Thing", "a", "example.com"),
                                    .api_version = "example.com/v1",
                                    .uid = "referred"};
  std::string subresource = "status";
  bool namespaced = true;
  std::map<std::string, absl::StatusOr<JsonDocument>> answers;
  std::vector<std::string> asked;
};

TEST_F(CustomReaderTest, TheStatusSubresourceShowsLabelsPauseAndOwner) {
  answers[At("status")] = Parsed(kObject);
  const v1::Workload read = Must(Read());
  EXPECT_THAT(asked, ElementsAre(At("status")));
  EXPECT_EQ(read.enrolment().at("snug.dev/mode"), "off");
  EXPECT_TRUE(read.meta().paused());
  const workloads::CustomReference owner = workloads::CustomControllerOf(read.meta()).value();
  EXPECT_EQ(owner.Key().ToString() + owner.api_version + owner.uid,
            "shop/Top.example.org/bexample.org/v2up");
}

TEST_F(CustomReaderTest, AForbiddenObjectIsKnownByItsReference) {
  const v1::Workload read = Must(Read());
  EXPECT_THAT(asked, ElementsAre(At("status"), kPath));
  EXPECT_TRUE(read.forbidden());
  EXPECT_EQ(read.meta().uid(), "referred");
  wanted.uid.clear();
  EXPECT_EQ(Must(Read(read)).meta().uid(), "referred");
}

TEST_F(CustomReaderTest, AScaleIsReadOnlyAfterAChangeAndMayFail) {
  subresource = "scale";
  answers[kPath] = Parsed(kObject);
  answers[At("scale")] = absl::UnavailableError("the spec replicas field does not exist");
  const v1::Workload without = Must(Read());
  EXPECT_FALSE(without.has_replicas());
  answers[At("scale")] = Parsed(kScale);
  const v1::Workload with = Must(Read(without));
  EXPECT_EQ(with.replicas(), 3);
  EXPECT_EQ(Must(Read(with)).selector_size(), 1);
  EXPECT_THAT(asked, ElementsAre(kPath));
}

TEST_F(CustomReaderTest, AnOwnerMayBeOfTheWholeCluster) {
  namespaced = false;
  answers["/apis/example.com/v1/things/a/status"] = Parsed(kObject);
  const v1::Workload read = Must(Read());
  EXPECT_EQ(read.meta().uid(), "read");
  EXPECT_EQ(read.meta().namespace_(), "shop");
}

TEST_F(CustomReaderTest, NoReferenceLeadsToAnotherPath) {
  wanted.ref.set_name("../../secrets/x");
  EXPECT_THAT(ErrorOf(Read()), HasSubstr("needs a name"));
  EXPECT_THAT(asked, testing::IsEmpty());
  for (const char* kind : {"Node", "Secret"}) {
    const JsonDocument pod = Parsed(absl::Substitute(R"({"metadata": {"ownerReferences": [
        {"apiVersion": "v1", "kind": "$0", "name": "a", "controller": true}]}})",
                                                     kind));
    EXPECT_FALSE(workloads::CustomControllerOf(apis::ReadMeta(pod.root())).has_value());
  }
}

TEST_F(CustomReaderTest, AHugeAnnotationIsCutToAValueThatIsNotValid) {
  answers[At("status")] = Parsed(
      absl::Substitute(R"({"metadata": {"annotations": {"snug.dev/skip-containers": "$0"}}})",
                       std::string(100'000, 'a')));
  EXPECT_EQ(Must(Read()).enrolment().at("snug.dev/skip-containers"), std::string(512, 'a') + "...");
}

}  // namespace
}  // namespace snug::test
