#include "libs/rollout/rescues.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "libs/planner/actions/resize.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/evidence.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/qos.h"
#include "libs/resources/update_mode.h"
#include "libs/rollout/fills.h"
#include "libs/rollout/limit_evidence.h"
#include "libs/rollout/record_entries.h"
#include "libs/workloads/kinds.h"

namespace snug::rollout {
namespace {

using planner::Since;

// Keeps a record small. By then all pods have the raise anyway.
constexpr int64_t kMostPodsOnTrial = 20;
// A run of this many seconds can be resized while it runs, and the pod's cgroup with it.
constexpr int64_t kLongEnoughToResize = 3;
// Another pod has a shared raise this soon.
constexpr int64_t kSpreadSeconds = 5;
// With the default bound, this many doublings reach it.
constexpr int kRaisesForALeak = 3;
// Twice the memory lets a leak live twice as long.
constexpr int64_t kLifetimesToCure = 3;

// The raises of one resource.
class Raises {
 public:
  Raises(Resource resource, const Observed& observed, v1::SizingRecord& record)
      : resource_(resource),
        observed_(observed),
        inputs_(observed.inputs),
        record_(record),
        raises_(resource == Resource::kCpu ? *record.mutable_cpu_raises()
                                           : *record.mutable_rescues()) {}

  void Update() {
    ForEachContainer([this](const ObservedPod& pod, const v1::Container& container) {
      if (const auto evidence = EvidenceAgainstLimit(pod, container, resource_, observed_))
        Answer(*evidence, pod, container);
    });
    ForEachContainer([this](const ObservedPod& pod, const v1::Container& container) {
      if (pod.IsAlive()) Follow(pod, container);
    });
    EraseIf(raises_, [this](const v1::Rescue& raise) { return IsOver(raise); });
  }

 private:
  template <typename Visitor>
  void ForEachContainer(const Visitor& visit) {
    for (const ObservedPod& pod : observed_.pods) {
      for (const v1::Container& container : pod.pod->containers()) {
        const v1::ContainerPolicy& rules = PolicyFor(*inputs_.policy, container.name());
        if (IsLongLived(container) && Controls(rules, resource_) && !rules.leaves_limits() &&
            planner::TemplateLimit(container, resource_))
          visit(pod, container);
      }
    }
  }

  v1::Rescue* Find(const std::string& container, const std::string& pod_uid) {
    const auto found = absl::c_find_if(raises_, [&](const v1::Rescue& raise) {
      return raise.name() == container && raise.pod_uid() == pod_uid;
    });
    return found == raises_.end() ? nullptr : &*found;
  }

  bool IsCurrent(const v1::Rescue& raise) const {
    return planner::IsCurrent(raise, observed_.settings(), observed_.now);
  }

  bool IsGone(const v1::Rescue& raise) const {
    return !raise.pod_uid().empty() &&
           absl::c_none_of(observed_.pods, [&](const ObservedPod& each) {
             return each.IsAlive() && each.pod->meta().uid() == raise.pod_uid();
           });
  }

  // A kill stays in its pod's status for a while, and must not be answered twice.
  bool IsOver(const v1::Rescue& raise) const {
    if (Since(raise.killed_unix_seconds(), observed_.now) <= 2 * planner::kFreshKill) return false;
    return !IsCurrent(raise) || raise.least().limits().empty() ||
           (raise.gave_up_unix_seconds() != 0 && !raise.for_new_pods() && IsGone(raise));
  }

  Quantity Bound(const v1::Container& container) const {
    return planner::BoundOnLimit(container, resource_, inputs_).most;
  }

  Quantity LevelOf(const v1::Rescue& raise, const v1::Container& container) const {
    return std::min(SizeOf(raise.least(), resource_).limit.value_or(Quantity()), Bound(container));
  }

  // The raise for a pod that is finished, or cannot be resized, can be tried only on a new one.
  bool OnlyNewPodsCanTry(const v1::Pod& pod) const {
    const v1::SizingPolicy& policy = *inputs_.policy;
    const bool in_place = ResizesInPlace(policy) || (resource_ == Resource::kMemory &&
                                                     policy.mode() == v1::UPDATE_MODE_RECREATE);
    return !in_place || IsOrIsNamedAfter(pod.meta().controller(), workloads::kJob) ||
           pod.phase() == v1::POD_PHASE_FINISHED || planner::WhyNotInPlace(pod, inputs_) ||
           absl::c_any_of(record_.starved(), [&](const v1::StarvedPod& each) {
             return each.pod_uid() == pod.meta().uid();
           });
  }

