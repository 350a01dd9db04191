#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "integration-tests/faults/checker.h"
#include "integration-tests/faults/churn.h"

namespace snug::test {

class FaultHarness;

struct Fault {
  std::string name;
  // Causes the fault, and waits for the metric that shows it. Returns the time from which Snug has
  // to recover: when the cause was taken away, or when it came, if it stays.
  std::function<Instant(FaultHarness&)> strike;
  // Takes away a cause that has stayed.
  std::function<void(FaultHarness&)> restore = [](FaultHarness&) {};
  bool stops_api_server = false;
  // If false, all earlier evictions end first, and no new ones begin.
  bool amid_evictions = true;
  // Runs before the churn and the evictions begin.
  std::function<void(FaultHarness&)> prepare = [](FaultHarness&) {};
};
using Faults = std::vector<Fault>;

Faults ServiceFaults();
Faults NatsFaults(int nodes);
Faults MessageFaults();
Faults ApiServerFaults();
Faults SourceFaults();
Faults ObjectFaults();

// A Scene in a sandbox, and its Checker.
class FaultHarness {
 public:
  // Two replicas of everything, and a secured bus.
  static sandbox::Options OptionsWith(int nats_nodes);
  // The sandbox is up with those options.
  FaultHarness(TestCluster& running, int nats_nodes, uint32_t seed);

  // Strikes under churn and in the midst of a workload's evictions, and returns the time until the
  // checker was content. Throws if that takes over 30 s, or if any harm was done. To save time, the
  // evictions may go on during the next fault.
  absl::Duration Play(const Fault& fault, const std::function<void()>& after_strike);
  // Throws unless every pod of the evicted workloads is evicted and back within 30 s.
  void ExpectEvictionsPlayed();
  // For use during a fault that must not hold up pods and quotas.
  void ExpectPodsAndQuotasServed();
  // Only while no churn runs.
  void ExpectPodsServed();
  // Until every replica is ready and has its share.
  void AwaitAllReady() const;
  // Throws if a log holds a credential or a sanitizer's report, or the bus a pod's environment.
  void ExpectCleanLogsAndBus();

  // Returns a function that waits until the sum over both replicas is above its present value.
  std::function<void()> RiseOf(const std::string& service, const std::string& selector) const;
  // The replica that faults strike. The other one lives through them all.
  std::string VictimOf(const std::string& service) const;
  std::string SurvivorOf(const std::string& service) const;
  std::vector<std::string> NatsNodes() const;
  size_t Evictions() const { return checker_.evictions().Evictions(); }

  TestCluster& cluster;
  const Api api{cluster.client()};
  Scene scene{cluster};
  Churn churn;
  // Set by a fault in which a replica's work goes to its peer.
  std::optional<absl::Duration> hand_over;

 private:
  void AwaitContent(const std::function<Checker::Findings()>& due, Instant since);
  void AwaitEvictions(const EvictedWorkload& workload);

  Checker checker_{cluster};
  std::mt19937 random_;
  const int nats_nodes_;
  const std::string watcher_of_pods_;
};

}  // namespace snug::test
