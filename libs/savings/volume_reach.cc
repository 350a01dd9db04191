#include "libs/savings/volume_reach.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "libs/apis/placement.h"

namespace snug::savings {
namespace {

constexpr std::array kTopologyLabels{"topology.kubernetes.io/zone", "topology.kubernetes.io/region",
                                     "failure-domain.beta.kubernetes.io/zone",
                                     "failure-domain.beta.kubernetes.io/region"};

}  // namespace

VolumeReach::VolumeReach(Json volume)
    // The provisioner of local volumes only announces the disks that there are.
    : is_made_on_demand_(volume["metadata"]["annotations"]["pv.kubernetes.io/provisioned-by"] &&
                         !volume["spec"]["local"]) {
  // A toleration without a key stands for all.
  affinity_.add_tolerations();
  apis::RequireNodeTerms(volume["spec"]["nodeAffinity"]["required"], affinity_);
  for (const char* key : kTopologyLabels) {
    if (const Json values = volume["metadata"]["labels"][key])
      topology_[key] = absl::StrSplit(values.Text(), "__");
  }
}

bool VolumeReach::Covers(const v1::Node& node) const {
  const auto& labels = node.meta().labels();
  const auto is_met = [&](const auto& entry) {
    auto label = labels.find(entry.first);
    if (label == labels.end())
      label = labels.find(absl::StrReplaceAll(entry.first, {{"failure-domain.beta", "topology"}}));
    return label != labels.end() && entry.second.contains(label->second);
  };
  // A node without any of these labels is taken to be in a cluster of one zone.
  return Allows(affinity_, node) &&
         (absl::c_all_of(topology_, is_met) ||
          absl::c_none_of(kTopologyLabels, [&](const char* key) { return labels.contains(key); }));
}

}  // namespace snug::savings
