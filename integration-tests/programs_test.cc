#include <sys/wait.h>

#include <csignal>
#include <future>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <grpcpp/create_channel.h>
#include <grpcpp/generic/generic_stub.h>

#include "integration-tests/test_cluster.h"
#include "tools/sandbox/ports.h"

namespace snug::test {
namespace {

using testing::HasSubstr;
using testing::StartsWith;

// Asks grpc.health.v1.Health, whose answer is one enum in field 1.
bool IsServing(const std::string& address) {
  grpc::GenericStub stub(grpc::CreateChannel(address, grpc::InsecureChannelCredentials()));
  grpc::ClientContext context;
  const grpc::Slice empty;
  const grpc::ByteBuffer request(&empty, 1);
  grpc::ByteBuffer response;
  std::promise<grpc::Status> done;
  stub.UnaryCall(&context, "/grpc.health.v1.Health/Check", {}, &request, &response,
                 [&](const grpc::Status& status) { done.set_value(status); });
  grpc::Slice bytes;
  if (!done.get_future().get().ok() || !response.DumpToSingleSlice(&bytes).ok())
    throw std::runtime_error("no answer");
  return std::string(bytes.begin(), bytes.end()) == "\x08\x01";
}

// NOLINTNEXTLINE(misc-multiple-inheritance): how GoogleTest adds parameters to a fixture.
class ProgramsTest : public ClusterTest, public testing::WithParamInterface<const char*> {
 protected:
  // The only suite with an open bus, which the flags still allow.
  ProgramsTest() : ClusterTest({.secure_nats = false}) {}

  static std::string Name() { return GetParam(); }

  // A second installation of the service, against the sandbox unless `flags` say otherwise.
  os::Command Command(const std::vector<std::string>& flags) {
    os::Command command{.argv = {Build().Program(Name()), "--kubeconfig",
                                 cluster.dir() / "kubeconfig", "--instance=second", "--nats-url",
                                 cluster.Flag("watcher-0", "--nats-url"), "--metrics-address",
                                 metrics_address, "--grpc-address", grpc_address}};
    if (Name() == "scaler") command.argv.emplace_back("--api-address=127.0.0.1:0");
    if (Name() == "mutator") command.argv.emplace_back("--webhook-address=127.0.0.1:0");
    command.argv.insert(command.argv.end(), flags.begin(), flags.end());
    return command;
  }

  void ExpectRefusal(const std::vector<std::string>& flags, const std::string& cause) {
    const os::Outcome outcome = Must(os::Run(Command(flags)));
    EXPECT_THAT(outcome.exit_code, testing::AnyOf(1, 2)) << cause;
    EXPECT_THAT(outcome.err, testing::AllOf(StartsWith("snug-" + Name() + ": "), HasSubstr(cause)));
    EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1) << outcome.err;
  }

  std::string KubeconfigWith(const std::string& from, const std::string& to) const {
    const os::Path path = cluster.dir() / "changed-kubeconfig";
    Must(os::WriteFile(
        path, absl::StrReplaceAll(Must(os::ReadFile(cluster.dir() / "kubeconfig")), {{from, to}})));
    return path;
  }

  http::Response Ask(const std::string& path) const {
    return Must(http::Client().Send({.url = "http://" + metrics_address + path}));
  }
  std::string FreeAddress() { return absl::StrCat("127.0.0.1:", ports.Reserve()); }

