#pragma once

#include <array>
#include <optional>

#include "libs/planner/bounds/elastic_pool.h"
#include "libs/planner/decision.h"

// How much headroom quotas leave a pod.
namespace snug::planner {

// What quotas count of a pod, or of several that the same scopes select.
struct Charge {
  struct Scope {
    bool has_deadline = false;
    std::string priority_class;

    friend auto operator<=>(const Scope&, const Scope&) = default;
  };

  static Charge Of(const v1::Pod& pod);
  const Quantity& Amount(Resource resource, bool of_limits) const {
    return amounts.at((of_limits ? kResources.size() : 0) + static_cast<size_t>(resource));
  }

  Scope scope;
  // Requests, then limits.
  std::array<Quantity, 2 * kResources.size()> amounts;
};

// As a pod will be once it has requests, so never BestEffort.
bool IsInScope(const Charge::Scope& scope, const v1::ResourceQuota& quota);
bool IsInScope(const v1::Pod& pod, const v1::ResourceQuota& quota);

// A workload of the namespace, which may yet create pods.
struct Expected {
  // Of a pod at its template's size.
  Charge each;
  // Those that it has, counting the one that is being planned at that size, and what they hold.
  int64_t pods = 0;
  Charge held;
  // Its replicas, or the pods of a CronJob's run.
  int64_t wanted = 0;
  // The same, or its HPA's maximum.
  int64_t most = 0;
  // Its pods come and go, or their shrink may yet be rolled back. So what one has given up it may
  // soon ask for again.
  bool is_elastic = false;
};

// The other pods of its namespace.
struct Neighbours {
  std::vector<Charge> of_workload;
  std::vector<Charge> others;
  // How many pods the workload has in the midst of a rollout.
  int64_t replicas_with_surge = 1;
  std::vector<Expected> expected;
  // Its controller does not say how many pods it wants, and a drain may have taken several.
  bool may_lack_siblings = false;
};

// Unless it runs and is urgent, a pod takes no more than leaves the same for every replica and the
// surge. No growth takes what the expected pods need.
Ceilings CeilingsOf(const v1::ResourceQuota& quota, const Growth& growth,
                    const Neighbours& neighbours);

// A quota on a request or limit refuses any resize of a pod in which a container lacks that.
std::optional<Remark> FindUnstated(const ObjectList<v1::ResourceQuota>& quotas, const v1::Pod& pod);

// A namespace may grow to its `min`, and beyond that by an equal share of what the other quotas
// leave unused, up to its `max`. Only `max` limits what is urgent, or a resource that no `min`
// lists.
Ceilings CeilingsOf(const v1::ElasticQuota& quota, const ElasticPool& pool, const Growth& growth,
                    const Neighbours& neighbours);

// A quota that was lowered after the pod was created may have no room for its replacement.
std::optional<Remark> FindOverdrawn(const ObjectList<v1::ResourceQuota>& quotas, const v1::Pod& pod,
                                    const v1::Pod& replacement);

}  // namespace snug::planner
