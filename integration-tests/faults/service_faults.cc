#include <csignal>

#include <absl/algorithm/container.h>

#include "integration-tests/faults/fault_harness.h"
#include "integration-tests/faults/relay.h"

namespace snug::test {
namespace {

// Sooner than /readyz, which is brought up to date only twice a second.
bool IsInSync(const TestCluster& cluster, const std::string& process) {
  const std::vector<double> kinds = cluster.Series(process, "snug_bus_in_sync");
  return !kinds.empty() && !absl::c_linear_search(kinds, 0);
}

// Returns when it was sent. Unless the service is the mutator, which divides no work, it first
// waits until the survivor holds all the work and is in sync with it.
Instant SignalVictim(FaultHarness& harness, const std::string& service, int signal) {
  if (service == "mutator") {
    const Instant sent = Instant::Now();
    harness.cluster.Signal(harness.VictimOf(service), signal);
    harness.ExpectPodsAndQuotasServed();
    return sent;
  }
  const std::string survivor = harness.SurvivorOf(service);
  const double units = harness.cluster.Metric(service, "snug_claims_held");
  const auto expired = harness.cluster.RiseOf(survivor, "snug_peers_expired_total");
  // A watcher has taken over once its readers have.
  const std::string reader = service == "watcher" ? "scaler-0" : survivor;
  const auto replays = harness.cluster.RiseOf(reader, R"(snug_bus_replays_total{kind="pods"})");
  const Instant sent = Instant::Now();
  harness.cluster.Signal(harness.VictimOf(service), signal);
  Await(survivor + " has taken over", [&] {
    return harness.cluster.Metric(survivor, "snug_claims_held") == units && replays() > 0 &&
           IsInSync(harness.cluster, reader);
  });
  harness.hand_over = Instant::Now() - sent;
  // Nobody has to wait for the Lease of a replica that was asked to stop.
  if (expired() != (signal == SIGTERM ? 0 : 1))
    throw std::runtime_error(survivor + " has counted a wrong number of expired Leases");
  return sent;
}

Fault Ended(const std::string& service, const std::string& how, int signal) {
  return {
      .name = service + " " + how,
      .strike = [=](FaultHarness& harness) { return SignalVictim(harness, service, signal); },
      .restore = [=](FaultHarness& harness) { harness.cluster.Start(harness.VictimOf(service)); }};
}

Fault Frozen(const std::string& service) {
  return {.name = service + " frozen", .strike = [=](FaultHarness& harness) {
            SignalVictim(harness, service, SIGSTOP);
            harness.churn.AwaitMoreSteps(5);
            const Instant thawed = Instant::Now();
            harness.cluster.Signal(harness.VictimOf(service), SIGCONT);
            harness.churn.AwaitMoreSteps(5);
            return thawed;
          }};
}

// The scaler counts for itself, and passes the headroom that one pod frees on to another.
Instant StopTheAccounting(FaultHarness& harness) {
  harness.churn.Stop();
  for (const char* replica : {"quota-0", "quota-1"}) harness.cluster.Signal(replica, SIGSTOP);
  for (const auto& [grows, shrinks] : {std::pair{"left", "right"}, {"right", "left"}}) {
    harness.scene.Advise({Scene::kTight, grows}, "2/256Mi");
    harness.scene.Advise({Scene::kTight, shrinks}, "1/256Mi");
    harness.ExpectPodsServed();
  }
  for (const char* replica : {"quota-0", "quota-1"}) harness.cluster.Signal(replica, SIGCONT);
  return Instant::Now();
}

constexpr std::array kDividingServices{"watcher", "recommender", "scaler", "quota"};

void RestartVictims(FaultHarness& harness, const std::string& nats_url) {
  for (const char* service : kDividingServices) {
    sandbox::Process victim = harness.cluster.Process(harness.VictimOf(service));
    harness.cluster.Signal(victim.name, SIGTERM);
    for (std::string& argument : victim.command.argv) {
      if (argument.starts_with("--nats-url=")) argument = "--nats-url=" + nats_url;
    }
    Must(harness.cluster.sandbox().processes().Start(victim));
  }
  harness.AwaitAllReady();
}

void RouteVictimsThrough(FaultHarness& harness, std::optional<Relay>& relay) {
  const std::string urls = harness.cluster.Flag("mutator-0", "--nats-url");
  const std::string url = urls.substr(0, urls.find(','));
  const size_t port = url.rfind(':') + 1;
  relay.emplace(static_cast<uint16_t>(std::stoi(url.substr(port))));
  RestartVictims(harness, url.substr(0, port) + std::to_string(relay->port()));
}

// One replica of each service goes on reaching the API server, and hears nothing from NATS.
Instant CutVictims(FaultHarness& harness, Relay& relay) {
  const Instant cut = Instant::Now();
  relay.Cut();
  for (const char* service : kDividingServices) {
    Await(harness.SurvivorOf(service) + " has taken over", [&] {
      return absl::c_all_of(HoldersOf(harness.api, service), [&](const auto& claim) {
        return claim.second == harness.SurvivorOf(service);
      });
    });
  }
  Await("the scaler is in sync", [&] { return IsInSync(harness.cluster, "scaler-0"); });
  harness.hand_over = Instant::Now() - cut;
  harness.ExpectPodsAndQuotasServed();
  // A dashboard would count them twice.
  for (const std::string metric :
       {"snug_capacity_requested", "snug_capacity_promised", "snug_pool_spare_nodes"}) {
    Await("the scaler that is cut off has no " + metric,
          [&] { return harness.cluster.Series(harness.VictimOf("scaler"), metric).empty(); });
  }

  relay.Mend();
  const Instant mended = Instant::Now();
  harness.AwaitAllReady();
  return mended;
}

Fault CutFromTheBus() {
  const auto relay = std::make_shared<std::optional<Relay>>();
  return {.name = "replicas cut from the bus",
          .strike = [relay](FaultHarness& harness) { return CutVictims(harness, relay->value()); },
          .restore =
              [relay](FaultHarness& harness) {
                RestartVictims(harness, harness.cluster.Flag("mutator-0", "--nats-url"));
                *relay = std::nullopt;
              },
          .prepare = [relay](FaultHarness& harness) { RouteVictimsThrough(harness, *relay); }};
}

}  // namespace

Faults ServiceFaults() {
  Faults faults = {{"both quota replicas frozen", StopTheAccounting}, CutFromTheBus()};
  for (const std::string service : sandbox::kServices) {
    faults.insert(faults.end(), {Ended(service, "stopped", SIGTERM),
                                 Ended(service, "killed", SIGKILL), Frozen(service)});
  }
  return faults;
}

}  // namespace snug::test