  void Answer(const LimitEvidence& evidence, const ObservedPod& pod,
              const v1::Container& container) {
    v1::Rescue* own = Find(container.name(), pod.pod->meta().uid());
    if (own == nullptr) own = Open(evidence, pod, container);
    if (own == nullptr || evidence.unix_seconds <= own->killed_unix_seconds()) return;
    if (!IsCurrent(*own)) {
      own->Clear();
      own->set_name(container.name());
      own->set_pod_uid(pod.pod->meta().uid());
    }
    if (own->gave_up_unix_seconds() != 0) return;
    // Throttling shows in every sample, and each would be a write.
    const bool is_news =
        resource_ == Resource::kMemory || Since(own->killed_unix_seconds(), observed_.now) >=
                                              FromProto(observed_.settings().shortest_rescue());
    if (is_news) own->set_killed_unix_seconds(evidence.unix_seconds);
    if (own->least().limits().empty()) return Begin(evidence, container, *own);
    if (!ShowsRaiseTooLow(evidence, container, *own)) return;
    if (resource_ == Resource::kCpu && evidence.limit <= FromProto(own->from_limit())) return;
    own->set_killed_unix_seconds(evidence.unix_seconds);
    Double(evidence, container, *own);
  }

  // Null if the evidence has been answered already.
  v1::Rescue* Open(const LimitEvidence& evidence, const ObservedPod& pod,
                   const v1::Container& container) {
    if (const v1::Rescue* shared = Find(container.name(), "");
        shared != nullptr && resource_ == Resource::kMemory) {
      const int64_t since = std::max(shared->raised_unix_seconds(), shared->killed_unix_seconds());
      if (evidence.unix_seconds <= since + kSpreadSeconds) return nullptr;
    }
    if (!MakeRoom(evidence, container)) return nullptr;
    v1::Rescue& own = *raises_.Add();
    own.set_name(container.name());
    own.set_pod_uid(pod.pod->meta().uid());
    return &own;
  }

  // The lowest raise gives way, if the new one is higher.
  bool MakeRoom(const LimitEvidence& evidence, const v1::Container& container) {
    int64_t count = 0;
    auto lowest = raises_.end();
    const auto rank = [](const v1::Rescue& raise) {
      return std::pair(raise.gave_up_unix_seconds() != 0, FromProto(raise.from_limit()));
    };
    for (auto at = raises_.begin(); at != raises_.end(); ++at) {
      if (at->name() != container.name() || at->pod_uid().empty()) continue;
      ++count;
      if (lowest == raises_.end() || rank(*at) < rank(*lowest)) lowest = at;
    }
    if (count < kMostPodsOnTrial) return true;
    if (rank(*lowest) >= std::pair(false, evidence.limit)) return false;
    raises_.erase(lowest);
    return true;
  }

  void Begin(const LimitEvidence& evidence, const v1::Container& container, v1::Rescue& own) {
    own.set_killed_unix_seconds(evidence.unix_seconds);
    own.set_dies_at_once(evidence.lived_seconds == 0);
    const bool was_raised = evidence.limit > planner::TemplateLimit(container, resource_);
    if (!was_raised || !own.dies_at_once() || evidence.had_it_from_start)
      return Double(evidence, container, own);
    // It followed another pod's raise, which may not have reached its cgroup.
    SetSize(*own.mutable_least(), resource_, {.limit = evidence.limit});
    own.set_raised_unix_seconds(observed_.Seconds());
    own.set_brief_runs(1);
  }

  bool ShowsRaiseTooLow(const LimitEvidence& evidence, const v1::Container& container,
                        v1::Rescue& own) const {
    const Quantity level = LevelOf(own, container);
    if (resource_ == Resource::kCpu) return evidence.limit >= level;
    // The last MiB of a rescue waits until the container runs.
    if (evidence.limit + FromAmount(resource_, planner::kSecondStepBytes) < level) return false;
    if (evidence.lived_seconds < kLongEnoughToResize && !evidence.had_it_from_start) {
      own.set_brief_runs(own.brief_runs() + 1);
      own.set_dies_at_once(own.dies_at_once() || evidence.lived_seconds == 0);
      if (planner::FailsInPlace(own)) own.set_for_new_pods(true);
      // Times are in whole seconds and include the start, so one such run may have been an instant.
      if (own.dies_at_once() || own.brief_runs() < 2) return false;
    }
    return evidence.limit >= level && own.in_force_unix_seconds() != 0 &&
           evidence.unix_seconds >= own.in_force_unix_seconds();
  }

