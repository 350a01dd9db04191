#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "libs/resources/object_list.h"
#include "snug/v1/pod.pb.h"

namespace snug::recommender {

// Tells which runs of one workload were whole: measured from their start to their end with no gap
// above `longest_gap`, and without a pod that failed. A run is a Job, however many pods it has.
// Nothing here is saved, as a run that a restart interrupts has a gap.
class JobRuns {
 public:
  struct Whole {
    absl::Time ended;
    // Those that were measured.
    std::set<std::string> containers;
  };

  explicit JobRuns(absl::Duration longest_gap) : longest_gap_(longest_gap) {}

  // `sampled` is by the clock of the pod's node, and `now` by ours.
  void NoteSample(const v1::Pod& pod, const v1::Container& container, absl::Time sampled,
                  absl::Time now);
  // Whether a run has had no sample at `now`, and so may have ended.
  bool MayHaveEnded(absl::Time now) const;
  // Forgets the runs that have ended or gone, and returns the whole ones, oldest first.
  std::vector<Whole> TakeEnded(const PodList& pods);

 private:
  struct Run {
    absl::Time first_sample;
    absl::Time last_sample;
    absl::Time heard_at;
    std::string last_pod_uid;
    bool has_gap = false;
    std::set<std::string> containers;
  };

  // When it ended, if it was whole. `pods` are its own, and have all finished.
  std::optional<absl::Time> WholeUntil(const Run& run, const PodList& pods) const;

  absl::Duration longest_gap_;
  // By the Job's name.
  std::map<std::string, Run> runs_;
};

}  // namespace snug::recommender
