#include "services/scaler/eviction_gate.h"

#include <gmock/gmock.h>

#include "libs/testing/builders.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

// Starts with the ready pods "a" and "b", which are both due.
class EvictionGateTest : public testing::Test {
 protected:
  EvictionGateTest() {
    Put("a", /*ready=*/true, /*due=*/true);
    Put("b", /*ready=*/true, /*due=*/true);
  }

  void Put(const std::string& uid, bool ready, bool due) {
    auto& [pod, is_due] = pods[uid];
    pod.mutable_meta()->set_uid(uid);
    pod.set_ready(ready);
    is_due = due;
  }

  std::string Admit(const std::string& uid, uint64_t wanted = 1,
                    absl::Duration later = absl::ZeroDuration()) {
    std::vector<scaler::EvictionGate::Sibling> siblings;
    siblings.reserve(pods.size());
    for (const auto& [key, entry] : pods) siblings.push_back({&entry.first, entry.second});
    return gate.Admit("policy", wanted, pods.at(uid).first, siblings, kNow + later)
        .value_or(scaler::EvictionGate::Wait{"go"})
        .why;
  }

  std::map<std::string, std::pair<v1::Pod, bool>> pods;
  scaler::EvictionGate gate;
};

TEST_F(EvictionGateTest, WaitsForAReadyReplacement) {
  EXPECT_EQ(Admit("a"), "go");
  EXPECT_THAT(Admit("b"), HasSubstr("yet to go"));
  pods.erase("a");
  EXPECT_THAT(Admit("b"), HasSubstr("yet to be replaced"));
  Put("c", /*ready=*/false, /*due=*/false);
  EXPECT_THAT(Admit("b", 1, absl::Hours(1)), HasSubstr("not ready"));
  Put("c", /*ready=*/true, /*due=*/false);
  EXPECT_EQ(Admit("b"), "go");
}

TEST_F(EvictionGateTest, StopsWhenAReplacementComesBackUnchangedUnlessTheSizesHaveMoved) {
  Admit("a");
  pods.erase("a");
  Put("c", /*ready=*/true, /*due=*/true);
  EXPECT_THAT(Admit("b"), HasSubstr("did not get the wanted size"));
  EXPECT_THAT(Admit("c"), HasSubstr("did not get the wanted size"));
  EXPECT_EQ(Admit("c", 2), "go");
}

TEST_F(EvictionGateTest, ARefusedEvictionHoldsUpNoOther) {
  Admit("a");
  gate.Cancel("policy");
  EXPECT_EQ(Admit("b"), "go");
}

}  // namespace
}  // namespace snug::test
