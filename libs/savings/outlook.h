#pragma once

#include <vector>

#include "libs/apis/sizing_log.h"
#include "libs/planner/decision.h"

// What sizing will do to a pod's requests, and what keeps it from doing the rest. No I/O.
namespace snug::savings {

// A request that will stay above its advice.
struct Held {
  // One of the planner's reasons, or InitContainer or WholeCPUs, which it has no need of.
  std::string reason;
  std::string detail;
  Resource resource = Resource::kCpu;
  double amount = 0;
  bool by_hpa = false;
};

struct Outlook {
  apis::CpuAndMemory freed;
  apis::CpuAndMemory growth;
  std::vector<Held> held;

  apis::CpuAndMemory Net() const {
    return {freed.cores - growth.cores, freed.bytes - growth.bytes};
  }
};

// The policy, in mode InPlace if its own changes no running pod. That is what `recommend` promises.
std::shared_ptr<const v1::SizingPolicy> IfOn(std::shared_ptr<const v1::SizingPolicy> policy);

// `decision` is the plan for those inputs, which have a policy and `ignore_waits`. Only a
// running pod has an outlook.
Outlook OutlookOf(const v1::Pod& pod, const planner::PlanInputs& inputs,
                  const planner::Decision& decision, absl::Time now);

// The history of a workload that has opted out outlasts its VPA, and promises nothing.
void HoldForOptingOut(Outlook& outlook);

// What a pod that replaced this one would request once it has started, given this one's inputs.
apis::CpuAndMemory RequestsOfReplacement(const v1::Pod& pod, const planner::PlanInputs& inputs,
                                         absl::Time now);

// The request that a policy of either dialect advises, within its bounds. Katalyst's may name
// `pod`.
std::optional<Quantity> AdvisedRequest(const v1::SizingPolicy& policy,
                                       const v1::Container& container, Resource resource,
                                       const std::string& pod = "");

}  // namespace snug::savings