  void Double(const LimitEvidence& evidence, const v1::Container& container, v1::Rescue& own) {
    const Quantity first = planner::TemplateLimit(container, resource_).value();
    const bool in_vain = resource_ == Resource::kMemory && IsInVain(evidence, container, own);
    const Quantity limit =
        in_vain ? evidence.limit : std::max(evidence.limit + evidence.limit, first);
    RaiseTo(*own.mutable_least(), resource_,
            {.request =
                 evidence.use_was_near && !in_vain ? std::optional(evidence.limit) : std::nullopt,
             .limit = limit});
    *own.mutable_from_limit() = ToProto(evidence.limit);
    if (resource_ == Resource::kMemory) own.set_lived_seconds(evidence.lived_seconds);
    own.set_for_new_pods(own.for_new_pods() || OnlyNewPodsCanTry(evidence.pod));
    if (in_vain) return GiveUp(evidence, container, own);
    own.set_raised_unix_seconds(observed_.Seconds());
    own.clear_in_force_unix_seconds();
    own.clear_brief_runs();
    own.set_dies_at_once(evidence.lived_seconds == 0);
    own.set_raises(own.raises() + 1);
  }

  bool IsInVain(const LimitEvidence& evidence, const v1::Container& container,
                const v1::Rescue& own) const {
    const v1::Settings& settings = observed_.settings();
    const absl::Duration lived = absl::Seconds(evidence.lived_seconds);
    // What is killed as it starts may have a need that the next raise meets.
    if (evidence.limit < Bound(container))
      return own.raises() >= kRaisesForALeak && lived >= FromProto(settings.blame_window());
    // A bound that is close may hold a limit that helps, though it does not end all kills.
    return LooksLikeALeak(evidence, container) ||
           (own.raises() > 0 && evidence.limit > planner::TemplateLimit(container, resource_) &&
            lived < FromProto(settings.start_timeout()));
  }

  // It has filled two doublings or more.
  bool LooksLikeALeak(const LimitEvidence& evidence, const v1::Container& container) const {
    return evidence.limit.ToDouble() >=
           4 * planner::TemplateLimit(container, resource_).value().ToDouble();
  }

  void GiveUp(const LimitEvidence& evidence, const v1::Container& container, v1::Rescue& own) {
    own.set_gave_up_unix_seconds(observed_.Seconds());
    *own.mutable_bound() = ToProto(Bound(container));
    if (LooksLikeALeak(evidence, container))
      NameALeak(container, evidence.limit, observed_, record_);
    // What the pods before it were given has cured nothing either.
    for (v1::Rescue& other : raises_) {
      if (&other != &own && other.name() == own.name() && IsGone(other)) other.clear_least();
    }
  }

  // Takes in how a pod does with the raises that it has.
  void Follow(const ObservedPod& pod, const v1::Container& container) {
    const v1::ObjectMeta& meta = pod.pod->meta();
    const std::optional<Quantity> limit = LimitInForce(container, resource_);
    std::optional<v1::Rescue> cure;
    for (v1::Rescue& raise : raises_) {
      if (!limit || raise.name() != container.name() || raise.least().limits().empty() ||
          !IsCurrent(raise))
        continue;
      const bool is_own = raise.pod_uid() == meta.uid();
      if (raise.gave_up_unix_seconds() != 0) {
        if (Bound(container) > FromProto(raise.bound())) Resume(raise);
        continue;
      }
      if (is_own) FollowOwn(pod, container, *limit, raise);
      const bool has_it = is_own || (raise.for_new_pods() &&
                                     meta.created_unix_seconds() >= raise.raised_unix_seconds());
      if (has_it && HasCured(raise, pod, container, *limit)) cure = raise;
    }
    if (!cure) return;
    if (resource_ == Resource::kCpu && !KeepsNeedingIt(*cure, pod, container)) {
      return EraseIf(raises_, [&](const v1::Rescue& raise) {
        return raise.name() == cure->name() && raise.pod_uid() == cure->pod_uid();
      });
    }
    Share(*cure, container);
  }

  // Throttling also ends when the load does. What such a spell has raised is not passed on, but for
  // a first raise of a limit that reserves nothing.
  static bool KeepsNeedingIt(v1::Rescue& cure, const ObservedPod& pod,
                             const v1::Container& container) {
    const std::optional<int64_t> use = SignsOf(pod.signs, container).cpu_millicores;
    if (cure.least().requests().empty() || !use ||
        2 * *use >= FromProto(cure.from_limit()).Millis())
      return true;
    cure.mutable_least()->clear_requests();
    return cure.raises() <= 1 && QosClassOf(*pod.pod) != QosClass::kGuaranteed;
  }

