#include "libs/kube/credentials.h"

#include <absl/time/clock.h>

#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

constexpr Instant At(int seconds) { return Instant(absl::Seconds(seconds)); }

class CredentialsTest : public testing::Test {
 protected:
  static kube::Config Plugin(const std::string& script) {
    return {.exec =
                kube::ExecPlugin{.command = {.argv = {"sh", "-c", script}}, .api_version = "v1"}};
  }

  void Grant(const std::string& status) const {
    Must(os::WriteFile(file,
                       R"({"apiVersion":"v1","kind":"ExecCredential","status":{)" + status + "}}"));
  }

  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
  const os::Path file = folder.path() / "file";
};

TEST_F(CredentialsTest, ReadsATokenFileAgainEachMinuteAndKeepsTheLastGoodOne) {
  kube::Credentials credentials({.token = {.file = file}});
  Must(os::WriteFile(file, " old\n"));
  EXPECT_EQ(Must(credentials.Get(At(0)))->authorization, "Bearer old");
  Must(os::WriteFile(file, "new"));
  EXPECT_EQ(Must(credentials.Get(At(59)))->authorization, "Bearer old");
  EXPECT_EQ(Must(credentials.Get(At(60)))->authorization, "Bearer new");
  Must(os::WriteFile(file, ""));
  EXPECT_EQ(Must(credentials.Get(At(120)))->authorization, "Bearer new");
}

TEST_F(CredentialsTest, DropsAByteOrderMarkAndNamesUtf16) {
  const auto read = [&](const std::string& text) {
    Must(os::WriteFile(file, text));
    return kube::Credentials({.token = {.file = file}}).Get(At(0));
  };
  EXPECT_EQ(Must(read("\xEF\xBB\xBFtoken\r\n"))->authorization, "Bearer token");
  EXPECT_THAT(ErrorOf(read(std::string("\xFF\xFEt\0", 4))), HasSubstr("file is UTF-16"));
}

TEST_F(CredentialsTest, KeepsAPluginsAnswerUntilItExpiresOrIsRefused) {
  kube::Credentials credentials(Plugin("cat " + file.string()));
  Grant(R"("token":"a","expirationTimestamp":")" + FormatSeconds(absl::Now() + absl::Hours(1)) +
        "\"");
  EXPECT_EQ(Must(credentials.Get(At(0)))->authorization, "Bearer a");
  Grant(R"("token":"b")");
  EXPECT_EQ(Must(credentials.Get(At(1800)))->authorization, "Bearer a");
  EXPECT_EQ(Must(credentials.Get(At(3600)))->authorization, "Bearer b");

  Grant(R"("clientCertificateData":"certificate","clientKeyData":"key")");
  const auto unexpiring = Must(credentials.Get(At(999'999)));
  EXPECT_EQ(unexpiring->authorization, "Bearer b");
  credentials.Refused(unexpiring);
  EXPECT_EQ(Must(credentials.Get(At(999'999)))->tls.client.key, "key");
}

TEST_F(CredentialsTest, NamesWhyThereAreNone) {
  kube::Config missing = Plugin("");
  missing.exec = {.command = {.argv = {"no-such-plugin"}}, .install_hint = "Install it."};
  const std::pair<kube::Config, const char*> cases[] = {
      {missing, "running no-such-plugin: No such file or directory. Install it."},
      {Plugin("echo \"$KUBERNETES_EXEC_INFO\" >&2; exit 3"),
       R"(exit code 3: {"apiVersion":"v1","kind":"ExecCredential","spec":{"interactive":false}})"},
      {Plugin("echo {}"), "not an ExecCredential"},
      {Plugin("yes"), "the output of sh: larger than 4 MiB, the limit for credentials"},
      {Plugin("head -c 5000000 /dev/zero"), "the output of sh: larger than 4 MiB"},
      {{.token = {.file = file}}, "tokenFile"},
      {{.token = {.file = "/dev/zero"}}, "tokenFile: /dev/zero: larger than 4 MiB"},
      {{.client_key = {.file = "/dev/zero"}}, "client-key: /dev/zero: larger than 4 MiB"},
      {{.token = {.inline_value = "a\r\nHost: b"}}, "control characters"},
      {{.authorities = {.inline_value = "words"}}, "certificate-authority is not PEM"}};
  for (const auto& [config, cause] : cases) {
    EXPECT_THAT(ErrorOf(kube::Credentials(config).Get(At(0))), HasSubstr(cause));
  }
}

}  // namespace
}  // namespace snug::test
