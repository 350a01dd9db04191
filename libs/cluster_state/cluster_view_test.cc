#include "libs/cluster_state/cluster_view.h"

#include <nlohmann/json.hpp>

#include "libs/apis/enrolment.h"
#include "libs/apis/stand_in.h"
#include "libs/apis/vpa.h"
#include "libs/cluster_state/enrolment.h"
#include "libs/cluster_state/listing.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

class EnrolmentTest : public testing::Test {
 protected:
  EnrolmentTest() {
    web->set_group("apps");
    web->set_kind("Deployment");
    web->mutable_meta()->set_name("web");
  }

  void OnNamespace(const std::string& key, const std::string& value) {
    (*ns.mutable_enrolment())["snug.dev/" + key] = value;
  }
  void OnWorkload(const std::string& key, const std::string& value) {
    (*web->mutable_enrolment())["snug.dev/" + key] = value;
  }
  v1::SizingPolicy& AddOthers(v1::UpdateMode mode) {
    auto policy = std::make_shared<v1::SizingPolicy>();
    policy->mutable_meta()->set_name("theirs");
    policy->set_mode(mode);
    *policy->mutable_target() = workloads::Ref("Deployment", "web");
    others.push_back(policy);
    return *policy;
  }

  cluster_state::EnrolmentPlan Plan() const {
    PolicyList policies = others;
    if (own) policies.push_back(own);
    return cluster_state::PlanEnrolment(ns, {web}, policies);
  }

  // Writes and reads back what the plan says, after which there must be nothing left to do.
  std::string Mode(bool old_crd = false) {
    const cluster_state::EnrolmentPlan decision = Plan();
    for (const cluster_state::EnrolledVpa& vpa : decision.write) {
      json = apis::EnrolledVpaToJson(vpa.policy, "uid", old_crd);
      own = std::make_shared<v1::SizingPolicy>(Must(apis::PolicyFromVpa(Parsed(json).root())));
    }
    if (!decision.remove.empty()) own = nullptr;
    EXPECT_THAT(Plan().write, IsEmpty());
    EXPECT_THAT(Plan().remove, IsEmpty());
    return own ? std::string(apis::VpaModeName(own->mode())) : "none";
  }

  std::vector<std::string> Faults() const {
    std::vector<std::string> faults;
    for (const cluster_state::EnrolmentFault& fault : Plan().faults)
      faults.push_back(fault.reason + " " + fault.message);
    return faults;
  }

  v1::Namespace ns;
  const std::shared_ptr<v1::Workload> web = std::make_shared<v1::Workload>();
  PolicyList others;
  std::shared_ptr<const v1::SizingPolicy> own;
  std::string json;
};

TEST_F(EnrolmentTest, TheWorkloadsLabelOverridesTheNamespaces) {
  EXPECT_EQ(Mode(), "none");
  OnNamespace("mode", "recommend");
  EXPECT_EQ(Mode(), "Off");
  EXPECT_EQ(own->recommender(), "snug");
  for (const auto& [label, mode] : {std::pair("initial", "Initial"),
                                    {"in-place", "InPlace"},
                                    {"auto", "InPlaceOrRecreate"},
                                    {"off", "none"}}) {
    OnWorkload("mode", label);
    EXPECT_EQ(Mode(), mode);
  }
}

TEST_F(EnrolmentTest, ItsOwnVpaIsStillMendedAndRemovedWhenItIsMalformed) {
  OnNamespace("mode", "auto");
  Mode();
  const auto spoil = [&] {
    own = std::make_shared<v1::SizingPolicy>(
        apis::OrStandIn<v1::SizingPolicy>(Invalid("too large"), Parsed(json).root()));
  };
  spoil();
  EXPECT_EQ(Mode(), "InPlaceOrRecreate");
  spoil();
  OnWorkload("mode", "off");
  EXPECT_EQ(Mode(), "none");
}

TEST_F(EnrolmentTest, EachAnnotationOfTheWorkloadOverridesTheNamespaces) {
  OnNamespace("mode", "auto");
  OnNamespace("profile", "lean");
  OnNamespace("min-cpu", "nonsense");
  OnNamespace("min-memory", "1.5Mi");
  OnWorkload("min-cpu", " 0.5");
  OnWorkload("skip-containers", "log, istio-proxy,log");
  EXPECT_EQ(Mode(), "InPlaceOrRecreate");
  EXPECT_EQ(own->profile(), "lean");
  EXPECT_EQ(
      Parsed(json)["spec"]["resourcePolicy"]["containerPolicies"].Dump(),
      R"([{"containerName":"*","minAllowed":{"cpu":"500m","memory":"1536Ki"}},)"
      R"({"containerName":"istio-proxy","mode":"Off"},{"containerName":"log","mode":"Off"}])");
}

