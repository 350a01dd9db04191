#pragma once

#include <map>
#include <string>

#include "libs/bus/mirrors.h"
#include "libs/sizing/matching.h"
#include "libs/sizing/plan.h"

namespace snug::runtime {

// The mirrored policies, and the workloads through which they reach pods.
class PolicyView {
 public:
  PolicyView(bus::Mirrors& mirrors, const bus::OnChange& on_change);

  sizing::Policies PoliciesIn(const std::string& ns) const;
  const bus::Mirror<v1::SizingPolicy>& vpas() const { return vpas_; }
  const bus::Mirror<v1::SizingPolicy>& katalyst_vpas() const { return katalyst_vpas_; }
  std::vector<std::shared_ptr<const v1::Workload>> AllWorkloadsIn(const std::string& ns) const;
  // Valid for as long as this view.
  sizing::WorkloadLookup WorkloadsIn(const std::string& ns) const;

 private:
  bus::Mirror<v1::SizingPolicy> vpas_;
  bus::Mirror<v1::SizingPolicy> katalyst_vpas_;
  bus::Mirror<v1::Workload> scales_;
  std::map<std::string, bus::Mirror<v1::Workload>> workloads_by_kind_;
};

}  // namespace snug::runtime
