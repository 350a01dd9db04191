#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "libs/apis/limit_settings.h"
#include "libs/planner/reason.h"
#include "libs/resources/cpu_load.h"
#include "libs/resources/object_list.h"
#include "libs/resources/size.h"
#include "libs/settings/settings.h"
#include "snug/v1/history.pb.h"
#include "snug/v1/limits.pb.h"
#include "snug/v1/policy.pb.h"
#include "snug/v1/record.pb.h"
#include "snug/v1/workload.pb.h"

namespace snug::planner {

using LimitRanges = ObjectList<v1::LimitRange>;

enum class Trigger : uint8_t { kAdmission, kRunning };

// The most that a pod may be charged for one resource. It stops growth, and never shrinks a pod.
struct Ceiling {
  Resource resource;
  bool of_limits = false;
  Quantity most;
  Reason reason;
  std::string source;  // Such as "ResourceQuota team".
  // Neither the API server nor a kubelet would stop a pod from passing it.
  bool only_snug_enforces = false;
  // It bounds each container's limit, and not their sum.
  bool per_container = false;
};
using Ceilings = std::vector<Ceiling>;

// What a pod asks headroom for. A wake-up or a rescue is urgent, and may take more than its share.
struct Growth {
  const v1::Pod* wanted;
  Trigger trigger;
  bool urgent = false;
  // The pod replaces one that Snug evicts, for which it has found room.
  bool is_replacement = false;
  // The pod is new, and can as well grow in place once it runs.
  bool can_grow_later = false;
  // A limit rises because it does harm, if only by throttling.
  bool rescues = false;
};

// Of the node on which a pod runs.
struct NodeRoom {
  ResourceList allocatable;
  // What the other pods leave of that.
  ResourceList left;
};

// A resource that another controller scales, or scales on.
struct OtherOwner {
  std::string container;  // Empty for all.
  Resource resource;
  std::string name;  // Such as "HorizontalPodAutoscaler web".
  // Its target is a share of the template's request.
  bool is_hpa = false;
  // That share, or 0 if it is not known, and the HPA's `minReplicas`.
  int64_t percent = 0;
  int64_t min_replicas = 1;
  bool never_scales_in = false;

  bool Has(const v1::Container& each, Resource which) const {
    return resource == which && (container.empty() || container == each.name());
  }
};

// Some of a workload's pods, which have advice of their own.
struct PodGroup {
  // Such as "node:worker-1" or "role=leader".
  std::string name;
  // A standby may become the leader at any moment, but a DaemonSet's pod stays on its node.
  bool keeps_workloads_limits = true;
  // A new pod may get its label, or its node, only after admission.
  bool known_at_creation = false;
  // The policy with the advice for the whole workload.
  std::shared_ptr<const v1::SizingPolicy> workloads_policy;
};

// Everything but the pod itself that a plan depends on.
struct PlanInputs {
  Trigger trigger = Trigger::kRunning;
  std::shared_ptr<const v1::Settings> settings = settings::Defaults();
  std::shared_ptr<const v1::SizingPolicy> policy;
  // If set, the policy has this group's advice in place of the workload's.
  std::optional<PodGroup> group;
  LimitRanges limit_ranges;
  // For what they require every container to state. What they leave is in `headroom`.
  ObjectList<v1::ResourceQuota> resource_quotas;
  // Either may be null.
  std::shared_ptr<const v1::SizingRecord> record;
  std::shared_ptr<const v1::UsageSummary> history;
  apis::LimitSettings limit_settings;
  std::vector<OtherOwner> other_owners;
  std::vector<v1::ScalePoint> scale_points;
  // Asked only for a pod that grows, as the answer can take a pass over its namespace.
  std::function<Ceilings(const Growth&)> headroom = [](const Growth&) { return Ceilings(); };

  // By container, the largest requests among the workload's pods that have the same template. Asked
  // only for a new pod under a freeze or a window, as the answer takes a pass over them.
  std::function<std::map<std::string, ResourceList>(const v1::Pod&)> requests_of_siblings =
      [](const v1::Pod&) { return std::map<std::string, ResourceList>(); };

  // What is paused, such as "namespace shop"; empty if nothing is.
  std::string paused;
  // What is put back meanwhile.
  v1::Restore restore = v1::RESTORE_UNSPECIFIED;
  // The freeze that ends last, and what it is of, as for `paused`.
  absl::Time frozen_until = absl::UnixEpoch();
  std::string frozen;
  absl::Time shrinking_stopped_until = absl::UnixEpoch();
  bool cluster_resizes = true;
  bool cluster_lowers_memory_limits = true;
  bool cluster_resizes_pod_level = false;
  // The pod's scheduler keeps its own count of usage, which a resize would corrupt.
  bool only_at_creation = false;

  // The rest concerns running pods only.

  // Recent use by container name. Without it a memory limit is not lowered.
  std::map<std::string, int64_t> memory_in_use_bytes;
  // The recent peak of the workload's use, under an HPA on CPU utilisation. Without it, no request
  // that the HPA counts on is lowered.
  std::optional<CpuLoad> cpu_load;
  // Nothing if the node is not known. Asked only if needed, as the answer takes a pass over it.
  std::function<std::optional<NodeRoom>()> room_on_node = [] { return std::nullopt; };
  // Whether some node would take that pod, once the present one has gone.
  std::function<bool(const v1::Pod& replacement)> can_be_placed = [](const v1::Pod&) {
    return true;
  };
  // The caller's view of the cluster may be out of date, so nothing shrinks.
  bool stale = false;
  // False once a budget has refused the restart that an earlier plan needed.
  bool may_restart = true;
  // The API server has just answered that this pod cannot be resized.
  bool resize_rejected = false;
  // Asks what will become of the pod once it is ready, old enough and measured, no other pod is a
  // canary, and its windows are open.
  bool ignore_waits = false;

  std::string GroupName() const { return group ? group->name : ""; }
  const v1::SizingRecord& Record() const {
    return record ? *record : v1::SizingRecord::default_instance();
  }
};

}  // namespace snug::planner
