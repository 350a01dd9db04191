#include "libs/savings/node_pools.h"

#include <deque>

#include <absl/strings/str_cat.h>
#include <absl/strings/substitute.h>
#include <gmock/gmock.h>

#include "libs/apis/pod.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::SizeIs;

constexpr double kGi = 1 << 30;
constexpr const char* kHost = "kubernetes.io/hostname";

class NodePoolsTest : public testing::Test {
 protected:
  // Of 16 cores and 64Gi.
  v1::Node& AddNode(int count, double cores, double gibibytes) {
    const auto node = std::make_shared<v1::Node>();
    node->mutable_meta()->set_name(absl::StrCat("n", nodes.size()));
    Label(*node, kHost, node->meta().name());
    *node->mutable_allocatable() = Amounts("16/64Gi");
    nodes.push_back({node, std::vector(static_cast<size_t>(count),
                                       savings::PlacedPod{.requests = {cores, gibibytes * kGi}})});
    return *node;
  }
  static void Label(v1::Node& node, const std::string& key, const std::string& value) {
    (*node.mutable_meta()->mutable_labels())[key] = value;
  }
  // To the last node, with one core and the label "app". `spec` has more members of its spec.
  savings::PlacedPod& AddPod(const std::string& app, const std::string& spec = "",
                             const std::string& ns = "shop") {
    const JsonDocument pod = Parsed(absl::Substitute(
        R"({"metadata": {"namespace": "$0", "name": "$1-$2", "labels": {"app": "$1"}},
            "spec": {$3 "nodeName": "$4", "containers": [{"name": "app"}]}})",
        ns, app, pods.size(), spec.empty() ? "" : spec + ",", nodes.back().node->meta().name()));
    const v1::Pod& read = pods.emplace_back(Must(apis::PodFromJson(pod.root())));
    v1::SurveyedPod& own = names.emplace_back();
    own.set_name(read.meta().name());
    own.set_node_name(read.node_name());
    return nodes.back().pods.emplace_back(
        savings::PlacedPod{.pod = &read,
                           .own = &own,
                           .needs = &needs.emplace_back(savings::NeedsOf(read)),
                           .requests = {1, kGi}});
  }
  static std::string Term(const std::string& kind, const std::string& app, const std::string& key,
                          const std::string& more = "") {
    return absl::Substitute(R"("affinity": {"$0": {"requiredDuringSchedulingIgnoredDuringExecution":
        [{$3 "topologyKey": "$2", "labelSelector": {"matchLabels": {"app": "$1"}}}]}})",
                            kind, app, key, more);
  }
  static std::string Spread(const std::string& key, const std::string& more = "") {
    return absl::Substitute(R"("topologySpreadConstraints": [{$1 "topologyKey": "$0", "maxSkew": 1,
        "whenUnsatisfiable": "DoNotSchedule", "labelSelector": {}, "matchLabelKeys": ["app"]}])",
                            key, more);
  }
  // One such pod on each of that many new nodes.
  void AddReplicas(int count, const std::string& spec) {
    for (int i = 0; i < count; ++i) {
      Label(AddNode(0, 0, 0), "zone", i % 2 == 0 ? "a" : "b");
      AddPod("web", spec);
    }
  }
  std::string FirstWhy() const { return Pool().blockers.at(0).why; }
  savings::NodePool Pool() const { return savings::PoolsOf(nodes).at(0); }

  std::deque<v1::Pod> pods;
  std::deque<v1::SurveyedPod> names;
  std::deque<savings::PodNeeds> needs;
  std::vector<savings::LoadedNode> nodes;
};

TEST_F(NodePoolsTest, FreedCoresFreeNoNodeThatMemoryNeeds) {
  for (int i = 0; i < 10; ++i) AddNode(25, 0.28, 2);
  EXPECT_EQ(Pool().name, "16cpu-64gi");
  EXPECT_EQ(Pool().binding, "memory");
  EXPECT_THAT(Pool().spare, SizeIs(2));
  EXPECT_EQ(Pool().spare_allocatable.cores, 32);
}

