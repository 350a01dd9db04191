#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "libs/apis/enrolment.h"
#include "libs/apis/vpa.h"
#include "libs/cluster_state/enrolment.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

class CustomEnrolmentTest : public testing::Test {
 protected:
  CustomEnrolmentTest() { (*ns.mutable_enrolment())["snug.dev/mode"] = "in-place"; }

  v1::Workload& Add(const std::string& kind, const v1::Workload* owner = nullptr,
                    const std::string& group = "example.com") {
    const auto added = std::make_shared<v1::Workload>();
    added->set_kind(kind);
    added->set_group(group);
    added->set_api_version(group + "/v1");
    added->mutable_meta()->set_name("db");
    if (owner != nullptr) *added->mutable_meta()->mutable_controller() = workloads::RefOf(*owner);
    all.push_back(added);
    return *added;
  }
  v1::Pod& AddPodOf(const v1::Workload& owner) {
    const auto pod = std::make_shared<v1::Pod>();
    *pod->mutable_meta()->mutable_controller() = workloads::RefOf(owner);
    pod->mutable_meta()->set_created_unix_seconds(absl::ToUnixSeconds(kNow));
    pods.push_back(pod);
    return *pod;
  }
  static void Set(v1::Workload& workload, const std::string& key, const std::string& value) {
    (*workload.mutable_enrolment())["snug.dev/" + key] = value;
  }

  cluster_state::EnrolmentPlan Plan() const {
    PolicyList policies;
    for (const auto& [name, vpa] : vpas) policies.push_back(vpa);
    return cluster_state::PlanEnrolment(
        ns, all, policies,
        {.pods_under = [this](const v1::ObjectRef&) { return pods; },
         .histories_left = [this](const std::string&) { return histories_left; },
         .now = now});
  }

  // Writes and reads back what the plan says, after which there must be nothing left to do.
  std::vector<std::string> Vpas() {
    const cluster_state::EnrolmentPlan plan = Plan();
    for (const auto& vpa : plan.remove) vpas.erase(vpa->meta().name());
    for (const cluster_state::EnrolledVpa& vpa : plan.write) {
      const std::string json = apis::EnrolledVpaToJson(vpa.policy, "uid", false);
      vpas[vpa.policy.meta().name()] =
          std::make_shared<v1::SizingPolicy>(Must(apis::PolicyFromVpa(Parsed(json).root())));
    }
    EXPECT_THAT(Plan().write, IsEmpty());
    EXPECT_THAT(Plan().remove, IsEmpty());
    std::vector<std::string> shown;
    shown.reserve(vpas.size());
    for (const auto& [name, vpa] : vpas)
      shown.push_back(absl::StrCat(name, " ", apis::VpaModeName(vpa->mode())));
    return shown;
  }

  v1::Namespace ns;
  ObjectList<v1::Workload> all;
  PodList pods;
  std::map<std::string, std::shared_ptr<const v1::SizingPolicy>> vpas;
  int64_t histories_left = 0;
  absl::Time now = kNow;
};

TEST_F(CustomEnrolmentTest, TheTopGetsAVpaWithItsFirstPodAndKeepsItUntilItIsGone) {
  v1::Workload& top = Add("Cluster");
  const v1::Workload& set = Add("PodSet", &top);
  EXPECT_THAT(Vpas(), IsEmpty());
  EXPECT_TRUE(Plan().awaits_pods);
  AddPodOf(set);
  EXPECT_THAT(Vpas(), ElementsAre("snug-cluster-db InPlace"));
  pods.clear();
  EXPECT_THAT(Vpas(), ElementsAre("snug-cluster-db InPlace"));
  top.mutable_meta()->set_problem("not found");
  EXPECT_THAT(Vpas(), IsEmpty());
}

