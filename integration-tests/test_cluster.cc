#include "integration-tests/test_cluster.h"

#include <csignal>
#include <iostream>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "libs/base/status.h"
#include "tools/sandbox/scrape.h"

namespace snug::test {
namespace {

std::string ShowAmounts(Json amounts) {
  const auto show = [](Json amount) { return amount ? amount.String() : "-"; };
  return show(amounts["cpu"]) + "/" + show(amounts["memory"]);
}

std::unique_ptr<TestCluster> shared_cluster;

TestCluster& SharedCluster(const sandbox::Options& options) {
  if (!shared_cluster) shared_cluster = std::make_unique<TestCluster>(options);
  return *shared_cluster;
}

std::string PlansWith(const std::string& reason) {
  return R"(snug_plans_total{reason=")" + reason + "\"}";
}

std::string NextNamespace() {
  static int count = 0;
  return absl::StrCat("test-", ++count);
}

}  // namespace

sandbox::Installation Build() { return sandbox::Installation::OfThisProgram(); }

std::string ShowSizes(Json resources) {
  return ShowAmounts(resources["requests"]) +
         (resources["limits"] ? " " + ShowAmounts(resources["limits"]) : "");
}

std::string ConditionOf(const JsonDocument& object, const std::string& type) {
  for (const Json condition : object["status"]["conditions"].Items()) {
    if (condition["type"].Text() != type) continue;
    return absl::StrCat(condition["status"].Text(), condition["message"] ? ": " : "",
                        condition["message"].Text());
  }
  return "absent";
}

TestCluster::TestCluster(sandbox::Options options)
    : folder_(Must(os::TemporaryFolder::Create("snug-test"))), sandbox_(folder_.path(), Build()) {
  if (options.crds.empty()) options.crds = os::Environment("SNUG_TEST_CRDS");
  options.services_folder = os::Environment("SNUG_TEST_SERVICES");
  if (std::vector<std::string>& flags = options.flags["recommender"];
      !absl::c_linear_search(flags, "--model=snug"))
    flags.insert(flags.begin(), {"--model=vpa", "--round-memory-bytes=1"});
  Must(sandbox_.Up(options));
  client_ = Must(sandbox::AdminClient(dir(), registry_));
}

std::string TestCluster::Kubectl(const std::vector<std::string>& arguments,
                                 const std::string& input) const {
  return Must(sandbox_.kubectl().Run(arguments, input));
}

JsonDocument TestCluster::Get(const std::string& path) const {
  return Must(client_->Fetch({.path = path}));
}

sandbox::Process TestCluster::Process(const std::string& name) const {
  return Must(sandbox_.processes().Find(name));
}

std::string TestCluster::Flag(const std::string& process, const std::string& flag) const {
  for (absl::string_view argument : Process(process).command.argv) {
    if (absl::ConsumePrefix(&argument, flag + "=")) return std::string(argument);
  }
  throw std::runtime_error(process + " has no " + flag);
}

bus::Access TestCluster::BusAccessOf(const std::string& service) const {
  return {.urls = Flag(service + "-0", "--nats-url"),
          .user = service,
          .password_file = Flag(service + "-0", "--nats-password-file"),
          .ca_file = Flag(service + "-0", "--nats-ca-file")};
}

void TestCluster::Signal(const std::string& process, int signal) const {
  const sandbox::Process target = Process(process);
  if (!target.IsAlive()) throw std::runtime_error(process + " is not running");
  kill(target.pid, signal);
  if (signal != SIGSTOP && signal != SIGCONT && !AwaitExit(target, absl::Minutes(1))) {
    throw std::runtime_error(process + " does not stop");
  }
}

void TestCluster::Start(const std::string& process) { Must(sandbox_.Start(process)); }

bool TestCluster::IsReady(const std::string& process) const {
  return Must(http::Client().Send({.url = Process(process).ready_url})).status == 200;
}

double TestCluster::Metric(const std::string& source, const std::string& selector) const {
  return Must(Annotate(sandbox::SumOf(Scrape(source), selector), source));
}

std::function<double()> TestCluster::RiseOf(const std::string& source,
                                            const std::string& selector) const {
  const double before = absl::c_accumulate(Series(source, selector), 0.0);
  return [=, this] { return Metric(source, selector) - before; };
}

std::vector<double> TestCluster::Series(const std::string& source,
                                        const std::string& selector) const {
  return Must(Annotate(sandbox::SeriesOf(Scrape(source), selector), source));
}

std::string TestCluster::Scrape(const std::string& source) const {
  return Must(sandbox::Scrape(absl::c_linear_search(sandbox::kServices, source)
                                  ? Must(sandbox_.processes().ReplicasOf(source))
                                  : std::vector{Process(source)}));
}

std::string TestCluster::Log(const std::string& name) const {
  return Must(os::ReadFile(sandbox_.processes().LogOf(name)));
}

ClusterTest::ClusterTest(const sandbox::Options& options)
    : cluster(SharedCluster(options)), ns(NextNamespace()) {
  cluster.Kubectl({"create", "namespace", ns});
  EXPECT_TRUE(Eventually(
      [&] { return Get("/api/v1", "serviceaccounts/default").root().IsObject(); }, true));
}

void ClusterTest::TearDownTestSuite() { shared_cluster.reset(); }

