#include "libs/savings/node_pools.h"

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "libs/resources/selector.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using testing::SizeIs;

constexpr double kGi = 1 << 30;

class NodePoolsTest : public testing::Test {
 protected:
  // Of 16 cores and 64Gi.
  v1::Node& AddNode(int pods, double cores, double gibibytes) {
    const auto node = std::make_shared<v1::Node>();
    node->mutable_meta()->set_name(absl::StrCat("n", nodes.size()));
    *node->mutable_allocatable() = Amounts("16/64Gi");
    nodes.push_back({node, std::vector(static_cast<size_t>(pods),
                                       savings::PlacedPod{.requests = {cores, gibibytes * kGi}})});
    return *node;
  }
  savings::NodePool Pool() const { return savings::PoolsOf(nodes).at(0); }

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
  for (const size_t at : {0U, 1U})
    nodes[at].pods[1] = {.key = {"shop", "db"}, .why_stays = "it is marked"};
  EXPECT_THAT(Pool().spare, ElementsAre("n2"));
  ASSERT_THAT(Pool().blockers, SizeIs(1));
  EXPECT_EQ(Pool().blockers[0].pod.name, "db");
}

TEST_F(NodePoolsTest, APodMovesOnlyWithinItsPoolAndWhereItMayRun) {
  (*AddNode(1, 1, 1).mutable_meta()->mutable_labels())["karpenter.sh/nodepool"] = "spot";
  (*AddNode(1, 1, 1).mutable_meta()->mutable_labels())["disk"] = "ssd";
  AddNode(1, 2, 2);
  v1::Placement on_ssd;
  *on_ssd.mutable_selector() = Must(ParseSelector("disk=ssd"));
  nodes[1].pods[0].placement = &on_ssd;
  const std::vector<savings::NodePool> pools = savings::PoolsOf(nodes);
  EXPECT_THAT(pools.at(0).spare, ElementsAre("n2"));
  EXPECT_THAT(pools.at(1).spare, IsEmpty());
}

}  // namespace
}  // namespace snug::test
