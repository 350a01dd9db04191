#pragma once

#include <mutex>
#include <string>
#include <vector>

#include "libs/runtime/controller.h"
#include "libs/runtime/policy_view.h"
#include "services/recommender/histories.h"
#include "services/recommender/katalyst_sync.h"

namespace snug::recommender {

// Feeds the histories from the bus, and keeps the status of the policies that it serves. Its unit
// of work is a namespace, as that is how usage arrives.
class Recommender {
 public:
  Recommender(runtime::Service& service, runtime::Controller& controller, std::string name,
              const forecast::Settings& settings);

  absl::Status Serve();

 private:
  void OnUsage(const v1::UsageBatch& batch);
  void OnChange(const std::string& ns, absl::Duration delay);
  forecast::AdviceList Advise(const v1::SizingPolicy& policy);
  void OnKill(const v1::OomKill& kill);
  void FollowKills(const std::stop_token& stop);
  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop);

  bool Serves(const v1::SizingPolicy& policy) const;
  sizing::Policies ServedPolicies(const std::string& ns) const;
  // The workloads of the pod that one of `served` targets.
  std::vector<WorkloadKey> AdvisedWorkloadsOf(const v1::Pod& pod,
                                              const sizing::Policies& served) const;

  runtime::Service& service_;
  const std::string name_;
  const forecast::Settings settings_;
  runtime::Controller& controller_;
  runtime::WorkQueue& queue_;
  const runtime::PolicyView view_;
  const bus::Mirror<v1::Pod> pods_;
  KatalystSync katalyst_;
  prometheus::Counter& samples_;
  prometheus::Gauge& workloads_;

  std::mutex mutex_;
  Histories histories_;
};

}  // namespace snug::recommender
