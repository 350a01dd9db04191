#include "services/recommender/vpa/status.h"

#include <absl/strings/str_cat.h>
#include <gmock/gmock.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using testing::ElementsAre;

class StatusTest : public testing::Test {
 protected:
  // Returns whether there was anything to write.
  bool Sync() {
    now += absl::Minutes(1);
    const std::optional<v1::PolicyStatus> next = NextStatus(policy, findings, now);
    if (next) *policy.mutable_status() = *next;
    return next.has_value();
  }

  void Advise(absl::string_view target, absl::string_view upper = "") {
    findings.advice = Advising(target, "", upper).status().advice();
  }

  std::vector<std::string> Conditions() const {
    std::vector<std::string> conditions;
    for (const v1::Condition& each : policy.status().conditions()) {
      conditions.push_back(
          absl::StrCat(each.type(), "=", each.status(), " ", each.reason(), "@",
                       (each.changed_unix_seconds() - absl::ToUnixSeconds(kNow)) / 60));
    }
    return conditions;
  }

  v1::SizingPolicy policy;
  recommender::Findings findings{.containers = {"app"}};
  absl::Time now = kNow;
};

TEST_F(StatusTest, AConditionKeepsItsTimeUntilItFlips) {
  policy.mutable_status()->add_conditions()->set_type("Theirs");
  policy.mutable_status()->mutable_conditions(0)->set_changed_unix_seconds(
      absl::ToUnixSeconds(kNow));
  findings.containers.clear();
  Sync();
  EXPECT_THAT(Conditions(),
              ElementsAre("NoPodsMatched=True NoPodsMatched@1",
                          "RecommendationProvided=False NoPodsMatched@1", "Theirs= @0"));
  findings.containers = {"app"};
  Sync();
  EXPECT_THAT(Conditions(), ElementsAre("RecommendationProvided=False @1", "Theirs= @0"));
  Advise("1/1Gi");
  Sync();
  EXPECT_THAT(Conditions(), ElementsAre("RecommendationProvided=True @3", "Theirs= @0"));
}

TEST_F(StatusTest, WritesForANewTargetButNotForBoundsThatCreep) {
  Advise("100m/-", "1000m/-");
  EXPECT_TRUE(Sync());
  Advise("100m/-", "910m/-");
  EXPECT_FALSE(Sync());
  Advise("100m/-", "890m/-");
  EXPECT_TRUE(Sync());
  Advise("101m/-", "890m/-");
  EXPECT_TRUE(Sync());
}

TEST_F(StatusTest, StoredAdviceStandsWhereThereIsNoHistory) {
  Advise("1/1Gi");
  Sync();
  findings.advice.Clear();
  EXPECT_FALSE(Sync());
  Advise("-/2Gi");
  Sync();
  EXPECT_EQ(Show(policy.status().advice(0).target()), "1/2Gi");

  findings = {.containers = {"renamed"}};
  Sync();
  EXPECT_TRUE(policy.status().advice().empty());
}

TEST_F(StatusTest, StoredMemoryAdviceGoesWithTheHoursBehindIt) {
  Advise("1/11Gi");
  Sync();
  findings.without_memory = {"app"};
  Advise("2/-");
  Sync();
  EXPECT_EQ(Show(policy.status().advice(0).target()), "2/-");
  EXPECT_EQ(Show(policy.status().advice(0).upper_bound()), "2/-");

  *policy.mutable_status() = Advising("-/11Gi").status();
  findings.advice.Clear();
  Sync();
  EXPECT_TRUE(policy.status().advice().empty());
}

TEST_F(StatusTest, OwnAdviceIsMarkedUntilSomethingElseIsKnownToStandBehindIt) {
  using recommender::Basis;
  const auto marked_after = [&](Basis basis) {
    findings.basis = basis;
    Sync();
    return Conditions().back().starts_with("RecommendationProvided=True SnugModel@");
  };
  Advise("1/1Gi");
  EXPECT_FALSE(marked_after(Basis::kUnknown));
  EXPECT_TRUE(marked_after(Basis::kOwnHistory));
  EXPECT_FALSE(marked_after(Basis::kUpstreamModel));
  EXPECT_TRUE(marked_after(Basis::kOwnHistory));
  findings.advice.Clear();
  EXPECT_TRUE(marked_after(Basis::kUnknown));
}

TEST_F(StatusTest, LowConfidenceStandsWhileThereIsNoHistoryToJudgeBy) {
  findings.low_confidence = "thin";
  Sync();
  findings.low_confidence.reset();
  EXPECT_FALSE(Sync());
  EXPECT_THAT(Conditions(), testing::Contains("LowConfidence=True ShortHistory@1"));
  findings.low_confidence = "";
  Sync();
  EXPECT_THAT(Conditions(), ElementsAre("RecommendationProvided=False @1"));
}

TEST_F(StatusTest, NamesAProfileThatDoesNotExist) {
  policy.set_profile("save");
  Sync();
  EXPECT_EQ(policy.status().conditions(1).message(),
            R"(snug.dev/profile: "save" is not safe, balanced or lean)");
}

TEST(WhyUnsupportedTest, ACustomKindIsUnsupportedOnlyIfItsScaleCannotBeRead) {
  v1::ObjectRef target;
  target.set_kind("Rollout");
  std::shared_ptr<v1::Workload> workload;
  const auto why = [&] {
    return recommender::WhyUnsupported(target, [&](const v1::ObjectRef&) { return workload; });
  };
  EXPECT_EQ(why(), "");
  workload = std::make_shared<v1::Workload>();
  EXPECT_EQ(why(), "");
  workload->mutable_meta()->set_problem("forbidden");
  EXPECT_EQ(why(), "Cannot read targetRef: forbidden");
}

TEST_F(StatusTest, DoesNotLoopOnACrdThatDropsTheGeneration) {
  policy.mutable_meta()->set_generation(2);
  Sync();
  policy.mutable_status()->clear_observed_generation();
  EXPECT_FALSE(Sync());
  policy.mutable_status()->set_observed_generation(1);
  EXPECT_TRUE(Sync());
}

}  // namespace
}  // namespace snug::test
