#include "libs/workloads/stored_names.h"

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

TEST(ScaleNameTest, OnlyANamesakeHasItsGroupInIt) {
  EXPECT_EQ(workloads::ScaleName(Ref("Rollout", "web", "argoproj.io")), "Rollout/web");
  EXPECT_EQ(workloads::ScaleName(Ref("StatefulSet", "db", "apps.kruise.io")),
            "StatefulSet.apps.kruise.io/db");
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
  policy->mutable_target()->set_group("apps");
  EXPECT_EQ(inherited(kruise), std::nullopt);
}

}  // namespace
}  // namespace snug::test
