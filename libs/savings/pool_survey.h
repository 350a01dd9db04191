#pragma once

#include <deque>
#include <map>
#include <stop_token>
#include <string>
#include <vector>

#include "libs/base/json.h"
#include "libs/planner/inputs.h"
#include "libs/savings/node_pools.h"
#include "snug/v1/survey.pb.h"

namespace snug::savings {

// A node pool as it is, and as it would be once the promise is kept.
struct PoolOutlook {
  NodePool now;
  NodePool after;
};

// Takes in all that decides whether a cluster's pods can leave their nodes. No I/O.
class PoolSurvey {
 public:
  void AddPods(v1::PodsAlike pods);
  void AddDisruptionBudget(Json object);
  void AddPersistentVolume(Json object);

  // After a request to stop, the result means nothing.
  std::vector<PoolOutlook> Pools(const ObjectList<v1::Node>& nodes,
                                 const ObjectList<v1::Namespace>& namespaces,
                                 const std::stop_token& stop = {}) const;

 private:
  struct Group {
    v1::PodsAlike alike;
    PodNeeds needs;
  };
  struct Budget {
    std::string name;
    Selector selector;
    bool allows_disruption = false;
  };

  std::string WhyNotEvicted(const v1::Pod& pod) const;
  std::string WhyStays(const v1::PodsAlike& alike) const;
  std::string WhyNoNewVolume(const v1::Pod& shared, const std::string& name) const;
  // All but what tells the group's pods apart.
  PlacedPod Placed(const Group& group) const;

  std::deque<Group> groups_;
  // By namespace.
  std::multimap<std::string, Budget> budgets_;
  // By the claim that each is bound to.
  std::map<ObjectKey, VolumeReach> volumes_;
};

}  // namespace snug::savings
