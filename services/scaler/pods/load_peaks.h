#pragma once

#include <deque>
#include <map>
#include <optional>
#include <vector>

#include <absl/time/time.h>

#include "libs/base/mutex.h"
#include "libs/base/object_key.h"
#include "libs/resources/cpu_load.h"

namespace snug::scaler {

// The recent peak of each workload's CPU load, so that a request under an HPA does not fall between
// two bursts. It follows the workloads that plans ask about. Thread-safe. No I/O.
class LoadPeaks {
 public:
  // The load on a workload of that namespace just now.
  using Measure = std::function<std::optional<CpuLoad>(const std::string&, const v1::ObjectRef&)>;

  LoadPeaks(Measure measure, absl::Duration window)
      : measure_(std::move(measure)), window_(window) {}

  // Nothing while the workload is not measured.
  std::optional<CpuLoad> PeakOf(const std::string& ns, const v1::ObjectRef& workload,
                                absl::Time now);
  // Requests have grown for the workload's load. After a second surge or many rises in a day, its
  // peak lasts for a day: the HPA would keep being quicker, or the pods be resized without end.
  void NoteRise(const std::string& ns, const v1::ObjectRef& workload, absl::Time now);
  bool FollowsAnyIn(const std::string& ns) const;
  // For when samples have come. Returns the workloads whose pods should be planned again.
  std::vector<v1::ObjectRef> Update(const std::string& ns, absl::Time now);

 private:
  struct Slot {
    absl::Time began;
    CpuLoad highest;
  };
  struct Rise {
    absl::Time at;
    bool was_surge = false;
  };
  struct Followed {
    v1::ObjectRef workload;
    absl::Time asked;
    absl::Time measured = absl::InfinitePast();
    std::deque<Slot> slots;
    std::optional<CpuLoad> peak;
    // The peak when its pods were last planned for it.
    std::optional<CpuLoad> announced;
    // That was over twice the one before.
    bool surged = false;
    std::deque<Rise> rises;
    // Until then, the peak does not fall below `pinned`.
    absl::Time pinned_until = absl::InfinitePast();
    CpuLoad pinned;
  };

  void Remeasure(const ObjectKey& key, const v1::ObjectRef& workload, absl::Time now);
  void ForgetUnasked(absl::Time now) ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  const Measure measure_;
  const absl::Duration window_;
  mutable Mutex mutex_;
  std::map<ObjectKey, Followed> followed_ ABSL_GUARDED_BY(mutex_);
  absl::Time swept_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();
};

}  // namespace snug::scaler