TEST_F(NodePoolsTest, RoomThatNoPodFitsIntoFreesNothing) {
  for (int i = 0; i < 4; ++i) AddNode(1, 9, 1);
  EXPECT_EQ(Pool().binding, "cpu");
  EXPECT_THAT(Pool().spare, IsEmpty());
}

TEST_F(NodePoolsTest, ADaemonGoesWithItsNodeAndAPodThatMustStayBlocksIt) {
  for (int i = 0; i < 3; ++i) {
    AddNode(2, 1, 1);
    nodes.back().pods[0] = {.requests = {10, 1}, .is_daemon = true, .why_stays = "it has a volume"};
  }
  EXPECT_THAT(Pool().spare, SizeIs(2));
  v1::SurveyedPod db;
  db.set_name("db");
  for (const size_t at : {0U, 1U}) nodes[at].pods[1] = {.own = &db, .why_stays = "it is marked"};
  EXPECT_THAT(Pool().spare, ElementsAre("n2"));
  ASSERT_THAT(Pool().blockers, SizeIs(1));
  EXPECT_EQ(Pool().blockers[0].pod.name, "db");
}

TEST_F(NodePoolsTest, APodMovesOnlyWithinItsPoolAndWhereItMayRun) {
  Label(AddNode(1, 1, 1), "karpenter.sh/nodepool", "spot");
  Label(AddNode(0, 0, 0), "disk", "ssd");
  AddPod("db", R"("nodeSelector": {"disk": "ssd"})");
  AddNode(1, 2, 2);
  const std::vector<savings::NodePool> pools = savings::PoolsOf(nodes);
  EXPECT_THAT(pools.at(0).spare, ElementsAre("n2"));
  EXPECT_THAT(pools.at(1).spare, IsEmpty());
}

TEST_F(NodePoolsTest, AntiAffinityKeepsANodeForEachReplicaAndIsNamed) {
  AddReplicas(3, Term("podAntiAffinity", "web", kHost));
  AddNode(1, 2, 2);
  EXPECT_THAT(Pool().spare, SizeIs(1));
  EXPECT_THAT(Pool().blocked, SizeIs(2));
  EXPECT_THAT(FirstWhy(), HasSubstr("pod anti-affinity"));
}

TEST_F(NodePoolsTest, AntiAffinityWorksBothWaysAndOnlyInItsNamespaces) {
  for (const auto& [more, spare] :
       {std::pair("", 1U), std::pair(R"("namespaces": ["other"],)", 0U),
        std::pair(R"("namespaceSelector": {},)", 0U),
        std::pair(R"("namespaceSelector": {"matchLabels": {"team": "a"}},)", 1U)}) {
    nodes.clear();
    AddNode(0, 0, 0);
    AddPod("db", Term("podAntiAffinity", "batch", kHost, more)).why_stays = "it is marked";
    AddNode(0, 0, 0);
    AddPod("batch", "", "other");
    EXPECT_THAT(Pool().spare, SizeIs(spare)) << more;
  }
}

TEST_F(NodePoolsTest, APodWithAffinityMovesOnlyToItsPartnersDomain) {
  for (const char* zone : {"a", "b"}) {
    nodes.clear();
    Label(AddNode(0, 0, 0), "zone", zone);
    AddPod("other").why_stays = "it is marked";
    Label(AddNode(0, 0, 0), "zone", "a");
    AddPod("web", Term("podAffinity", "db", "zone"));
    v1::Node& elsewhere = AddNode(0, 0, 0);
    Label(elsewhere, "zone", "a");
    Label(elsewhere, "karpenter.sh/nodepool", "data");
    AddPod("db");
    EXPECT_THAT(Pool().spare, SizeIs(zone == std::string("a") ? 1 : 0)) << zone;
  }
}

TEST_F(NodePoolsTest, PodsThatKeepTogetherMoveTogether) {
  AddNode(1, 4, 4);
  nodes[0].why_stays = "the node is marked";
  AddNode(0, 0, 0);
  for (int i = 0; i < 2; ++i) AddPod("web", Term("podAffinity", "web", kHost));
  EXPECT_THAT(Pool().spare, ElementsAre("n1"));
}

