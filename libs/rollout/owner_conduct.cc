#include "libs/rollout/owner_conduct.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/planner/gates/owner_conduct.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/update_mode.h"
#include "libs/rollout/observed.h"
#include "libs/workloads/kinds.h"

namespace snug::rollout {
namespace {

using planner::Since;

// People and releases replace pods too, but seldom the sized one this often in a row.
constexpr int kReplacementsForAVerdict = 3;
// A hot fix may take a few tries, but an owner that answers with rollouts never stops.
constexpr int kRolloutsForAVerdict = 5;

int64_t CountAlive(const PodList& pods) {
  return absl::c_count_if(pods, [](const auto& pod) { return IsAlive(*pod); });
}

// A pod with another of these comes of a rollout. A custom controller may be made for each pod, so
// it does not count.
std::string RevisionOf(const v1::Pod& pod) {
  for (const char* label : {"controller-revision-hash", "pod-template-hash"}) {
    if (pod.meta().labels().contains(label)) return pod.meta().labels().at(label);
  }
  return workloads::IsBuiltIn(pod.meta().controller()) ? pod.meta().controller().name() : "";
}

v1::WatchedPod WatchOn(const v1::Pod& pod, const PodList& siblings, int64_t since) {
  v1::WatchedPod watched;
  watched.set_pod_uid(pod.meta().uid());
  watched.set_pod_name(pod.meta().name());
  watched.set_custom_controller(!workloads::IsBuiltIn(pod.meta().controller()));
  watched.set_revision(RevisionOf(pod));
  watched.set_node_name(pod.node_name());
  watched.set_pods(CountAlive(siblings));
  watched.set_since_unix_seconds(since);
  return watched;
}

// Whether the pod has just been sized at its creation, which an owner may take amiss too.
bool IsNewAndSized(const v1::Pod& pod, const v1::Settings& settings, absl::Time now) {
  const auto is_sized = [](const v1::Container& container) {
    return container.has_original() && !SameSizes(container.original(), container.resources());
  };
  return Since(pod.meta().created_unix_seconds(), now) < FromProto(settings.canary_window()) &&
         IsAlive(pod) && pod.meta().generation() <= 1 && !pod.runs_to_completion() &&
         !planner::ReportsActivity(pod) &&
         (absl::c_any_of(pod.containers(), is_sized) ||
          (pod.has_pod_original() && !SameSizes(pod.pod_original(), pod.pod_resources())));
}

class Judge {
 public:
  Judge(const std::string& owner, const Siblings& siblings, const planner::PlanInputs& inputs,
        absl::Time now, v1::OwnerConduct& conduct)
      : owner_(owner),
        siblings_(siblings),
        pods_(siblings.pods),
        inputs_(inputs),
        settings_(*inputs.settings),
        now_(now),
        conduct_(conduct) {}

  void FollowWatched() {
    if (!conduct_.has_watched()) return;
    const auto found = absl::c_find_if(
        pods_, [&](const auto& pod) { return pod->meta().uid() == watched().pod_uid(); });
    if (found == pods_.end()) return FollowGone();
    NoteIfSized(**found);
    if ((*found)->meta().deleting()) return FollowGone();
    if (!IsAlive(**found)) return conduct_.clear_watched();
    FollowAlive(**found);
  }

  void WatchNewPod() {
    if (conduct_.has_watched() || !IsOn(*inputs_.policy) ||
        now_ < planner::LeftAloneUntil(conduct_, settings_))
      return;
    // An operator gets to the oldest first, and a scale-in last.
    const v1::Pod* oldest = nullptr;
    for (const auto& pod : pods_) {
      if (IsNewAndSized(*pod, settings_, now_) &&
          (oldest == nullptr ||
           pod->meta().created_unix_seconds() < oldest->meta().created_unix_seconds()))
        oldest = pod.get();
    }
    if (oldest == nullptr) return;
    watched() = WatchOn(*oldest, pods_, oldest->meta().created_unix_seconds());
    watched().set_pods(PodsWithoutSurge());
    watched().set_at_creation(true);
    watched().set_size(planner::HashOfSizes(*oldest));
    watched().set_generation(oldest->meta().generation());
    watched().set_sized_unix_seconds(watched().since_unix_seconds());
  }

