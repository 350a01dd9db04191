#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>

#include <absl/time/time.h>

#include "libs/base/mutex.h"
#include "libs/bus/packed_map.h"
#include "libs/rollout/signs.h"
#include "snug/v1/usage.pb.h"

namespace snug::scaler {

// The latest sample of each pod. Thread-safe. No I/O.
class RecentUsage {
 public:
  // A simulation leaves out samples that repeat the last, which therefore stays fresh for longer.
  explicit RecentUsage(absl::Duration fresh_for = absl::Minutes(3)) : fresh_for_(fresh_for) {}

  // Returns what the samples now show of harm.
  rollout::PodSigns Record(const v1::Pod& pod, v1::PodUsage usage);
  void Forget(const ObjectKey& pod);

  // Nothing without a fresh sample of this very pod.
  std::optional<v1::PodUsage> Of(const v1::Pod& pod, absl::Time now) const;
  // Its bytes by container name, below which no limit may be set. Leaves out containers that were
  // asleep: their use says nothing of what they need on waking.
  std::map<std::string, int64_t> MemoryOf(const v1::Pod& pod, absl::Time now) const;
  // Whether that has any.
  bool KnowsMemoryOf(const v1::Pod& pod, absl::Time now) const;

  // What its samples show of harm. Empty without a fresh one.
  rollout::PodSigns SignsOf(const v1::Pod& pod, absl::Time now) const;

 private:
  std::optional<v1::PodUsage> Fresh(const v1::Pod& pod, absl::Time now) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  bool TellsMemory(const ObjectKey& pod, const v1::ContainerUsage& sample) const
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const absl::Duration fresh_for_;
  mutable Mutex mutex_;
  bus::PackedMap samples_ ABSL_GUARDED_BY(mutex_);
  std::map<ObjectKey, std::set<std::string>> were_asleep_ ABSL_GUARDED_BY(mutex_);
  // Only of the containers that are not quiet.
  std::map<ObjectKey, rollout::PodSigns> signs_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::scaler
