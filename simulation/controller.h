#pragma once

#include <memory>
#include <vector>

#include "simulation/kubelet.h"
#include "simulation/meter.h"

namespace snug::simulation {

class World;

// One workload as it runs. It keeps the number of its pods, lets their kubelets work, spreads the
// demand over the ready ones, and meters the result.
class Controller {
 public:
  Controller(World& world, const Workload& workload);

  // Lets its HPA act, on what was measured before this tick.
  void Autoscale(Seconds now);
  // Whether Step would do anything before the next step of the demand.
  bool IsBusy(Seconds now) const { return busy_ || (leaks_ && now % kMinute == 0); }
  void Step(Moment at);

  // Something has happened to one of its pods.
  void Disturb(Seconds now);
  // Whether a sample now could tell more than the one at the start of this step.
  bool IsEventful(Seconds now) const;

  void CountDrain(const Pod& pod, Seconds now);

  // A DaemonSet's pod for that node, unless it has one or may not use it.
  void Cover(Node& node, Seconds now);
  // The caller has taken it off its node and its quotas.
  void Forget(const Pod& pod);

  // Whether Snug may size its pods apart.
  bool has_groups() const { return has_groups_; }
  const Workload& workload() const { return workload_; }
  // With the API server's defaults.
  const v1::Pod& pod_template() const { return template_; }
  const std::vector<std::unique_ptr<Pod>>& pods() const { return pods_; }
  int64_t replicas() const { return replicas_; }
  Meter& meter() { return meter_; }

  bool is_daemon_set() const { return is_daemon_set_; }
  bool is_job() const { return is_job_; }
  bool MayUse(size_t pool) const { return may_use_[pool]; }
  bool MayBeDrained() const;

 private:
  std::optional<int64_t> Desired(const Hpa& hpa, Seconds now);
  static PodMetric MetricOf(const Pod& pod, const Hpa::Metric& metric, Seconds now);
  void SetReplicas(int64_t replicas);

  void BeginOrEnd(Moment at);
  void ReplaceSizedPod(Seconds now);
  void KeepReplicas(Seconds now);
  void CoverNodes(Seconds now);
  bool Create(Node* only_node, Seconds now);
  std::unique_ptr<Pod> NewPod(Node* only_node, Seconds now);
  Pod& LeastUseful() const;
  void RunKubelet(Pod& pod, Moment at);
  void SpreadDemand(Moment at);
  double CoresOfMissingFirstPod(Moment at) const;
  void Serve(Pod& pod, double share, Moment at, Meter::Rates& rates);

  World& world_;
  const Workload& workload_;
  const bool is_daemon_set_;
  const bool is_job_;
  const bool has_groups_;
  const bool leaks_;
  v1::Pod template_;
  // By pool.
  std::vector<bool> may_use_;
  Meter meter_;

  std::vector<std::unique_ptr<Pod>> pods_;
  int64_t replicas_ = 0;
  bool present_ = false;
  HpaHistory hpa_history_;
  std::optional<int64_t> desired_;
  std::vector<PodMetric> metrics_;

  // Of a Job's present run.
  Seconds run_since_ = 0;
  int64_t failures_ = 0;
  // No pod is created before then, after a refusal or a failure.
  Seconds create_at_ = 0;
  // Pods that were refused, and since when there have been some.
  int64_t missing_ = 0;
  Seconds missing_since_ = 0;

  bool busy_ = true;
  Seconds stepped_at_ = 0;
  bool near_cpu_limit_ = false;
  Seconds disturbed_at_ = 0;
};

}  // namespace snug::simulation