  void Forget() {
    const absl::Duration day = FromProto(settings_.retry_delay());
    if (conduct_.verdicts() == 0 && Since(conduct_.undid_unix_seconds(), now_) >= day) Acquit();
    if (conduct_.verdicts() == 1 && Since(conduct_.judged_unix_seconds(), now_) >= 30 * day) {
      ForgetSuspicions();
      Acquit();
    }
    if (conduct_.verdicts() == 0 && !IsUnderSuspicion()) ForgetSuspicions();
    if (Since(conduct_.kept_new_unix_seconds(), now_) >= 8 * day)
      conduct_.clear_kept_new_unix_seconds();
    if (conduct_.tolerated_unix_seconds() != 0 &&
        Since(conduct_.tolerated_unix_seconds(), now_) >= 8 * day &&
        planner::IsWatchFree(conduct_, settings_, now_))
      conduct_.Clear();
  }

 private:
  v1::WatchedPod& watched() { return *conduct_.mutable_watched(); }
  absl::Time Changed() {
    return absl::FromUnixSeconds(
        std::max(watched().since_unix_seconds(), watched().sized_unix_seconds()));
  }
  absl::Time Blameless() { return Changed() + FromProto(settings_.blame_window()); }
  // An operator that does not watch its pods finds them at a resync, by default every ten hours.
  absl::Duration LongestResync() const { return FromProto(settings_.retry_delay()) / 2; }
  int64_t PodsWithoutSurge() const {
    const int64_t alive = CountAlive(pods_);
    return std::min(alive, siblings_.replicas.value_or(alive));
  }
  bool IsUnderSuspicion() const {
    return Since(conduct_.suspected_unix_seconds(), now_) < LongestResync();
  }

  void NoteIfSized(const v1::Pod& pod) {
    if (watched().sized_unix_seconds() == 0 && planner::HashOfSizes(pod) == watched().size())
      watched().set_sized_unix_seconds(absl::ToUnixSeconds(now_));
  }

  void FollowAlive(const v1::Pod& pod) {
    watched().clear_gone_unix_seconds();
    if (planner::WasReverted(pod, watched())) {
      if (conduct_.verdicts() == 0) conduct_.set_judged_unix_seconds(absl::ToUnixSeconds(now_));
      return NoteUndoing("changed the size of", /*is_telling=*/true);
    }
    watched().set_node_name(pod.node_name());
    if (now_ < Blameless()) {
      // A new pod is the first to go when its workload scales in again.
      if (watched().at_creation())
        watched().set_pods(std::max(watched().pods(), PodsWithoutSurge()));
      return;
    }
    if (watched().sized_unix_seconds() == 0) return conduct_.clear_watched();
    const bool may_yet_tell = now_ < Changed() + LongestResync();
    if (may_yet_tell) watched().set_pods(PodsWithoutSurge());
    if (watched().at_creation()) {
      if (conduct_.undid_at_creation()) Acquit();
      conduct_.set_kept_new_unix_seconds(absl::ToUnixSeconds(Blameless()) + 1);
      if (!may_yet_tell) conduct_.clear_watched();
      return;
    }
    // The watch goes on, as a revert tells at any time.
    conduct_.set_tolerated_unix_seconds(absl::ToUnixSeconds(Blameless()) + 1);
    if (!HasRevertedOnce()) Acquit();
  }

  // Only a revert is judged without a verdict. It counts for its day, as an owner that resyncs
  // slowly lets every resize stand for a while.
  bool HasRevertedOnce() const {
    return conduct_.verdicts() == 0 && conduct_.judged_unix_seconds() != 0;
  }

