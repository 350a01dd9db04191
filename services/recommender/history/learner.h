#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "libs/forecast/advice.h"
#include "libs/forecast/evidence.h"
#include "libs/resources/object_list.h"
#include "services/recommender/history/job_runs.h"
#include "services/recommender/vpa/status.h"
#include "snug/v1/history.pb.h"
#include "snug/v1/saved_history.pb.h"
#include "snug/v1/usage.pb.h"

namespace snug::recommender {

// What is known of one workload, and whether that needs saving. It is kept by workload rather than
// by pod labels, so it outlasts rollouts. No I/O; `flags` must outlive it.
//
// It learns from the start, but gives no advice and saves nothing until it has been told what was
// saved before: by Restore, or by Begin if there was nothing.
class Learner {
 public:
  struct Snapshot {
    v1::UsageSummary summary;
    v1::SavedHistory state;
    uint64_t revision = 0;
  };

  // What Follow and Heed were given.
  struct Rules {
    std::shared_ptr<const v1::SizingPolicy> policy;
    std::shared_ptr<const v1::SizingRecord> record;
    apis::LimitSettings limit_settings;
  };
  // Whose samples it gets. A group is some of a workload's pods.
  enum class Subject : uint8_t { kWorkload, kGroup, kGroupOfOneNode };

  explicit Learner(const forecast::Settings& flags, Subject subject = Subject::kWorkload)
      : flags_(flags), subject_(subject), runs_(flags.longest_gap) {}

  // The policy whose profile, mode and model settings apply.
  void Follow(std::shared_ptr<const v1::SizingPolicy> policy) { policy_ = std::move(policy); }
  // The workload's record, or null, tells which raises have cured nothing so far. Its settings for
  // limits tell how much use may count.
  void Heed(std::shared_ptr<const v1::SizingRecord> record, apis::LimitSettings limit_settings) {
    record_ = std::move(record);
    limit_settings_ = std::move(limit_settings);
  }
  Rules rules() const { return {policy_, record_, limit_settings_}; }
  const std::string& size_by() const { return limit_settings_.size_by; }
  void NotePods(const PodList& pods);

  // Leaves out containers that are asleep or only run at start-up, the CPU of starting up, and
  // memory that is no evidence of need.
  // The CPU of a pod that `stands_in` for other replicas counts only in its hour.
  void AddUsage(const v1::Pod& pod, const v1::PodUsage& usage, absl::Time now,
                bool stands_in = false);
  bool PassesCpuTarget(const v1::PodUsage& usage) const;
  // Tolerates repeats.
  void AddKill(const v1::OomKill& kill, absl::Time now);

  // Each changes nothing if it fails. A second Restore takes the history in, as TakeIn does.
  absl::Status Restore(const v1::UsageSummary& summary, const v1::SavedHistory& state,
                       absl::Time now);
  absl::Status Import(const v1::Checkpoint& checkpoint, absl::Time now);
  void Begin(bool fetch_past, absl::Time now);
  // Another history of the workload, such as a backup or an earlier save. Nothing of either is
  // lost. It changes nothing if it fails.
  absl::Status TakeIn(const v1::SavedHistory& state, absl::Time now);
  // Makes a save due if what is stored lacks something that matters.
  void CompareWith(const v1::UsageSummary& stored, absl::Time now);
  // The saved history cannot be used, so the stored advice holds until a Restore or Begin.
  void Suspend(const std::string& why) { unreadable_ = why; }
  bool IsLoaded() const { return loaded_ && unreadable_.empty(); }
  bool WasEverLoaded() const { return loaded_; }
  const std::string& unreadable() const { return unreadable_; }

  // The end of the time that has yet to be fetched from Prometheus, going back; nothing if done.
  std::optional<absl::Time> FetchedSince() const {
    return IsLoaded() ? fetched_since_ : std::nullopt;
  }
  void AddPast(const forecast::Recording& past, absl::Duration step, absl::Time since,
               absl::Time now);
  void StopFetching() { fetched_since_.reset(); }

  // Drops what has expired or belongs to pods that are gone, and brings the advice up to date.
  void Refresh(const PodList& pods, absl::Time now);
  // Refreshes only the models, which is far quicker. Returns whether a whole refresh is due.
  bool HasNews(absl::Time now);
  // All but what is known from the cluster alone.
  Findings FindingsFor(const v1::SizingPolicy& policy, absl::Time now) const;
  // For a policy that has no condition to keep thin advice from shrinking a pod.
  forecast::AdviceList AdviceThatOnlyGrowsWhileThin(const v1::SizingPolicy& policy,
                                                    absl::Time now) const;