TEST_F(EnrolmentTest, LimitsAreLoweredOnlyIfAsked) {
  OnNamespace("mode", "auto");
  Mode();
  EXPECT_TRUE(own->limit_rule() == v1::LIMIT_RULE_RAISE_ONLY);
  OnNamespace("limits", "proportional");
  Mode();
  EXPECT_FALSE(own->limit_rule() == v1::LIMIT_RULE_RAISE_ONLY);
  OnWorkload("limits", "unchanged");
  Mode();
  EXPECT_TRUE(own->containers(0).leaves_limits());
}

TEST_F(EnrolmentTest, WhatCannotBeReadIsToldAndChangesNoPod) {
  OnNamespace("mode", "inplace");
  EXPECT_EQ(Mode(), "none");
  EXPECT_THAT(Faults(), ElementsAre(HasSubstr("UnknownMode snug.dev/mode: \"inplace\" is not")));
  OnNamespace("mode", "auto");
  for (const auto& [key, value] : {std::pair("mode", "of"),
                                   {"mode", ""},
                                   {"min-memory", "1GB"},
                                   {"min-cpu", "-1"},
                                   {"min-cpu", "100"},
                                   {"min-cpu", "100M"},
                                   {"min-memory", "512"},
                                   {"min-memory", "512m"},
                                   {"profile", "fast"},
                                   {"limits", "lower"},
                                   {"skip-containers", "[\"log\"]"}}) {
    web->clear_enrolment();
    EXPECT_EQ(Mode(), "InPlaceOrRecreate");
    OnWorkload(key, value);
    EXPECT_EQ(Mode(), "Off") << key;
    EXPECT_THAT(Faults(), ElementsAre(HasSubstr(key)));
  }
}

TEST_F(EnrolmentTest, SkipsNoMoreContainersThanAPodMayHave) {
  OnNamespace("mode", "auto");
  std::string names = "last";
  for (int i = 0; i < 500; ++i) names += "," + std::to_string(i);
  OnWorkload("skip-containers", names);
  EXPECT_EQ(Mode(), "Off");
  EXPECT_THAT(Faults(), ElementsAre(HasSubstr("over 500 containers")));
}

TEST_F(EnrolmentTest, SomebodyElsesVpaWinsUnlessItIsOff) {
  OnNamespace("mode", "recommend");
  v1::SizingPolicy& theirs = AddOthers(v1::UPDATE_MODE_OFF);
  EXPECT_EQ(Mode(), "Off");
  EXPECT_TRUE(workloads::Outranks(*own, theirs));
  OnNamespace("mode", "auto");
  EXPECT_EQ(Mode(), "InPlaceOrRecreate");
  theirs.set_mode(v1::UPDATE_MODE_INITIAL);
  theirs.mutable_meta()->set_created_unix_seconds(1);
  EXPECT_TRUE(workloads::Outranks(theirs, *own));
  EXPECT_EQ(Mode(), "none");
}

TEST_F(EnrolmentTest, ANamesakeIsNeitherTheWorkloadNorABuiltInOwner) {
  OnNamespace("mode", "auto");
  AddOthers(v1::UPDATE_MODE_IN_PLACE).mutable_target()->set_group("example.com");
  EXPECT_EQ(Mode(), "InPlaceOrRecreate");
  *web->mutable_meta()->mutable_controller() = workloads::Ref("Job", "train", "batch.volcano.sh");
  EXPECT_EQ(Mode(), "InPlaceOrRecreate");
}

TEST_F(EnrolmentTest, AVpaIsSnugsOnlyByBothItsLabelAndItsName) {
  OnNamespace("mode", "recommend");
  Mode();
  nlohmann::json copy = nlohmann::json::parse(json);
  copy["metadata"]["name"] = "mine";
  EXPECT_FALSE(Must(apis::PolicyFromVpa(Parsed(copy.dump()).root())).enrolled());
  own = nullptr;
  AddOthers(v1::UPDATE_MODE_OFF).mutable_meta()->set_name("snug-deployment-web");
  EXPECT_EQ(Mode(), "none");
  EXPECT_THAT(Faults(), ElementsAre(HasSubstr("NameTaken")));
}

