#include "libs/cluster_state/policy_view.h"

#include <absl/strings/substitute.h>
#include <gmock/gmock.h>

#include "libs/apis/workload.h"
#include "libs/cluster_state/listing.h"
#include "libs/cluster_state/pod_namers.h"
#include "libs/resources/selector.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"
#include "libs/workloads/stored_names.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using workloads::Ref;

v1::ObjectRef ReplicaSet() { return Ref(workloads::kReplicaSet, "web-7d4b"); }
v1::ObjectRef Deployment() { return Ref(workloads::kDeployment, "web"); }
v1::ObjectRef Owner() { return Ref("App", "store", "example.com"); }
v1::ObjectRef FurtherUp() { return Ref("Fleet", "all", "example.com"); }

// The pod's chain is a ReplicaSet, a Deployment and a custom owner.
class PolicyViewTest : public testing::Test {
 protected:
  PolicyViewTest() {
    *pod.mutable_meta()->mutable_controller() = ReplicaSet();
    (*pod.mutable_meta()->mutable_labels())["app"] = "web";
    (*pod.mutable_meta()->mutable_labels())["pod-template-hash"] = "7d4b";
    listing.Put(apis::kPod.Id(), pod);
    AddWorkload(ReplicaSet(), Deployment());
    AddWorkload(Deployment(), Owner());
  }

  void AddWorkload(const v1::ObjectRef& ref, const std::optional<v1::ObjectRef>& owner) {
    v1::Workload workload;
    workload.mutable_meta()->set_namespace_("shop");
    workload.mutable_meta()->set_name(ref.name());
    if (owner) *workload.mutable_meta()->mutable_controller() = *owner;
    listing.Put(workloads::FindKind(ref)->Id(), workload);
  }
  // Without a selector, it is one that could not be read.
  void AddScale(const v1::ObjectRef& ref, absl::string_view selector) {
    v1::Workload scale;
    scale.set_group(ref.group());
    if (selector.empty()) {
      scale.mutable_meta()->set_problem("forbidden");
    } else {
      *scale.mutable_selector() = Must(ParseSelector(selector));
    }
    listing.Put(apis::kScale.Id(), {"shop", workloads::ScaleName(ref)}, scale);
  }
  void AddHpa(const std::string& name, const v1::ObjectRef& target, bool on_cpu = true) {
    constexpr absl::string_view kHpa =
        R"({"metadata": {"namespace": "shop", "name": "$0"}, "spec": {
      "scaleTargetRef": {"apiVersion": "$1/v1", "kind": "$2", "name": "$3"},
      "metrics": [{"$4": {"name": "cpu", "target": {"averageUtilization": 50}}}]}})";
    const JsonDocument hpa = Parsed(absl::Substitute(kHpa, name, target.group(), target.kind(),
                                                     target.name(), on_cpu ? "resource" : "pods"));
    listing.Put(apis::kHorizontalPodAutoscaler.Id(),
                Must(apis::HorizontalScalerFromJson(hpa.root())));
  }
  void RemoveHpa(const std::string& name) {
    listing.Erase(apis::kHorizontalPodAutoscaler.Id(), {"shop", name});
  }

  std::vector<std::string> Hpas() const {
    std::vector<std::string> names;
    for (const auto& hpa : view.HpasOf(pod.meta())) names.push_back(hpa->meta().name());
    return names;
  }
  // Whether the changes since the last call have the scaler plan the pod again.
  bool TakeReplanned() {
    bool replanned = false;
    for (const std::string& name : std::exchange(changed, {}))
      replanned |= name.empty() || !view.PodsNear({"shop", name}, pods).empty();
    return replanned;
  }

  v1::Pod pod = RunningPod("1/1Gi");
  std::vector<std::string> changed;
  cluster_state::Listing listing;
  const cluster_state::Objects<v1::Pod> pods{listing.Add<v1::Pod>(apis::kPod.Id())};
  const cluster_state::PolicyView view{
      listing, [this](const ObjectKey& key) { changed.push_back(key.name); }};
};

TEST_F(PolicyViewTest, AnHpaCountsOnEachLinkAndThePodIsPlannedWhenItComesMovesOrGoes) {
  AddScale(Owner(), "app=other");
  AddScale(FurtherUp(), "app=web");
  const v1::ObjectRef elsewhere = Ref(workloads::kDeployment, "api");
  for (const v1::ObjectRef& link : {ReplicaSet(), Deployment(), Owner(), FurtherUp()}) {
    SCOPED_TRACE(link.kind());
    const auto expect_change = [&](bool counts) {
      EXPECT_TRUE(TakeReplanned());
      EXPECT_EQ(Hpas().size(), counts ? 1 : 0);
    };
    changed.clear();
    AddHpa("hpa", link);
    expect_change(true);
    AddHpa("hpa", elsewhere);
    expect_change(false);
    AddHpa("hpa", link);
    expect_change(true);
    RemoveHpa("hpa");
    expect_change(false);
  }
}

