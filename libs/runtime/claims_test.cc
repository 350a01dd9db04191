#include "libs/runtime/claims.h"

#include <gmock/gmock.h>

namespace snug::runtime {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

TEST(ClaimsTest, AReplicaThatJoinsTakesItsShareAndMovesNothingElse) {
  Units units;
  for (int unit = 0; unit < 64; ++unit) units.insert(std::to_string(unit));
  const Members two = {{"a", "scaler-0"}, {"b", "scaler-1"}};
  const Members three = {{"a", "scaler-0"}, {"b", "scaler-1"}, {"c", "scaler-2"}};
  size_t total = 0;
  for (const auto& [uid, name] : three) {
    const Units share = ShareOf(uid, three, units);
    EXPECT_GT(share.size(), 10);
    total += share.size();
    if (two.contains(uid)) {
      EXPECT_THAT(share, testing::IsSubsetOf(ShareOf(uid, two, units)));
    }
  }
  EXPECT_EQ(total, units.size());
  EXPECT_THAT(ShareOf("c", two, units), IsEmpty());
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

TEST(ClaimsTest, ReadsWhatItWritesAndNothingFromGarbage) {
  const Claims claims = {{"pods", {"a", 1'772'409'600}}, {"7", {"b"}}};
  EXPECT_EQ(ParseClaims(FormatClaims(claims)), claims);
  EXPECT_THAT(ParseClaims("oops"), IsEmpty());
}

}  // namespace
}  // namespace snug::runtime