void ClusterTest::TearDown() {
  constexpr size_t kTail = 2500;
  if (!HasFailure()) return;
  for (const sandbox::Process& process : Must(cluster.sandbox().processes().List())) {
    if (!process.stops_cleanly) continue;
    const std::string log = cluster.Log(process.name);
    std::cout << "--- " << process.name << '\n'
              << log.substr(log.size() - std::min(log.size(), kTail));
  }
}

std::string ClusterTest::Kubectl(std::vector<std::string> arguments,
                                 const std::string& input) const {
  arguments.insert(arguments.begin() + 1, "--namespace=" + ns);
  return cluster.Kubectl(arguments, input);
}

JsonDocument ClusterTest::Get(const std::string& group, const std::string& rest) const {
  return cluster.Get(absl::StrCat(group, "/namespaces/", ns, "/", rest));
}

std::vector<std::string> ClusterTest::OfPods(const std::function<std::string(Json)>& read) const {
  std::vector<std::string> values;
  const JsonDocument pods = Get("/api/v1", "pods");
  for (const Json pod : pods["items"].Items()) {
    if (!pod["metadata"]["deletionTimestamp"]) values.push_back(read(pod));
  }
  return values;
}

std::vector<std::string> ClusterTest::Sizes() const {
  return OfPods(
      [](Json pod) { return ShowSizes(pod["spec"]["containers"].Items().at(0)["resources"]); });
}

std::vector<std::string> ClusterTest::SizesInForce() const {
  return OfPods([](Json pod) {
    const std::vector<Json> statuses = pod["status"]["containerStatuses"].Items();
    return statuses.empty() || pod["status"]["phase"].Text() != "Running"
               ? "not running"
               : ShowSizes(statuses[0]["resources"]);
  });
}

std::vector<std::string> ClusterTest::EventReasons() const {
  std::vector<std::string> reasons;
  const JsonDocument events = Get("/api/v1", "events");
  for (const Json event : events["items"].Items()) {
    if (absl::StartsWith(event["source"]["component"].Text(), "snug-"))
      reasons.push_back(event["reason"].String());
  }
  return reasons;
}

std::vector<std::string> ClusterTest::Events(const std::string& reason) const {
  std::vector<std::string> messages;
  const JsonDocument events = Get("/api/v1", "events?fieldSelector=reason%3D" + reason);
  for (const Json event : events["items"].Items()) messages.push_back(event["message"].String());
  return messages;
}

std::vector<std::string> ClusterTest::PodUids() const {
  return OfPods([](Json pod) { return pod["metadata"]["uid"].String(); });
}

std::string ClusterTest::Target(const std::string& vpa) const {
  const JsonDocument object = Get("/apis/autoscaling.k8s.io/v1", "verticalpodautoscalers/" + vpa);
  const std::vector<Json> advice =
      object["status"]["recommendation"]["containerRecommendations"].Items();
  return advice.empty() ? "none" : ShowAmounts(advice[0]["target"]);
}

std::string ClusterTest::QuotaUsed() const {
  return ShowAmounts(
      Get("/apis/scheduling.x-k8s.io/v1alpha1", "elasticquotas/team")["status"]["used"]);
}

void ClusterTest::Advise(const std::string& target, const std::string& container) const {
  Kubectl({"patch", "vpa", "web", "--subresource=status", "--type=merge", "-p",
           AdvicePatch(target, container)});
}

void ClusterTest::Report(const std::string& phase) const {
  Kubectl({"label", "pods", "--all", "--overwrite", "status.zeropod.ctrox.dev/app=" + phase});
}

std::string ClusterTest::FirstPod() const {
  return OfPods([](Json pod) { return pod["metadata"]["name"].String(); }).at(0);
}

double ClusterTest::Plans(const std::string& reason) const {
  return cluster.Metric("scaler-0", PlansWith(reason));
}

std::function<double()> ClusterTest::NewPlans(const std::string& reason) const {
  return cluster.RiseOf("scaler-0", PlansWith(reason));
}

void ClusterTest::Deploy(const Deployment& deployment, const std::string& mode) const {
  Apply(deployment.Manifest() + Vpa{.mode = mode, .recommender = "other"}.Manifest());
  ASSERT_EVENTUALLY(SizesInForce(), testing::AllOf(testing::SizeIs(deployment.replicas),
                                                   testing::Each(deployment.sizes)));
}

void ClusterTest::ResizeByHand(const std::string& requests) const {
  Kubectl({"patch", "pod", FirstPod(), "--subresource=resize", "-p",
           R"({"spec":{"containers":[{"name":"app","resources":{"requests":)" +
               AmountsJson(requests) + "}}]}}"});
}

void ClusterTest::Use(const std::string& usage) const {
  Kubectl({"annotate", "pods", "--all", "--overwrite",
           R"(sandbox.snug.dev/usage={"app":)" + AmountsJson(usage) + "}"});
}

std::string ClusterTest::AdmittedSize() const {
  const JsonDocument pod =
      Must(cluster.client().Fetch({.method = "POST",
                                   .path = "/api/v1/namespaces/" + ns + "/pods?dryRun=All",
                                   .body = NewPodOfWeb()}));
  return ShowSizes(pod["spec"]["containers"].Items().at(0)["resources"]);
}

}  // namespace snug::test