TEST_F(EnrolmentTest, OnlyTopMostWorkloadsAreEnrolledWhateverTheirNames) {
  OnNamespace("mode", "in-place");
  web->mutable_meta()->set_name(std::string(242, 'a'));
  EXPECT_EQ(Mode(), "InPlace");
  EXPECT_TRUE(apis::IsObjectName(own->meta().name()));
  *web->mutable_meta()->mutable_controller() = workloads::Ref("Database", "main");
  EXPECT_EQ(Mode(), "InPlace");
  web->set_kind("ReplicaSet");
  EXPECT_EQ(Mode(), "none");
}

TEST_F(EnrolmentTest, UnderAnOlderCrdTheSpecSaysInitial) {
  OnNamespace("mode", "in-place");
  EXPECT_EQ(Mode(/*old_crd=*/true), "InPlace");
  EXPECT_EQ(Parsed(json)["spec"]["updatePolicy"].Dump(), R"({"updateMode":"Initial"})");
}

TEST(ClusterViewTest, OtherAutoscalersOfANamesakeOwnNothing) {
  cluster_state::Listing listing;
  const cluster_state::ClusterView view(
      listing, kSystemClock, [] { return apis::ClusterState(); }, settings::Defaults());
  const auto policy = std::make_shared<v1::SizingPolicy>();
  *policy->mutable_target() = workloads::Ref(workloads::kStatefulSet, "db");
  const auto owners_under = [&](const std::string& group) {
    v1::HorizontalScaler hpa;
    hpa.mutable_meta()->set_namespace_("shop");
    *hpa.mutable_target() = workloads::Ref("StatefulSet", "db", group);
    hpa.add_utilizations()->set_resource("cpu");
    listing.Put(apis::kHorizontalPodAutoscaler.Id(), hpa);
    v1::FieldScaler scaler;
    *scaler.mutable_meta() = hpa.meta();
    *scaler.mutable_target() = hpa.target();
    scaler.add_policies()->set_path("spec.template.spec.containers.0.resources.requests.memory");
    listing.Put(apis::kSimpleAutoScaler.Id(), scaler);
    v1::Pod pod = RunningPod("1/1Gi");
    *pod.mutable_meta()->mutable_controller() = policy->target();
    return view.InputsForRunningPod(pod, {}, policy).other_owners.size();
  };
  EXPECT_EQ(owners_under("apps"), 2);
  EXPECT_EQ(owners_under("apps.kruise.io"), 0);
}

TEST(ClusterViewTest, TheWidestRestoreCountsWhereverItIsAskedFor) {
  cluster_state::Listing listing;
  apis::ClusterState state;
  const cluster_state::ClusterView view(
      listing, kSystemClock, [&] { return state; }, settings::Defaults());
  const auto restore = [&](v1::Restore of_pod, v1::Restore of_cluster) {
    v1::Pod pod = RunningPod("1/1Gi");
    pod.mutable_meta()->set_restore(of_pod);
    state.restore = of_cluster;
    return view.InputsForRunningPod(pod, {}, std::make_shared<v1::SizingPolicy>()).restore;
  };
  EXPECT_EQ(restore(v1::RESTORE_ORIGINAL, v1::RESTORE_SLEEPERS), v1::RESTORE_ORIGINAL);
  EXPECT_EQ(restore(v1::RESTORE_SLEEPERS, v1::RESTORE_ORIGINAL), v1::RESTORE_ORIGINAL);
  EXPECT_EQ(restore(v1::RESTORE_SLEEPERS, v1::RESTORE_UNSPECIFIED), v1::RESTORE_SLEEPERS);
}

TEST(ClusterViewTest, ACopyOfAHistoryUnderAnotherNameDoesNotShadowIt) {
  cluster_state::Listing listing;
  const cluster_state::ClusterView planning(
      listing, kSystemClock, [] { return apis::ClusterState(); }, settings::Defaults());
  auto policy = std::make_shared<v1::SizingPolicy>();
  *policy->mutable_target() = workloads::Ref("Deployment", "web");
  for (const char* name : {"backup", "deployment-web", "deployment-web-copy"}) {
    v1::UsageSummary history;
    history.mutable_meta()->set_name(name);
    *history.mutable_target() = policy->target();
    listing.Put(apis::kUsageHistory.Id(), history);
  }
  EXPECT_EQ(planning.InputsForWorkload(policy).history->meta().name(), "deployment-web");
}

}  // namespace
}  // namespace snug::test
