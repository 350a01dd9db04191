#include "tools/sandbox/demo_nodes.h"

#include <absl/strings/str_cat.h>
#include <gtest/gtest.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

TEST(NodeAdderTest, PodsThatAreMadeInTwoSecondsGetTheirNodesAtOnce) {
  v1::Node node;
  *node.mutable_allocatable() = Amounts("16/64Gi");
  PodList pods;
  for (int i = 0; i < 4; ++i) {
    const auto pod = std::make_shared<v1::Pod>();
    pod->set_phase(v1::POD_PHASE_PENDING);
    pod->mutable_meta()->set_uid(absl::StrCat(i));
    pod->mutable_meta()->set_created_unix_seconds(absl::ToUnixSeconds(kNow) + (i == 0 ? 0 : 1));
    *pod->add_containers()->mutable_resources()->mutable_requests() = Amounts("7/1Gi");
    pods.push_back(pod);
  }
  sandbox::NodeAdder adder;
  EXPECT_EQ(adder.NodesWanted(pods, node, kNow + absl::Seconds(3)), 0);
  EXPECT_EQ(adder.NodesWanted(pods, node, kNow + absl::Seconds(4)), 2);
}

}  // namespace
}  // namespace snug::test
