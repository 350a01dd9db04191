#pragma once

#include <memory>
#include <string>
#include <vector>

#include "libs/apis/sizing_log.h"
#include "libs/resources/resource_list.h"
#include "libs/savings/pod_needs.h"
#include "libs/savings/volume_reach.h"
#include "snug/v1/survey.pb.h"

namespace snug::savings {

// What its members point to must outlive it.
struct PlacedPod {
  // What it shares with its replicas, and then its name and node.
  const v1::Pod* pod = &v1::Pod::default_instance();
  const v1::SurveyedPod* own = &v1::SurveyedPod::default_instance();
  const v1::ObjectMeta* its_namespace = &v1::ObjectMeta::default_instance();
  // Null if it has none.
  const PodNeeds* needs = nullptr;
  // What its controller's template asks for now; null if that is nothing.
  const v1::Placement* next_placement = nullptr;
  std::vector<const VolumeReach*> volumes;
  apis::CpuAndMemory requests;
  // Of the pod that would take its place on another node, which may get its template's size.
  apis::CpuAndMemory replacement;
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
