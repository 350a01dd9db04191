#include "services/quota/quota_reconciler.h"

#include "libs/apis/elastic_quota.h"
#include "libs/runtime/testing/reconciler_fixture.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;
using testing::Not;

constexpr const apis::Kind& kQuota = apis::kElasticQuotas[0];
constexpr const char* kStatusWrite = "patch elasticquotas/team/status";
constexpr absl::Duration kGatherTime = absl::Milliseconds(100);

class QuotaReconcilerTest : public ReconcilerFixture {
 protected:
  QuotaReconcilerTest() {
    api.Watch(kQuota, apis::ElasticQuotaFromJson);
    api.Add(kQuota, "team", R"({"spec": {"max": {"cpu": "4", "memory": "8Gi"}}})");
    AddPod("web-0", "500m/1Gi");
    RunFor(absl::Seconds(1));
  }

  std::string Used() const {
    return Show(Must(apis::ElasticQuotaFromJson(api.Get(kQuota, "team").root())).used());
  }

  quota::QuotaReconciler reconciler{environment};
};

TEST_F(QuotaReconcilerTest, TheStatusFollowsThePods) {
  EXPECT_EQ(Used(), "500m/1Gi");
  AddPod("web-1", "250m/1Gi");
  RunFor(kGatherTime);
  EXPECT_EQ(Used(), "750m/2Gi");
  api.Edit(apis::kPod, "web-0", R"({"status": {"phase": "Succeeded"}})");
  RunFor(kGatherTime);
  EXPECT_EQ(Used(), "250m/1Gi");
  api.Remove(apis::kPod, "web-1");
  RunFor(kGatherTime);
  EXPECT_EQ(Used(), "0/0");
}

TEST_F(QuotaReconcilerTest, NothingIsWrittenOrQueuedAtRest) {
  EXPECT_THAT(api.TakeWrites(), ElementsAre(kStatusWrite));
  api.Edit(apis::kPod, "web-0", R"({"metadata": {"labels": {"tier": "front"}}})");
  api.Edit(kQuota, "team", R"({"spec": {"max": {"cpu": "8"}}})");
  RunFor(absl::Hours(24));
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  EXPECT_EQ(queues.NextDue(), Instant::Never());
}

TEST_F(QuotaReconcilerTest, ABurstOfChangesBecomesOneWrite) {
  api.TakeWrites();
  AddPod("web-1", "500m/1Gi");
  RunFor(kGatherTime - absl::Milliseconds(1));
  AddPod("web-2", "500m/1Gi");
  Settle();
  EXPECT_THAT(api.TakeWrites(), IsEmpty());
  RunFor(absl::Milliseconds(1));
  EXPECT_THAT(api.TakeWrites(), ElementsAre(kStatusWrite));
  EXPECT_EQ(Used(), "1500m/3Gi");
}

TEST_F(QuotaReconcilerTest, AStaleViewIsNotWritten) {
  listing.set_stale(true);
  api.Remove(apis::kPod, "web-0");
  RunFor(absl::Minutes(1));
  EXPECT_EQ(Used(), "500m/1Gi");
  listing.set_stale(false);
  RunFor(runtime::kSoon);
  EXPECT_EQ(Used(), "0/0");
}

TEST_F(QuotaReconcilerTest, AFailedWriteIsTriedAgainWithinTenSeconds) {
  api.Answer(kStatusWrite, absl::UnavailableError("the server is down"));
  AddPod("web-1", "500m/1Gi");
  RunFor(absl::Minutes(5));
  EXPECT_EQ(Used(), "500m/1Gi");
  api.Answer(kStatusWrite, absl::OkStatus());
  RunFor(absl::Seconds(10));
  EXPECT_EQ(Used(), "1/2Gi");
}

TEST_F(QuotaReconcilerTest, AnEventIsRecordedAtMostOnceAMinute) {
  EXPECT_THAT(api.TakeEvents(), ElementsAre("team: Synced"));
  AddPod("web-1", "500m/1Gi");
  RunFor(absl::Minutes(1));
  EXPECT_THAT(api.TakeEvents(), IsEmpty());
  AddPod("web-2", "500m/1Gi");
  RunFor(kGatherTime);
  EXPECT_THAT(api.TakeEvents(), ElementsAre("team: Synced"));
}

TEST_F(QuotaReconcilerTest, AQuotasSeriesGoWithIt) {
  EXPECT_THAT(registry.Render(), HasSubstr("snug_quota_used{"));
  api.Remove(kQuota, "team");
  RunFor(kGatherTime);
  EXPECT_THAT(registry.Render(), Not(HasSubstr("snug_quota_used{")));
}

}  // namespace
}  // namespace snug::test
