#include "libs/apis/memory_peaks.h"
#include "libs/planner/testing/planner_fixture.h"
#include "libs/resources/conditions.h"

namespace snug::test {
namespace {

// Snug's own advice, from a history that had a peak of 2000Mi.
class LostHistoryTest : public PlannerFixture {
 protected:
  LostHistoryTest() {
    Advise("-/256Mi");
    policy.mutable_status()->add_conditions()->set_reason(kOwnAdviceReason);
    v1::Condition& noted = *policy.mutable_status()->add_conditions();
    noted.set_type(apis::kMemoryPeakCondition);
    noted.set_message(
        apis::PeaksMessage({{"app", Q("2000Mi").Units()}, {"proxy", 1}}, policy.target()));
  }

  void SetHistory(absl::string_view peak, absl::Time expires) {
    const auto history = std::make_shared<v1::UsageSummary>();
    history->set_expires_unix_seconds(absl::ToUnixSeconds(expires));
    v1::ContainerSummary& app = *history->add_containers();
    app.set_name("app");
    Set(*app.mutable_peak(), "memory", Q(peak));
    *app.mutable_memory_limit_floor() =
        ToProto(FromAmount(Resource::kMemory, apis::LimitFloorAbove(Q(peak).Units())));
    inputs.history = history;
  }
  v1::Condition& ConditionAt(int index) {
    return *policy.mutable_status()->mutable_conditions(index);
  }
};

TEST_F(LostHistoryTest, ARaisedLimitStaysWhetherTheHistoryIsGoneYoungOrSeemsExpired) {
  EXPECT_EQ(AdmittedSize("-/512Mi -/1Gi"), "-/256Mi -/2300Mi");
  SetHistory("200Mi", now + absl::Hours(1));
  EXPECT_EQ(AdmittedSize("-/512Mi -/1Gi"), "-/256Mi -/2300Mi");
  SetHistory("2000Mi", now);
  EXPECT_EQ(AdmittedSize("-/512Mi -/1Gi"), "-/256Mi -/2300Mi");
  SetHistory("4000Mi", now + absl::Hours(1));
  EXPECT_EQ(AdmittedSize("-/512Mi -/1Gi"), "-/256Mi -/4600Mi");
}

TEST_F(LostHistoryTest, TheRatioStopsAtTheFloorOrElseAtTheTemplatesLimit) {
  policy.set_limit_rule(v1::LIMIT_RULE_PROPORTIONAL);
  EXPECT_EQ(AdmittedSize("-/4Gi -/8Gi"), "-/256Mi -/2300Mi");
  for (const char* unreadable : {"", "app", "app=", "app=-1", "app=9223372036854775807"}) {
    ConditionAt(1).set_message(
        absl::StrCat(unreadable, " in ", policy.target().kind(), "/", policy.target().name()));
    EXPECT_EQ(AdmittedSize("-/4Gi -/8Gi"), "-/256Mi -/8Gi") << unreadable;
  }
}

TEST_F(LostHistoryTest, ThePeakOfAnEarlierTargetRaisesNoLimit) {
  v1::ObjectRef earlier = policy.target();
  earlier.set_name("big");
  ConditionAt(1).set_message(apis::PeaksMessage({{"app", Q("2000Mi").Units()}}, earlier));
  EXPECT_EQ(AdmittedSize("-/512Mi -/1Gi"), "-/256Mi -/1Gi");
}

TEST_F(LostHistoryTest, ThePeakEndsWithSnugsAdvice) {
  ConditionAt(0).clear_reason();
  EXPECT_EQ(AdmittedSize("-/4Gi -/8Gi"), "-/256Mi -/512Mi");
}

}  // namespace
}  // namespace snug::test
