#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using DefaultsTest = ClusterTest;

// The worst case, as the first poll has just gone by.
TEST_F(DefaultsTest, TheFirstSampleGivesAdviceAndRestTakesNoWrites) {
  Apply(Deployment().Manifest() + Vpa().Manifest() + Quota());
  ASSERT_EVENTUALLY(Target(), "296m/511772986");
  EXPECT_EQ(cluster.Metric("recommender-0", "snug_usage_samples_total"), 1);

  // One sample is too little to shrink a young pod on.
  ASSERT_EVENTUALLY(cluster.Metric("scaler-0", R"(snug_plans_total{reason="NearAdvice"})"),
                    testing::Ge(1));
  EXPECT_EQ(cluster.Metric("scaler-0", "snug_writes_total"), 0);
  EXPECT_LE(cluster.Metric("quota-0", R"(snug_writes_total{kind="elasticquotas",result="ok"})"), 2);
  EXPECT_EQ(cluster.Metric("watcher-0", R"(snug_bus_epochs_total{kind="pods"})"), 1);
  EXPECT_EQ(cluster.Metric("mutator-0", R"(snug_bus_replays_total{kind="deployments"})"), 1);
}

}  // namespace
}  // namespace snug::test
