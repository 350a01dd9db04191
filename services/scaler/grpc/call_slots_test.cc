#include "services/scaler/grpc/call_slots.h"

#include <gmock/gmock.h>

namespace snug::scaler {
namespace {

TEST(CallSlotsTest, ANamespaceGetsHalfOfWhatIsFree) {
  CallSlots slots(32);
  const auto take_all = [&](const std::string& ns) {
    int taken = 0;
    while (slots.Take(ns)) ++taken;
    return taken;
  };
  EXPECT_EQ(take_all("tenant"), 16);
  EXPECT_EQ(take_all("shop"), 8);
  for (int i = 0; i < 16; ++i) slots.GiveBack("tenant");
  EXPECT_EQ(take_all("shop"), 8);
}

}  // namespace
}  // namespace snug::scaler
