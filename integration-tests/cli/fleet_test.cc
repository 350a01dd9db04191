#include <csignal>

#include <absl/strings/match.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "integration-tests/cli/plugin_test.h"
#include "integration-tests/past_prometheus.h"

namespace snug::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;

class FleetTest : public PluginTest {
 protected:
  FleetTest() : PluginTest({.flags = {{"recommender", {"--model=snug", "--kube-api-qps=1000"}}}}) {}

  // Paused, so that the control plane makes nothing of them.
  void CreateDeployments(int count) const {
    for (int i = 0; i < count; ++i) {
      const std::string manifest =
          Deployment{.name = absl::StrCat("app-", count, "-", i)}.Manifest();
      Must(cluster.client().Send(
          {.method = "POST",
           .path = "/apis/apps/v1/namespaces/" + ns + "/deployments",
           .body = absl::StrReplaceAll(manifest,
                                       {{R"("replicas")", R"("paused": true, "replicas")"}})}));
    }
  }

  // Returns a kubeconfig that leads through it.
  os::Path StartProxy() const {
    sandbox::Ports ports;
    const uint16_t port = ports.Reserve();
    Must(cluster.sandbox().processes().Start(
        {.name = "proxy",
         .command = {.argv = {cluster.dir() / "kubectl", "--kubeconfig",
                              cluster.dir() / "kubeconfig", "proxy", "-v=6",
                              absl::StrCat("--port=", port)}}}));
    EXPECT_TRUE(Eventually([&] { return cluster.Log("proxy"); }, HasSubstr("Starting to serve")));
    const os::Path config = cluster.dir() / "proxied";
    Must(os::WriteFile(config, absl::Substitute(R"(current-context: x
contexts: [{name: x, context: {cluster: c}}]
clusters: [{name: c, cluster: {server: "http://127.0.0.1:$0"}}])",
                                                port)));
    return config;
  }

  // The proxy logs each call before it passes the answer on.
  size_t CallsSoFar() const {
    const Words parts = absl::StrSplit(cluster.Log("proxy"), "round_trippers.go");
    return parts.size() - 1;
  }

  size_t CallsOfAReport(const os::Path& config, size_t workloads) const {
    const size_t before = CallsSoFar();
    const JsonDocument report =
        Parsed(Succeeded(SnugAnywhere({"report", "-A", "-ojson", "--kubeconfig", config})));
    EXPECT_EQ(report["workloads"].Items().size(), workloads);
    return CallsSoFar() - before;
  }
};

TEST_F(FleetTest, AReportOn2000WorkloadsMakesNoMoreCallsThanOneOnTwo) {
  Enrol("recommend");
  Apply(Deployment().Manifest());
  CreateDeployments(1);
  ASSERT_EVENTUALLY(Vpas().size(), 2);
  const os::Path config = StartProxy();
  const size_t few = CallsOfAReport(config, 2);
  CreateDeployments(1998);
  ASSERT_EVENTUALLY(
      cluster.Metric("recommender-0", R"(snug_bus_objects{kind="verticalpodautoscalers"})"), 2000);
  EXPECT_EQ(CallsOfAReport(config, 2000), few);
  EXPECT_THAT(few, AllOf(testing::Gt(10), testing::Lt(30)));
}

class BesideAnotherAutoscalerTest : public PluginTest {
 protected:
  BesideAnotherAutoscalerTest() : PluginTest(Shadow()) {}

  static sandbox::Options Shadow() {
    sandbox::Options options{.time_scale = 3600};
    for (const char* service : sandbox::kServices)
      options.flags[service] = {"--dry-run", "--keep-history"};
    return options;
  }
};

TEST_F(BesideAnotherAutoscalerTest, TheReportHasBothSetsOfAdviceAndNothingIsChanged) {
  Apply(Deployment().Manifest() + Vpa().Manifest() + Deployment{.name = "plain"}.Manifest());
  Enrol("auto");
  Advise("3/3Gi");
  ASSERT_EVENTUALLY(Snug({"report"}),
                    ContainsRegex("ADVISED +OTHER VPA.*deployment/web +1 +1/1Gi "
                                  "+237m/400Mi +296m/488Mi +3/3Gi [^\n]* DryRun"));
  EXPECT_THAT(Snug({"status"}), HasSubstr("Snug runs with --dry-run"));
  EXPECT_THAT(Succeeded(SnugAnywhere({"prepare-uninstall"})), HasSubstr("nothing to prepare"));
  EXPECT_THAT(Vpas(), testing::ElementsAre("web InPlace"));
}

