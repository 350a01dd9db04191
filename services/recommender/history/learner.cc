#include "services/recommender/history/learner.h"

#include <algorithm>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_format.h>

#include "libs/base/hash.h"
#include "libs/base/status.h"
#include "libs/forecast/summary.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/resources/limits.h"
#include "libs/resources/update_mode.h"
#include "libs/workloads/kinds.h"

namespace snug::recommender {
namespace {

using forecast::ContainerHistory;
using forecast::kHoursPerDay;

// Long enough for a rollback to find its history.
constexpr int kHoursUntilANameIsDropped = 12;
constexpr size_t kMostEarlyKills = 16;
// A young history has a new peak every few minutes, and lowers no limit. This is a step of 10%.
constexpr int kLevelsPerEarlySave = 5;
// Keeps a large --time-scale from flooding the API server.
constexpr absl::Duration kLeastSavePeriod = absl::Seconds(10);

bool IsJob(const v1::ObjectRef& ref) {
  return IsOrIsNamedAfter(ref, workloads::kJob) || IsOrIsNamedAfter(ref, workloads::kCronJob);
}

bool IsStartingUp(const v1::Pod& pod, const v1::Container& container, absl::Time at,
                  absl::Duration hour) {
  // A pod that is unready for longer has some other reason.
  constexpr absl::Duration kLongestStartUp = absl::Minutes(10);
  // A sample is the mean over the 15 s before it.
  const absl::Duration sample_window = hour / 240;
  if (container.boosted()) return true;
  // For a short job, starting is most of the work.
  if (IsJob(pod.meta().controller())) return false;
  const absl::Time started =
      absl::FromUnixSeconds(std::max(container.running_unix_seconds(), pod.started_unix_seconds()));
  if (at >= started + kLongestStartUp) return false;
  return !pod.ready() ||
         at < std::max(started, absl::FromUnixSeconds(pod.ready_unix_seconds())) + sample_window;
}

forecast::OomKill Describe(const v1::OomKill& kill, const v1::Container& container,
                           forecast::Model model) {
  // The request in force follows the advice, and would raise it with every kill. Upstream accepts
  // that.
  const Size size =
      SizeOf(model == forecast::Model::kVpa ? InForce(container) : forecast::TemplateOf(container),
             Resource::kMemory);
  const bool evicted = kill.evicted_at_bytes() > 0;
  const int64_t at =
      evicted ? kill.pod().evicted_unix_seconds() : container.oom_kill().killed_unix_seconds();
  return {.at = absl::FromUnixSeconds(at),
          .request_bytes = size.request.value_or(Quantity()).Units(),
          .reached_bytes = evicted ? kill.evicted_at_bytes() : forecast::MemoryLimitOf(container),
          .evicted = evicted};
}

// A hash of what the planner reads, and what a restart must not change.
uint64_t GistOf(const v1::UsageSummary& summary) {
  std::string gist;
  const auto add = [&](const std::optional<Quantity>& value) {
    absl::StrAppendFormat(&gist, " %d", value ? value->nanos() : -1);
  };
  for (const v1::ContainerSummary& each : summary.containers()) {
    absl::StrAppend(&gist, "\n", each.name(), each.thin() ? " thin " : " ",
                    each.last_kill_unix_seconds());
    const int64_t floor = FromProto(each.memory_limit_floor()).Units();
    absl::StrAppend(&gist, " ",
                    each.thin() ? forecast::LevelOf(floor) / kLevelsPerEarlySave : floor);
    for (const Resource resource : kResources) add(Find(each.target(), NameOf(resource)));
  }
  return StableHash(gist);
}

// Release 0.1.0 saved a kill with the time of its node, however far ahead that was.
absl::Time NewestTime(const ContainerHistory& container, absl::Time now) {
  return container.last_sample() == container.last_kill() ? now
                                                          : std::max(now, container.last_sample());
}

}  // namespace

void Learner::AddUsage(const v1::Pod& pod, const v1::PodUsage& usage, absl::Time now,
                       bool stands_in) {
  // By the clock of its node, as the pod's own times are.
  const absl::Time sampled = absl::FromUnixMillis(usage.sampled_unix_millis());
  // Usage goes by name, so an earlier sample is that of a predecessor with the same one.
  if (pod.phase() != v1::POD_PHASE_RUNNING ||
      sampled < absl::FromUnixSeconds(pod.started_unix_seconds()))
    return;
  for (const v1::ContainerUsage& sample : usage.containers()) {
    const v1::Container* container = FindNamed(pod.containers(), sample.name());
    if (container == nullptr || !IsLongLived(*container) ||
        container->activity() == v1::ACTIVITY_ASLEEP)
      continue;
    const std::string& uid = pod.meta().uid();
    const absl::Time counted_at = CountedAt(sample.name(), sampled, now);
    if (sample.has_cpu_millicores() && !IsStartingUp(pod, *container, sampled, flags_.hour) &&
        (IsJob(pod.meta().controller()) ||
         !forecast::TriesCpuRaise(Evidence().record, pod, *container))) {
      const int64_t millicores =
          forecast::CpuNeed(*container, sample.cpu_millicores(), flags_.model);
      // The scaler answers throttling, and tries its raise on one pod. Advice must not outrun that.
      const bool throttled = IsAtCpuLimit(*container, sample.cpu_millicores());
      HistoryOf(sample.name())
          .AddCpu(uid, millicores, counted_at,
                  throttled || stands_in ? std::nullopt : std::optional(now));
    }
    const int64_t bytes =
        Evidence()
            .Need(pod, *container, IsJob(pod.meta().controller()), sample.memory_bytes())
            .value_or(0);
    // No process runs in zero bytes: it was not measured.
    if (bytes > 0) HistoryOf(sample.name()).AddMemory(uid, bytes, counted_at);
    if (bytes > 0 && IsOfJob()) runs_.NoteSample(pod, *container, sampled, now);
    ++revision_;
  }
}

bool Learner::PassesCpuTarget(const v1::PodUsage& usage) const {
  if (flags_.model != forecast::Model::kSnug) return false;
  return std::ranges::any_of(usage.containers(), [this](const v1::ContainerUsage& sample) {
    const auto known = history_.find(sample.name());
    if (known == history_.end()) return false;
    const std::optional<forecast::Estimate> cpu = known->second.EstimateFor(Resource::kCpu);
    return cpu && sample.cpu_millicores() > cpu->target;
  });
}

absl::Time Learner::CountedAt(const std::string& name, absl::Time sampled, absl::Time now) const {
  // If time has gone back, the newest hour stays open until it has caught up.
  if (const auto known = history_.find(name); known != history_.end()) {
    if (const absl::Time newest = NewestTime(known->second, now); newest > now + flags_.hour)
      return newest;
  }
  // The sampler's clock may be wrong, and under --time-scale, a kubelet has a new sample only every
  // ten "hours" or so. Upstream's model needs the sample's own time to tell a repeat.
  const absl::Duration oldest =
      flags_.model == forecast::Model::kSnug ? flags_.hour : absl::Hours(1);
  return std::clamp(sampled, now - oldest, now);
}

void Learner::AddKill(const v1::OomKill& kill, absl::Time now) {
  if (loaded_) return Learn(kill, now);
  if (early_kills_.size() == kMostEarlyKills) early_kills_.erase(early_kills_.begin());
  early_kills_.push_back(kill);
}

void Learner::Learn(const v1::OomKill& kill, absl::Time now) {
  const v1::Container* container = FindNamed(kill.pod().containers(), kill.container());
  if (container == nullptr || !IsLongLived(*container)) return;
  forecast::OomKill described = Describe(kill, *container, flags_.model);
  // Its node's clock is ahead. A small lead stays, as the time also tells a repeat.
  if (described.at > now + flags_.hour / 6) described.at = now;
  if (described.evicted) {
    const std::optional<int64_t> need = Evidence().Need(
        kill.pod(), *container, IsJob(kill.pod().meta().controller()), described.reached_bytes);
    if (!need) return;
    described.reached_bytes = *need;
  }
  ContainerHistory& history = HistoryOf(container->name());
  if (described.at >= history.last_kill())
    killed_limits_[container->name()] = described.evicted ? 0 : described.reached_bytes;
  const auto restored = restored_kills_.find(container->name());
  if (restored != restored_kills_.end() && described.at <= restored->second) return;
  history.Configure(SettingsOf(container->name()));
  history.AddOomKill(kill.pod().meta().uid(), described);
  ++revision_;
}

absl::Status Learner::Restore(const v1::UsageSummary& summary, const v1::SavedHistory& state,
                              absl::Time now) {
  if (loaded_) {
    SNUG_RETURN_IF_ERROR(TakeIn(state, now));
    CompareWith(summary, now);
    unreadable_.clear();
    return absl::OkStatus();
  }
  SNUG_ASSIGN_OR_RETURN(forecast::WorkloadHistory restored, Open(state));
  // The hour until the next save does not begin again, or repeated crashes would put it off.
  saved_at_ = absl::InfinitePast();
  for (auto& [name, container] : restored) {
    saved_at_ = std::max(saved_at_, std::min(container.last_sample(), now));
    restored_kills_[name] = container.last_kill();
    // A new sample would bring it back to life.
    if (now >= container.ExpiresAt()) continue;
    if (!container.memory_is_need()) inflated_.insert(name);
    if (const auto live = history_.find(name); live != history_.end())
      container.Merge(live->second);
    history_.insert_or_assign(name, std::move(container));
  }
  for (const v1::ContainerSummary& container : summary.containers())
    *saved_targets_[container.name()].mutable_requests() = container.target();
  if (state.fetched_since_unix_millis() != 0)
    fetched_since_ = absl::FromUnixMillis(state.fetched_since_unix_millis());
  saved_gist_ = GistOf(summary);
  NoteSavedPeaks(summary);
  FinishLoading(now);
  // A restart does not begin the wait for Prometheus again.
  if (summary.meta().created_unix_seconds() != 0)
    loaded_at_ = absl::FromUnixSeconds(summary.meta().created_unix_seconds());
  return absl::OkStatus();
}

absl::Status Learner::Import(const v1::Checkpoint& checkpoint, absl::Time now) {
  const std::string& name = checkpoint.container();
  SNUG_ASSIGN_OR_RETURN(const ContainerHistory imported,
                        ContainerHistory::Import(checkpoint.model(), SettingsOf(name), now));
  HistoryOf(name).Merge(imported);
  return absl::OkStatus();
}

void Learner::Begin(bool fetch_past, absl::Time now) {
  if (fetch_past) fetched_since_ = now;
  NoteUnsaved();
  FinishLoading(now);
}

void Learner::FinishLoading(absl::Time now) {
  loaded_ = true;
  loaded_at_ = now;
  unreadable_.clear();
  MendReleased(now);
  for (const v1::OomKill& kill : std::exchange(early_kills_, {})) Learn(kill, now);
}

void Learner::AddPast(const forecast::Recording& past, absl::Duration step, absl::Time since,
                      absl::Time now) {
  for (const auto& [name, samples] : past) {
    ContainerHistory earlier(SettingsOf(name));
    const forecast::MemoryEvidence::Past facts{
        .container = name,
        .template_limit = TemplateLimit(name),
        .keeps_ratio = templates_.contains(name) && templates_.at(name).keeps_ratio,
        .inflated = inflated_.contains(name),
        .of_job = IsOfJob()};
    for (const forecast::Sample& sample : samples)
      earlier.AddRecorded(Evidence().Need(facts, sample), step);
    HistoryOf(name).Merge(earlier);
  }
  fetched_since_ = since;
  ++revision_;
  if (since > now - flags_.hour * forecast::kHoursKept) return;
  fetched_since_.reset();
  for (auto& [name, container] : history_) {
    container.Reconsider();
    if (IsOfJob()) container.CountRecordedRuns();
  }
  saved_at_ = absl::InfinitePast();
}

void Learner::Refresh(const PodList& pods, absl::Time now) {
  NotePods(pods);
  CountEndedRuns(pods);
  MendReleased(now);
  revision_ += std::erase_if(history_, [&](const auto& entry) {
    const auto& [name, container] = entry;
    return now >= container.ExpiresAt() ||
           (!IsPresent(name) &&
            now - container.last_sample() >= flags_.hour * kHoursUntilANameIsDropped);
  });
  advised_containers_ = std::ranges::count_if(history_, [this](const auto& entry) {
    return IsPresent(entry.first) && !PolicyFor(*policy_, entry.first).off();
  });
  std::set<std::string> pod_uids;
  for (const auto& pod : pods) pod_uids.insert(pod->meta().uid());
  for (auto& [name, container] : history_) {
    container.ForgetPodsOtherThan(pod_uids);
    container.Configure(SettingsOf(name));
    // A time that has gone back would review the target without the newest hours.
    if (IsLoaded()) container.Refresh(NewestTime(container, now));
  }
}

bool Learner::HasNews(absl::Time now) {
  if (!IsLoaded()) return true;
  bool news = false;
  for (auto& [name, container] : history_) {
    const bool has_news = container.HasNews(now);
    const bool moved = container.Refresh(NewestTime(container, now));
    news = news || has_news || moved;
  }
  return runs_.MayHaveEnded(now) || (news && IsSaveDue(now));
}

void Learner::CountEndedRuns(const PodList& pods) {
  for (const JobRuns::Whole& run : runs_.TakeEnded(pods)) {
    for (const std::string& name : run.containers) {
      if (history_.contains(name)) history_.at(name).AddWholeRun(run.ended);
    }
    ++revision_;
  }
}

void Learner::MendReleased(absl::Time now) {
  for (auto& [name, container] : history_) {
    if (container.memory_is_need() || !templates_.contains(name)) continue;
    container.KeepOnlyNeed(TemplateLimit(name), now);
    saved_peaks_.erase(name);
    NoteUnsaved();
  }
}

// A finished pod counts too, as it may be all that a CronJob has.
void Learner::NoteTemplates(const PodList& pods) {
  std::map<std::string, std::pair<int64_t, const v1::Container*>> newest;
  for (const auto& pod : pods) {
    if (!pod->original_error().empty()) continue;
    const int64_t created = pod->meta().created_unix_seconds();
    for (const v1::Container& container : pod->containers()) {
      auto& [since, chosen] = newest[container.name()];
      if (chosen == nullptr || created > since) {
        since = created;
        chosen = &container;
      }
      if (Evidence().IsInflated(container)) inflated_.insert(container.name());
    }
  }
  if (newest.empty()) return;
  templates_.clear();
  for (const auto& [name, entry] : newest)
    templates_[name] = {forecast::TemplateOf(*entry.second), Evidence().KeepsRatio(*entry.second)};
}

int64_t Learner::TemplateLimit(const std::string& container) const {
  const auto found = templates_.find(container);
  if (found == templates_.end()) return 0;
  return FindPositive(found->second.sizes.limits(), "memory").value_or(Quantity()).Units();
}

forecast::MemoryEvidence Learner::Evidence() const {
  return {.model = flags_.model,
          .policy = *policy_,
          .limit_settings = limit_settings_,
          .record = record_ ? *record_ : v1::SizingRecord::default_instance()};
}

void Learner::NotePods(const PodList& pods) {
  NoteTemplates(pods);
  std::map<std::string, Present> present;
  for (const auto& pod : pods) {
    if (pod->phase() == v1::POD_PHASE_FINISHED) continue;
    for (const v1::Container& container : pod->containers()) {
      Present& entry = present[container.name()];
      // Only a kubelet that can resize reports the size in force.
      const bool resizable =
          !pod->fixed_size() && (container.running_unix_seconds() == 0 || container.has_in_force());
      entry.restarts_on_resize |= !container.restarts_on_resize().empty() || !resizable;
      entry.memory_limit = std::max(entry.memory_limit, forecast::MemoryLimitOf(container));
      RaiseTo(entry.requests, FromProto(container.awake_requests()));
      RaiseTo(
          entry.requests,
          FromProto(
              (container.boosted() ? container.before_boost() : container.resources()).requests()));
    }
  }
  if (!present.empty()) present_ = std::move(present);
}

bool Learner::IsOfJob() const { return IsJob(policy_->target()); }

bool Learner::IsPresent(const std::string& container) const {
  return present_.empty() || present_.contains(container);
}

ContainerHistory& Learner::HistoryOf(const std::string& container) {
  const auto found = history_.find(container);
  return found != history_.end() ? found->second
                                 : history_.emplace(container, SettingsOf(container)).first->second;
}

forecast::Settings Learner::SettingsOf(const std::string& container) const {
  forecast::Settings settings =
      forecast::SettingsFor(flags_, *policy_, container, advised_containers_);
  const auto present = present_.find(container);
  settings.steady = !ResizesInPlace(*policy_) || IsOfJob() ||
                    (present != present_.end() && present->second.restarts_on_resize);
  if (const auto known = templates_.find(container); known != templates_.end()) {
    settings.SetTemplate(known->second.sizes);
    settings.limit_stays = !known->second.keeps_ratio || TemplateLimit(container) == 0;
  } else if (const auto saved = saved_targets_.find(container); saved != saved_targets_.end()) {
    settings.SetTemplate(saved->second);
  }
  return settings;
}

// Nodes that were packed for a weekend's use have no room for Monday's. A Job's next run finds its
// own.
bool Learner::IsThin(const ContainerHistory& container, absl::Time now) const {
  return IsShort(container, now) || (container.LacksAWorkingDay() && !IsOfJob());
}

// The days that Prometheus has yet to give may hold the peak, but a server that is down must not
// keep a day of live history from counting.
bool Learner::IsShort(const ContainerHistory& container, absl::Time now) const {
  return container.IsThin() || (flags_.model == forecast::Model::kSnug && fetched_since_ &&
                                now - loaded_at_ < flags_.hour * kHoursPerDay);
}

v1::UsageSummary Learner::Summary(absl::Time now) const {
  v1::UsageSummary summary = forecast::Summarize(history_, now);
  for (v1::ContainerSummary& entry : *summary.mutable_containers())
    entry.set_thin(IsThin(history_.at(entry.name()), now));
  if (subject_ != Subject::kWorkload) AdaptToGroup(summary, now);
  return summary;
}

bool Learner::IsSaveDue(absl::Time now) const {
  if (!IsLoaded() || history_.empty()) return false;
  return (HasUnsaved() && now - saved_at_ >= std::max(flags_.hour * flags_.hours_between_saves,
                                                      kLeastSavePeriod)) ||
         GistOf(Summary(now)) != saved_gist_;
}

Learner::Snapshot Learner::TakeSnapshot(absl::Time now) const {
  Snapshot snapshot{.summary = Summary(now), .revision = revision_};
  for (const auto& [name, container] : history_) {
    v1::SavedContainer& saved = *snapshot.state.add_containers();
    saved.set_name(name);
    container.Save(saved);
  }
  if (fetched_since_)
    snapshot.state.set_fetched_since_unix_millis(absl::ToUnixMillis(*fetched_since_));
  return snapshot;
}

void Learner::Saved(const Snapshot& snapshot, absl::Time now) {
  saved_revision_ = snapshot.revision;
  saved_gist_ = GistOf(snapshot.summary);
  NoteSavedPeaks(snapshot.summary);
  saved_at_ = now;
}

}  // namespace snug::recommender