TEST_F(PolicyViewTest, AnHpaCountsOnTheCustomOwnerOfAStatefulSetOrOfThePod) {
  AddScale(Owner(), "app=web");
  AddHpa("hpa", Owner());
  const v1::ObjectRef stateful_set = Ref(workloads::kStatefulSet, "db");
  AddWorkload(stateful_set, Owner());
  for (const v1::ObjectRef& controller : {stateful_set, Owner()}) {
    *pod.mutable_meta()->mutable_controller() = controller;
    EXPECT_THAT(Hpas(), ElementsAre("hpa"));
  }
}

TEST_F(PolicyViewTest, AReplicaSetThatIsTooNewToBeKnownHidesNoHpa) {
  listing.Clear(workloads::kReplicaSet.Id());
  AddScale(Owner(), "app=other");
  AddHpa("a", Owner());
  AddHpa("b", Deployment());
  AddHpa("c", ReplicaSet());
  EXPECT_THAT(Hpas(), ElementsAre("a", "b", "c"));
}

TEST_F(PolicyViewTest, AnHpaOfAnotherWorkloadNeitherCountsNorHasThePodPlanned) {
  changed.clear();
  AddHpa("api", Ref(workloads::kDeployment, "api"));
  AddHpa("queue", FurtherUp(), /*on_cpu=*/false);
  EXPECT_FALSE(TakeReplanned());
  const v1::ObjectRef twin = Ref("App", "store", "example.org");
  AddScale(twin, "app=other");
  AddHpa("twin", twin);
  AddHpa("kind", Ref(workloads::kStatefulSet, "web"));
  EXPECT_THAT(Hpas(), IsEmpty());
}

TEST_F(PolicyViewTest, AnUnreadTargetCountsOnlyWhereTheChainEndsInACustomOwner) {
  AddHpa("hpa", FurtherUp());
  EXPECT_THAT(Hpas(), ElementsAre("hpa"));
  AddScale(FurtherUp(), "");
  EXPECT_THAT(Hpas(), ElementsAre("hpa"));
  changed.clear();
  AddScale(FurtherUp(), "app=other");
  EXPECT_TRUE(TakeReplanned());
  EXPECT_THAT(Hpas(), IsEmpty());

  AddWorkload(Deployment(), std::nullopt);
  AddScale(FurtherUp(), "");
  EXPECT_THAT(Hpas(), IsEmpty());
  AddScale(FurtherUp(), "app=web");
  EXPECT_THAT(Hpas(), ElementsAre("hpa"));
}

TEST_F(PolicyViewTest, AnHpaAndAVpaReachThePodThroughSeveralCustomOwners) {
  const auto add = [&](const v1::ObjectRef& ref, const v1::ObjectRef* owner) {
    v1::Workload link;
    link.set_group(ref.group());
    link.set_kind(ref.kind());
    link.mutable_meta()->set_name(ref.name());
    if (owner != nullptr) *link.mutable_meta()->mutable_controller() = *owner;
    listing.Put(apis::kScale.Id(), {"shop", workloads::ScaleName(ref)}, link);
  };
  const v1::ObjectRef top = FurtherUp();
  const v1::ObjectRef other = Ref("App", "other", "example.com");
  add(Owner(), &top);
  add(other, nullptr);
  AddHpa("top", top);
  AddHpa("other", other);
  changed.clear();
  add(top, nullptr);
  EXPECT_TRUE(TakeReplanned());
  EXPECT_THAT(Hpas(), ElementsAre("top"));
  EXPECT_THAT(view.PodsOf("shop", top, pods), testing::SizeIs(1));
  EXPECT_THAT(view.PodsOf("shop", other, pods), IsEmpty());
  const size_t built_in = view.AllWorkloadsIn("shop").size();
  EXPECT_EQ(PodNamersFor(view, "shop", top).size(), built_in + 1);
  EXPECT_EQ(PodNamersFor(view, "shop", Owner()).size(), built_in);
}

TEST_F(PolicyViewTest, OwnersThatFormACycleEndTheSearch) {
  AddWorkload(Deployment(), ReplicaSet());
  AddHpa("hpa", Deployment());
  EXPECT_THAT(Hpas(), ElementsAre("hpa"));
}

TEST_F(PolicyViewTest, TwinsHaveAScaleEachAndAPauseFromAnOlderWatcherIsSeen) {
  const v1::ObjectRef twin = Ref("App", "store", "example.org");
  const workloads::WorkloadLookup lookup = view.WorkloadsIn("shop");
  v1::Workload paused;
  paused.mutable_meta()->set_paused(true);
  listing.Put(apis::kScale.Id(), {"shop", "App/store"}, paused);
  EXPECT_TRUE(lookup(Owner())->meta().paused());

  paused.set_group(Owner().group());
  listing.Put(apis::kScale.Id(), {"shop", "App/store"}, paused);
  EXPECT_TRUE(lookup(Owner())->meta().paused());
  EXPECT_EQ(lookup(twin), nullptr);
  AddScale(twin, "app=other");
  EXPECT_FALSE(lookup(twin)->meta().paused());
}

}  // namespace
}  // namespace snug::test
