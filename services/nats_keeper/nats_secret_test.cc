#include "services/nats_keeper/nats_secret.h"

#include <absl/strings/escaping.h>
#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "libs/testing/status.h"

namespace snug::nats_keeper {
namespace {

using test::Must;
using testing::HasSubstr;

nlohmann::json Fresh() { return nlohmann::json::parse(Must(NewSecret("localhost", absl::Now()))); }

std::string Refusal(const nlohmann::json& secret) {
  return std::string(ServerFiles(test::Parsed(secret.dump()).root(), "").status().message());
}

TEST(NatsSecretTest, EveryValueIsFresh) {
  const nlohmann::json first = Fresh()["data"];
  const nlohmann::json second = Fresh()["data"];
  ASSERT_EQ(first.size(), 8);
  for (const auto& field : first.items()) EXPECT_NE(field.value(), second[field.key()]);
  EXPECT_NE(first["watcher"], first["scaler"]);
}

TEST(NatsSecretTest, ASecretThatTheServerCouldNotRunWithIsRefusedByKey) {
  nlohmann::json secret = Fresh();
  EXPECT_EQ(Refusal(secret), "");
  secret["data"].erase("scaler");
  EXPECT_EQ(Refusal(secret), "the key scaler is missing");
  secret["data"]["tls.key"] = Fresh()["data"]["tls.key"];
  EXPECT_THAT(Refusal(secret), HasSubstr("tls.crt and tls.key"));
  secret["data"].erase("ca.crt");
  EXPECT_EQ(Refusal(secret), "the key ca.crt is missing");
}

}  // namespace
}  // namespace snug::nats_keeper
