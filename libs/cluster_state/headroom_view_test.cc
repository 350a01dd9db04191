#include "libs/cluster_state/headroom_view.h"

#include <gmock/gmock.h>

#include "libs/cluster_state/listing.h"
#include "libs/resources/node_usage.h"
#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using workloads::Ref;

class HeadroomViewTest : public testing::Test {
 protected:
  static void Name(v1::ObjectMeta& meta, const std::string& name, const v1::ObjectRef& owner = {}) {
    meta.set_namespace_("shop");
    meta.set_name(name);
    meta.set_uid("uid of " + name);
    if (!owner.name().empty()) *meta.mutable_controller() = owner;
  }

  void PutWorkload(const std::string& kind, const std::string& name,
                   const v1::ObjectRef& owner = {}) {
    v1::Workload workload;
    workload.set_kind(kind);
    Name(*workload.mutable_meta(), name, owner);
    listing.Put(workloads::FindKind("", kind)->Id(), workload);
  }

  v1::Pod PutPod(const std::string& name, const v1::ObjectRef& owner,
                 absl::string_view sizes = "1/-") {
    v1::Pod pod = RunningPod(sizes);
    Name(*pod.mutable_meta(), name, owner);
    pod.mutable_meta()->set_resource_version(absl::StrCat(++version));
    (*pod.mutable_meta()->mutable_labels())["pod-template-hash"] = "new";
    listing.Put(apis::kPod.Id(), pod);
    return pod;
  }

  void PutQuota(absl::string_view hard) {
    v1::ResourceQuota quota;
    Name(*quota.mutable_meta(), "team");
    *quota.mutable_hard() = Sizes(hard);
    listing.Put(apis::kResourceQuota.Id(), quota);
  }

  std::vector<std::string> PodsOf(const std::string& kind, const std::string& name) const {
    std::vector<std::string> names;
    for (const auto& pod : headroom.PodsOf("shop", Ref(kind, name)))
      names.push_back(pod->meta().name());
    return names;
  }

  std::string HeadroomFor(const v1::Pod& pod, bool urgent = true) const {
    return headroom.CeilingsFor({&pod, planner::Trigger::kRunning, urgent}, pod.meta().controller())
        .at(0)
        .most.ToString();
  }

  cluster_state::Listing listing;
  const cluster_state::PolicyView policies{listing, [](const ObjectKey&) {}};
  cluster_state::HeadroomView headroom{listing, kSystemClock, policies, {}};
  int version = 0;
};

TEST_F(HeadroomViewTest, AQuotaKeepsRoomForWhatAnHpaAboveCustomControllersMayAdd) {
  const v1::ObjectRef top = Ref("Cluster", "db", "example.com");
  for (const std::string name : {"a", "b"}) {
    v1::Workload link;
    link.set_group("example.com");
    link.set_kind("PodSet");
    Name(*link.mutable_meta(), name, top);
    listing.Put(apis::kScale.Id(), {"shop", "PodSet.example.com/" + name}, link);
    PutPod(name, workloads::RefOf(link));
  }
  v1::HorizontalScaler hpa;
  Name(*hpa.mutable_meta(), "db");
  *hpa.mutable_target() = top;
  hpa.set_max_replicas(5);
  listing.Put(apis::kHorizontalPodAutoscaler.Id(), hpa);
  PutQuota("10/-");
  EXPECT_EQ(HeadroomFor(PutPod("web-0", Ref("StatefulSet", "web")), /*urgent=*/false), "5");
}

class CustomControllerQuotaTest : public HeadroomViewTest {
 protected:
  CustomControllerQuotaTest() {
    v1::Workload cluster;
    cluster.set_group(db.group());
    cluster.set_kind(db.kind());
    cluster.set_replicas(2);
    Name(*cluster.mutable_meta(), db.name());
    listing.Put(apis::kScale.Id(), {"shop", "Cluster.example.com/db"}, cluster);
    PutQuota("10/-");
  }

  const v1::ObjectRef db = Ref("Cluster", "db", "example.com");
};

