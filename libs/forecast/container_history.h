#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <set>
#include <string>

#include "libs/forecast/hourly_usage.h"
#include "libs/forecast/percentile_model.h"
#include "libs/forecast/risk_model.h"
#include "libs/forecast/sample.h"

namespace snug::v1 {
class SavedContainer;
}  // namespace snug::v1

namespace snug::forecast {

struct OomKill {
  absl::Time at;
  // Stands in for use that was never measured.
  int64_t request_bytes = 0;
  // Its limit, or its use when it was evicted. Zero if it had no limit.
  int64_t reached_bytes = 0;
  bool evicted = false;
};

// With this many whole runs, a Job's history need not have a day's hours.
inline constexpr int64_t kRunsToShrink = 3;

// What a history lacks to shrink on.
enum class Lack : uint8_t { kNothing, kADay, kHoursOrRuns, kAWeek };

// What the containers of one name, in all pods of one workload, have used, and what the chosen
// model makes of it. Negative samples are ignored.
class ContainerHistory {
 public:
  explicit ContainerHistory(const Settings& settings);
  static absl::StatusOr<ContainerHistory> Restore(const v1::SavedContainer& saved,
                                                  const Settings& settings);
  // From the histograms of upstream's recommender, as if its last sample were from `now`.
  static absl::StatusOr<ContainerHistory> Import(v1::SavedPercentileModel histograms,
                                                 const Settings& settings, absl::Time now);

  // For what a policy can set. The model, the hour and the half-lives must stay the same.
  void Configure(const Settings& settings) { settings_ = settings; }

  void AddCpu(const std::string& pod_uid, int64_t millicores, absl::Time at) {
    AddCpu(pod_uid, millicores, at, at);
  }
  // The samples of one poll differ in age, but must all count as the present when they have `come`.
  // Without that time, the sample counts only in its hour.
  void AddCpu(const std::string& pod_uid, int64_t millicores, absl::Time at,
              std::optional<absl::Time> come);
  void AddMemory(const std::string& pod_uid, int64_t bytes, absl::Time at);
  // A sample that stands for all of `step`.
  void AddRecorded(const Sample& sample, absl::Duration step);
  // Repeats do not compound, so a kill may be added again. To Snug's model, a kill at a limit is
  // evidence about that limit only, and just its time is kept.
  void AddOomKill(const std::string& pod_uid, const OomKill& kill);
  // A Job's run that was measured from its start to its success. A repeat counts once.
  void AddWholeRun(absl::Time ended);
  // For a Job whose past was recorded without a break: each stretch of sampled hours is a run, and
  // only the first and the last may be cut off.
  void CountRecordedRuns();
  // Takes in what was learned elsewhere. The present target stays until the next review.
  void Merge(const ContainerHistory& other);
  // Takes in another history of the same container, which may be a copy: what both have counts
  // once. The target is that of the longer one.
  void Unite(ContainerHistory other, absl::Time now);

  // Brings the estimate up to date. Call it after each round of samples. Returns whether the target
  // of Snug's model has moved.
  bool Refresh(absl::Time now);
  // Whether the samples since the last refresh may have changed more than the target.
  bool HasNews(absl::Time now) const;
  // For when the past has changed: the next review moves to the best target.
  void Reconsider() { risk_.Reconsider(); }
  // Release 0.1.0 also learned the limits that killed, and whatever filled the limits that it
  // raised.
  bool memory_is_need() const { return memory_is_need_; }
  // Forgets those, and the target. A `template_limit` of zero is no limit.
  void KeepOnlyNeed(int64_t template_limit, absl::Time now);
  // Frees what is kept per pod. What those pods used stays in the history.
  void ForgetPodsOtherThan(const std::set<std::string>& pod_uids);

  // Nothing without samples: an empty history means unknown, not zero.
  std::optional<Estimate> EstimateFor(Resource resource) const;
  // The highest use of the last eight days.
  std::optional<int64_t> Peak(Resource resource, absl::Time now) const;
  // The highest memory use of the last eight days plus 15%, in whole MiB; zero if it is unknown.
  int64_t MemoryLimitFloor(absl::Time now) const;
  // Whether there is too little to shrink on. Upstream's model has wide bounds for that instead.
  bool IsThin() const { return Lacks() != Lack::kNothing; }
  Lack Lacks() const;
  // Whether it spans less than a day from Monday to Friday, in UTC. A shortened hour has no
  // calendar.
  bool LacksAWorkingDay() const;
  absl::Time ExpiresAt() const;

  const Settings& settings() const { return settings_; }
  int64_t hours_sampled() const { return usage_.hours_sampled(); }
  int64_t whole_runs() const { return whole_runs_; }
  absl::Time first_sample() const { return first_sample_; }
  absl::Time last_sample() const { return last_sample_; }
  absl::Time last_kill() const { return last_kill_; }

  void Save(v1::SavedContainer& saved) const;

 private:
  void NoteSample(absl::Time at);
  RiskModel::Situation SituationAt(absl::Time now) const;
  // All but the samples.
  void MergeFacts(const ContainerHistory& other);

  Settings settings_;
  HourlyUsage usage_;
  // CPU only, and only while the model follows it by the minute.
  HourlyUsage minutes_;
  RiskModel risk_;
  // Only under `--model vpa`, as it keeps state for each pod.
  std::unique_ptr<PercentileModel> percentiles_;
  absl::Time first_sample_ = absl::InfiniteFuture();
  absl::Time last_sample_ = absl::InfinitePast();
  absl::Time last_kill_ = absl::UnixEpoch();
  // Up to kRunsToShrink.
  int64_t whole_runs_ = 0;
  absl::Time last_run_ = absl::UnixEpoch();
  bool memory_is_need_ = true;
};

}  // namespace snug::forecast
