#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include <absl/status/status.h>

#include "simulation/pod.h"

namespace snug::simulation {

// What the API server fills in and refuses: validation, LimitRanges and ResourceQuotas. The codes
// of its errors are those of kube::ErrorOf.
class Admission {
 public:
  explicit Admission(const Scenario& scenario);

  const planner::LimitRanges& LimitRangesIn(const std::string& ns) const;
  v1::Pod WithDefaults(v1::Pod pod) const;

  absl::Status CheckNew(const v1::Pod& pod) const;
  absl::Status CheckResize(const Pod& pod, const v1::Pod& resized) const;

  // Brings the quotas' use up to date with the pod's object. A finished pod counts for nothing.
  void Recharge(Pod& pod);

  // The namespaces in which the use of a quota has changed since the last call.
  std::set<std::string> TakeChanged() { return std::exchange(changed_, {}); }
  // Both with their present use.
  std::vector<v1::ResourceQuota> ResourceQuotasIn(const std::string& ns) const;
  std::vector<v1::ElasticQuota> ElasticQuotasIn(const std::string& ns) const;

 private:
  struct Quota {
    std::shared_ptr<const v1::ResourceQuota> object;
    planner::Charge used;
    // Those in its scope that have not finished.
    std::set<const Pod*> pods;
  };
  struct Rules {
    planner::LimitRanges limit_ranges;
    std::vector<Quota> quotas;
    std::vector<v1::ElasticQuota> elastic_quotas;
    planner::Charge used;
  };

  const Rules& RulesOf(const std::string& ns) const;
  absl::Status Check(const v1::Pod& pod, const planner::Charge& before) const;

  std::map<std::string, Rules> by_namespace_;
  std::set<std::string> changed_;
};

}  // namespace snug::simulation