TEST_F(CustomControllerQuotaTest, TheFirstPodToComeBackLeavesRoomForTheOthers) {
  v1::Pod pod = RunningPod("3/-");
  Name(*pod.mutable_meta(), "db-0", db);
  EXPECT_EQ(HeadroomFor(pod), "7");
}

TEST_F(CustomControllerQuotaTest, WhatAShrinkOnTrialHasFreedIsNotLent) {
  for (const char* name : {"db-0", "db-1"}) {
    v1::Pod pod = PutPod(name, db);
    *pod.mutable_containers(0)->mutable_original() = Sizes("3/-");
    listing.Put(apis::kPod.Id(), pod);
  }
  const v1::Pod neighbour = PutPod("web-0", Ref("StatefulSet", "web"));
  v1::SizingRecord record;
  Name(*record.mutable_meta(), "cluster-db");
  *record.mutable_target() = db;
  listing.Put(apis::kSizingRecord.Id(), record);
  EXPECT_EQ(HeadroomFor(neighbour), "8");
  record.mutable_canary()->set_pod_uid("uid of db-0");
  listing.Put(apis::kSizingRecord.Id(), record);
  EXPECT_EQ(HeadroomFor(neighbour), "4");
}

TEST_F(HeadroomViewTest, FindsAWorkloadsPodsByEveryWayOfOwningThem) {
  PutWorkload("Deployment", "web");
  PutWorkload("ReplicaSet", "web-old", Ref("Deployment", "web"));
  PutWorkload("ReplicaSet", "adopted", Ref("Deployment", "web"));
  PutWorkload("ReplicaSet", "web-api-1", Ref("Deployment", "web-api"));
  PutWorkload("ReplicaSet", "blue", Ref("Rollout", "canary"));
  for (const std::string set : {"web-old", "adopted", "web-new", "web-api-1", "blue"})
    PutPod("of " + set, Ref("ReplicaSet", set));
  PutPod("namesake", Ref("StatefulSet", "web"));

  EXPECT_THAT(PodsOf("Deployment", "web"), ElementsAre("of adopted", "of web-new", "of web-old"));
  EXPECT_THAT(PodsOf("StatefulSet", "web"), ElementsAre("namesake"));
  EXPECT_THAT(PodsOf("Rollout", "canary"), ElementsAre("of blue"));
  EXPECT_THAT(PodsOf("Deployment", "we"), IsEmpty());
}

TEST_F(HeadroomViewTest, ANamesakesPodsAreNotTheBuiltInWorkloads) {
  PutQuota("10/-");
  PutWorkload("StatefulSet", "db");
  const v1::ObjectRef kruise = Ref("StatefulSet", "db", "apps.kruise.io");
  const v1::Pod pod = PutPod("ours", Ref(workloads::kStatefulSet, "db"));
  PutPod("theirs", kruise, "3/-");
  EXPECT_THAT(PodsOf("StatefulSet", "db"), ElementsAre("ours"));
  ASSERT_EQ(headroom.PodsOf("shop", kruise).size(), 1);
  EXPECT_EQ(headroom.PodsOf("shop", kruise).front()->meta().name(), "theirs");
  // As a sibling, the other pod would get half of the quota.
  EXPECT_EQ(HeadroomFor(pod, /*urgent=*/false), "7");
}

TEST_F(HeadroomViewTest, TheHeadroomUnderAQuotaFollowsTheOtherPods) {
  PutQuota("12/-");
  const v1::Pod pod = PutPod("web-0", Ref("StatefulSet", "web"));
  PutPod("db-0", Ref("StatefulSet", "db"), "2/-");
  EXPECT_EQ(HeadroomFor(pod), "10");

  PutPod("web-1", Ref("StatefulSet", "web"), "3/-");
  v1::Pod other = PutPod("db-0", Ref("StatefulSet", "db"), "4/-");
  EXPECT_EQ(HeadroomFor(pod), "5");
  EXPECT_EQ(HeadroomFor(pod, /*urgent=*/false), "4");

  other.set_phase(v1::POD_PHASE_FINISHED);
  listing.Put(apis::kPod.Id(), other);
  EXPECT_EQ(HeadroomFor(pod), "9");
  listing.Clear(apis::kPod.Id());
  EXPECT_EQ(HeadroomFor(pod), "12");
}

