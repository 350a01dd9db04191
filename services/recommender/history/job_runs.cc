#include "services/recommender/history/job_runs.h"

#include <algorithm>

namespace snug::recommender {

void JobRuns::NoteSample(const v1::Pod& pod, const v1::Container& container, absl::Time sampled,
                         absl::Time now) {
  const auto [entry, is_new] = runs_.try_emplace(pod.meta().controller().name());
  Run& run = entry->second;
  if (is_new) {
    run.first_sample = sampled;
    // Pulling the image and the init containers come before this.
    run.last_sample = absl::FromUnixSeconds(
        std::max(container.running_unix_seconds(), pod.started_unix_seconds()));
  }
  run.has_gap = run.has_gap || sampled - run.last_sample > longest_gap_;
  run.last_sample = std::max(run.last_sample, sampled);
  run.heard_at = now;
  run.last_pod_uid = pod.meta().uid();
  run.containers.insert(container.name());
}

bool JobRuns::MayHaveEnded(absl::Time now) const {
  return std::ranges::any_of(runs_, [now](const auto& run) { return run.second.heard_at < now; });
}

std::vector<JobRuns::Whole> JobRuns::TakeEnded(const PodList& pods) {
  if (runs_.empty()) return {};
  std::map<std::string, PodList> by_job;
  for (const auto& pod : pods) by_job[pod->meta().controller().name()].push_back(pod);
  std::vector<Whole> whole;
  std::erase_if(runs_, [&](const auto& entry) {
    const auto& [job, run] = entry;
    const PodList& own = by_job[job];
    if (std::ranges::any_of(own,
                            [](const auto& pod) { return pod->phase() != v1::POD_PHASE_FINISHED; }))
      return false;
    if (const std::optional<absl::Time> ended = WholeUntil(run, own))
      whole.push_back({.ended = *ended, .containers = run.containers});
    return true;
  });
  std::ranges::sort(whole, {}, &Whole::ended);
  return whole;
}

std::optional<absl::Time> JobRuns::WholeUntil(const Run& run, const PodList& pods) const {
  absl::Time ended = absl::InfinitePast();
  // A Job that is stopped deletes its running pods, and leaves those that had succeeded.
  bool has_last_pod = false;
  for (const auto& pod : pods) {
    const absl::Time succeeded = absl::FromUnixSeconds(pod->succeeded_unix_seconds());
    // It failed, or did its part before the first sample.
    if (succeeded < run.first_sample - absl::Seconds(1)) return std::nullopt;
    ended = std::max(ended, succeeded);
    has_last_pod = has_last_pod || pod->meta().uid() == run.last_pod_uid;
  }
  if (!has_last_pod || run.has_gap || ended - run.last_sample > longest_gap_) return std::nullopt;
  return ended;
}

}  // namespace snug::recommender
