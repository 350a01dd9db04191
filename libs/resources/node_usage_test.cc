#include "libs/resources/node_usage.h"

#include <string>
#include <vector>

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

std::string Describe(const v1::PodOnNode& share) {
  return absl::StrCat(share.namespace_(), "/", share.name(), " ", share.cpu_millicores(), "m/",
                      share.memory_bytes() >> 20, "Mi", share.ending() ? " ending" : "");
}

v1::Pod PodOn(const std::string& node, const ObjectKey& key, absl::string_view sizes = "1/1Gi") {
  v1::Pod pod;
  pod.mutable_meta()->set_namespace_(key.ns);
  pod.mutable_meta()->set_name(key.name);
  pod.set_node_name(node);
  AddContainer(pod, "app", sizes);
  return pod;
}

std::vector<std::string> Listed(const NodeLedger& ledger, const std::string& node) {
  const v1::NodeUsage usage = ledger.UsageOf(node).value_or(v1::NodeUsage());
  std::vector<std::string> pods;
  for (const v1::PodOnNode& share : usage.pods()) pods.push_back(Describe(share));
  return pods;
}

TEST(ShareOfTest, ARefusedResizeCountsAtWhatIsAllocated) {
  v1::Pod pod = PodOn("a", {"shop", "web"}, "3/256Mi");
  *pod.mutable_overhead() = Amounts("100m/-");
  v1::Container& app = *pod.mutable_containers(0);
  *app.mutable_allocated() = Amounts("1/1Gi");
  *app.mutable_in_force() = Sizes("1/1Gi");
  EXPECT_EQ(Describe(ShareOf(pod)), "shop/web 3100m/1024Mi");
  pod.set_resize_deferred_unix_seconds(1);
  EXPECT_EQ(Describe(ShareOf(pod)), "shop/web 1100m/1024Mi");

  pod.set_resize_deferred_unix_seconds(0);
  pod.set_resize_infeasible(true);
  app.clear_in_force();
  EXPECT_EQ(Describe(ShareOf(pod)), "shop/web 1100m/1024Mi") << "between two runs";
  app.clear_allocated();
  *app.mutable_in_force() = Sizes("2/512Mi");
  EXPECT_EQ(Describe(ShareOf(pod)), "shop/web 2100m/512Mi");
}

TEST(ShareOfTest, LeavesOutOnlyTheSizesThatAreOutOfRange) {
  v1::Pod pod = PodOn("a", {"shop", "web"});
  AddContainer(pod, "setup", "1e17/9Ei", v1::CONTAINER_ROLE_INIT);
  AddContainer(pod, "greedy", "500m/9Ei");
  *pod.mutable_overhead() = Amounts("1e17/1Mi");
  EXPECT_EQ(Describe(ShareOf(pod)), "shop/web 1500m/1025Mi");
}

TEST(NodeLedgerTest, ListsTheUnfinishedPodsOfANodeInAllNamespaces) {
  NodeLedger ledger;
  v1::Pod web = PodOn("a", {"shop", "web"});
  ledger.Put(web);
  ledger.Put(PodOn("a", {"kube-system", "web"}, "-/-"));
  ledger.Put(PodOn("", {"shop", "pending"}));
  EXPECT_THAT(ledger.TakeChanged(), ElementsAre("a"));
  EXPECT_THAT(Listed(ledger, "a"), ElementsAre("kube-system/web 0m/0Mi", "shop/web 1000m/1024Mi"));

  web.set_ready(true);
  ledger.Put(web);
  ledger.Erase({"shop", "pending"});
  EXPECT_THAT(ledger.TakeChanged(), IsEmpty());

  web.mutable_meta()->set_deleting(true);
  ledger.Put(web);
  ledger.Erase({"kube-system", "web"});
  EXPECT_THAT(Listed(ledger, "a"), ElementsAre("shop/web 1000m/1024Mi ending"));
  web.set_phase(v1::POD_PHASE_FINISHED);
  ledger.Put(web);
  EXPECT_THAT(ledger.TakeChanged(), ElementsAre("a"));
  EXPECT_FALSE(ledger.UsageOf("a"));
}

TEST(NodeLedgerTest, ANamesakeOnAnotherNodeChangesBoth) {
  NodeLedger ledger;
  ledger.Put(PodOn("a", {"shop", "db-0"}));
  ledger.TakeChanged();
  ledger.Put(PodOn("b", {"shop", "db-0"}));
  EXPECT_THAT(ledger.TakeChanged(), ElementsAre("a", "b"));
  EXPECT_FALSE(ledger.UsageOf("a"));
  EXPECT_THAT(Listed(ledger, "b"), ElementsAre("shop/db-0 1000m/1024Mi"));
  ledger.Clear();
  EXPECT_THAT(ledger.TakeChanged(), ElementsAre("b"));
  EXPECT_FALSE(ledger.UsageOf("b"));
}

TEST(NodeLedgerTest, SumsThePodsThatWouldNotFitInAMessage) {
  NodeLedger ledger;
  for (size_t i = 0; i < NodeLedger::kMostListed + 3; ++i)
    ledger.Put(PodOn("a", {"shop", absl::StrCat("web-", i)}));
  const std::vector<std::string> pods = Listed(ledger, "a");
  ASSERT_EQ(pods.size(), NodeLedger::kMostListed + 1);
  EXPECT_EQ(pods.back(), "/ 3000m/3072Mi");
}

}  // namespace
}  // namespace snug::test
