#include "libs/workloads/stored_names.h"

#include <map>

#include <gmock/gmock.h>

namespace snug::test {
namespace {

using testing::MatchesRegex;
using workloads::Ref;
using workloads::StoredName;

TEST(StoredNameTest, OnlyANamesakeHasItsGroupInIt) {
  for (const apis::Kind& stored : {apis::kUsageHistory, apis::kSizingRecord}) {
    EXPECT_EQ(StoredName(stored, Ref(workloads::kCronJob, "report")), "cronjob-report");
    EXPECT_EQ(StoredName(stored, Ref("Rollout", "web", "argoproj.io")), "rollout-web");
    EXPECT_EQ(StoredName(stored, Ref("StatefulSet", "db", "apps.kruise.io")),
              "statefulset.apps.kruise.io-db");
  }
}

TEST(ScaleNameTest, HasTheGroupAndTheReleasedOneHasNone) {
  const v1::ObjectRef argo = Ref("Rollout", "web", "argoproj.io");
  EXPECT_EQ(workloads::ScaleName(argo), "Rollout.argoproj.io/web");
  EXPECT_EQ(workloads::ScaleName(Ref("Rollout", "web")), "Rollout.any/web");
  EXPECT_EQ(workloads::UngroupedScaleName(argo), "Rollout/web");
}

class TwinTest : public testing::Test {
 protected:
  static constexpr const char* kArgo = "argoproj.io";
  static constexpr const char* kOther = "example.com";

  // Each is younger than the one before.
  void AddPolicy(const std::string& group, const std::string& kind = "Rollout") {
    const auto policy = std::make_shared<v1::SizingPolicy>();
    policy->mutable_meta()->set_created_unix_seconds(std::ssize(policies));
    *policy->mutable_target() = Ref(kind, "ro", group);
    policies.push_back(policy);
  }
  std::string NameOf(const std::string& group) const {
    return workloads::ChooseStoredName(
        apis::kUsageHistory, Ref("Rollout", "ro", group), policies, [&](const std::string& name) {
          return noted.contains(name) ? std::optional(noted.at(name)) : std::nullopt;
        });
  }

  PolicyList policies;
  std::map<std::string, std::string> noted;
};

TEST_F(TwinTest, ALoneWorkloadHasTheUsualName) {
  AddPolicy(kOther, "Flock");
  AddPolicy(kArgo);
  EXPECT_EQ(NameOf(kArgo), "rollout-ro");
  for (const char* group : {"", kArgo}) {
    noted["rollout-ro"] = group;
    EXPECT_EQ(NameOf(kArgo), "rollout-ro");
  }
}

TEST_F(TwinTest, AFreeNameGoesToTheOldestPolicy) {
  AddPolicy(kOther);
  AddPolicy(kArgo);
  EXPECT_EQ(NameOf(kOther), "rollout-ro");
  EXPECT_EQ(NameOf(kArgo), "rollout.argoproj.io-ro");
}

TEST_F(TwinTest, AnObjectStaysWhereItIs) {
  AddPolicy(kOther);
  noted["rollout-ro"] = kArgo;
  EXPECT_EQ(NameOf(kArgo), "rollout-ro");
  EXPECT_EQ(NameOf(kOther), "rollout.example.com-ro");
  noted = {{"rollout.example.com-ro", kOther}};
  EXPECT_EQ(NameOf(kOther), "rollout.example.com-ro");
}

TEST_F(TwinTest, APolicyWithoutAGroupYieldsToOneWithIt) {
  noted["rollout-ro"] = "";
  AddPolicy("");
  EXPECT_EQ(NameOf(""), "rollout-ro");
  AddPolicy(kArgo);
  EXPECT_EQ(NameOf(kArgo), "rollout-ro");
  EXPECT_EQ(NameOf(""), "rollout.any-ro");
}

TEST(StoredNameTest, IsValidForAnyTarget) {
  for (const std::string& name :
       {std::string("../secrets/x"), std::string("Web"), std::string(253, 'a')}) {
    const v1::ObjectRef target = Ref(workloads::kJob, name);
    EXPECT_THAT(StoredName(apis::kUsageHistory, target), MatchesRegex("[0-9a-f]{16}"));
    EXPECT_THAT(StoredName(apis::kSizingRecord, target), MatchesRegex("job-[0-9a-f]{1,16}"));
  }
}

TEST(InheritedNameTest, ANamesakeInheritsOnlyWhatTheBuiltInWorkloadCannotClaim) {
  const v1::ObjectRef kruise = Ref("StatefulSet", "db", "apps.kruise.io");
  const auto policy = std::make_shared<v1::SizingPolicy>();
  *policy->mutable_target() = kruise;
  std::shared_ptr<const v1::Workload> built_in;
  const auto inherited = [&](const v1::ObjectRef& workload) {
    return workloads::InheritedName(
        apis::kUsageHistory, workload, {policy},
        [&](const v1::ObjectRef& ref) { return workloads::IsBuiltIn(ref) ? built_in : nullptr; });
  };
  EXPECT_EQ(inherited(kruise), "statefulset-db");
  EXPECT_EQ(inherited(Ref(workloads::kStatefulSet, "db")), std::nullopt);
  built_in = std::make_shared<v1::Workload>();
  EXPECT_EQ(inherited(kruise), std::nullopt);
  built_in = nullptr;
  policy->mutable_target()->set_group("example.com");
  EXPECT_EQ(inherited(kruise), std::nullopt);
  policy->mutable_target()->set_group("apps");
  EXPECT_EQ(inherited(kruise), std::nullopt);
}

}  // namespace
}  // namespace snug::test
