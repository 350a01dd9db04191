#include "libs/factors/factor.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/apis/prometheus.h"
#include "libs/apis/simplescale.h"
#include "libs/base/status.h"
#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

absl::StatusOr<std::optional<double>> PeakOf(const std::vector<std::vector<std::string>>& series) {
  const auto write_series = [](std::string* out, const std::vector<std::string>& values) {
    absl::StrAppend(out, R"({"values":[[0,")", absl::StrJoin(values, R"("],[0,")"), "\"]]}");
  };
  SNUG_ASSIGN_OR_RETURN(const auto range,
                        apis::ReadRange(200, R"({"data":{"resultType":"matrix","result":[)" +
                                                 absl::StrJoin(series, ",", write_series) + "]}}"));
  return apis::PeakOf(range);
}

v1::ScaleFactor Factor(const std::string& spec, const std::string& previous = "") {
  return Must(apis::ScaleFactorFromJson(
      Parsed(R"({"spec":{)" + spec + R"(},"status":{"scaleFactor":")" + previous + "\"}}").root()));
}

std::string Failures(const v1::ScaleFactorStatus& status) {
  std::string failures;
  for (const v1::Condition& each : status.conditions()) {
    if (each.status() == "false") absl::StrAppend(&failures, each.type(), ": ", each.message());
  }
  return failures;
}

TEST(FactorTest, IsTheValueOverTheDesiredValue) {
  const v1::ScaleFactorStatus status =
      factors::NextStatus(Factor(R"("desiredValue":"60")"), PeakOf({{"90"}}), kNow);
  EXPECT_EQ(status.value(), "90.000000");
  EXPECT_EQ(status.factor(), "1.500000");
  EXPECT_EQ(status.updated_unix_seconds(), absl::ToUnixSeconds(kNow));
  EXPECT_EQ(Failures(status), "");
}

TEST(FactorTest, TheDeadBandIsCentredOnOne) {
  const auto factor = [](const char* value, const char* previous) {
    return factors::NextStatus(Factor(R"("desiredValue":"60","minScope":10)", previous),
                               PeakOf({{value}}), kNow)
        .factor();
  };
  EXPECT_EQ(factor("63", "1"), "1.000000");
  EXPECT_EQ(factor("66", "1"), "1.100000");
  EXPECT_EQ(factor("93", "1.5"), "1.550000");
}

TEST(FactorTest, TakesThePeakOfAllSeries) {
  EXPECT_EQ(Must(PeakOf({{"1", "NaN", "3"}, {"2", "7", "4"}})), 7);
  EXPECT_EQ(ErrorOf(apis::ReadRange(400, R"({"error":"parse error"})")),
            "Prometheus says: parse error");
  EXPECT_THAT(ErrorOf(apis::ReadRange(502, "<html>")), HasSubstr("HTTP 502"));
}

TEST(FactorTest, KeepsTheOldFactorAndSaysWhyIfThereIsNoNewOne) {
  for (const auto& peak :
       {PeakOf({}), PeakOf({{"NaN"}}), PeakOf({{"+Inf"}}), PeakOf({{"-1"}}), PeakOf({{"0"}})}) {
    const v1::ScaleFactorStatus status = factors::NextStatus(Factor("", "1.5"), peak, kNow);
    EXPECT_EQ(status.factor(), "1.5");
    EXPECT_THAT(Failures(status), HasSubstr("ValidRecommendValue: the query returned"));
  }
  EXPECT_EQ(Failures(factors::NextStatus(Factor(""), absl::UnavailableError("down"), kNow)),
            "QueryExist: down");
  EXPECT_THAT(Failures(factors::NextStatus(Factor(R"("desiredValue":"0")"), PeakOf({{"1"}}), kNow)),
              HasSubstr("spec: desiredValue"));
  EXPECT_THAT(Factor(R"("cooldown":"1d")").problem(), HasSubstr("spec: cooldown: \"1d\""));
}

TEST(FactorTest, PatchesInOnlyTheMissingDefaults) {
  EXPECT_EQ(Parsed(apis::DefaultsPatch(Factor(R"("cooldown":"1m")")).value())["spec"].Dump(),
            R"({"desiredValue":"50","minScope":20})");
  EXPECT_FALSE(apis::DefaultsPatch(Factor(R"("cooldown":"1m","desiredValue":"1","minScope":5)")));
}

TEST(FactorTest, AFactorWhoseQueryFailsIsNotUsed) {
  const JsonDocument object =
      Parsed(R"({"kind":"RecommendationScaleFactor","status":{"scaleFactor":"2",
      "conditions":[{"type":"QueryExist","status":"false"}]}})");
  EXPECT_THAT(ErrorOf(factors::ReadFactor(object.root(), "status.scaleFactor")),
              HasSubstr("QueryExist is false"));
}

}  // namespace
}  // namespace snug::test