  // For the policy's status: the saved peaks on which a limit rests.
  apis::MemoryPeaks PeaksToNote(const v1::SizingPolicy& policy, absl::Time now) const;

  bool IsAllThin(absl::Time now) const;
  int64_t HoursSampled() const;
  absl::Time LastSample() const;
  bool HasSamples() const { return !history_.empty(); }
  bool HasUnsaved() const {
    return IsLoaded() && !history_.empty() && revision_ != saved_revision_;
  }
  // At once if others would act differently on the saved state, and otherwise hourly.
  bool IsSaveDue(absl::Time now) const;
  Snapshot TakeSnapshot(absl::Time now) const;
  void Saved(const Snapshot& snapshot, absl::Time now);

 private:
  forecast::ContainerHistory& HistoryOf(const std::string& container);
  forecast::Settings SettingsOf(const std::string& container) const;
  void Learn(const v1::OomKill& kill, absl::Time now);
  absl::StatusOr<forecast::WorkloadHistory> Open(const v1::SavedHistory& state) const;
  void NoteUnsaved();
  void NoteSavedPeaks(const v1::UsageSummary& summary);
  absl::Time CountedAt(const std::string& name, absl::Time sampled, absl::Time now) const;
  void FinishLoading(absl::Time now);
  void NoteTemplates(const PodList& pods);
  void CountEndedRuns(const PodList& pods);
  void MendReleased(absl::Time now);
  forecast::MemoryEvidence Evidence() const;
  int64_t TemplateLimit(const std::string& container) const;
  std::string KilledAtCap(const forecast::AdviceList& list, const v1::SizingPolicy& policy,
                          absl::Time now) const;
  std::string WhyThin(const std::vector<std::string>& names) const;
  bool IsOfJob() const;
  bool IsPresent(const std::string& container) const;
  bool IsThin(const forecast::ContainerHistory& container, absl::Time now) const;
  // The same, whichever days of the week it has seen.
  bool IsShort(const forecast::ContainerHistory& container, absl::Time now) const;
  v1::UsageSummary Summary(absl::Time now) const;
  void AdaptToGroup(v1::UsageSummary& summary, absl::Time now) const;

  struct Template {
    v1::Requirements sizes;
    bool keeps_ratio = false;
  };

  struct Present {
    bool restarts_on_resize = false;
    // The highest among the pods.
    ResourceList requests;
    int64_t memory_limit = 0;
  };

  const forecast::Settings& flags_;
  Subject subject_;
  std::shared_ptr<const v1::SizingPolicy> policy_ = std::make_shared<v1::SizingPolicy>();
  std::shared_ptr<const v1::SizingRecord> record_;
  apis::LimitSettings limit_settings_;
  forecast::WorkloadHistory history_;
  JobRuns runs_;
  // They share the least size of a pod. As of the last refresh.
  int64_t advised_containers_ = 0;
  // By container name, as of the last time that there were pods.
  std::map<std::string, Present> present_;
  // By container name, from the newest pod that was seen.
  std::map<std::string, Template> templates_;
  // Until there is one, the saved target stands in for its requests, so that no minimum moves it.
  std::map<std::string, v1::Requirements> saved_targets_;
  // Release 0.1.0 is known to have raised the limits of these, which taints their past.
  std::set<std::string> inflated_;
  // The limit at each container's latest kill since this process began.
  std::map<std::string, int64_t> killed_limits_;

  bool loaded_ = false;
  absl::Time loaded_at_;
  std::string unreadable_;
  // They wait for the saved history, which may have them already.
  std::vector<v1::OomKill> early_kills_;
  // By container name, the last kill that the saved history had.
  std::map<std::string, absl::Time> restored_kills_;
  std::optional<absl::Time> fetched_since_;

  uint64_t revision_ = 0;
  uint64_t saved_revision_ = 0;
  absl::Time saved_at_ = absl::InfinitePast();
  std::optional<uint64_t> saved_gist_;
  apis::MemoryPeaks saved_peaks_;
};

}  // namespace snug::recommender
