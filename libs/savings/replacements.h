#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>

#include "libs/apis/sizing_log.h"
#include "libs/savings/advice.h"

namespace snug::savings {

// As the scaler sees a running pod, or would if that policy governed it.
using InputsFor = std::function<planner::PlanInputs(const v1::Pod&, std::optional<Policy>)>;

// The most that a pod's replacement may request, if its node were drained.
class Replacements {
 public:
  // `pods` are all those of one namespace.
  Replacements(const PodList& pods, const cluster_state::PolicyView& policies, InputsFor inputs_for,
               absl::Time now);

  // Under the pod's own policy, or else under that one once its waits are over. The pod has a
  // controller.
  apis::CpuAndMemory RequestsFor(const v1::Pod& pod, const std::optional<Policy>& promised);

 private:
  using Replica = std::tuple<std::string, bool, ResourceList, ResourceList>;

  const cluster_state::PolicyView& policies_;
  InputsFor inputs_for_;
  absl::Time now_;
  // By controller, its workload, and by workload, the nodes on which its pods run.
  std::map<std::string, std::string> workloads_;
  std::map<std::string, std::set<std::string>> nodes_;
  // One plan serves all replicas of one size, as it may take a pass over them.
  std::map<Replica, apis::CpuAndMemory> known_;
};

}  // namespace snug::savings
