#pragma once

#include <map>
#include <set>
#include <string>

#include "libs/base/json.h"
#include "snug/v1/placement.pb.h"

namespace snug::savings {

// The nodes from which a PersistentVolume can be used, by the scheduler's VolumeBinding and
// VolumeZone filters.
class VolumeReach {
 public:
  explicit VolumeReach(Json volume);

  bool Covers(const v1::Node& node) const;
  // Whether a provisioner would make another like it for a new claim.
  bool is_made_on_demand() const { return is_made_on_demand_; }

 private:
  v1::Placement affinity_;
  // Older volumes name their zones and regions in labels.
  std::map<std::string, std::set<std::string>> topology_;
  bool is_made_on_demand_;
};

}  // namespace snug::savings
