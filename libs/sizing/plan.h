#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "libs/sizing/reason.h"
#include "snug/v1/limits.pb.h"
#include "snug/v1/pod.pb.h"
#include "snug/v1/policy.pb.h"

namespace snug::sizing {

using LimitRanges = std::vector<std::shared_ptr<const v1::LimitRange>>;

// When a running pod whose requests are within the advice's bounds follows the target anyway.
struct Pace {
  // Old enough, and this far off in total...
  absl::Duration pod_age = absl::Hours(12);
  double difference = 0.1;
  // ...or OOM-killed this soon after starting.
  absl::Duration quick_oom = absl::Minutes(10);

  // How long a resize may wait for room on its node before the pod moves, where that is allowed.
  absl::Duration deferral = absl::Minutes(5);

  Pace Faster(double factor) const {
    return {.pod_age = pod_age / factor,
            .difference = difference,
            .quick_oom = quick_oom / factor,
            .deferral = deferral / factor};
  }
};

enum class Stage : uint8_t { kAdmission, kRunning };

// Everything but the pod itself that a plan depends on.
struct Surroundings {
  Stage stage = Stage::kRunning;
  std::shared_ptr<const v1::SizingPolicy> policy;
  LimitRanges limit_ranges;

  // The rest concerns running pods only.

  Pace pace;
  // Recent use by container name. Without it a memory limit is not lowered.
  std::map<std::string, int64_t> memory_in_use_bytes;
  // The caller's view of the cluster may be out of date, so nothing shrinks.
  bool stale = false;
  bool cluster_resizes = true;
};

struct Step {
  Reason reason;
  std::string container;  // Empty if the step concerns the whole pod.
  std::string detail;

  std::string ToString() const { return container.empty() ? detail : container + ": " + detail; }
};
using Steps = std::vector<Step>;

struct Plan {
  // The change if there is one, else the first obstacle, else why there is nothing to do.
  Reason reason = Reason::kNoPolicy;
  // The pod as it should be, with what its annotations must remember. Unset: leave it alone.
  std::optional<v1::Pod> pod;
  // Whether any request or limit differs. If not, only annotations do.
  bool resizes = false;
  Steps steps;

  // Whether the pod should make way for a new one.
  bool Evicts() const { return reason == Reason::kEvicted; }
  bool Took(Reason step) const;
  // The steps in one line.
  std::string Explain() const;
};

}  // namespace snug::sizing
