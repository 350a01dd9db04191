#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "integration-tests/manifests.h"
#include "libs/bus/connection.h"
#include "libs/os/wakeup.h"
#include "libs/testing/status.h"
#include "tools/sandbox/sandbox.h"

// Waits until `expression` satisfies `matcher`. The deadline only ends a test that has failed.
#define ASSERT_EVENTUALLY(expression, matcher) \
  ASSERT_TRUE(::snug::test::Eventually([&] { return expression; }, matcher)) << #expression

namespace snug::test {

template <typename Observe, typename Matcher>
testing::AssertionResult Eventually(const Observe& observe, const Matcher& matcher) {
  const Instant deadline = Instant::Now() + absl::Minutes(2);
  std::string last;
  do {
    try {
      const auto value = observe();
      if (testing::Value(value, matcher)) return testing::AssertionSuccess();
      last = testing::PrintToString(value);
    } catch (const std::runtime_error& error) {
      last = error.what();
    }
  } while (os::Sleep(absl::Milliseconds(50), {}) && Instant::Now() < deadline);
  return testing::AssertionFailure() << "last seen: " << last;
}

sandbox::Installation Build();

// A sandbox in a temporary folder. Its methods throw on failure, which fails the test.
class TestCluster {
 public:
  // SNUG_TEST_CRDS and SNUG_TEST_SERVICES may name folders of other CRDs and programs. Unless
  // `options` has --model=snug, advice is upstream's, unrounded: it needs no day of history.
  explicit TestCluster(sandbox::Options options);

  std::string Kubectl(const std::vector<std::string>& arguments,
                      const std::string& input = "") const;
  JsonDocument Get(const std::string& path) const;
  kube::Client& client() const { return *client_; }

  sandbox::Process Process(const std::string& name) const;
  // The value of one of a process's command-line flags.
  std::string Flag(const std::string& process, const std::string& flag) const;
  // That service's password and permissions.
  bus::Access BusAccessOf(const std::string& service) const;
  // Returns once the process has exited, unless the signal only stops or continues it.
  void Signal(const std::string& process, int signal) const;
  void Start(const std::string& process);
  bool IsReady(const std::string& process) const;
  // `source` is a process, or a service for all its replicas together. See sandbox::SumOf for
  // `selector`: a misspelt one throws, and so does one whose labels match nothing yet.
  double Metric(const std::string& source, const std::string& selector) const;
  // Returns a function that gives the rise since now. Only by then must the series exist.
  std::function<double()> RiseOf(const std::string& source, const std::string& selector) const;
  // The value of each series. None proves something only if the selector has matched before.
  std::vector<double> Series(const std::string& source, const std::string& selector) const;
  std::string Log(const std::string& name) const;

  sandbox::Sandbox& sandbox() { return sandbox_; }
  const os::Path& dir() const { return sandbox_.dir(); }

 private:
  std::string Scrape(const std::string& source) const;

  os::TemporaryFolder folder_;
  sandbox::Sandbox sandbox_;
  Registry registry_;
  std::unique_ptr<kube::Client> client_;
};

// The tests of one suite share a cluster, and each has a namespace of its own.
class ClusterTest : public testing::Test {
 public:
  static void TearDownTestSuite();

 protected:
  explicit ClusterTest(const sandbox::Options& options = {});
  void TearDown() override;

  std::string Kubectl(std::vector<std::string> arguments, const std::string& input = "") const;
  void Apply(const std::string& manifests) const { Kubectl({"apply", "-f", "-"}, manifests); }
  JsonDocument Get(const std::string& group, const std::string& rest) const;

  // Of each pod that is not being deleted.
  std::vector<std::string> OfPods(const std::function<std::string(Json pod)>& read) const;
  // Of the first container, as "requests" or "requests limits", such as "250m/1Gi 1/-".
  std::vector<std::string> Sizes() const;
  std::vector<std::string> SizesInForce() const;
  std::vector<std::string> EventReasons() const;
  // The messages of Snug's Events with that reason.
  std::vector<std::string> Events(const std::string& reason) const;
  std::vector<std::string> PodUids() const;
  std::string FirstPod() const;
  // How many plans the first scaler has made with that reason.
  double Plans(const std::string& reason) const;
  // The same, counted from now.
  std::function<double()> NewPlans(const std::string& reason) const;
  std::string Target(const std::string& vpa = "web") const;
  std::string QuotaUsed() const;

  void Advise(const std::string& target, const std::string& container = "app") const;
  void Report(const std::string& phase) const;
  // Creates it with a VPA that takes advice from Advise, and waits until its pods run.
  void Deploy(const Deployment& deployment, const std::string& mode = "InPlace") const;
  void ResizeByHand(const std::string& requests) const;
  // Sets what the simulated pods use.
  void Use(const std::string& usage) const;
  // The size that a new pod of the Deployment "web" would get.
  std::string AdmittedSize() const;

  TestCluster& cluster;
  const std::string ns;
};

std::string ShowSizes(Json resources);
// "status" or "status: message".
std::string ConditionOf(const JsonDocument& object, const std::string& type);

}  // namespace snug::test
