#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "libs/planner/hold.h"
#include "libs/resources/containers.h"

namespace snug::planner {

// What one resource of one container should become, before any bound.
struct TargetSize {
  Reason cause = Reason::kAdvised;
  // Ends the sentence that tells of the change, such as "after an OOM kill".
  std::string why;
  Quantity request;
  // The advised request, if the limit is to go with that. Nothing else that raises a request may
  // multiply its limit.
  std::optional<Quantity> advised;
  // Otherwise the limit is this, or stays as it is.
  std::optional<Quantity> limit;
  // In either case it is no lower than this.
  std::optional<Quantity> least_limit;
};

struct ResourceTarget {
  // Nothing means that the resource stays as it is.
  std::optional<TargetSize> size;
  // Why it has no size, if the user should know.
  std::optional<Remark> why_not;
  // The request follows the load on an HPA, in place of the advice or the template.
  bool follows_load = false;
};

// What the steps have found so far. Later steps branch on these, and never on the remarks.
struct Facts {
  // A wake-up, a rescue, a rollback, a revert or a return toward the request on which an HPA
  // counts. It may take more than its share of a quota.
  bool urgent = false;
  // A limit rises because it does harm.
  bool rescues = false;
  bool follows_advice = false;
  bool boosts = false;
  bool takes_back = false;
  bool evicts = false;
  AwaitedSet awaits;
  absl::Time held_until = absl::InfiniteFuture();
  std::optional<Remark> invalid;
};

// A decision in the making.
struct Draft {
  // Adds to the explanation. A remark that is no change also says what the pod waits for.
  void Note(Remark remark);
  void Note(const Remarks& several);
  // Goes back to those sizes, and forgets the remarks and facts so far.
  void StartOver(v1::Pod from);
  // Takes on a draft that began where this one ends.
  void Append(Draft next);

  ResourceTarget& TargetOf(int container, Resource resource) {
    return targets.at(static_cast<size_t>(container)).at(static_cast<size_t>(resource));
  }

  // Calls `visit(container, resource, target)` for each container that runs as long as its pod.
  template <typename Visitor>
  void ForEachTarget(const Visitor& visit) {
    for (int i = 0; i < pod.containers_size(); ++i) {
      if (!IsLongLived(pod.containers(i))) continue;
      for (const Resource resource : kResources)
        visit(pod.containers(i), resource, TargetOf(i, resource));
    }
  }

  // The pod as it should be.
  v1::Pod pod;
  // The pod at its waking sizes, which is what targets and gates compare with. It may be the
  // context's own pod, so only steps may read it.
  std::shared_ptr<const v1::Pod> awake;
  // By container and resource, until `FitContainers` turns them into sizes.
  std::vector<std::array<ResourceTarget, kResources.size()>> targets;
  Holds holds;
  Shrinks canary;
  Facts facts;
  Remarks remarks;
};

}  // namespace snug::planner
