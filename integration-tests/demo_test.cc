#include <absl/strings/numbers.h>
#include <absl/strings/str_split.h>

#include "integration-tests/leftovers.h"
#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;

class DemoTest : public testing::Test {
 protected:
  os::Outcome Demo(std::vector<std::string> arguments) {
    arguments.insert(arguments.begin(), {Build().Program("sandbox"), "demo"});
    const os::Outcome outcome = Must(os::Run(
        {.argv = arguments, .env = {{"TMPDIR", scratch.path()}}}, {.timeout = absl::Minutes(5)}));
    EXPECT_THAT(LeftoversOf(scratch.path()), testing::IsEmpty());
    // Only the report stays.
    const size_t link = outcome.out.rfind("file://");
    if (link != std::string::npos) {
      const os::Path path = outcome.out.substr(link + 7, outcome.out.size() - link - 8);
      page = Must(os::ReadFile(path));
      std::filesystem::remove(path);
      std::filesystem::remove(path.parent_path());
    }
    EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
    return outcome;
  }

  os::Outcome DemoOf(const std::string& manifests) {
    Must(os::WriteFile(files.path() / "own.yaml", manifests));
    return Demo({"-f", files.path() / "own.yaml"});
  }

  const os::TemporaryFolder scratch = Must(os::TemporaryFolder::Create("snug-test"));
  const os::TemporaryFolder files = Must(os::TemporaryFolder::Create("snug-test"));
  // The HTML report that the demo's last line points at.
  std::string page;
};

TEST_F(DemoTest, RightSizesTheSamples) {
  const os::Outcome demo = Demo({});
  ASSERT_EQ(demo.exit_code, 0) << demo.out << demo.err;
  EXPECT_THAT(demo.out,
              ContainsRegex("oversized .* 800m/2Gi +104m/318Mi +104m/318Mi +0 +resized in place"));
  EXPECT_THAT(demo.out, ContainsRegex("starved .* 20m/32Mi +318m/420Mi +318m/420Mi"));
  EXPECT_THAT(demo.out,
              ContainsRegex("(data/database/orders [^\n]* 400m/1Gi +104m/318Mi +104m/318Mi "
                            "+0 +resized in place\n){2}"));
  EXPECT_THAT(demo.out, ContainsRegex("under-hpa [^\n]* 600m/1Gi +[^ ]+ +230m/[^ ]+ +0 +resized"));
  EXPECT_THAT(demo.out, ContainsRegex("asleep .* 250m/192Mi +- +1m/1Ki"));
  EXPECT_THAT(demo.out, ContainsRegex("team/team .* 500m/1Gi +52m/261Mi"));
  EXPECT_THAT(demo.out, testing::AllOf(HasSubstr("simulated"), HasSubstr("shortened")));
  EXPECT_THAT(demo.out, ContainsRegex("trial/api [^\n]* 120m/768Mi +0 +unchanged: UpdateMode"));
  EXPECT_THAT(page, ContainsRegex("<td>deployment/api<td[^\n]*class=\"freed\">"));
}

TEST_F(DemoTest, TakesAUsersManifestsAsTheyAre) {
  const os::Outcome demo = DemoOf(
      Vpa{.mode = "Recreate"}.Manifest() + Deployment{.replicas = 2}.Manifest() +
      Deployment{.name = "plain", .pod_spec = R"({"runtimeClassName": "zeropod"})"}.Manifest() +
      R"({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": "c", "namespace": "undeclared"}})");
  ASSERT_EQ(demo.exit_code, 0) << demo.out << demo.err;
  EXPECT_THAT(demo.out,
              ContainsRegex(
                  "default/web .* 1/1Gi +255m/420Mi +255m/420Mi +0 +new pod, sized at admission"));
  EXPECT_THAT(demo.out,
              ContainsRegex("default/plain .* 1/1Gi +250m/420Mi +250m/420Mi +0 +resized in place"));
}

TEST_F(DemoTest, AddsNodesForPodsThatThreeCannotHold) {
  const os::Outcome demo = DemoOf(Deployment{.replicas = 10, .sizes = "7/1Gi"}.Manifest());
  ASSERT_EQ(demo.exit_code, 0) << demo.out << demo.err;
  // A slow controller may make the pods in two rounds.
  int added = 0;
  for (const absl::string_view line : absl::StrSplit(demo.out, "] Adding ")) {
    if (int count = 0; absl::SimpleAtoi(line.substr(0, line.find(" more simulated")), &count))
      added += count;
  }
  EXPECT_EQ(added, 2) << demo.out;
  EXPECT_THAT(demo.out, ContainsRegex("(default/web [^\n]* 7/1Gi [^\n]*resized in place\n){10}"));
}

TEST_F(DemoTest, NamesAFileThatItCannotUse) {
  EXPECT_EQ(Demo({"-f", "/missing.yaml"}).err,
            "snug-sandbox: /missing.yaml: No such file or directory\n");
  const os::Outcome demo = DemoOf("kind: [");
  EXPECT_EQ(demo.exit_code, 1);
  EXPECT_THAT(demo.err, testing::AllOf(HasSubstr("own.yaml"), HasSubstr("line 1")));
}

TEST_F(DemoTest, RefusesAManifestBeyondTheLimitsBeforeItStartsAnything) {
  const os::Outcome demo = DemoOf("kind: " + std::string(1000, '['));
  EXPECT_EQ(demo.exit_code, 1);
  EXPECT_EQ(demo.out, "");
  EXPECT_EQ(demo.err, "snug-sandbox: " + (files.path() / "own.yaml").string() +
                          ": line 1: nested more than 64 levels deep, the limit for manifests\n");
}

}  // namespace
}  // namespace snug::test
