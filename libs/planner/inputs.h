#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "libs/planner/reason.h"
#include "libs/resources/object_list.h"
#include "libs/resources/size.h"
#include "snug/v1/history.pb.h"
#include "snug/v1/limits.pb.h"
#include "snug/v1/policy.pb.h"
#include "snug/v1/record.pb.h"

namespace snug::planner {

using LimitRanges = ObjectList<v1::LimitRange>;

struct Thresholds {
  // A running pod whose requests are within the advice's bounds follows the target anyway if it is
  // old enough and this far off in total, or was OOM-killed this soon after starting.
  absl::Duration pod_age = absl::Hours(12);
  double difference = 0.1;
  absl::Duration quick_oom = absl::Minutes(10);

  // How long a resize may wait for room or keep failing, and how long it may take at all.
  absl::Duration deferral = absl::Minutes(5);
  absl::Duration stall = absl::Hours(1);

  // How long one pod tries a shrink alone, and for how long after that the shrink is blamed for
  // harm.
  absl::Duration watch = absl::Minutes(2);
  absl::Duration blame = absl::Minutes(15);
  // How long a size that was undone or refused is not tried again.
  absl::Duration retry = absl::Hours(24);
  // A rescue stands for the first at least, and for the second if the advice never catches up.
  absl::Duration shortest_rescue = absl::Hours(1);
  absl::Duration longest_rescue = absl::Hours(8 * 24);

  // Pods start and crash no faster for it, so the windows that wait for them have a minimum.
  Thresholds Faster(double factor) const;
};

enum class Trigger : uint8_t { kAdmission, kRunning };

// The most that a pod may be charged for one resource. It stops growth, and never shrinks a pod.
struct Ceiling {
  Resource resource;
  bool of_limits = false;
  Quantity most;
  Reason reason;
  std::string source;  // Such as "ResourceQuota team".
};
using Ceilings = std::vector<Ceiling>;

// What a pod asks room for. A wake-up or a rescue is urgent, and may take more than its share.
struct Growth {
  const v1::Pod* wanted;
  Trigger trigger;
  bool urgent = false;
};

// A resource that another controller scales, or scales on.
struct OtherOwner {
  std::string container;  // Empty for all.
  Resource resource;
  std::string name;  // Such as "HorizontalPodAutoscaler web".
};

// Everything but the pod itself that a plan depends on.
struct PlanInputs {
  Trigger trigger = Trigger::kRunning;
  std::shared_ptr<const v1::SizingPolicy> policy;
  LimitRanges limit_ranges;
  // For what they require every container to state. Their room is in `headroom`.
  ObjectList<v1::ResourceQuota> resource_quotas;
  // Either may be null.
  std::shared_ptr<const v1::SizingRecord> record;
  std::shared_ptr<const v1::UsageSummary> history;
  std::vector<OtherOwner> other_owners;
  // Asked only for a pod that grows, as the answer can take a pass over its namespace.
  std::function<Ceilings(const Growth&)> headroom = [](const Growth&) { return Ceilings(); };

  // What is paused, such as "namespace shop"; empty if nothing is.
  std::string paused;
  // What is put back meanwhile.
  v1::Restore restore = v1::RESTORE_UNSPECIFIED;
  bool shrinking_stopped = false;
  bool cluster_resizes = true;
  bool cluster_lowers_memory_limits = true;
  // The pod's scheduler keeps a ledger of its own, which a resize would corrupt.
  bool only_at_creation = false;
  std::optional<Quantity> most_boosted_cpu;

  // The rest concerns running pods only.

  Thresholds thresholds;
  // Recent use by container name. Without it a memory limit is not lowered.
  std::map<std::string, int64_t> memory_in_use_bytes;
  // What the other pods leave of the node. Known only while a resize waits for room there.
  std::optional<ResourceList> left_on_node;
  // The caller's view of the cluster may be out of date, so nothing shrinks.
  bool stale = false;
  // False once a budget has refused the restart that an earlier plan needed.
  bool may_restart = true;

  const v1::SizingRecord& Record() const {
    return record ? *record : v1::SizingRecord::default_instance();
  }
};

}  // namespace snug::planner
