#include "integration-tests/cli/plugin_test.h"
#include "integration-tests/past_prometheus.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

class SimulateTest : public PluginTest {
 protected:
  SimulateTest() : PluginTest({.without_snug = true}) {}

  std::string Write(const std::string& name, const std::string& text) const {
    Must(os::WriteFile(cluster.dir() / name, text));
    return cluster.dir() / name;
  }

  // Of an account that may only read. The audit log records each write that it attempts.
  std::string ReadersKubeconfig() const {
    cluster.Kubectl({"create", "namespace", "snug-system"});
    cluster.Kubectl({"create", "serviceaccount", "reader", "-n", "snug-system"});
    cluster.Kubectl({"create", "clusterrole", "reader", "--verb=get,list", "--resource=*.*"});
    cluster.Kubectl({"create", "clusterrolebinding", "reader", "--clusterrole=reader",
                     "--serviceaccount=snug-system:reader"});
    Write("token", cluster.Kubectl({"create", "token", "reader", "-n", "snug-system"}));
    return Write("reader", absl::Substitute(R"(current-context: reader
clusters: [{name: c, cluster: {server: "$0", insecure-skip-tls-verify: true}}]
users: [{name: u, user: {tokenFile: token}}]
contexts: [{name: reader, context: {cluster: c, user: u}}]
)",
                                            cluster.client().server()));
  }

  // Two days of one core, for the Deployment "web".
  std::string Trace() const {
    std::string trace = "series,timestamp,cpu_cores,memory_bytes\n";
    for (int step = 1; step <= 576; ++step)
      absl::StrAppend(&trace, ns, "/deploy/web/app,", 1'767'225'600 + (300 * step),
                      ",1,300000000\n");
    return Write("trace.csv", trace);
  }
};

double NumberOf(Json value) { return std::stod(value.Dump()); }

TEST_F(SimulateTest, ReadsTheClusterAndItsPastAndWritesNothing) {
  Apply(Deployment{.replicas = 2, .sizes = "2/4Gi"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), testing::SizeIs(2));
  const Words pods = OfPods([](Json pod) { return pod["metadata"]["name"].String(); });
  Kubectl({"run", "lone", "--image=none"});
  // It has a working day whenever the test runs.
  const absl::Duration from = absl::Hours(-74);
  const absl::Duration to = absl::Minutes(20);
  StartPast(cluster, ns,
            {{pods.at(0), "app", from, to, 0.5, 600},
             {pods.at(1), "app", from, to, 0.25, 400},
             // Its series overlap, as after a restart.
             {pods.at(1), "app", from, to, 0.25, 400, 0, R"(,id="/again")"},
             {"lone", "lone", from, to, 0.125, 100}});
  const std::string reader = "--kubeconfig=" + ReadersKubeconfig();
  const Words words{"simulate", reader, "--prometheus-url=" + PastUrl(), "--days=4", "-o", "json"};
  std::string out;
  ASSERT_EVENTUALLY(out = Snug(words), HasSubstr("policies"));

  const JsonDocument report = Parsed(out);
  const std::vector<Json> workloads = report["workloads"].Items();
  ASSERT_EQ(workloads.size(), 2);
  EXPECT_EQ(workloads[0]["name"].Text(), ns + "/Deployment/web");
  const Json web = workloads[0]["policies"]["unchanged"];
  const double hours = NumberOf(web["podHours"]) / 2;
  EXPECT_NEAR(hours, 50, 0.3);
  EXPECT_NEAR(NumberOf(web["demandCoreHours"]) / hours, 0.75, 0.01);
  EXPECT_NEAR(NumberOf(workloads[1]["policies"]["unchanged"]["demandCoreHours"]) / hours, 0.125,
              0.01);
  EXPECT_LT(NumberOf(workloads[0]["policies"]["snug"]["cpuCoreHours"]),
            NumberOf(web["cpuCoreHours"]));
  EXPECT_EQ(report["policies"]["snug"]["nodeHoursByPool"].Members().size(), 1);
  EXPECT_THAT(report["notes"].Dump(), AllOf(HasSubstr("Only a part of the cluster"),
                                            HasSubstr("Prometheus has only 74 hours")));
  EXPECT_EQ(TrySnug({"simulate", reader, "deploy/web", "--trace", Trace()}).err, "");

  const std::string dump = Write("dump.yaml", Kubectl({"get", "all,nodes,namespaces", "-o=yaml"}));
  const JsonDocument dumped = Parsed(Snug({"simulate", "-f", dump, "--trace", Trace(), "-o=json"}));
  EXPECT_EQ(dumped["workloads"].Items().size(), 2);

  EXPECT_EQ(cluster.Log("audit"), "");
  // The log would have shown one.
  Run({cluster.dir() / "kubectl", reader, "delete", "pod", "lone", "-n", ns});
  ASSERT_EVENTUALLY(cluster.Log("audit"), HasSubstr("\"delete\""));
}

TEST_F(SimulateTest, ManifestsNeedNoCluster) {
  const std::string file = Write("web.json", Deployment{.replicas = 2}.Manifest());
  const std::string rest = absl::StrCat(" --trace ", Trace(), " -o json -n ", ns);
  const auto simulate = [&](const std::string& command) {
    return Succeeded(Run({"sh", "-c", command + rest}, {{"KUBECONFIG", "/nowhere"}}));
  };
  const std::string out = simulate("kubectl-snug simulate -f " + file);
  EXPECT_EQ(NumberOf(Parsed(out)["policies"]["unchanged"]["cpuCoreHours"]), 48);
  EXPECT_EQ(simulate("cat " + file + " | kubectl-snug simulate -f -"), out);
}

TEST_F(SimulateTest, TheReadmeShowsWhatItsExampleGivesEachTime) {
  const os::Path docs = SNUG_DOCS;
  const auto simulate = [&](const std::string& format) {
    return Succeeded(SnugAnywhere({"simulate", "-f", docs / "example/shop.yaml", "--trace",
                                   docs / "example/shop.csv", "-o", format}));
  };
  const std::string text = simulate("wide");
  EXPECT_THAT(Must(os::ReadFile(docs / "../README.md")),
              HasSubstr("```\n" + text.substr(0, text.find('\n')) + "\n```"));
  for (const char* format : {"json", "html"}) EXPECT_EQ(simulate(format), simulate(format));
}

TEST_F(SimulateTest, RefusesFlagsThatDoNotGoTogether) {
  const std::pair<Words, std::string> cases[] = {
      {{}, "either --trace or --prometheus-url"},
      {{"--trace=a", "--prometheus-url=" + PastUrl()}, "either --trace or --prometheus-url"},
      {{"-f", "a"}, "-f needs --trace"},
      {{"-f", "a", "--trace=b", "-A"}, "choose from a cluster"},
      {{"-f", "a", "b", "--trace=c"}, "repeat -f"},
      {{"--trace=a", "--days=3"}, "--days needs --prometheus-url"},
      {{"-f", "-", "--trace", "-"}, "only once"},
      {{"--trace=a", "--mode=recommend"}, "is not initial, in-place or auto"}};
  for (auto [words, error] : cases) {
    words.insert(words.begin(), "simulate");
    ExpectOneLine(SnugAnywhere(words), 2, {error});
  }
}

}  // namespace
}  // namespace snug::test
