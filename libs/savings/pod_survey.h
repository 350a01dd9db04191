#pragma once

#include <map>
#include <string>
#include <vector>

#include "libs/savings/replacements.h"
#include "snug/v1/survey.pb.h"

namespace snug::savings {

// What would be taken off a pod's requests under that policy, less what would be added.
struct PodPromise {
  Policy policy;
  apis::CpuAndMemory fall;
};
// By the pod's name.
using PodPromises = std::map<std::string, PodPromise>;

// What it would take to move a namespace's pods off their nodes. `pods` are all that it has, in
// order of name. No I/O.
std::vector<v1::PodsAlike> SurveyPods(const PodList& pods, const PodPromises& promises,
                                      const cluster_state::PolicyView& policies,
                                      InputsFor inputs_for, absl::Time now);

// Such a pod goes with its node, and needs no other.
bool IsDaemon(const v1::ObjectMeta& pod);

}  // namespace snug::savings
