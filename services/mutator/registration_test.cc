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
  EXPECT_EQ(mutator::TrustPatch(configuration.root(), {"[new]"}, "/x"), std::nullopt);
  EXPECT_THAT(mutator::TrustPatch(configuration.root(), {"[newer]", "[new]"}, "/x").value_or(""),
              testing::HasSubstr(absl::Base64Escape("[newer][new]")));
}

TEST(RegistrationTest, GivesAPathOnlyToWebhooksThatHaveNone) {
  const JsonDocument configuration = Parsed(R"({"webhooks": [
      {"name": "a", "clientConfig": {"service": {"name": "hook"}}},
      {"name": "b", "clientConfig": {"service": {"name": "hook", "path": "/own"}}},
      {"name": "c", "clientConfig": {"url": "https://host:8443"}},
      {"name": "d", "clientConfig": {"url": "https://host/other/one"}}]})");
  EXPECT_THAT(mutator::PathsOf(configuration.root()), testing::ElementsAre("/other/one", "/own"));
  EXPECT_EQ(
      Parsed(mutator::TrustPatch(configuration.root(), {}, "/x").value_or("{}"))["webhooks"].Dump(),
      R"([{"clientConfig":{"service":{"path":"/x"}},"name":"a"},)"
      R"({"clientConfig":{"url":"https://host:8443/x"},"name":"c"}])");
}

}  // namespace
}  // namespace snug::test
