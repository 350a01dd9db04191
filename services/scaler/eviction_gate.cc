#include "services/scaler/eviction_gate.h"

#include <absl/algorithm/container.h>

namespace snug::scaler {

std::optional<EvictionGate::Wait> EvictionGate::Admit(const std::string& policy_uid,
                                                      uint64_t wanted, const v1::Pod& pod,
                                                      const std::vector<Sibling>& siblings,
                                                      absl::Time now) {
  std::erase_if(latest_, [&](const auto& entry) { return now - entry.second.at > kMemory; });
  if (const auto found = latest_.find(policy_uid); found != latest_.end()) {
    const Eviction& last = found->second;
    bool replaced = false;
    for (const auto& [sibling, due] : siblings) {
      if (sibling->meta().uid() == last.evicted_uid)
        return Wait{.why = "an evicted pod has yet to go"};
      if (absl::c_linear_search(last.uids, sibling->meta().uid())) continue;
      replaced = true;
      if (due && wanted == last.wanted) {
        return Wait{.why =
                        "an evicted pod's replacement did not get the wanted size; is the webhook "
                        "reachable?",
                    .lasting = true};
      }
    }
    if (!replaced) return Wait{.why = "an evicted pod has yet to be replaced"};
  }
  // Evicting a pod that is not ready takes nothing from the workload.
  const bool all_serve = absl::c_all_of(siblings, [](const Sibling& each) {
    return each.pod->ready() && !each.pod->meta().deleting();
  });
  if (pod.ready() && !all_serve) return Wait{.why = "another pod of the workload is not ready"};

  Eviction& eviction =
      latest_[policy_uid] = {.at = now, .wanted = wanted, .evicted_uid = pod.meta().uid()};
  for (const Sibling& sibling : siblings) eviction.uids.push_back(sibling.pod->meta().uid());
  return std::nullopt;
}

}  // namespace snug::scaler