  // An earlier permit was for the resize itself, unless that was refused.
  bool WasEvicted() {
    return absl::c_any_of(inputs_.Record().round().permits(), [&](const v1::RestartPermit& each) {
      return each.pod_uid() == watched().pod_uid() &&
             (watched().sized_unix_seconds() == 0 ||
              each.granted_unix_seconds() > watched().since_unix_seconds());
    });
  }

  void FollowGone() {
    // An HPA may add a pod again a moment after it has taken one away.
    if (siblings_.replicas.value_or(watched().pods()) < watched().pods())
      return conduct_.clear_watched();
    if (watched().gone_unix_seconds() == 0) {
      const absl::Time until =
          watched().sized_unix_seconds() == 0 ? Blameless() : Changed() + LongestResync();
      if (WasEvicted() || now_ >= std::max(until, Blameless())) return conduct_.clear_watched();
      watched().set_gone_unix_seconds(absl::ToUnixSeconds(now_));
    }
    const absl::Time gone = absl::FromUnixSeconds(watched().gone_unix_seconds());
    if (const v1::Pod* replacement = FindReplacement(gone))
      return NoteReplacement(*replacement, gone);
    if (now_ - gone >= FromProto(settings_.start_timeout())) conduct_.clear_watched();
  }

  // The newest pod, if the workload is whole again. A rollout may create it before the old one
  // goes.
  const v1::Pod* FindReplacement(absl::Time gone) {
    if (CountAlive(pods_) < watched().pods()) return nullptr;
    int64_t since = std::max(watched().since_unix_seconds(),
                             absl::ToUnixSeconds(gone - FromProto(settings_.blame_window())));
    const v1::Pod* newest = nullptr;
    for (const auto& pod : pods_) {
      if (!IsAlive(*pod) || pod->meta().created_unix_seconds() < since) continue;
      newest = pod.get();
      since = pod->meta().created_unix_seconds();
    }
    return newest;
  }

  // One rollout may replace several watched pods in turn.
  bool WasCounted(const std::string& revision) const {
    return absl::c_any_of(pods_, [&](const auto& pod) {
      return RevisionOf(*pod) == revision &&
             pod->meta().created_unix_seconds() <= conduct_.suspected_unix_seconds();
    });
  }

  void NoteReplacement(const v1::Pod& replacement, absl::Time gone) {
    const bool is_rollout = RevisionOf(replacement) != watched().revision();
    const bool is_late = gone >= Blameless();
    const bool is_drain = !watched().node_name().empty() &&
                          siblings_.is_closed_to(watched().node_name(), replacement);
    // A late rollout looks like any release.
    if (is_drain || (is_rollout && (is_late || WasCounted(RevisionOf(replacement)))))
      return conduct_.clear_watched();
    const bool goes_on = is_rollout ? Since(conduct_.suspected_unix_seconds(), now_) <
                                          2 * FromProto(settings_.blame_window())
                                    : IsUnderSuspicion();
    conduct_.set_suspicions(goes_on ? conduct_.suspicions() + 1 : 1);
    conduct_.set_suspected_unix_seconds(absl::ToUnixSeconds(now_));
    if (conduct_.suspicions() >= (is_rollout ? kRolloutsForAVerdict : kReplacementsForAVerdict)) {
      GiveVerdict();
      return EndWatch(is_rollout ? "begun a rollout to replace" : "replaced");
    }
    if (is_rollout || is_late) return conduct_.clear_watched();
    // People delete pods too, and a built-in controller replaces those.
    NoteUndoing("replaced", !watched().at_creation() && watched().custom_controller() &&
                                gone <= Changed() + FromProto(settings_.canary_window()));
  }

  // It takes two in a row, or one that `is_telling` of an owner that has let none stand.
  void NoteUndoing(absl::string_view verb, bool is_telling) {
    if (conduct_.undid_unix_seconds() != 0 ||
        (is_telling && conduct_.tolerated_unix_seconds() == 0)) {
      GiveVerdict();
      ForgetSuspicions();
    } else {
      conduct_.set_undid_unix_seconds(absl::ToUnixSeconds(now_));
    }
    EndWatch(verb);
  }