TEST_F(NodePoolsTest, ASpreadCountsTheDomainsThatAreLeft) {
  AddReplicas(4, Spread(kHost));
  EXPECT_THAT(Pool().spare, SizeIs(3));
  nodes.clear();
  AddReplicas(4, Spread(kHost, R"("minDomains": 3,)"));
  EXPECT_THAT(Pool().spare, SizeIs(1));
}

TEST_F(NodePoolsTest, ASpreadOverZonesKeepsANodeInEach) {
  AddReplicas(4, Spread("zone"));
  EXPECT_THAT(Pool().spare, SizeIs(2));
  EXPECT_THAT(FirstWhy(), HasSubstr("its topology spread"));
}

TEST_F(NodePoolsTest, ANodeThatTakesNoPodStillCountsForASpreadUnlessTaintsAreHonoured) {
  for (const auto& [more, spare] :
       {std::pair("", 0U), std::pair(R"("nodeTaintsPolicy": "Honor",)", 2U)}) {
    nodes.clear();
    AddReplicas(3, Spread(kHost, more));
    v1::Node& control_plane = AddNode(0, 0, 0);
    Label(control_plane, "node-role.kubernetes.io/control-plane", "");
    control_plane.add_taints()->set_key("node-role.kubernetes.io/control-plane");
    EXPECT_THAT(Pool().spare, SizeIs(spare)) << more;
  }
}

TEST_F(NodePoolsTest, APodNeedsItsGpusAndItsHostPorts) {
  for (int i = 0; i < 4; ++i) {
    (*AddNode(0, 0, 0).mutable_allocatable())["nvidia.com/gpu"] = ToProto(Q("2"));
    AddPod("train").other_requests["nvidia.com/gpu"] = Q("1");
  }
  EXPECT_THAT(Pool().spare, SizeIs(2));
  EXPECT_THAT(FirstWhy(), HasSubstr("its request for nvidia.com/gpu"));
  nodes.clear();
  AddReplicas(2, R"("initContainers": [{"name": "proxy", "restartPolicy": "Always",
                                        "ports": [{"hostPort": 443}]}])");
  EXPECT_THAT(Pool().spare, IsEmpty());
  EXPECT_THAT(FirstWhy(), HasSubstr("its host port TCP/443"));
}

TEST_F(NodePoolsTest, APodStaysInTheZoneOfItsVolume) {
  constexpr const char* kByAffinity = R"({"spec": {"nodeAffinity": {"required": {
      "nodeSelectorTerms": [{"matchExpressions": [
        {"key": "topology.kubernetes.io/zone", "operator": "In", "values": ["$0"]}]}]}}}})";
  constexpr const char* kByLabel =
      R"({"metadata": {"labels": {"failure-domain.beta.kubernetes.io/zone": "$0__z"}}})";
  constexpr const char* kByRegion =
      R"({"metadata": {"labels": {"topology.kubernetes.io/region": "$0"}}})";
  for (const auto& [volume, key] : {std::pair(kByAffinity, "topology.kubernetes.io/zone"),
                                    std::pair(kByLabel, "topology.kubernetes.io/zone"),
                                    std::pair(kByLabel, "failure-domain.beta.kubernetes.io/zone"),
                                    std::pair(kByRegion, "topology.kubernetes.io/region")}) {
    nodes.clear();
    std::deque<savings::VolumeReach> reaches;
    for (const char* zone : {"a", "a", "b", "c"}) {
      Label(AddNode(0, 0, 0), key, zone);
      AddPod("db").volumes = {
          &reaches.emplace_back(Parsed(absl::Substitute(absl::string_view(volume), zone)).root())};
    }
    EXPECT_THAT(Pool().spare, SizeIs(1)) << key;
    EXPECT_THAT(FirstWhy(), HasSubstr("its volume"));
  }
}

TEST_F(NodePoolsTest, ANodeThatIsMarkedToStayIsBlockedEvenWhenEmpty) {
  AddNode(0, 0, 0);
  nodes[0].why_stays = "the node is marked";
  EXPECT_THAT(Pool().spare, IsEmpty());
  EXPECT_THAT(Pool().blocked, ElementsAre("n0"));
}

