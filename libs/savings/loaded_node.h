#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libs/apis/sizing_log.h"
#include "libs/resources/resource_list.h"
#include "libs/savings/pod_needs.h"

namespace snug::savings {

// What its members point to must outlive it.
struct PlacedPod {
  const v1::Pod* pod = &v1::Pod::default_instance();
  const v1::ObjectMeta* its_namespace = &v1::ObjectMeta::default_instance();
  // Null if it has none.
  const PodNeeds* needs = nullptr;
  // The reach of each of its volumes.
  std::vector<const v1::Placement*> volumes;
  apis::CpuAndMemory requests;
  // Such as GPUs.
  ResourceList other_requests;
  // It goes with its node, and needs no other.
  bool is_daemon = false;
  // Why a node autoscaler would not move it; empty if it would.
  std::string why_stays;
};

struct LoadedNode {
  std::shared_ptr<const v1::Node> node;
  std::vector<PlacedPod> pods;
  // Why a node autoscaler would not remove it, whatever its pods.
  std::string why_stays;
};

}  // namespace snug::savings
