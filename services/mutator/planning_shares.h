#pragma once

#include <map>
#include <string>

#include "libs/base/mutex.h"
#include "libs/base/time.h"

namespace snug::mutator {

// One thread answers all reviews, so no namespace may plan for more than a quarter of the time.
// That is thousands of ordinary pods a second. Thread-safe.
class PlanningShares {
 public:
  bool MayPlan(const std::string& ns, Instant now) const;
  void Charge(const std::string& ns, absl::Duration cost, Instant now);

 private:
  mutable Mutex mutex_;
  // When each namespace will have earned the time that it has used.
  std::map<std::string, Instant> paid_until_ ABSL_GUARDED_BY(mutex_);
  Instant next_sweep_ ABSL_GUARDED_BY(mutex_);
};

// The CPU time of this thread, which a frozen or throttled process does not run up.
absl::Duration ThreadCpuTime();

}  // namespace snug::mutator
