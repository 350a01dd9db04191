#include "services/quota/namespace_usage.h"

#include <algorithm>
#include <utility>

#include "libs/resources/pod_totals.h"

namespace snug::quota {

bool NamespaceUsage::Update(const ObjectKey& key, const v1::Pod* pod) {
  const bool running = pod != nullptr && pod->phase() == v1::POD_PHASE_RUNNING;
  const ResourceList charge = running ? ChargedRequests(*pod) : ResourceList();
  const ResourceList before = std::exchange(charges_[key], charge);
  if (charge.empty()) charges_.erase(key);
  if (charge == before) return false;

  for (const auto& [name, quantity] : before) {
    const auto sum = sums_.find({.ns = key.ns, .name = name});
    sum->second.total = sum->second.total - quantity;
    if (--sum->second.pods == 0) sums_.erase(sum);
  }
  for (const auto& [name, quantity] : charge) {
    Sum& sum = sums_[{.ns = key.ns, .name = name}];
    sum.total += quantity;
    ++sum.pods;
  }
  return true;
}

void NamespaceUsage::Forget(const std::string& ns) {
  const ObjectKey first{.ns = ns};
  const ObjectKey end{.ns = ns + '\0'};
  charges_.erase(charges_.lower_bound(first), charges_.lower_bound(end));
  sums_.erase(sums_.lower_bound(first), sums_.lower_bound(end));
}

ResourceList NamespaceUsage::UsedFor(const v1::ElasticQuota& quota) const {
  ResourceList used;
  for (const auto& [name, quantity] : quota.min()) used[name] = Quantity();
  for (const auto& [name, quantity] : quota.max()) used[name] = Quantity();
  const std::string& ns = quota.meta().namespace_();
  for (auto at = sums_.lower_bound({.ns = ns}); at != sums_.end() && at->first.ns == ns; ++at) {
    // Capped at the largest quantity that can be read back.
    used[at->first.name] = std::min(at->second.total, Quantity::Largest());
  }
  return used;
}

}  // namespace snug::quota
