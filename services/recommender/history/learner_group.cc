// What is particular to a Learner for a group of a workload's pods.

#include <algorithm>

#include "libs/resources/containers.h"
#include "services/recommender/history/learner.h"

namespace snug::recommender {

bool Learner::IsAllThin(absl::Time now) const {
  return std::ranges::all_of(history_, [&](const auto& each) { return IsThin(each.second, now); });
}

int64_t Learner::HoursSampled() const {
  int64_t most = 0;
  for (const auto& [name, container] : history_) most = std::max(most, container.hours_sampled());
  return most;
}

absl::Time Learner::LastSample() const {
  absl::Time last = absl::InfinitePast();
  for (const auto& [name, container] : history_) last = std::max(last, container.last_sample());
  return last;
}

void Learner::AdaptToGroup(v1::UsageSummary& summary, absl::Time now) const {
  // A node that has gone does not come back. This outlasts any pause between two saves.
  constexpr int kHoursKeptOfANode = 48;
  if (subject_ == Subject::kGroupOfOneNode) {
    summary.set_expires_unix_seconds(
        std::min(summary.expires_unix_seconds(),
                 absl::ToUnixSeconds(now + flags_.hour * kHoursKeptOfANode)));
  }
  // No VPA's status stands between these targets and the pods.
  const forecast::AdviceList bounded = forecast::Advise(history_, *policy_);
  for (v1::ContainerSummary& container : *summary.mutable_containers()) {
    if (const v1::ContainerAdvice* advice = FindNamed(bounded, container.name()))
      *container.mutable_target() = advice->target();
  }
}

}  // namespace snug::recommender