class FirstHourTest : public PluginTest {
 protected:
  FirstHourTest()
      : PluginTest({.time_scale = 3600, .flags = {{"recommender", {"--model=snug"}}}}) {}
};

// The sandbox stands in for the steps that install and delete Snug.
TEST_F(FirstHourTest, TheGuidesCommandsRunAsWritten) {
  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
  std::filesystem::create_directory_symlink(SNUG_DOCS, folder.path() / "docs");
  std::filesystem::create_directory(folder.path() / "build");
  const std::string guide = Must(os::ReadFile(SNUG_DOCS "/getting-started.md"));
  int commands = 0;
  bool in_block = false;
  for (const absl::string_view line : absl::StrSplit(guide, '\n')) {
    if (absl::StartsWith(line, "```")) in_block = line == "```sh";
    if (!in_block || !absl::StartsWith(line, "kubectl") ||
        absl::StartsWith(line, "kubectl delete -k"))
      continue;
    ++commands;
    const Words shell = {"sh", "-c", absl::StrCat("cd ", folder.path().string(), " && ", line)};
    const os::Outcome outcome = Run(shell);
    ASSERT_EQ(outcome.exit_code, 0) << line << '\n' << outcome.out << outcome.err;
    // Where the guide says to wait.
    const auto report = [&] { return Succeeded(SnugAnywhere({"report", "-n", "shop"})); };
    if (absl::StrContains(line, "mode=recommend")) {
      ASSERT_EVENTUALLY(report(), ContainsRegex("web +3 +1/2Gi +[^\n]* UpdateMode\n"));
    } else if (absl::StrContains(line, "mode=in-place")) {
      ASSERT_EVENTUALLY(report(), AllOf(ContainsRegex("Realised now +[1-9][0-9]{3}m +[1-9]"),
                                        ContainsRegex("Still to come +0 +0\n")));
    }
  }
  EXPECT_GT(commands, 10);
  EXPECT_EQ(cluster.Kubectl({"get", "vpa", "-A", "-o", "name"}), "");
}

// It takes Snug away, and so comes last.
TEST_F(FirstHourTest, WithoutSnugPrometheusGivesTheSameReport) {
  for (const std::string service : sandbox::kServices) cluster.Signal(service + "-0", SIGTERM);
  cluster.Kubectl({"delete", "crds,mutatingwebhookconfigurations", "--all"});
  cluster.Kubectl({"delete", "leases", "--all", "-n", "snug-system"});
  Apply(Deployment{.replicas = 2, .sizes = "2/4Gi -/8Gi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), testing::ElementsAre("2/4Gi -/8Gi", "2/4Gi -/8Gi"));
  EXPECT_THAT(TrySnug({"report"}).err, HasSubstr("give --prometheus-url"));
  EXPECT_THAT(TrySnug({"status"}).out,
              ContainsRegex("services +failed .* no installation named snug"));

  const absl::Duration day = absl::Hours(24);
  StartPast(cluster, ns,
            {{"web-7d4b9c8f6d-x2x5z", "app", -4 * day, -day, 0.5, 600},
             {FirstPod(), "app", -day, absl::Minutes(20), 0.5, 600},
             {"web-admin-7d4b9c8f6d-x2x5z", "app", -day, absl::ZeroDuration(), 9, 9000}});
  const std::string url = "--prometheus-url=" + PastUrl();
  ASSERT_EVENTUALLY(
      Snug({"report", url}),
      ContainsRegex(
          "deployment/web +2 +2/4Gi +-/8Gi +[^ ]+ +5..m/6..Mi +2...m/6...Mi +- +4d +NoPolicy\n"));
  EXPECT_THAT(Snug({"diff", url}),
              AllOf(ContainsRegex("memory: 6..Mi"), testing::Not(HasSubstr("limits:"))));
}

}  // namespace
}  // namespace snug::test
