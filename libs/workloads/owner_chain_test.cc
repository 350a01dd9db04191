#include "libs/workloads/owner_chain.h"

#include <absl/strings/str_split.h>
#include <gmock/gmock.h>

#include "libs/workloads/custom_owners.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class OwnerChainTest : public testing::Test {
 protected:
  static void SetRef(v1::ObjectRef& ref, const std::string& kind_and_name) {
    const size_t slash = kind_and_name.find('/');
    const std::pair<std::string, std::string> kind_and_group =
        absl::StrSplit(kind_and_name.substr(0, slash), absl::MaxSplits('.', 1));
    ref = workloads::Ref(kind_and_group.first, kind_and_name.substr(slash + 1),
                         kind_and_group.second);
  }

  v1::Workload& Know(const std::string& workload, const std::string& owner = "") {
    const auto& added = workloads[workload] = std::make_shared<v1::Workload>();
    if (!owner.empty()) SetRef(*added->mutable_meta()->mutable_controller(), owner);
    return *added;
  }

  std::vector<std::string> TargetsOfPodIn(const std::string& owner) {
    SetRef(*pod.mutable_controller(), owner);
    std::vector<std::string> targets;
    for (const auto& ref : workloads::TargetsOf(pod, lookup))
      targets.push_back(workloads::QualifiedKind(ref) + "/" + ref.name());
    return targets;
  }

  v1::ObjectMeta pod;
  std::map<std::string, std::shared_ptr<v1::Workload>> workloads;
  workloads::WorkloadLookup lookup = [this](const v1::ObjectRef& ref) {
    return workloads[workloads::QualifiedKind(ref) + "/" + ref.name()];
  };
};

TEST_F(OwnerChainTest, FollowsOwnersToTheTop) {
  Know("ReplicaSet/a", "Deployment/web");
  Know("Deployment/web");
  EXPECT_THAT(TargetsOfPodIn("ReplicaSet/a"), ElementsAre("Deployment/web", "ReplicaSet/a"));
  Know("Deployment/web", "Shop/mine");
  EXPECT_THAT(TargetsOfPodIn("ReplicaSet/a"),
              ElementsAre("Deployment/web", "ReplicaSet/a", "Shop/mine"));
  Know("Deployment/web", "Shop.example.com/mine");
  EXPECT_EQ(workloads::CustomOwnerOf(pod.controller(), lookup), "Shop mine");
}

TEST_F(OwnerChainTest, TracesAnUnknownReplicaSetByItsHash) {
  EXPECT_THAT(TargetsOfPodIn("ReplicaSet/web-api-5d4f"), ElementsAre("ReplicaSet/web-api-5d4f"));
  (*pod.mutable_labels())["pod-template-hash"] = "5d4f";
  EXPECT_THAT(TargetsOfPodIn("ReplicaSet/web-api-5d4f"),
              ElementsAre("Deployment/web-api", "ReplicaSet/web-api-5d4f"));
}

TEST_F(OwnerChainTest, TracesAnUnknownJobOnlyToACronJobThatExists) {
  EXPECT_THAT(TargetsOfPodIn("Job/backup-29540160"), ElementsAre("Job/backup-29540160"));
  Know("CronJob/backup");
  EXPECT_THAT(TargetsOfPodIn("Job/backup-29540160"),
              ElementsAre("CronJob/backup", "Job/backup-29540160"));
}

TEST_F(OwnerChainTest, ANamesakeIsACustomController) {
  Know("StatefulSet/db").add_selector()->set_operator_(v1::LABEL_OPERATOR_EXISTS);
  EXPECT_THAT(TargetsOfPodIn("StatefulSet.apps.kruise.io/db"),
              ElementsAre("StatefulSet.apps.kruise.io/db"));
  Know("CronJob/train");
  EXPECT_THAT(TargetsOfPodIn("Job.batch.volcano.sh/train-1"),
              ElementsAre("Job.batch.volcano.sh/train-1"));
  Know("Deployment/web", "Deployment.example.com/web");
  EXPECT_THAT(TargetsOfPodIn("Deployment.apps/web"),
              ElementsAre("Deployment/web", "Deployment.example.com/web"));
}

TEST_F(OwnerChainTest, MatchesNothingWithoutAnOwnerAgainstTheSelectorOrInACycle) {
  EXPECT_THAT(workloads::TargetsOf(pod, lookup), IsEmpty());
  Know("StatefulSet/db").add_selector()->set_operator_(v1::LABEL_OPERATOR_EXISTS);
  EXPECT_THAT(TargetsOfPodIn("StatefulSet/db"), IsEmpty());
  Know("ReplicaSet/a", "Deployment/b");
  Know("Deployment/b", "ReplicaSet/a");
  EXPECT_THAT(TargetsOfPodIn("ReplicaSet/a"), IsEmpty());
}

TEST_F(OwnerChainTest, TheOldestPolicyThatIsNotOffGoverns) {
  PolicyList policies;
  const auto governs_after_adding = [&](const char* name, const char* target, int created,
                                        v1::UpdateMode mode) {
    auto policy = std::make_shared<v1::SizingPolicy>();
    policy->mutable_meta()->set_name(name);
    policy->mutable_meta()->set_created_unix_seconds(created);
    policy->set_mode(mode);
    SetRef(*policy->mutable_target(), target);
    policies.push_back(policy);
    const auto governing = workloads::GoverningPolicy(pod, policies, lookup);
    return governing ? governing->meta().name() : "";
  };
  SetRef(*pod.mutable_controller(), "StatefulSet/db");
  EXPECT_EQ(governs_after_adding("other", "Deployment/db", 1, v1::UPDATE_MODE_INITIAL), "");
  EXPECT_EQ(
      governs_after_adding("namesake", "StatefulSet.apps.kruise.io/db", 1, v1::UPDATE_MODE_INITIAL),
      "");
  EXPECT_EQ(governs_after_adding("off", "StatefulSet/db", 1, v1::UPDATE_MODE_OFF), "off");
  EXPECT_EQ(governs_after_adding("m", "StatefulSet/db", 3, v1::UPDATE_MODE_IN_PLACE), "m");
  EXPECT_EQ(governs_after_adding("z", "StatefulSet/db", 2, v1::UPDATE_MODE_INITIAL), "z");
  EXPECT_EQ(governs_after_adding("a", "StatefulSet/db", 2, v1::UPDATE_MODE_INITIAL), "a");
}

}  // namespace
}  // namespace snug::test
