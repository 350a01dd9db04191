#include <sys/wait.h>

#include <csignal>

#include <absl/cleanup/cleanup.h>

#include "integration-tests/deployment/checkout.h"
#include "integration-tests/leftovers.h"

namespace snug::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// What tools/dev run does once it has built, against a cluster that has no Snug.
class WorkstationTest : public ClusterTest {
 protected:
  WorkstationTest() : ClusterTest({.without_snug = true}) {}

  os::Command Run(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {Checkout("tools/dev.d/run-services"),
                                         os::Path(Build().Program("watcher")).parent_path()});
    os::Command command = AgainstCluster(cluster, arguments);
    command.env["TMPDIR"] = scratch.path();
    return command;
  }

  // Until what it returns is destroyed.
  auto Start(const std::vector<std::string>& arguments) const {
    const pid_t pid = Must(os::Spawn(Run(arguments), cluster.sandbox().processes().LogOf("run")));
    return absl::Cleanup([this, pid] {
      int status = 0;
      kill(pid, SIGTERM);
      waitpid(pid, &status, 0);
      EXPECT_EQ(status, 0);
      EXPECT_THAT(LeftoversOf(scratch.path()), testing::IsEmpty());
      EXPECT_TRUE(std::filesystem::is_empty(scratch.path()));
    });
  }

  std::string NatsGreeting() const {
    constexpr const char* kScript = R"sh(port=$(grep -ohP 'nats://[^:]*:\K\d+' "$0"/*/*.ports)
                                         head -1 </dev/tcp/127.0.0.1/$port)sh";
    return Must(os::Run({.argv = {"bash", "-c", kScript, scratch.path()}})).out;
  }

  const os::TemporaryFolder scratch = Must(os::TemporaryFolder::Create("snug-test"));
  const std::string kubeconfig = cluster.dir() / "kubeconfig";
};

TEST_F(WorkstationTest, IsADryRunUnlessToldToApply) {
  cluster.Kubectl({"create", "--filename",
                   Build().Share("kustomize/crds/verticalpodautoscalers.autoscaling.k8s.io.yaml")});
  cluster.Kubectl({"wait", "--for=condition=Established", "crd", "--all"});
  Deploy({});
  Advise("2/2Gi");
  {
    const auto running = Start({"--kubeconfig", kubeconfig});
    ASSERT_EVENTUALLY(cluster.Log("run"), HasSubstr("to cpu 2, memory 2Gi"));
    EXPECT_THAT(NatsGreeting(), HasSubstr(R"("auth_required":true)"));
    EXPECT_THAT(Must(os::Run(Run({"--kubeconfig", kubeconfig}))).err,
                HasSubstr("the instance snug-dry-run is already running"));
  }
  EXPECT_THAT(Sizes(), ElementsAre("1/1Gi"));

  const auto running = Start({"--kubeconfig", kubeconfig, "--apply"});
  ASSERT_EVENTUALLY(SizesInForce(), ElementsAre("2/2Gi"));
}

TEST_F(WorkstationTest, NamesWhatIsWrong) {
  const std::pair<std::vector<std::string>, std::string> cases[] = {
      {{}, "--kubeconfig FILE is required"},
      {{"--kubeconfig", "/missing"}, "there is no file /missing"},
      {{"--kubeconfig", kubeconfig, "--set", "nobody:--x"}, "SERVICE:--flag=value"},
      {{"--kubeconfig", kubeconfig, "--set", "quota:--no-such-flag"}, "--no-such-flag"}};
  for (const auto& [arguments, error] : cases) {
    const os::Outcome outcome = Must(os::Run(Run(arguments)));
    EXPECT_NE(outcome.exit_code, 0) << error;
    EXPECT_THAT(outcome.err, HasSubstr(error));
    EXPECT_THAT(LeftoversOf(scratch.path()), testing::IsEmpty());
  }
}

}  // namespace
}  // namespace snug::test
