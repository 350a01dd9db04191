#include "libs/runtime/certificate_secret.h"

#include "libs/testing/builders.h"
#include "libs/testing/status.h"

namespace snug::test {
namespace {

TEST(CertificateSecretTest, ReplacesACertificateInTheLastThirdOfItsLifeOrForAnotherHost) {
  const absl::Duration life = runtime::kCertificateLifetime;
  const JsonDocument secret = Parsed(runtime::SecretObject(
      "tls", {}, Must(http::MakeSelfSigned("test", {"hook"}, kNow, kNow + life))));
  EXPECT_TRUE(runtime::UsableKeyPair(secret.root(), {"hook"}, kNow + life * 0.66));
  EXPECT_FALSE(runtime::UsableKeyPair(secret.root(), {"hook"}, kNow + life * 0.67));
  EXPECT_FALSE(runtime::UsableKeyPair(secret.root(), {"other"}, kNow));
  EXPECT_FALSE(
      runtime::UsableKeyPair(Parsed(R"({"data":{"tls.crt":"YQ=="}})").root(), {"hook"}, kNow));
}

}  // namespace
}  // namespace snug::test
