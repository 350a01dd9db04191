// Runs what the pod of NATS runs, with the shipped files. tools/dev e2e runs the pod itself.

#include <regex>

#include <absl/strings/str_replace.h>

#include "integration-tests/deployment/checkout.h"
#include "libs/apis/fields.h"
#include "tools/sandbox/ports.h"

namespace snug::test {
namespace {

using testing::HasSubstr;

class BusCredentialsTest : public ClusterTest {
 protected:
  BusCredentialsTest() : ClusterTest({.without_snug = true}) {}

  // A copy with this test's paths and addresses.
  os::Path Adapted(const std::string& shipped) {
    const os::Path copy = dir / "nats" / os::Path(shipped).filename();
    Must(os::WriteFile(
        copy, absl::StrReplaceAll(Must(os::ReadFile(Checkout(shipped))),
                                  {{"/etc/", dir.string() + "/"},
                                   {"store_dir: ", "store_dir: " + dir.string()},
                                   {"port: 4222", absl::StrCat("listen: 127.0.0.1:", port)},
                                   {"http_port: 8222", ""},
                                   {"*.snug-nats.snug-system.svc", "localhost"}})));
    return copy;
  }

  void StartThePod() {
    for (const char* folder : {"nats", "nats-secret"})
      std::filesystem::create_directories(dir / folder);
    const std::string token = cluster.Kubectl({"create", "token", "snug-nats", "-n=snug-system"});
    Must(os::WriteFile(dir / "kubeconfig",
                       std::regex_replace(Must(os::ReadFile(cluster.dir() / "kubeconfig")),
                                          std::regex(R"(token: "\w+")"), "token: " + token)));
    const os::Command keeper{.argv = {Build().Program("nats-keeper"), "--kubeconfig",
                                      dir / "kubeconfig", "--host=localhost", "--folder",
                                      dir / "nats-secret", "--permissions-file",
                                      Checkout("deploy/kustomize/base/nats/permissions.conf")}};
    os::Command once = keeper;
    once.argv.emplace_back("--once");
    EXPECT_THAT(Must(os::Run(once)).err, HasSubstr("made the bus's credentials"));
    Must(cluster.sandbox().processes().Start({.name = "keeper", .command = keeper}));
    Must(cluster.sandbox().processes().Start(
        {.name = "shipped-nats",
         .command = {.argv = {Must(Build().FindTool("nats-server")), "--config",
                              Adapted("deploy/kustomize/base/nats/nats.conf")},
                     .env = {{"POD_NAME", "snug-nats-0"}}}}));
  }

  // What a watcher's pod would have, if it started now.
  bus::Access Mount(const std::string& name) const {
    const JsonDocument secret = cluster.Get("/api/v1/namespaces/snug-system/secrets/snug-nats");
    const bus::Access access{.urls = absl::StrCat("tls://localhost:", port),
                             .user = "watcher",
                             .password_file = dir / (name + ".password"),
                             .ca_file = dir / (name + ".crt")};
    Must(os::WriteFile(access.password_file, apis::ReadBytes(secret["data"]["watcher"])));
    Must(os::WriteFile(access.ca_file, apis::ReadBytes(secret["data"]["ca.crt"])));
    return access;
  }

  static std::string Try(const bus::Access& access) {
    const auto connection = bus::Connection::Open(access);
    return (connection.ok() ? (*connection)->StreamNames().status() : connection.status())
        .ToString();
  }

  os::Outcome Rotate() {
    return Must(
        os::Run(AgainstCluster(cluster, {"bash", Adapted("deploy/make-nats-secret"), "--rotate"}),
                {.timeout = absl::Minutes(5)}));
  }

  const os::Path dir = cluster.dir() / "data/pod";
  sandbox::Ports ports;
  const uint16_t port = ports.Reserve();
};

TEST_F(BusCredentialsTest, AreMadeAtFirstStartKeepStrangersOutAndRotateUnderOpenConnections) {
  cluster.Kubectl({"apply", "--kustomize", Overlay("shadow")});
  StartThePod();
  const bus::Access old = Mount("old");
  ASSERT_EVENTUALLY(Try(old), "OK");
  EXPECT_THAT(Try({.urls = old.urls, .user = "watcher", .ca_file = old.ca_file}),
              HasSubstr("Authorization Violation"));
  bus::Access impostor = old;
  impostor.user = "scaler";
  EXPECT_THAT(Try(impostor), HasSubstr("Authorization Violation"));
  const auto old_pod = Must(bus::Connection::Open(old));
  Must(old_pod->CreateStream({.name = "kept", .subjects = "snug.oom"}));

  // A paused Deployment interrupts the rotation after its first half.
  cluster.Kubectl({"rollout", "pause", "deployment/snug-recommender", "-n=snug-system"});
  EXPECT_THAT(Rotate().err, HasSubstr("paused"));
  const bus::Access between = Mount("between");
  ASSERT_EVENTUALLY(Try(between), "OK");
  EXPECT_EQ(Must(old_pod->Store("snug.oom", "kill", "")), 1);
  EXPECT_EQ(old_pod->Session(), 0);
  const auto new_pod = Must(bus::Connection::Open(between));

  cluster.Kubectl({"rollout", "resume", "deployment/snug-recommender", "-n=snug-system"});
  const os::Outcome finished = Rotate();
  ASSERT_EQ(finished.exit_code, 0) << finished.err;
  const bus::Access fresh = Mount("fresh");
  ASSERT_EVENTUALLY(Try(fresh), "OK");
  ASSERT_EVENTUALLY(old_pod->Health().ok(), false);
  EXPECT_EQ(Must(new_pod->Store("snug.oom", "kill", "")), 2);
  EXPECT_EQ(new_pod->Session(), 0);
  EXPECT_EQ(Try(between), "OK");
  EXPECT_THAT(Try(old), HasSubstr("cert="));
  bus::Access stolen = old;
  stolen.ca_file = fresh.ca_file;
  EXPECT_THAT(Try(stolen), HasSubstr("Authorization Violation"));

  cluster.Kubectl({"patch", "secret/snug-nats", "-n=snug-system", R"(-p={"data":{"quota":null}})"});
  ASSERT_EVENTUALLY(cluster.Log("keeper"), HasSubstr("the key quota is missing"));
  EXPECT_EQ(Try(fresh), "OK");

  // A service ends once the kubelet has brought it the Secret that took the place of a deleted one.
  cluster.Kubectl({"delete", "secret/snug-nats", "-n=snug-system"});
  ASSERT_EVENTUALLY(new_pod->Health().ok(), false);
  ASSERT_EVENTUALLY(Try(Mount("between")), "OK");
  EXPECT_THAT(new_pod->Refusal().message(), HasSubstr("its credentials have changed"));
}

}  // namespace
}  // namespace snug::test
