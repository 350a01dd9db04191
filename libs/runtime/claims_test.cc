#include "libs/runtime/claims.h"

#include <algorithm>
#include <random>

#include <gmock/gmock.h>

namespace snug::runtime {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

// Lets the replicas write the claims in any order, until none wants to.
Claims Settled(Claims claims, const Members& members, const Units& units, std::mt19937& random) {
  std::vector<std::pair<std::string, std::string>> order(members.begin(), members.end());
  for (int round = 0; round < 10; ++round) {
    const Claims before = claims;
    std::ranges::shuffle(order, random);
    for (const auto& [uid, name] : order)
      claims = Settle(claims, uid, ShareOf(uid, members, units, claims), members);
    if (claims == before) return claims;
  }
  ADD_FAILURE() << "the claims do not settle";
  return claims;
}

TEST(ClaimsTest, SharesAreEvenAndAReplicaThatJoinsOrLeavesMovesOnlyItsOwn) {
  Units units;
  for (int unit = 0; unit < 64; ++unit) units.insert(std::to_string(unit));
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same steps in each run.
  Members members = {{"first", "scaler-first"}};
  Claims claims = Settled({}, members, units, random);
  for (int step = 0; step < 200; ++step) {
    const std::string mover = std::to_string(random() % 8);
    if (members.erase(mover) == 0) members[mover] = "scaler-" + std::to_string(step);
    const Claims before = std::exchange(claims, Settled(claims, members, units, random));
    std::map<std::string, size_t> held;
    for (const auto& [unit, claim] : claims) {
      ++held[claim.holder];
      const std::string& earlier = before.at(unit).holder;
      ASSERT_TRUE(claim.holder == earlier || claim.holder == mover || earlier == mover) << step;
    }
    for (const auto& [uid, name] : members)
      ASSERT_THAT(held[uid], testing::AnyOf(64 / members.size(), (64 / members.size()) + 1))
          << step;
    ASSERT_EQ(held.size(), members.size());
  }
  EXPECT_THAT(ShareOf("stranger", members, units, claims), IsEmpty());
}

TEST(ClaimsTest, TakesOnlyWhatNoLiveReplicaHolds) {
  const Claims claims = {{"held", {"b", 1}}, {"orphan", {"dead", 2}}, {"surplus", {"a", 3}}};
  const Units share = {"held", "new", "orphan"};
  const Claims settled = Settle(claims, "a", share, {{"a", "0"}, {"b", "1"}});
  EXPECT_EQ(
      settled,
      (Claims{{"held", {"b", 1}}, {"new", {"a"}}, {"orphan", {"a", 2}}, {"surplus", {"", 3}}}));
  EXPECT_THAT(HeldOf(claims, "a", share), IsEmpty());
  EXPECT_THAT(HeldOf(settled, "a", share), ElementsAre("new", "orphan"));
}

TEST(ClaimsTest, AReplicaThatStandsAsideLetsGoBeforeItsPeerTakesOver) {
  const Members members = {{"a", "0"}, {"b", "1"}};
  const Members takers = TakersOf(members, {"a"});
  Claims claims = {{"nodes", {"b"}}, {"pods", {"a"}}};
  const auto settle = [&](const std::string& self) {
    claims = Settle(claims, self, ShareOf(self, takers, {"nodes", "pods"}, claims), members);
    return claims.at("pods").holder;
  };
  EXPECT_EQ(settle("b"), "a");
  EXPECT_EQ(settle("a"), "");
  EXPECT_EQ(settle("b"), "b");
  EXPECT_EQ(TakersOf(members, {"a", "b"}), members);
}

TEST(ClaimsTest, ReadsWhatItWritesAndNothingFromGarbage) {
  const Claims claims = {{"pods", {"a", 1'772'409'600}}, {"7", {"b"}}};
  EXPECT_EQ(ParseClaims(FormatClaims(claims)), claims);
  EXPECT_THAT(ParseClaims("oops"), IsEmpty());
}

}  // namespace
}  // namespace snug::runtime
