#include "tools/sandbox/scrape.h"

#include "libs/telemetry/metrics.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class ScrapeTest : public testing::Test {
 protected:
  ScrapeTest() {
    Counters& writes = registry.Counter("snug_writes_total", "Writes.");
    writes.Add({{"kind", "pods"}, {"result", "ok"}}).Increment(1);
    writes.Add({{"kind", "pods"}, {"result", "error"}}).Increment(2);
    writes.Add({{"kind", R"(an "odd", {kind})"}, {"result", "ok"}}).Increment(4);
    registry.Counter("snug_plans_total", "Plans.");
    registry.Gauge("snug_reclaimed", "Cores.");
    registry.Timer("snug_reconcile_seconds", "Time.").Observe(1);
  }

  absl::StatusOr<double> Sum(absl::string_view selector) const {
    return sandbox::SumOf(registry.Render(), selector);
  }

  Registry registry;
};

TEST_F(ScrapeTest, SumsTheSeriesThatHaveTheLabelsInAnyOrder) {
  EXPECT_EQ(Must(Sum("snug_writes_total")), 7);
  EXPECT_EQ(Must(Sum(R"(snug_writes_total{result="ok"})")), 5);
  EXPECT_EQ(Must(Sum(R"(snug_writes_total{result="error",kind="pods"})")), 2);
  EXPECT_EQ(Must(Sum("snug_reconcile_seconds_count")), 1);
}

TEST_F(ScrapeTest, ARegisteredMetricWithoutSeriesIsZero) {
  EXPECT_EQ(Must(Sum("snug_plans_total")), 0);
  EXPECT_EQ(Must(Sum("snug_reclaimed")), 0);
}

TEST_F(ScrapeTest, AMisspeltNameIsAnErrorThatNamesIt) {
  for (const std::string name :
       {"snug_wirtes_total", "snug_writes", "snug_plans", "snug_reconcile_seconds"}) {
    EXPECT_EQ(ErrorOf(Sum(name)), "there is no metric " + name);
    EXPECT_EQ(ErrorOf(sandbox::SeriesOf(registry.Render(), name)), "there is no metric " + name);
  }
}

TEST_F(ScrapeTest, AMisspeltLabelIsAnErrorThatNamesIt) {
  EXPECT_EQ(ErrorOf(Sum(R"(snug_writes_total{reslut="ok"})")),
            "snug_writes_total has no label reslut");
  for (const std::string selector :
       {R"(snug_writes_total{result="okay"})", R"(snug_plans_total{raeson="Paused"})"})
    EXPECT_EQ(ErrorOf(Sum(selector)), "there is no series " + selector);
  EXPECT_THAT(ErrorOf(Sum(R"(snug_writes_total{result="ok")")), HasSubstr("not a metric"));
}

TEST_F(ScrapeTest, ASeriesThatHasYetToAppearCanBeAskedFor) {
  EXPECT_THAT(Must(sandbox::SeriesOf(registry.Render(), R"(snug_writes_total{result="conflict"})")),
              IsEmpty());
}

}  // namespace
}  // namespace snug::test
