#pragma once

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "libs/resources/node_usage.h"
#include "libs/runtime/testing/fake_budget.h"
#include "libs/runtime/testing/reconciler_fixture.h"
#include "services/recommender/vpa/vpa_reconciler.h"
#include "services/scaler/pods/pod_reconciler.h"

namespace snug::test {

// What a container would use if nothing held it back, such as "250m/300Mi".
using Demand = std::function<ResourceList(const v1::Container&)>;
Demand Uses(absl::string_view amounts);

// A cluster that answers what Snug does to it, at the shipped defaults: limits throttle and kill,
// nodes fill up, and an evicted pod is admitted and scheduled again. It has one workload, "web".
class ClosedLoopTest : public ReconcilerFixture {
 protected:
  struct Workload {
    std::string kind = "StatefulSet";
    int replicas = 1;
    std::string sizes;
    // If set, each pod also has a native sidecar of that size, named "proxy".
    std::string sidecar;
    // A merge patch of the template.
    std::string pod = "{}";
  };

  struct Vpa {
    std::string mode = "InPlace";
    std::string annotations = "{}";
    std::string container_policy = R"({"containerName": "*"})";
  };

  ClosedLoopTest();

  // Without one, there is "node-0" with 16 CPUs and 64Gi.
  void AddNode(const std::string& name, absl::string_view allocatable);
  // A pod of somebody else's.
  void Occupy(const std::string& node, absl::string_view requests);
  // Pods are named "web-0" and so on. Those of a DaemonSet run on the node with their number.
  void Deploy(Workload spec, const Vpa& vpa);
  void Deploy(Workload spec) { Deploy(std::move(spec), {}); }
  void AddHpa(const std::string& metric);
  // A new pod takes its place.
  void Delete(const std::string& pod);
  // None does.
  void Remove(const std::string& pod);
  // As the node would, whatever the container uses.
  void Kill(const std::string& pod);
  // Stands for what an earlier release has done to the pod.
  void SetSize(const std::string& pod, absl::string_view sizes);

  // Lets time pass, with a sample after each `step`.
  void Run(absl::Duration span, absl::Duration step = absl::Minutes(1));
  // Enough history to shrink on.
  void RunADay() { Run(absl::Hours(26), absl::Minutes(20)); }

  v1::Pod Pod(const std::string& name) const;
  // In force, of the container "app".
  std::string SizeInForce(const std::string& pod) const;
  Quantity Request(const std::string& pod, const std::string& resource) const;
  Quantity Limit(const std::string& pod, const std::string& resource) const;
  // "reason: message" of the VPA's condition, or "absent".
  std::string Condition(const std::string& type) const;
  double StarvedPods() const;

  // From 100Mi at each start.
  Demand Leak(double mebibytes_an_hour);
  static ResourceList Memory(double bytes);

  // By pod; the empty name stands for the others. A sidecar uses `sidecar_demand`.
  std::map<std::string, Demand> demand;
  Demand sidecar_demand = Uses("2m/10Mi");
  // Whether the container fails as it starts, as for a probe that times out.
  std::function<bool(const v1::Container&)> crashes = [](const v1::Container&) { return false; };
  // Adds what only Prometheus sees.
  std::function<void(const v1::Container&, v1::ContainerUsage&)> observe = [](const auto&, auto&) {
  };

  // What has happened so far. An Event is written as "web-0: Advised".
  std::vector<std::string> events;
  int kills = 0;
  int evictions = 0;
  int deferrals = 0;
  // The highest memory limit that each pod has had.
  std::map<std::string, Quantity> highest_limit;

 private:
  void Create(const std::string& name);
  std::string Schedule(const v1::Pod& pod) const;
  ResourceList HeldOn(const std::string& node, const std::string& without) const;
  // Returns whether the pod has changed.
  bool StepKubelet(const std::string& name);
  // Until the kubelets and Snug have nothing more to do at this moment.
  void Step();
  void Sample();
  void PublishNodeUsage();
  std::map<std::string, ResourceList> DemandOf(const v1::Pod& pod) const;

  Workload workload_;
  std::vector<std::string> names_;
  std::map<std::string, ResourceList> nodes_;
  NodeLedger ledger_;
  bool unsettled_ = false;

  apis::ClusterState state_;
  FakeBudget budget_;
  cluster_state::ClusterView view_{source, clock, [this] { return state_; }, settings::Defaults()};
  scaler::RecentUsage usage_;
  const scaler::Context context_{
      environment,
      budget_,
      view_,
      usage_,
      view_.settings(),
      [](absl::string_view, const v1::ObjectMeta&, absl::string_view, const std::string&) {}};
  scaler::PodReconciler scaler_{context_};
  recommender::VpaReconciler recommender_{environment, {}};
};

}  // namespace snug::test
