#include "services/quota/namespace_usage.h"

#include <gmock/gmock.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::Pair;

class NamespaceUsageTest : public testing::Test {
 protected:
  NamespaceUsageTest() { quota.mutable_meta()->set_namespace_("shop"); }

  bool Put(const std::string& name, absl::string_view sizes,
           v1::PodPhase phase = v1::POD_PHASE_RUNNING) {
    v1::Pod pod = RunningPod(sizes);
    pod.set_phase(phase);
    return usage.Update({"shop", name}, &pod);
  }
  std::string Used() const { return Show(usage.UsedFor(quota)); }

  quota::NamespaceUsage usage;
  v1::ElasticQuota quota;
};

TEST_F(NamespaceUsageTest, ListsEveryNameOfTheQuotaAsZero) {
  *quota.mutable_min() = Amounts("2/4Gi");
  Set(*quota.mutable_max(), "nvidia.com/gpu", Q("2"));
  EXPECT_THAT(usage.UsedFor(quota), ElementsAre(Pair("cpu", Q("0")), Pair("memory", Q("0")),
                                                Pair("nvidia.com/gpu", Q("0"))));
}

TEST_F(NamespaceUsageTest, CountsOnlyRunningPodsOfTheNamespace) {
  Put("a", "250m/256Mi");
  Put("b", "500m/768Mi");
  EXPECT_FALSE(Put("pending", "1/1Gi", v1::POD_PHASE_PENDING));
  EXPECT_FALSE(Put("done", "3/3Gi", v1::POD_PHASE_FINISHED));
  const v1::Pod other = RunningPod("9/9Gi");
  usage.Update({"shop2", "a"}, &other);
  EXPECT_EQ(Used(), "750m/1Gi");
}

TEST_F(NamespaceUsageTest, DoesNotDriftWhenAResizedPodGoes) {
  Put("a", "1/1Gi");
  Put("b", "100m/-");
  EXPECT_TRUE(Put("a", "1m/1Ki"));
  EXPECT_FALSE(Put("a", "0.001/1024"));
  EXPECT_EQ(Used(), "101m/1Ki");
  usage.Update({"shop", "a"}, nullptr);
  EXPECT_EQ(Used(), "100m/-");
}

TEST_F(NamespaceUsageTest, ForgetsOneNamespace) {
  Put("a", "1/1Gi");
  usage.Forget("sho");
  EXPECT_EQ(Used(), "1/1Gi");
  usage.Forget("shop");
  EXPECT_EQ(Used(), "-/-");
  EXPECT_TRUE(Put("a", "1/1Gi"));
}

TEST_F(NamespaceUsageTest, ASumThatOverflowsCanStillBeReadBack) {
  Put("a", "-/7Ei");
  Put("b", "-/7Ei");
  EXPECT_EQ(Used(), "-/9223372036854775807");
}

TEST_F(NamespaceUsageTest, TheSumIsExactAgainOnceTheLargestRequestsHaveGone) {
  Put("small", "1m/1Ki");
  for (const char* name : {"a", "b", "c"}) Put(name, "9223372036854775807/1Ki");
  EXPECT_EQ(Used(), "9223372036854775807/4Ki");
  for (const char* name : {"a", "b", "c"}) usage.Update({"shop", name}, nullptr);
  EXPECT_EQ(Used(), "1m/1Ki");
}

}  // namespace
}  // namespace snug::test