TEST_F(NodePoolsTest, APodThatMovesNeedsRoomForItselfAndForItsReplacement) {
  for (const auto& [cores, replacement, spare] :
       {std::tuple(1, 1, 3U), std::tuple(1, 7, 2U), std::tuple(1, 16, 0U), std::tuple(9, 1, 0U)}) {
    nodes.clear();
    for (int i = 0; i < 4; ++i) {
      AddNode(1, cores, 1);
      nodes.back().pods[0].replacement.cores = replacement;
    }
    EXPECT_THAT(Pool().spare, SizeIs(spare)) << cores << " " << replacement;
  }
}

TEST_F(NodePoolsTest, SeveralTermsOfAffinityNeedOnePodThatMatchesThemAll) {
  AddNode(0, 0, 0);
  for (const char* app : {"db", "cache"}) AddPod(app).why_stays = "it is marked";
  AddNode(0, 0, 0);
  AddPod("web", R"("affinity": {"podAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
      {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "db"}}},
      {"topologyKey": "kubernetes.io/hostname", "labelSelector": {"matchLabels": {"app": "cache"}}}]}})");
  EXPECT_THAT(Pool().spare, IsEmpty());
  EXPECT_THAT(FirstWhy(), HasSubstr("its pod affinity"));
}

TEST_F(NodePoolsTest, APodFollowsASmallerPartnerOffItsNode) {
  AddNode(1, 4, 4);
  nodes[0].why_stays = "the node is marked";
  AddNode(0, 0, 0);
  AddPod("web", Term("podAffinity", "cache", kHost)).requests.cores = 2;
  AddPod("cache");
  EXPECT_THAT(Pool().spare, ElementsAre("n1"));
}

TEST_F(NodePoolsTest, AHostPortClashesOnlyOnOneAddress) {
  for (const auto& [other, spare] :
       {std::pair("10.0.0.2", 1U), std::pair("10.0.0.1", 0U), std::pair("0.0.0.0", 0U)}) {
    nodes.clear();
    for (const char* ip : {"10.0.0.1", other}) {
      AddReplicas(
          1, absl::Substitute(R"("initContainers": [{"name": "proxy", "restartPolicy": "Always",
          "ports": [{"hostPort": 443, "hostIP": "$0"}]}])",
                              ip));
    }
    EXPECT_THAT(Pool().spare, SizeIs(spare)) << other;
  }
}

TEST_F(NodePoolsTest, ACordonedNodeHasNoRoomAndSoBlamesNoPod) {
  AddNode(1, 10, 1).add_taints()->set_key("node.kubernetes.io/unschedulable");
  nodes[0].pods[0].replacement.cores = 16;
  AddReplicas(1, "");
  EXPECT_THAT(Pool().spare, IsEmpty());
  EXPECT_THAT(Pool().blockers, IsEmpty());
}

TEST_F(NodePoolsTest, APoolsOwnTaintWithThePrefixOfKubernetesClosesNoNode) {
  AddNode(1, 10, 1).add_taints()->set_key("node.kubernetes.io/lifecycle");
  nodes[0].pods[0].replacement.cores = 16;
  AddReplicas(1,
              R"("tolerations": [{"key": "node.kubernetes.io/lifecycle", "operator": "Exists"}])");
  EXPECT_THAT(Pool().spare, SizeIs(1));
}

TEST_F(NodePoolsTest, ABlockerThatWouldComeFromAnotherNodeSaysSo) {
  AddNode(1, 4, 4);
  for (const double cores : {1, 2}) {
    AddNode(0, 0, 0);
    AddPod("web", Term("podAntiAffinity", "web", kHost)).requests.cores = cores;
  }
  AddNode(1, 16, 1);
  nodes[2].pods.push_back({.requests = {9, 1}, .is_daemon = true});
  nodes[2].pods.push_back({.requests = {0, 1}, .replacement = {16, 1}});
  ASSERT_THAT(Pool().blockers, SizeIs(1));
  EXPECT_EQ(Pool().blockers[0].node, "n0");
  EXPECT_THAT(FirstWhy(), HasSubstr("once it has moved here from n1, the nodes that have room"));
}

}  // namespace
}  // namespace snug::test
