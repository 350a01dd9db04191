#include <sys/wait.h>

#include <csignal>

#include <absl/strings/str_replace.h>

#include "integration-tests/leftovers.h"
#include "integration-tests/test_cluster.h"

namespace snug::test {
namespace {

using testing::HasSubstr;
using testing::IsEmpty;

class SandboxTest : public testing::Test {
 protected:
  void TearDown() override { Run({"down"}); }

  os::Command Command(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), Build().Program("sandbox"));
    arguments.insert(arguments.end(), {"--dir", dir});
    return {.argv = arguments};
  }

  os::Outcome Run(const std::vector<std::string>& arguments) const {
    return Must(os::Run(Command(arguments), {.timeout = absl::Minutes(5)}));
  }

  pid_t PidOf(const std::string& name) const {
    const JsonDocument processes = Parsed(Must(os::ReadFile(dir / "processes.json")));
    for (const Json process : processes.root().Items()) {
      if (process["name"].Text() == name) return static_cast<pid_t>(process["pid"].Int());
    }
    throw std::runtime_error(name + " is not listed");
  }

  const os::TemporaryFolder folder = Must(os::TemporaryFolder::Create("snug-test"));
  const os::Path dir = folder.path() / "with space";
};

TEST_F(SandboxTest, GoesUpRestartsAProcessAndGoesDown) {
  const os::Path crds = folder.path() / "crds";
  std::filesystem::create_directory(crds);
  const std::string own =
      Must(os::ReadFile(Build().Share("kustomize/crds/elasticquotas.scheduling.x-k8s.io.yaml")));
  Must(os::WriteFile(crds / "theirs.yaml", absl::StrReplaceAll(own, {{"[eq, eqs]", "[theirs]"}})));

  const os::Outcome up =
      Run({"up", "--nodes=2", "--crds", crds, "--set", "quota:--log-format=text"});
  ASSERT_EQ(up.exit_code, 0) << up.err;
  EXPECT_THAT(up.out, HasSubstr("2 simulated nodes"));
  EXPECT_EQ(Must(sandbox::Kubectl(dir).Run({"get", "nodes,theirs,vpa", "-o", "name"})),
            "node/simulated-0\nnode/simulated-1\n");
  EXPECT_THAT(Must(os::ReadFile(dir / "logs/quota-0.log")), HasSubstr("message=ready"));
  EXPECT_THAT(Run({"up"}).err, HasSubstr("a sandbox is running"));

  const pid_t scaler = PidOf("scaler-0");
  kill(scaler, SIGKILL);
  EXPECT_EQ(Run({"start", "scaler-0"}).exit_code, 0);
  EXPECT_NE(PidOf("scaler-0"), scaler);
  EXPECT_THAT(Run({"start", "nobody"}).err, HasSubstr("no process named nobody"));

  EXPECT_EQ(Run({"down"}).exit_code, 0);
  EXPECT_THAT(LeftoversOf(dir), IsEmpty());
  EXPECT_EQ(Run({"down"}).exit_code, 0);
}

TEST_F(SandboxTest, AServiceThatCannotStartIsQuotedAndNothingIsLeft) {
  const os::Outcome up = Run({"up", "--set", "quota:--no-such-flag"});
  EXPECT_EQ(up.exit_code, 1);
  EXPECT_THAT(up.err, testing::AllOf(HasSubstr("quota-0 exited"), HasSubstr("--no-such-flag")));
  EXPECT_THAT(LeftoversOf(dir), IsEmpty());
}

TEST_F(SandboxTest, LeavesNothingWhenItIsInterruptedOrKilled) {
  for (const int signal : {SIGINT, SIGKILL}) {
    std::filesystem::remove_all(dir);
    const pid_t up = Must(os::Spawn(Command({"up"}), folder.path() / "up.log"));
    ASSERT_EVENTUALLY(PidOf("kube-apiserver"), testing::Gt(0));
    kill(up, signal);
    waitpid(up, nullptr, 0);
    ASSERT_EVENTUALLY(LeftoversOf(dir), IsEmpty());
  }
}

TEST_F(SandboxTest, TouchesNoFileThatIsNotItsOwn) {
  std::filesystem::create_directory(dir);
  Must(os::WriteFile(dir / "kubeconfig", "precious"));
  EXPECT_THAT(Run({"up"}).err, HasSubstr("kubeconfig exists, and is not a sandbox's"));
  EXPECT_THAT(Run({"down"}).err, HasSubstr("there is no sandbox"));
  EXPECT_THAT(Run({"up", "--set", "nobody:--x"}).err, HasSubstr("SERVICE:--flag=value"));
  EXPECT_EQ(Must(os::ReadFile(dir / "kubeconfig")), "precious");
}

}  // namespace
}  // namespace snug::test