  void GiveVerdict() {
    conduct_.set_verdicts(conduct_.verdicts() + 1);
    conduct_.set_judged_unix_seconds(absl::ToUnixSeconds(now_));
    conduct_.clear_undid_unix_seconds();
  }

  void EndWatch(absl::string_view verb) {
    conduct_.set_undid_at_creation(watched().at_creation());
    conduct_.set_why(absl::StrCat(owner_, " seems to have ", verb, " pod ", watched().pod_name(),
                                  " after Snug sized it"));
    conduct_.clear_tolerated_unix_seconds();
    conduct_.clear_kept_new_unix_seconds();
    conduct_.clear_watched();
  }

  // A slow owner lets every size stand for a while, so that does not lift a verdict on suspicions.
  void Acquit() {
    conduct_.clear_undid_unix_seconds();
    conduct_.clear_undid_at_creation();
    if (conduct_.verdicts() != 0 && conduct_.suspected_unix_seconds() != 0) return;
    conduct_.clear_why();
    conduct_.clear_verdicts();
    conduct_.clear_judged_unix_seconds();
  }

  void ForgetSuspicions() {
    conduct_.clear_suspicions();
    conduct_.clear_suspected_unix_seconds();
  }

  const std::string& owner_;
  const Siblings& siblings_;
  const PodList& pods_;
  const planner::PlanInputs& inputs_;
  const v1::Settings& settings_;
  const absl::Time now_;
  v1::OwnerConduct& conduct_;
};

}  // namespace

std::optional<v1::SizingRecord> WithWatch(const v1::Pod& pod, const v1::Pod& planned,
                                          const std::function<PodList()>& siblings,
                                          const planner::PlanInputs& inputs, absl::Time now) {
  const v1::OwnerConduct& conduct = inputs.Record().owner();
  const bool is_watched = conduct.watched().pod_uid() == pod.meta().uid();
  const bool is_free = planner::IsWatchFree(conduct, *inputs.settings, now);
  const uint64_t size = planner::HashOfSizes(planned);
  const int64_t generation = pod.meta().generation() + 1;
  // A wake-up must not wait for a write each time.
  const bool sleeps = planner::ReportsActivity(pod);
  if (is_watched ? conduct.watched().size() == size && conduct.watched().generation() == generation
                 : !is_free || sleeps || now < planner::LeftAloneUntil(conduct, *inputs.settings))
    return std::nullopt;

  v1::SizingRecord record = inputs.Record();
  if (sleeps) {
    record.mutable_owner()->clear_watched();
    return record;
  }
  v1::WatchedPod& watched = *record.mutable_owner()->mutable_watched();
  if (is_free || watched.at_creation())
    watched = WatchOn(pod, siblings(), absl::ToUnixSeconds(now));
  watched.set_size(size);
  watched.set_generation(generation);
  return record;
}

bool IsNewsToWatch(const v1::Pod& pod, const planner::PlanInputs& inputs, absl::Time now) {
  const v1::OwnerConduct& conduct = inputs.Record().owner();
  if (!conduct.has_watched()) return IsNewAndSized(pod, *inputs.settings, now);
  return conduct.watched().pod_uid() == pod.meta().uid() &&
         conduct.watched().sized_unix_seconds() == 0;
}

void UpdateConduct(const std::string& owner, const Siblings& siblings,
                   const planner::PlanInputs& inputs, absl::Time now, v1::SizingRecord& record) {
  Judge judge(owner, siblings, inputs, now, *record.mutable_owner());
  judge.FollowWatched();
  judge.Forget();
  judge.WatchNewPod();
  if (owner.empty() || record.owner().ByteSizeLong() == 0) record.clear_owner();
}

}  // namespace snug::rollout
