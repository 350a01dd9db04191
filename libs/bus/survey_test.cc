#include "libs/bus/survey.h"

#include <gmock/gmock.h>

namespace snug::test {
namespace {

using Parts = std::vector<v1::SurveyPart>;

bus::Partitions PartitionsOf(const std::string& ns) {
  return bus::Partitions().set(bus::PartitionOf(ns));
}

// Each namespace has a hundred groups of 4 KB.
Parts AnswerFor(const std::vector<std::string>& namespaces, bus::Partitions covered) {
  Parts parts;
  bus::SurveyAnswer answer([&](const v1::SurveyPart& part) { parts.push_back(part); });
  for (const std::string& ns : namespaces) {
    v1::PodsAlike pods;
    pods.mutable_shared()->mutable_meta()->set_namespace_(ns);
    pods.add_pods()->set_name(std::string(4000, 'x'));
    for (int i = 0; i < 100; ++i) answer.Add(pods);
  }
  answer.Finish(covered);
  return parts;
}

class SurveyTest : public testing::Test {
 protected:
  void Deliver(const Parts& parts) {
    for (const v1::SurveyPart& part : parts) answers.Add(part);
  }

  std::map<std::string, int> taken;
  bus::SurveyAnswersSoFar answers{
      [this](const v1::PodsAlike& pods) { ++taken[pods.shared().meta().namespace_()]; }};
};

TEST_F(SurveyTest, PutsAnswersTogetherWhosePartsAlternate) {
  const Parts first = AnswerFor({"shop"}, PartitionsOf("shop"));
  const Parts second = AnswerFor({"bank"}, ~PartitionsOf("shop"));
  ASSERT_GT(first.size(), 3);
  for (size_t i = 0; i < first.size(); ++i) {
    EXPECT_TRUE(answers.missing().all());
    EXPECT_LT(first[i].ByteSizeLong(), 80'000);
    Deliver({first[i], second.at(i)});
  }
  EXPECT_TRUE(answers.missing().none());
  EXPECT_EQ(taken, (std::map<std::string, int>{{"bank", 100}, {"shop", 100}}));
}

TEST_F(SurveyTest, CountsAPartitionOnceThatTwoScalersAnswerFor) {
  Deliver(AnswerFor({"shop"}, PartitionsOf("shop")));
  Deliver(AnswerFor({"bank", "shop"}, bus::Partitions().set()));
  EXPECT_EQ(taken, (std::map<std::string, int>{{"bank", 100}, {"shop", 100}}));
}

TEST_F(SurveyTest, LeavesOutAPartitionThatMovedWhileItsScalerAnswered) {
  Deliver(AnswerFor({"bank", "shop"}, ~PartitionsOf("shop")));
  EXPECT_EQ(answers.missing(), PartitionsOf("shop"));
  EXPECT_EQ(taken, (std::map<std::string, int>{{"bank", 100}}));
}

TEST_F(SurveyTest, TakesNothingOfAnAnswerThatLostAPart) {
  for (const int lost : {0, 2}) {
    Parts parts = AnswerFor({"shop"}, bus::Partitions().set());
    parts.erase(parts.begin() + lost);
    Deliver(parts);
  }
  EXPECT_TRUE(answers.missing().all());
  EXPECT_THAT(taken, testing::IsEmpty());
}

}  // namespace
}  // namespace snug::test