TEST_F(HeadroomViewTest, AWorkloadsShareCountsThePodsOfEachOfItsControllers) {
  PutQuota("20/-");
  PutWorkload("Deployment", "web");
  for (const std::string set : {"web-1", "web-2"})
    PutWorkload("ReplicaSet", set, Ref("Deployment", "web"));
  PutWorkload("ReplicaSet", "web-api-1", Ref("Deployment", "web-api"));
  const v1::Pod pod = PutPod("a", Ref("ReplicaSet", "web-1"));
  PutPod("b", Ref("ReplicaSet", "web-1"));
  PutPod("c", Ref("ReplicaSet", "web-2"));
  PutPod("d", Ref("ReplicaSet", "web-api-1"), "2/-");
  const auto share = [&] {
    return headroom.CeilingsFor({&pod, planner::Trigger::kRunning, false}, Ref("Deployment", "web"))
        .at(0)
        .most.ToString();
  };
  EXPECT_EQ(share(), "6");
  // A VPA on its ReplicaSet leaves the others as much.
  EXPECT_EQ(HeadroomFor(pod, /*urgent=*/false), "6");
  PutPod("c", Ref("ReplicaSet", "web-api-1"), "2/-");
  EXPECT_EQ(share(), "8");
}

TEST_F(HeadroomViewTest, AKeptListFollowsItsNamespace) {
  const cluster_state::CachedKind<v1::Pod> pods(listing, apis::kPod.Id(),
                                                cluster_state::Coverage::kServedNamespaces);
  EXPECT_THAT(pods.In("shop"), IsEmpty());
  for (const size_t count : {1U, 2U}) {
    PutPod(absl::StrCat(count), {});
    EXPECT_EQ(pods.In("shop").size(), count);
  }
  listing.Clear(apis::kPod.Id());
  EXPECT_THAT(pods.In("shop"), IsEmpty());
}

TEST_F(HeadroomViewTest, APlannedSizeCountsUntilThePodsNextVersionOrItsRelease) {
  PutQuota("12/-");
  const v1::Pod pod = PutPod("web-0", Ref("StatefulSet", "web"));
  for (const std::string workload : {"web", "db"}) {
    v1::Pod planned = PutPod("other", Ref("StatefulSet", workload));
    *planned.mutable_containers(0)->mutable_resources() = Sizes("5/-");
    headroom.Reserve(planned);
    EXPECT_EQ(HeadroomFor(pod), "7");
    headroom.Release(KeyOf(planned.meta()));
    EXPECT_EQ(HeadroomFor(pod), "11");
    headroom.Reserve(planned);
    PutPod("other", Ref("StatefulSet", workload), "2/-");
    EXPECT_EQ(HeadroomFor(pod), "10");
  }
}

TEST_F(HeadroomViewTest, AResizeWithoutAnAnswerMayBeTriedAgainAndKeepsItsRoom) {
  PutQuota("12/-");
  const v1::Pod pod = PutPod("web-0", Ref("StatefulSet", "web"));
  v1::Pod planned = PutPod("db-0", Ref("StatefulSet", "db"));
  const ObjectKey key = KeyOf(planned.meta());
  *planned.mutable_containers(0)->mutable_resources() = Sizes("5/-");
  headroom.Reserve(planned);
  EXPECT_TRUE(headroom.IsReserved(planned));
  headroom.ReleaseUnanswered(key);
  EXPECT_FALSE(headroom.IsReserved(planned));

  // A smaller second try meets a conflict, as it would if the first had happened.
  headroom.Release(key);
  *planned.mutable_containers(0)->mutable_resources() = Sizes("3/-");
  headroom.Reserve(planned);
  EXPECT_TRUE(headroom.IsReserved(planned));
  headroom.Release(key);
  EXPECT_EQ(HeadroomFor(pod), "7");

  planned = PutPod("db-0", Ref("StatefulSet", "db"), "2/-");
  EXPECT_EQ(HeadroomFor(pod), "10");
  *planned.mutable_containers(0)->mutable_resources() = Sizes("3/-");
  headroom.Reserve(planned);
  EXPECT_EQ(HeadroomFor(pod), "9");
  headroom.Release(key);
  EXPECT_EQ(HeadroomFor(pod), "10");
}

