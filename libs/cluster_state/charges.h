#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>

#include "libs/base/links.h"
#include "libs/planner/bounds/quota.h"

namespace snug::cluster_state {

// What the pods of one namespace are charged, each and in sum, so that a plan under a quota takes
// no pass over them. No I/O.
class Charges {
 public:
  Charges() = default;
  Charges(const Charges&) = delete;
  Charges& operator=(const Charges&) = delete;

  // A null pod is gone.
  void Update(const std::string& name, const v1::Pod* pod);
  bool empty() const { return pods_.empty(); }

  // A workload's pods are those of the controllers among `near` for whose pods `belongs` holds.
  struct Workload {
    std::vector<Links> near;
    std::function<bool(const v1::ObjectMeta& pod)> belongs;
  };
  // Each of `planned` counts in place of the version from which it was planned, if that is the one
  // known here. The replicas are those that exist, with `pod`.
  planner::Neighbours NeighboursOf(const v1::Pod& pod, const Workload& workload,
                                   const PodList& planned) const;

  // Sets `pods` and `held` of each workload. `planned` counts as one of its workload, at the
  // template's size. `name_of` is asked once for each controller.
  void CountPods(const v1::Pod& planned,
                 const std::function<std::string(const v1::ObjectMeta& pod)>& name_of,
                 std::map<std::string, planner::Expected>& workloads) const;

 private:
  using Sums = std::map<planner::Charge::Scope, planner::Charge>;

  // The pods of one controller.
  struct Group {
    v1::ObjectMeta newest;
    int64_t pods = 0;
    Sums sums;
    mutable std::string workload;
  };
  // By the controller's name, and its kind with the API group.
  using Groups = std::map<std::pair<std::string, std::string>, Group>;

  struct Entry {
    // Hashes.
    uint64_t uid = 0;
    uint64_t version = 0;
    planner::Charge charge;
    Groups::iterator group;
  };

  bool Has(const v1::Pod& pod) const;
  std::set<const Group*> GroupsOf(const Workload& workload) const;

  std::map<std::string, Entry> pods_;
  Groups groups_;
  Sums sums_;
};

}  // namespace snug::cluster_state
