#include "libs/promql/ownership.h"

#include <regex>

#include <absl/strings/str_join.h>

#include "libs/promql/testing/cluster_builder.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;
using workloads::Ref;

class OwnershipTest : public testing::Test {
 protected:
  // The workload's pods, or the refusal.
  std::string Own(const v1::ObjectRef& ref, const std::set<std::string>& pods) const {
    const auto result = promql::Attribute(pods, {"shop", ref.kind(), ref.name(), ref.group()},
                                          cluster.Build(), recorded);
    return result.ok() ? absl::StrJoin(result->own, " ") : ErrorOf(result);
  }

  const v1::ObjectRef web = Ref("Deployment", "web");
  ClusterBuilder cluster = ClusterBuilder().Workload(web);
  promql::RecordedOwners recorded;
};

TEST_F(OwnershipTest, APodThatIsGoneGoesByItsNameUnlessAnotherControllerMadeThatName) {
  cluster.Workload(Ref("Job", "web-bcdfbc"))
      .Workload(Ref("StatefulSet", "web-555555"))
      .Workload(Ref("Deployment", "web-api"));
  EXPECT_EQ(Own(web, {"web-7d4b9c8f6d-x2x5z", "web-bcdfbc-x2x5z", "web-555555-24567"}),
            "web-7d4b9c8f6d-x2x5z");
  EXPECT_EQ(Own(Ref("Job", "web-bcdfbc"), {"web-bcdfbc-x2x5z"}), "web-bcdfbc-x2x5z");
}

TEST_F(OwnershipTest, ALivePodGoesByItsOwnerWhateverItsName) {
  cluster.Workload(Ref("ReplicaSet", "odd"), web)
      .Pod("odd-x2x5z", '1', Ref("ReplicaSet", "odd"))
      .Pod("web-7d4b9c8f6d-x2x5z", '2');
  EXPECT_EQ(Own(web, {"odd-x2x5z", "odd-bbbbb", "web-7d4b9c8f6d-x2x5z"}), "odd-x2x5z odd-bbbbb");
  const std::regex pattern(
      promql::CandidatePattern({"shop", "Deployment", "web"}, cluster.Build()));
  EXPECT_TRUE(std::regex_match("odd-bbbbb", pattern));
  EXPECT_FALSE(std::regex_match("odder-bbbbb", pattern));
}

// A run's minute can look like a template's hash only from the year 2054 on.
TEST_F(OwnershipTest, ANameThatFitsTwoIsRefusedUntilAReplicaSetOrARecordTells) {
  const std::string pod = "web-49546788-x2x5z";
  cluster.Workload(Ref("CronJob", "web"));
  EXPECT_THAT(Own(web, {pod, "web-7d4b9c8f6d-x2x5z"}),
              HasSubstr(pod + " was: its name fits both Deployment web and CronJob web"));

  recorded[pod] = {{"Job", "web-49546788"}};
  EXPECT_EQ(Own(web, {pod}), "");
  EXPECT_EQ(Own(Ref("CronJob", "web"), {pod}), pod);
  recorded[pod] = {{"ReplicaSet", "web-49546788"}};
  EXPECT_EQ(Own(web, {pod}), pod);
  recorded[pod].emplace("Job", "web-49546788");
  EXPECT_THAT(Own(web, {pod}), HasSubstr("two owners"));

  recorded.clear();
  cluster.Workload(Ref("ReplicaSet", "web-49546788"), web);
  EXPECT_EQ(Own(web, {pod}), pod);
}

TEST_F(OwnershipTest, ARecordOutweighsTheNameOfAPodWhoseOwnerIsGone) {
  recorded["web-bcdfbc-x2x5z"] = {{"Job", "web-bcdfbc"}};
  recorded["web-bcdfbc-bbbbb"] = {{"<none>", "<none>"}};
  EXPECT_EQ(Own(web, {"web-bcdfbc-x2x5z", "web-bcdfbc-bbbbb"}), "");
}

TEST_F(OwnershipTest, LongNamesThatBeginAlikeNeedARecord) {
  const std::string stem(58, 'a');
  const v1::ObjectRef blue = Ref("Deployment", stem + "-blue");
  const std::string pod = stem + "x2x5z";
  cluster.Workload(blue).Workload(Ref("ReplicaSet", stem + "-blue-7d4b9c8f6d"), blue);
  EXPECT_EQ(Own(blue, {pod}), pod);
  EXPECT_THAT(ErrorOf(promql::Attribute({pod}, {"shop", "Deployment", blue.name()}, {}, {})),
              HasSubstr("only the start of the workload's name"));

  cluster.Workload(Ref("Deployment", stem + "-green"));
  EXPECT_THAT(Own(blue, {pod}), HasSubstr("-green"));
  recorded[pod] = {{"ReplicaSet", stem + "-blue-555555"}};
  EXPECT_EQ(Own(blue, {pod}), pod);
  recorded[pod] = {{"ReplicaSet", stem + "-green-555555"}};
  EXPECT_EQ(Own(blue, {pod}), "");
}

TEST_F(OwnershipTest, ARolloutOfTheSameNameIsARivalAndAnOperatorIsNot) {
  const v1::ObjectRef api = Ref("Deployment", "api");
  cluster.Workload(api, Ref("App", "api", "example.com"));
  EXPECT_EQ(Own(api, {"api-666666-x2x5z"}), "api-666666-x2x5z");

  cluster.Workload(Ref("ReplicaSet", "web-555555"), Ref("Rollout", "web", "argoproj.io"));
  EXPECT_EQ(Own(web, {"web-555555-x2x5z"}), "");
  EXPECT_THAT(Own(web, {"web-666666-x2x5z"}), HasSubstr("Deployment web and Rollout web"));
}

}  // namespace
}  // namespace snug::test
