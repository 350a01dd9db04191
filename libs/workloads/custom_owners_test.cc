#include "libs/workloads/custom_owners.h"

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "libs/resources/selector.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Each object has a name of its own.
class CustomOwnersTest : public testing::Test {
 protected:
  CustomOwnersTest() { (*pod.mutable_meta()->mutable_labels())["app"] = "web"; }

  static v1::ObjectRef Custom(const std::string& name) {
    return workloads::Ref("Thing", name, "example.com");
  }

  // From the pod's controller up.
  void Chain(const std::vector<v1::ObjectRef>& links) {
    v1::ObjectMeta* owned = pod.mutable_meta();
    for (const v1::ObjectRef& link : links) {
      *owned->mutable_controller() = link;
      owned = Know(link).mutable_meta();
    }
  }
  v1::Workload& Know(const v1::ObjectRef& ref) {
    std::shared_ptr<v1::Workload>& workload = known[ref.name()];
    if (!workload) workload = std::make_shared<v1::Workload>();
    workload->set_group(ref.group());
    workload->set_kind(ref.kind());
    workload->mutable_meta()->set_name(ref.name());
    return *workload;
  }
  void Label(const std::string& name, const std::string& mode) {
    (*known[name]->mutable_enrolment())["snug.dev/mode"] = mode;
  }

  std::string Workload() const { return workloads::WorkloadOf(pod.meta(), lookup).value().name(); }
  std::vector<std::string> Targets() const {
    std::vector<std::string> names;
    for (const auto& ref : workloads::TargetsOf(pod.meta(), lookup)) names.push_back(ref.name());
    return names;
  }
  bool Governs(const std::string& target, bool enrolled) const {
    auto policy = std::make_shared<v1::SizingPolicy>();
    *policy->mutable_target() = Custom(target);
    policy->set_enrolled(enrolled);
    return workloads::GoverningPolicy(pod.meta(), {policy}, lookup) != nullptr;
  }

  v1::Pod pod;
  std::map<std::string, std::shared_ptr<v1::Workload>> known;
  const workloads::WorkloadLookup lookup = [this](const v1::ObjectRef& ref) {
    return known[ref.name()];
  };
};

TEST_F(CustomOwnersTest, TheWorkloadIsTheTopAndAVpaMayTargetAnyLink) {
  Chain({Custom("a"), Custom("b"), Custom("c")});
  EXPECT_EQ(Workload(), "c");
  EXPECT_THAT(Targets(), ElementsAre("a", "b", "c"));
  Chain({workloads::Ref(workloads::kReplicaSet, "rs"), Custom("b")});
  EXPECT_EQ(Workload(), "c");
  EXPECT_THAT(Targets(), ElementsAre("rs", "b", "c"));
}

TEST_F(CustomOwnersTest, AnOperatorsStatefulSetIsAWorkloadThatOnlyAUsersVpaReachesFromAbove) {
  Chain({workloads::Ref(workloads::kStatefulSet, "db"), Custom("a"), Custom("b")});
  EXPECT_EQ(Workload(), "db");
  EXPECT_TRUE(Governs("b", /*enrolled=*/false));
  EXPECT_FALSE(Governs("b", /*enrolled=*/true));
}

TEST_F(CustomOwnersTest, ALinkWithALabelOfItsOwnIsAWorkloadAndOneWithACopyIsNot) {
  Chain({Custom("a"), Custom("b"), Custom("c")});
  Label("c", "auto");
  Label("a", "auto");
  EXPECT_EQ(Workload(), "c");
  EXPECT_TRUE(Governs("c", /*enrolled=*/true));
  Label("a", "off");
  EXPECT_EQ(Workload(), "a");
  EXPECT_FALSE(Governs("c", /*enrolled=*/true));
}

TEST_F(CustomOwnersTest, TheChainEndsBelowAnOwnerThatIsGoneOrBuiltIn) {
  Chain({Custom("a"), Custom("b"), workloads::Ref(workloads::kDeployment, "operator")});
  EXPECT_THAT(Targets(), ElementsAre("a", "b"));
  EXPECT_EQ(workloads::OwnersOf(pod.meta(), lookup).size(), 3);
  known["b"]->mutable_meta()->clear_controller();
  known["b"]->mutable_meta()->set_problem("not found");
  EXPECT_EQ(Workload(), "a");
}

TEST_F(CustomOwnersTest, InACycleOrAnEndlessChainTheWorkloadIsTheFirstLink) {
  Chain({Custom("a"), Custom("b"), Custom("a")});
  EXPECT_EQ(Workload(), "a");
  EXPECT_THAT(Targets(), ElementsAre("a", "b"));
  std::vector<v1::ObjectRef> links;
  for (int i = 1; i <= workloads::kMostCustomOwners; ++i) links.push_back(Custom(absl::StrCat(i)));
  Chain(links);
  EXPECT_EQ(Workload(), "8");
  links.push_back(Custom("9"));
  Chain(links);
  EXPECT_EQ(Workload(), "1");
}

TEST_F(CustomOwnersTest, AboveAForbiddenLinkASelectorTellsWhoseVpaReachesThePod) {
  Chain({Custom("a")});
  known["a"]->set_forbidden(true);
  for (const char* app : {"web", "api"}) {
    *Know(Custom(app)).mutable_selector() = Must(ParseSelector(absl::StrCat("app=", app)));
    *known["a"]->add_possible_owners() = Custom(app);
  }
  EXPECT_THAT(Targets(), ElementsAre("a", "web"));
  EXPECT_EQ(Workload(), "a");
  EXPECT_THAT(workloads::WhatIsUnreadable(Custom("a"), lookup), HasSubstr("Thing.example.com"));
  EXPECT_EQ(workloads::WhatIsUnreadable(Custom("web"), lookup), "");
}

TEST_F(CustomOwnersTest, OnlyAControllerWhoseScaleCountsThePodIsKnownToReplaceIt) {
  Chain({Custom("a"), Custom("b")});
  *known["b"]->mutable_selector() = Must(ParseSelector("app=web"));
  EXPECT_THAT(workloads::WhyEvictionIsUnsafe(pod, lookup).value_or(""),
              HasSubstr("Thing a has no scale"));
  *known["a"]->mutable_selector() = known["b"]->selector();
  EXPECT_EQ(workloads::WhyEvictionIsUnsafe(pod, lookup), std::nullopt);
  pod.set_runs_to_completion(true);
  EXPECT_NE(workloads::WhyEvictionIsUnsafe(pod, lookup), std::nullopt);
}

}  // namespace
}  // namespace snug::test
