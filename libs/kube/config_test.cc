#include "libs/kube/config.h"

#include <absl/strings/str_join.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/substitute.h>

#include "libs/testing/status.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

class ConfigTest : public testing::Test {
 protected:
  static std::string Text(const std::string& cluster, const std::string& user) {
    return "current-context: x\ncontexts: [{name: x, context: {cluster: c, user: u}}]\n"
           "clusters: [{name: c, cluster: {" +
           cluster + "}}]\nusers: [{name: u, user: {" + user + "}}]\n";
  }

  std::string Write(const std::string& name, const std::string& text) const {
    Must(os::WriteFile(folder.path() / name, text));
    return folder.path() / name;
  }

  absl::StatusOr<kube::Config> Load(const std::string& text) const {
    return kube::LoadConfig({.kubeconfig_flag = Write("config", text)});
  }

  const std::string server = "server: 'https://127.0.0.1:1'";
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
};

TEST_F(ConfigTest, ResolvesPathsFromTheFilesFolder) {
  const kube::Config config =
      Must(Load(Text(server + ", certificate-authority: ca.crt", "tokenFile: /run/token")));
  EXPECT_EQ(config.authorities.file, folder.path() / "ca.crt");
  EXPECT_EQ(config.token.file, "/run/token");
}

TEST_F(ConfigTest, ReadsAFileAsWindowsSavesIt) {
  const std::string text =
      "\xEF\xBB\xBF" + absl::StrReplaceAll(Text(server, "token: abc"), {{"\n", "\r\n"}});
  EXPECT_EQ(Must(Load(text)).token.inline_value, "abc");
}

TEST_F(ConfigTest, FollowsAnchorsAndMergeKeysToTheChosenContext) {
  const kube::ConfigSources sources{.kubeconfig_flag = Write("config", R"(
current-context: x
clusters: [{name: &c c, cluster: {server: 'https://127.0.0.1:1'}}]
users: [{name: u, user: {<<: {token: abc}}}]
contexts:
  - {name: x, context: &x {cluster: *c, user: u, namespace: one}}
  - {name: y, context: {<<: [*x], namespace: two}})"),
                                    .context = "y"};
  const kube::Config config = Must(kube::LoadConfig(sources));
  EXPECT_EQ(config.token.inline_value, "abc");
  EXPECT_EQ(config.context_namespace, "two");
  EXPECT_THAT(kube::ContextNames(sources), testing::ElementsAre("x", "y"));
}

TEST_F(ConfigTest, OfSeveralFilesTheFirstToDefineANameWins) {
  const std::string first =
      Write("first", "users: [{name: u, user: {token: first}}]\nclusters: null");
  const std::string second = Write("second", Text(server, "token: second"));
  const kube::Config config =
      Must(kube::LoadConfig({.kubeconfig_variable = "/missing::" + first + ":" + second}));
  EXPECT_EQ(config.token.inline_value, "first");
  EXPECT_EQ(config.server, "https://127.0.0.1:1");
}

TEST_F(ConfigTest, PrefersTheFlagThenThePodThenTheVariable) {
  kube::ConfigSources sources{
      .service_host = "::1",
      .service_port = "443",
      .service_account_dir = folder.path(),
      .kubeconfig_variable = Write("variable", Text("server: variable.test", ""))};
  EXPECT_EQ(Must(LoadConfig(sources)).server, "https://variable.test");
  Write("token", "abc");
  Write("namespace", "platform\n");
  EXPECT_EQ(Must(LoadConfig(sources)).server, "https://[::1]:443");
  EXPECT_EQ(Must(LoadConfig(sources)).own_namespace, "platform");
  sources.kubeconfig_flag = Write("flag", Text("server: flag.test", ""));
  EXPECT_EQ(Must(LoadConfig(sources)).server, "https://flag.test");
}

TEST_F(ConfigTest, SendsNoCredentialsInTheClear) {
  EXPECT_TRUE(Must(Load(Text("server: 'http://127.0.0.1:1'", "token: abc"))).token.empty());
}

TEST_F(ConfigTest, RefusesMergesThatExpandBeyondTheLimitOrWithoutEnd) {
  std::string text = "m0: &m0 {a: b}\n";
  for (int i = 1; i <= 8; ++i) {
    text += absl::Substitute("m$0: &m$0 {<<: [$1]}\n", i,
                             absl::StrJoin(std::vector(10, "*m" + std::to_string(i - 1)), ","));
  }
  EXPECT_THAT(
      ErrorOf(Load(text + "<<: *m8")),
      testing::EndsWith("/config: line 7: with aliases expanded: more than 500000 values in "
                        "all, the limit for kubeconfigs"));
  EXPECT_THAT(ErrorOf(Load("&self {<<: [*self, *self]}")), HasSubstr("inside its own anchor"));
}

TEST_F(ConfigTest, LimitsTheNumberOfFilesAndTheirSizeTogether) {
  const auto refusal = [](size_t count, const std::string& file) {
    return ErrorOf(
        kube::LoadConfig({.kubeconfig_variable = absl::StrJoin(std::vector(count, file), ":")}));
  };
  const std::string small = Write("small", Text(server, ""));
  EXPECT_EQ(refusal(1000, small), "");
  EXPECT_EQ(refusal(1001, small),
            "kubeconfig " + small + ": more than 1000 files, the limit for kubeconfigs");
  const std::string large = Write("large", Text(server, "token: " + std::string(1'000'000, 'x')));
  EXPECT_EQ(refusal(16, large), "");
  EXPECT_EQ(refusal(17, large),
            "kubeconfig " + large + ": more than 16 MiB in all, the limit for kubeconfigs");
  EXPECT_EQ(refusal(1, "/dev/zero"),
            "kubeconfig /dev/zero: larger than 16 MiB, the limit for kubeconfigs");
}

TEST_F(ConfigTest, NamesWhatIsWrong) {
  const std::pair<std::string, const char*> cases[] = {
      {"", "current-context is not set"},
      {"just words", "not a YAML mapping"},
      {"a: [\nb", "line 2"},
      {"clusters: 7", "line 1: the value has the wrong type"},
      {"current-context: y", "there is no context named \"y\""},
      {Text(server, "token: [a]"), "line 4: the value has the wrong type"},
      {Text(server + ", insecure-skip-tls-verify: maybe", ""), "line 3: the value has the wrong"},
      {Text("", ""), "cluster c: server is not set"},
      {Text("server: 'ftp://host'", ""), "not an http or https URL"},
      {Text(server + ", certificate-authority-data: '!'", ""), "is not base64"},
      {Text(server + ", certificate-authority: a, certificate-authority-data: YQ==", ""),
       "both set"},
      {Text(server + ", certificate-authority: a, insecure-skip-tls-verify: true", ""), "both set"},
      {Text(server, "client-certificate: a"), "without client-key"},
      {Text(server, "as: root"), "user u: as is not supported"},
      {Text(server, "auth-provider: {name: oidc}"), "auth-provider is not supported"},
      {Text(server, "exec: {command: x}"), "exec.apiVersion"}};
  for (const auto& [text, cause] : cases)
    EXPECT_THAT(ErrorOf(Load(text)), HasSubstr(cause)) << text;
  EXPECT_EQ(ErrorOf(kube::LoadConfig({.kubeconfig_flag = "/missing"})),
            "kubeconfig /missing: No such file or directory");
  EXPECT_THAT(ErrorOf(kube::LoadConfig({})), HasSubstr("pass --kubeconfig"));
}

}  // namespace
}  // namespace snug::test