TEST_F(HeadroomViewTest, SeesANodeThatChanges) {
  const v1::Pod pod = PutPod("web-0", Ref("StatefulSet", "web"));
  v1::Node node;
  node.mutable_meta()->set_name("a");
  v1::Pod unplaced = pod;
  unplaced.clear_node_name();
  for (const std::string cores : {"4", "8"}) {
    *node.mutable_allocatable() = Amounts(cores + "/-");
    listing.Put(apis::kNode.Id(), node);
    EXPECT_EQ(HeadroomFor(unplaced), cores);
  }
}

// Two namespaces on a node of 8 CPUs.
class SharedNodeTest : public HeadroomViewTest {
 protected:
  SharedNodeTest() {
    v1::Node node;
    node.mutable_meta()->set_name("a");
    *node.mutable_allocatable() = Amounts("8/-");
    listing.Put(apis::kNode.Id(), node);
    Place(ours, "shop", {});
    Place(theirs, "tenant", {});
  }

  void Place(v1::Pod& pod, const std::string& ns, const v1::ObjectRef& owner) {
    Name(*pod.mutable_meta(), "app", owner);
    pod.mutable_meta()->set_namespace_(ns);
    pod.set_node_name("a");
    ledger.Put(pod);
    listing.Put(apis::kNodeUsage.Id(), ledger.UsageOf("a").value());
  }

  static v1::Pod Grown(v1::Pod pod, absl::string_view sizes) {
    *pod.mutable_containers(0)->mutable_resources() = Sizes(sizes);
    return pod;
  }

  std::string LeftForOurs() const { return Show(headroom.nodes().RoomFor(ours).value().left); }

  NodeLedger ledger;
  v1::Pod ours = RunningPod("1/-");
  v1::Pod theirs = RunningPod("1/-");
};

TEST_F(SharedNodeTest, ADaemonSetTakesOnlyWhatItsPodHoldsAndNoneOfItsOwn) {
  v1::Pod daemon = RunningPod("100/-");
  Name(*daemon.mutable_meta(), "pending", Ref("DaemonSet", "agent"));
  daemon.clear_node_name();
  ledger.Put(daemon);
  Place(theirs, "tenant", {});
  EXPECT_EQ(HeadroomFor(ours), "8");

  daemon = Grown(daemon, "2/-");
  Place(daemon, "agents", Ref("DaemonSet", "agent"));
  EXPECT_EQ(HeadroomFor(ours), "6");
  EXPECT_EQ(HeadroomFor(RunningPod("1/-")), "6");
  EXPECT_EQ(HeadroomFor(daemon), "8");
}

TEST_F(SharedNodeTest, OnlyOneOfTwoPodsGetsTheLastOfTheRoom) {
  EXPECT_TRUE(headroom.ReserveIfFree(Grown(theirs, "6/-")));
  EXPECT_FALSE(headroom.ReserveIfFree(Grown(ours, "6/-")));
  EXPECT_TRUE(headroom.ReserveIfFree(Grown(ours, "2/-")));
}

TEST_F(SharedNodeTest, AResizeThatIsRefusedHoldsNoRoom) {
  headroom.Reserve(Grown(theirs, "7/-"));
  headroom.Release(KeyOf(theirs.meta()));
  EXPECT_THAT(LeftForOurs(), testing::StartsWith("1/"));
  headroom.Reserve(Grown(theirs, "7/-"));
  headroom.Cancel(theirs);
  EXPECT_THAT(LeftForOurs(), testing::StartsWith("7/"));
}

}  // namespace
}  // namespace snug::test
