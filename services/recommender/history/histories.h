#pragma once

#include <atomic>
#include <compare>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "libs/base/mutex.h"
#include "libs/base/time.h"
#include "libs/cluster_state/pod_groups.h"
#include "libs/workloads/kinds.h"
#include "libs/workloads/stored_names.h"
#include "services/recommender/history/learner.h"

namespace snug::recommender {

struct WorkloadKey {
  std::string ns;
  std::string kind;
  std::string name;
  // Only of a custom kind, so that a built-in workload has one key however it is referred to.
  std::string group;

  static WorkloadKey Of(const std::string& ns, const v1::ObjectRef& ref) {
    return {.ns = ns, .kind = ref.kind(), .name = ref.name(), .group = workloads::CustomGroup(ref)};
  }
  v1::ObjectRef ToRef() const { return workloads::Ref(kind, name, group); }
  std::string ToString() const {
    return ns + "/" + kind + (group.empty() ? "" : "." + group) + "/" + name;
  }
  // The key may also be that of a group of a workload's pods: see cluster_state::TargetOfGroup.
  Learner::Subject subject() const {
    const auto target = cluster_state::GroupTarget::Parse(name);
    if (target.group.empty()) return Learner::Subject::kWorkload;
    return target.Node().empty() ? Learner::Subject::kGroup : Learner::Subject::kGroupOfOneNode;
  }
  friend auto operator<=>(const WorkloadKey&, const WorkloadKey&) = default;
};

// One workload's learner, as threads share it. Nobody holds its lock during a request.
class History {
 public:
  History(WorkloadKey key, const forecast::Settings& flags)
      : key_(std::move(key)),
        learner_(flags, key_.subject()),
        stored_name_(workloads::StoredName(apis::kUsageHistory, key_.ToRef())) {}

  const WorkloadKey& key() const { return key_; }

  template <typename Function>
  auto With(const Function& function) {
    const MutexLock lock(mutex_);
    return function(learner_);
  }

  // The learner keeps a copy without the status, which is most of a policy.
  void Follow(const v1::SizingPolicy& policy, std::shared_ptr<const v1::SizingRecord> record,
              apis::LimitSettings limit_settings) {
    const MutexLock lock(mutex_);
    learner_.Heed(std::move(record), std::move(limit_settings));
    if (policy.meta().resource_version() == followed_version_) return;
    followed_version_ = policy.meta().resource_version();
    auto spec = std::make_shared<v1::SizingPolicy>(policy);
    spec->clear_meta();
    spec->clear_status();
    learner_.Follow(std::move(spec));
  }

  // Of its UsageHistory. A load settles it, and a save moves it only if a twin has taken the name.
  std::string stored_name() const {
    const MutexLock lock(mutex_);
    return stored_name_;
  }
  void set_stored_name(std::string name) {
    const MutexLock lock(mutex_);
    stored_name_ = std::move(name);
  }

  // That object, as this replica last knew it.
  struct Known {
    // Both are empty if there was none.
    std::string uid;
    std::string version;
    // Of the summary that this replica has last written or taken in.
    uint64_t digest = 0;
    // When this replica wrote over that version. It has yet to hear of the next.
    std::optional<Instant> overwritten_at;
  };
  std::optional<Known> known() const {
    const MutexLock lock(mutex_);
    return known_;
  }
  void set_known(std::optional<Known> known) {
    const MutexLock lock(mutex_);
    known_ = std::move(known);
  }

  // The object does not note the workload's group yet, so a save is due.
  std::atomic<bool> unclaimed = false;

  // Its pods have unlike templates, and so fall into groups by those.
  std::atomic<bool> has_unlike_pods = false;

  // After a load or a save has failed, the next waits for this time, or for another version of the
  // saved object. Only the worker that has the namespace uses them.
  Instant retry_at;
  std::string tried_version;
  // The versions of the workload's objects under other names that have been taken in. Likewise.
  std::set<std::string> copies;

 private:
  const WorkloadKey key_;
  mutable Mutex mutex_;
  Learner learner_ ABSL_GUARDED_BY(mutex_);
  std::string stored_name_ ABSL_GUARDED_BY(mutex_);
  std::optional<Known> known_ ABSL_GUARDED_BY(mutex_);
  std::optional<std::string> followed_version_ ABSL_GUARDED_BY(mutex_);
};

// The workloads that this replica learns about. Thread-safe; `flags` must outlive it.
class Histories {
 public:
  using List = std::vector<std::shared_ptr<History>>;

  explicit Histories(const forecast::Settings& flags) : flags_(flags) {}

  // Null if there is none.
  std::shared_ptr<History> Find(const WorkloadKey& key) const {
    const MutexLock lock(mutex_);
    const auto found = histories_.find(key);
    return found == histories_.end() ? nullptr : found->second;
  }

  std::shared_ptr<History> FindOrAdd(const WorkloadKey& key) {
    const MutexLock lock(mutex_);
    std::shared_ptr<History>& history = histories_[key];
    if (!history) history = std::make_shared<History>(key, flags_);
    return history;
  }

  // An empty namespace means all.
  List In(const std::string& ns) const {
    const MutexLock lock(mutex_);
    List list;
    for (auto at = histories_.lower_bound({.ns = ns});
         at != histories_.end() && (ns.empty() || at->first.ns == ns); ++at)
      list.push_back(at->second);
    return list;
  }

  List GroupsOf(const WorkloadKey& workload) const {
    const WorkloadKey first{.ns = workload.ns, .kind = workload.kind, .name = workload.name + "/"};
    const MutexLock lock(mutex_);
    List list;
    for (auto at = histories_.lower_bound(first);
         at != histories_.end() && at->first.ns == first.ns && at->first.kind == first.kind &&
         at->first.name.starts_with(first.name);
         ++at) {
      if (at->first.group == workload.group) list.push_back(at->second);
    }
    return list;
  }

  void Remove(const WorkloadKey& key) {
    const MutexLock lock(mutex_);
    histories_.erase(key);
  }

  size_t size() const {
    const MutexLock lock(mutex_);
    return histories_.size();
  }

 private:
  const forecast::Settings& flags_;
  mutable Mutex mutex_;
  std::map<WorkloadKey, std::shared_ptr<History>> histories_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::recommender
