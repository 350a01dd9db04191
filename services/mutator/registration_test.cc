#include "services/mutator/registration.h"

#include <absl/strings/escaping.h>

#include "libs/testing/status.h"

namespace snug::test {
namespace {

TEST(RegistrationTest, FindsTheHostsOfServicesAndUrls) {
  const JsonDocument configuration = Parsed(R"({"webhooks": [
      {"clientConfig": {"service": {"name": "hook", "namespace": "ops"}}},
      {"clientConfig": {"url": "https://[::1]:8443/mutate"}}]})");
  EXPECT_THAT(mutator::HostsOf(configuration.root()), testing::ElementsAre("::1", "hook.ops.svc"));
}

TEST(RegistrationTest, PatchesABundleOnlyIfItLacksACertificate) {
  const JsonDocument configuration =
      Parsed(R"({"webhooks":[{"name":"w","clientConfig":{"caBundle":")" +
             absl::Base64Escape("[new][old]") + "\"}}]}");
  EXPECT_EQ(mutator::TrustPatch(configuration.root(), {"[new]"}), std::nullopt);
  EXPECT_THAT(mutator::TrustPatch(configuration.root(), {"[newer]", "[new]"}).value_or(""),
              testing::HasSubstr(absl::Base64Escape("[newer][new]")));
}

}  // namespace
}  // namespace snug::test