  sandbox::Ports ports;
  const std::string metrics_address = FreeAddress();
  const std::string grpc_address = FreeAddress();
};

TEST_P(ProgramsTest, PrintsHelpAndVersion) {
  EXPECT_THAT(Must(os::Run(Command({"--help"}))).out, HasSubstr("--dry-run"));
  EXPECT_THAT(Must(os::Run(Command({"--version"}))).out, StartsWith("snug-" + Name() + " 0."));
}

TEST_P(ProgramsTest, RefusesBadInputInOneLine) {
  ExpectRefusal({"--no-such-flag"}, "--no-such-flag");
  ExpectRefusal({"--nats-ulr=nats://user:hunter2@localhost"}, "nats://***@localhost");
  ExpectRefusal({"--log-level=loud"}, "--log-level: \"loud\" is not one of");
  ExpectRefusal({"--time-scale=nan"}, "--time-scale");
  ExpectRefusal({"--instance=a.b"}, "--instance");
  ExpectRefusal({"--apis=vpa,hpa"}, "--apis");
  ExpectRefusal({"--kubeconfig=/missing"}, "/missing: No such file");
  ExpectRefusal({"--kubeconfig=/dev/zero"}, "/dev/zero: larger than 16 MiB");
  ExpectRefusal({"--nats-url=http://127.0.0.1:1"}, "--nats-url");
  ExpectRefusal({"--metrics-address=8080"}, "host:port");
  ExpectRefusal({"--metrics-address", cluster.Flag("quota-0", "--metrics-address")},
                "already in use");
  ExpectRefusal({"--grpc-address", cluster.Flag("quota-0", "--grpc-address")},
                "--grpc-address: cannot listen");
  ExpectRefusal({"--kubeconfig", KubeconfigWith("certificate-authority-data", "ignored")},
                "certificate");
  ExpectRefusal({"--kubeconfig", KubeconfigWith("token: \"", "token: \"wrong")}, "HTTP 401");
}

TEST_P(ProgramsTest, WaitsUnreadyForAServerThatIsDownAndStopsCleanly) {
  const std::pair<std::vector<std::string>, const char*> cases[] = {
      {{"--nats-url=nats://user:hunter2@" + FreeAddress()}, "not connected to NATS"},
      // It takes the connection, and never greets as NATS would.
      {{"--nats-url=nats://" + cluster.Flag("quota-0", "--metrics-address")},
       "not connected to NATS"},
      {{"--kubeconfig", KubeconfigWith(cluster.client().server(), "https://" + FreeAddress())},
       "the API server at"}};
  for (const auto& test : cases) {
    const std::string name = "second-" + Name();
    const sandbox::Process process =
        Must(cluster.sandbox().processes().Start({.name = name, .command = Command(test.first)}));
    ASSERT_EVENTUALLY(Ask("/readyz").body, HasSubstr(test.second));
    EXPECT_EQ(Ask("/readyz").status, 503);
    EXPECT_EQ(Ask("/healthz").status, 200);
    EXPECT_FALSE(IsServing(grpc_address));

    int status = -1;
    kill(process.pid, SIGTERM);
    waitpid(process.pid, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_THAT(cluster.Log(name), testing::Not(HasSubstr("hunter2")));
  }
}

TEST_P(ProgramsTest, ReportsHealthAndLogsJsonAndItsMetricsArePrefixed) {
  const std::string process = Name() + "-0";
  EXPECT_TRUE(IsServing(cluster.Flag(process, "--grpc-address")));
  EXPECT_EQ(cluster.Metric(process, "snug_ready"), 1);
  EXPECT_THAT([&] { cluster.Metric(process, "snug_raedy"); },
              testing::ThrowsMessage<std::runtime_error>(HasSubstr("no metric snug_raedy")));
  const std::string metrics =
      Must(http::Client().Send({.url = cluster.Process(process).metrics_url})).body;
  for (const absl::string_view line : absl::StrSplit(metrics, '\n', absl::SkipEmpty())) {
    EXPECT_THAT(std::string(line), testing::AnyOf(StartsWith("snug_"), StartsWith("#")));
  }
  const std::string log = cluster.Log(process);
  for (const absl::string_view line : absl::StrSplit(log, '\n', absl::SkipEmpty())) {
    EXPECT_EQ(Parsed(line)["service"].String(), Name());
  }
}

INSTANTIATE_TEST_SUITE_P(Each, ProgramsTest, testing::ValuesIn(sandbox::kServices),
                         [](const auto& test) { return std::string(test.param); });

}  // namespace
}  // namespace snug::test
