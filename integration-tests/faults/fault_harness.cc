#include "integration-tests/faults/fault_harness.h"

#include <csignal>
#include <iostream>

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/match.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/bus/partitions.h"

namespace snug::test {
namespace {

namespace fs = std::filesystem;

constexpr absl::Duration kLongestRecovery = absl::Seconds(30);
constexpr absl::Duration kNotableRecovery = absl::Seconds(10);

std::string WatcherOfPods(const Api& api) {
  std::string holder;
  Await("a watcher has the pods", [&] {
    holder = HoldersOf(api, "watcher")[apis::kPod.Id()];
    return !holder.empty();
  });
  return holder;
}

// So that a fault of that scaler interrupts the evictions in it.
std::string NamespaceServedBy(const Api& api, const std::string& scaler) {
  constexpr int kCandidates = 1000;
  std::string ns;
  Await(scaler + " serves a namespace", [&] {
    std::map<std::string, std::string> holders = HoldersOf(api, "scaler");
    for (int number = 0; number < kCandidates; ++number) {
      ns = absl::StrCat(EvictedWorkload::kPrefix, number);
      if (holders[std::to_string(bus::PartitionOf(ns))] == scaler) return true;
    }
    return false;
  });
  return ns;
}

std::vector<std::string> CredentialsOf(const TestCluster& cluster) {
  std::vector<std::string> credentials = {"PRIVATE KEY", absl::Base64Escape("-----BEGIN PRIVATE")};
  for (const std::string service : sandbox::kServices) {
    for (const char* suffix : {".token", ".nats-password"}) {
      credentials.push_back(Must(os::ReadFile(cluster.dir() / "pki" / (service + suffix))));
      absl::StripAsciiWhitespace(&credentials.back());
    }
  }
  return credentials;
}

}  // namespace

// The scaler keeps real time, so that no early resync hides an event that was lost.
sandbox::Options FaultHarness::OptionsWith(int nats_nodes) {
  sandbox::Options options{
      .replicas = 2,
      .nats_nodes = nats_nodes,
      .flags = {
          {"watcher", {"--usage-interval=1s"}},
          {"recommender", {"--model=snug", absl::StrCat("--time-scale=", Scene::kTimeScale)}},
          // The cluster's budget would spread the evictions of each fault over 20 s, and keep the
          // place of each deleted workload for ten minutes.
          {"scaler",
           {"--shrink-watch=1s", "--eviction-rate-limit=10", "--max-recovering-workloads=1000"}}}};
  for (const char* service : sandbox::kServices)
    options.flags[service].emplace_back("--log-level=debug");
  return options;
}

FaultHarness::FaultHarness(TestCluster& running, int nats_nodes, uint32_t seed)
    : cluster(running),
      churn(cluster, scene, seed),
      random_(seed),
      nats_nodes_(nats_nodes),
      watcher_of_pods_(WatcherOfPods(api)) {
  AwaitContent([this] { return checker_.AllDue(); }, Instant::Now());
  AwaitAllReady();
}

absl::Duration FaultHarness::Play(const Fault& fault, const std::function<void()>& after_strike) {
  hand_over.reset();
  fault.prepare(*this);
  if (!fault.amid_evictions) ExpectEvictionsPlayed();
  churn.Start();
  if (fault.amid_evictions) scene.BeginEvictions(NamespaceServedBy(api, VictimOf("scaler")));
  churn.AwaitMoreSteps(static_cast<int>(random_() % 8));
  const Instant since = fault.strike(*this);
  after_strike();
  churn.Stop();
  AwaitContent([this] { return checker_.AllDue(); }, since);
  const absl::Duration recovery = Instant::Now() - since;
  fault.restore(*this);
  AwaitAllReady();
  AwaitEvictions(scene.OlderEvicted());

  for (const std::string& refusal : churn.TakeRefusals()) {
    if (!fault.stops_api_server || absl::StrContains(refusal, "webhook"))
      throw std::runtime_error("a pod could not be created: " + refusal);
  }
  return recovery;
}

void FaultHarness::ExpectEvictionsPlayed() {
  AwaitEvictions(scene.OlderEvicted());
  AwaitEvictions(scene.NewerEvicted());
}

void FaultHarness::ExpectPodsAndQuotasServed() {
  churn.AwaitMoreSteps(10);
  churn.Stop();
  AwaitContent([this] { return checker_.PodsAndQuotasDue(); }, Instant::Now());
  churn.Start();
}

void FaultHarness::ExpectPodsServed() {
  AwaitContent([this] { return checker_.PodsDue(); }, Instant::Now());
}

void FaultHarness::AwaitContent(const std::function<Checker::Findings()>& due, Instant since) {
  Checker::Findings findings;
  do {
    const Checker::Findings earlier = findings;
    try {
      findings = due();
    } catch (const std::runtime_error& error) {
      findings = {error.what()};
    }
    if (const Checker::Findings harm = checker_.Harm(); !harm.empty())
      throw std::runtime_error(absl::StrJoin(harm, "\n"));
    if (!findings.empty()) continue;
    if (!earlier.empty() && Instant::Now() - since > kNotableRecovery)
      std::cout << " (last to mend: " << earlier.front() << ")";
    return;
  } while (Instant::Now() - since < kLongestRecovery && os::Sleep(absl::Milliseconds(200), {}));
  throw std::runtime_error("after 30 s:\n" + absl::StrJoin(findings, "\n"));
}

void FaultHarness::AwaitEvictions(const EvictedWorkload& workload) {
  if (workload.key().name.empty()) return;
  const auto due = [&] {
    workload.LiftRightfulStop();
    return checker_.evictions().Due(workload.key());
  };
  AwaitContent(due, Instant::Now());
}

void FaultHarness::AwaitAllReady() const {
  for (const std::string service : sandbox::kServices) {
    for (const std::string& replica : {VictimOf(service), SurvivorOf(service)})
      Await(replica + " is ready", [&] { return cluster.IsReady(replica); });
    if (service == "mutator") continue;
    Await(service + "s share their work",
          [&] { return cluster.Metric(VictimOf(service), "snug_claims_held") > 0; });
  }
}

// NOLINTNEXTLINE(readability-make-member-function-const): it stops the services and the bus.
void FaultHarness::ExpectCleanLogsAndBus() {
  std::vector<std::string> forbidden = CredentialsOf(cluster);
  forbidden.insert(forbidden.end(), {Scene::kSecret, "ThreadSanitizer"});
  for (const std::string service : sandbox::kServices) {
    for (const std::string& replica : {VictimOf(service), SurvivorOf(service)}) {
      // What goes wrong on the way out counts too.
      cluster.Signal(replica, SIGTERM);
      const std::string log = cluster.Log(replica);
      for (const std::string& text : forbidden) {
        if (const size_t at = log.find(text); at != std::string::npos)
          throw std::runtime_error(
              absl::StrCat("the log of ", replica, " has: ", log.substr(at, 8000)));
      }
    }
  }
  bool has_pods = false;
  for (const std::string& node : NatsNodes()) {
    // That also makes it write out its streams.
    cluster.Signal(node, SIGINT);
    if (absl::StrContains(cluster.Log(node), "Violation"))
      throw std::runtime_error("a service lacks a permission: " + cluster.Log(node));
  }
  for (const fs::directory_entry& file : fs::recursive_directory_iterator(cluster.dir() / "nats")) {
    const std::string stored = os::ReadFile(file.path()).value_or("");
    has_pods = has_pods || absl::StrContains(stored, "pod-template-hash");
    if (absl::StrContains(stored, Scene::kSecret))
      throw std::runtime_error(file.path().string() + " holds a pod's environment");
  }
  if (!has_pods) throw std::runtime_error("the bus's files show no pod, so they prove nothing");
}

std::function<void()> FaultHarness::RiseOf(const std::string& service,
                                           const std::string& selector) const {
  return [=, rise = cluster.RiseOf(service, selector)] {
    Await(absl::StrCat(service, "'s ", selector, " rises"), [&] { return rise() > 0; });
  };
}

std::string FaultHarness::VictimOf(const std::string& service) const {
  return service == "watcher" ? watcher_of_pods_ : service + "-1";
}

std::string FaultHarness::SurvivorOf(const std::string& service) const {
  return service + (VictimOf(service).ends_with("-1") ? "-0" : "-1");
}

std::vector<std::string> FaultHarness::NatsNodes() const {
  std::vector<std::string> nodes = {"nats"};
  for (int node = 1; node < nats_nodes_; ++node) nodes.push_back(absl::StrCat("nats-", node));
  return nodes;
}

}  // namespace snug::test