TEST_F(CustomEnrolmentTest, AnOperatorsStatefulSetKeepsItsVpaAndFollowsTheOwnersLabel) {
  v1::Workload& top = Add("Cluster");
  v1::Workload& set = Add("StatefulSet", &top, "apps");
  AddPodOf(set);
  EXPECT_THAT(Vpas(), ElementsAre("snug-statefulset-db InPlace"));
  Set(top, "min-cpu", "few");
  EXPECT_THAT(Vpas(), ElementsAre("snug-statefulset-db Off"));
  EXPECT_EQ(Plan().faults.at(0).workload->kind(), "Cluster");
  Set(top, "min-cpu", "1");
  Set(top, "mode", "off");
  EXPECT_THAT(Vpas(), IsEmpty());
  Set(set, "mode", "initial");
  EXPECT_THAT(Vpas(), ElementsAre("snug-statefulset-db Initial"));
}

TEST_F(CustomEnrolmentTest, WhileAnOwnerIsYetToBeReadNoVpaComesOrGoes) {
  const v1::Workload& top = Add("Cluster");
  AddPodOf(top);
  Add("StatefulSet", &top, "apps");
  const ObjectList<v1::Workload> whole = all;
  const ObjectList<v1::Workload> unread = {all.back()};
  all = unread;
  EXPECT_THAT(Vpas(), IsEmpty());
  all = whole;
  const std::vector<std::string> both = Vpas();
  EXPECT_THAT(both, testing::SizeIs(2));
  all = unread;
  EXPECT_EQ(Vpas(), both);
}

TEST_F(CustomEnrolmentTest, AnOwnerOfOneRunWaitsUntilItsPodIsADayOld) {
  AddPodOf(Add("TaskRun")).set_runs_to_completion(true);
  now += absl::Hours(24) - absl::Seconds(1);
  EXPECT_THAT(Vpas(), IsEmpty());
  now += absl::Seconds(1);
  EXPECT_THAT(Vpas(), ElementsAre("snug-taskrun-db InPlace"));
}

TEST_F(CustomEnrolmentTest, SoDoesOneOfAKindThatHasLeftManyHistories) {
  v1::Workload& preview = Add("Preview");
  AddPodOf(preview);
  histories_left = 20;
  EXPECT_THAT(Vpas(), IsEmpty());
  preview.mutable_meta()->set_created_unix_seconds(absl::ToUnixSeconds(kNow - absl::Hours(24)));
  EXPECT_THAT(Vpas(), ElementsAre("snug-preview-db InPlace"));
}

TEST_F(CustomEnrolmentTest, TwinsAndNamesakesHaveAVpaEachAndKeepItsName) {
  AddPodOf(Add("Cluster", nullptr, "example.org"));
  Vpas();
  AddPodOf(Add("Cluster"));
  AddPodOf(Add("StatefulSet"));
  absl::c_reverse(all);
  EXPECT_THAT(Vpas(), ElementsAre("snug-cluster-db InPlace", "snug-cluster.example.com-db InPlace",
                                  "snug-statefulset.example.com-db InPlace"));
  EXPECT_EQ(vpas["snug-cluster-db"]->target().group(), "example.org");
  all.pop_back();
  vpas.erase("snug-cluster-db");
  EXPECT_THAT(Vpas(), ElementsAre("snug-cluster.example.com-db InPlace",
                                  "snug-statefulset.example.com-db InPlace"));
}

TEST_F(CustomEnrolmentTest, AUsersVpaOnAMiddleLinkWinsForThePodsBelowIt) {
  const v1::Workload& top = Add("Cluster");
  const v1::Workload& set = Add("PodSet", &top);
  AddPodOf(set);
  Vpas();
  const auto theirs = std::make_shared<v1::SizingPolicy>(Advising("1/1Gi"));
  *theirs->mutable_target() = workloads::RefOf(set);
  vpas["theirs"] = theirs;
  EXPECT_THAT(Vpas(), ElementsAre("theirs InPlace"));
  AddPodOf(top);
  EXPECT_THAT(Vpas(), ElementsAre("snug-cluster-db InPlace", "theirs InPlace"));
}

}  // namespace
}  // namespace snug::test