  void FollowOwn(const ObservedPod& pod, const v1::Container& container, const Quantity& limit,
                 v1::Rescue& own) const {
    if (limit < LevelOf(own, container)) {
      own.clear_in_force_unix_seconds();
    } else if (own.in_force_unix_seconds() == 0) {
      own.set_in_force_unix_seconds(observed_.Seconds());
    }
    own.set_for_new_pods(own.for_new_pods() || OnlyNewPodsCanTry(*pod.pod));
    const Quantity from = FromProto(own.from_limit());
    const int64_t bytes = SignsOf(pod.signs, container).memory_bytes.value_or(0);
    if (resource_ != Resource::kMemory || !from.IsPositive() || !IsNear(bytes, from)) return;
    RaiseTo(*own.mutable_least(), resource_, {.request = from});
    // A leak would take as long as before to get there, so this is need.
    const int64_t age = observed_.Seconds() - container.running_unix_seconds();
    if (bytes > from.Units() && container.running_unix_seconds() >= own.killed_unix_seconds() &&
        2 * age < own.lived_seconds())
      own.set_lived_seconds(0);
  }

  // The user has raised the bound.
  void Resume(v1::Rescue& raise) {
    const Quantity from = FromProto(raise.from_limit());
    RaiseTo(*raise.mutable_least(), resource_, {.limit = from + from});
    raise.clear_gave_up_unix_seconds();
    raise.clear_in_force_unix_seconds();
    raise.clear_bound();
    raise.set_raised_unix_seconds(observed_.Seconds());
    ForgetFill(raise.name(), record_);
  }

  bool HasCured(const v1::Rescue& raise, const ObservedPod& pod, const v1::Container& container,
                const Quantity& limit) const {
    const v1::Settings& settings = observed_.settings();
    const bool has_raise =
        limit > FromProto(raise.from_limit()) || limit >= LevelOf(raise, container) ||
        // A quota may have stopped it, and the throttling have ended all the same.
        resource_ == Resource::kCpu;
    const Signs signs = SignsOf(pod.signs, container);
    if (!has_raise || !pod.pod->ready() ||
        (resource_ == Resource::kCpu &&
         (!signs.cpu_millicores || signs.at_limit > 0 || signs.mostly_throttled > 0)))
      return false;
    // All Guaranteed pods would reserve twice as much, for a kill that may have been the node's.
    if (QosClassOf(*pod.pod) == QosClass::kGuaranteed && resource_ == Resource::kMemory &&
        raise.least().requests().empty())
      return false;
    const int64_t since = std::max({raise.raised_unix_seconds(), raise.in_force_unix_seconds(),
                                    raise.killed_unix_seconds(), container.running_unix_seconds(),
                                    container.oom_kill().killed_unix_seconds()});
    absl::Duration wait = absl::Seconds(raise.lived_seconds()) * kLifetimesToCure;
    // Use that was far below the limit was not leaking toward it.
    if (raise.least().requests().empty()) wait = std::min(wait, FromProto(settings.longest_cure()));
    return Since(since, observed_.now) >= std::max(wait, FromProto(settings.blame_window()));
  }

  void Share(const v1::Rescue& cure, const v1::Container& container) {
    v1::Rescue shared;
    shared.set_name(cure.name());
    shared.set_killed_unix_seconds(cure.killed_unix_seconds());
    shared.set_raised_unix_seconds(observed_.Seconds());
    *shared.mutable_from_limit() = cure.from_limit();
    *shared.mutable_least() = cure.least();
    const Quantity level = LevelOf(cure, container);
    // A higher one stands, and now has new evidence.
    if (const v1::Rescue* before = Find(cure.name(), "");
        before != nullptr && IsCurrent(*before) && before->raised_unix_seconds() != 0 &&
        FromProto(before->from_limit()) > FromProto(cure.from_limit())) {
      *shared.mutable_from_limit() = before->from_limit();
      *shared.mutable_least() = before->least();
    }
    EraseIf(raises_, [&](const v1::Rescue& raise) {
      return raise.name() == cure.name() &&
             (raise.pod_uid().empty() ||
              (raise.gave_up_unix_seconds() == 0 && LevelOf(raise, container) <= level));
    });
    *raises_.Add() = std::move(shared);
    // More memory has helped after all.
    if (resource_ == Resource::kMemory) ForgetFill(cure.name(), record_);
  }

  const Resource resource_;
  const Observed& observed_;
  const planner::PlanInputs& inputs_;
  v1::SizingRecord& record_;
  planner::Rescues& raises_;
};

}  // namespace

void UpdateRaises(Resource resource, const Observed& observed, v1::SizingRecord& record) {
  Raises(resource, observed, record).Update();
}

}  // namespace snug::rollout
