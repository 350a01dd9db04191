#include "services/mutator/planning_shares.h"

#include <algorithm>
#include <ctime>

namespace snug::mutator {
namespace {

constexpr int kShares = 4;
// Well within the 2 s after which the API server gives up on a review.
constexpr absl::Duration kBurst = absl::Milliseconds(500);

}  // namespace

bool PlanningShares::MayPlan(const std::string& ns, Instant now) const {
  const MutexLock lock(mutex_);
  const auto found = paid_until_.find(ns);
  return found == paid_until_.end() || found->second < now + kBurst * kShares;
}

void PlanningShares::Charge(const std::string& ns, absl::Duration cost, Instant now) {
  const MutexLock lock(mutex_);
  if (now >= next_sweep_) {
    std::erase_if(paid_until_, [&](const auto& each) { return each.second <= now; });
    next_sweep_ = now + absl::Minutes(1);
  }
  Instant& until = paid_until_[ns];
  until = std::max(until, now) + cost * kShares;
}

absl::Duration ThreadCpuTime() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return absl::DurationFromTimespec(used);
}

}  // namespace snug::mutator
