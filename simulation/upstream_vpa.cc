#include "simulation/upstream_vpa.h"

#include <algorithm>
#include <map>
#include <ranges>

#include <absl/algorithm/container.h>

#include "libs/resources/containers.h"
#include "libs/resources/limits.h"
#include "libs/resources/update_mode.h"
#include "libs/workloads/owner_chain.h"
#include "simulation/upstream_rules.h"

namespace snug::simulation {
namespace {

constexpr int64_t kMinReplicas = 2;
constexpr Seconds kLongestDeferral = 5 * kMinute;

// One workload's recommender and updater.
class Vpa {
 public:
  Vpa(World& world, Controller& workload, const v1::SizingPolicy& vpa)
      : world_(world),
        workload_(workload),
        vpa_(vpa),
        recommendation_{vpa, advice_, world.admission().LimitRangesIn(vpa.meta().namespace_())} {}

  void Admit(Pod& pod) const {
    pod.object = upstream::Sized(std::move(pod.object), recommendation_);
  }

  // While nothing happens, each minute of a step reads the same. Adding those samples together
  // spares a large fleet most of its cache misses.
  void Measure(absl::Time sampled) {
    if (!MayHaveNews()) return repeated_at_.push_back(sampled);
    for (const Sample& sample : last_samples_) {
      for (const absl::Time at : repeated_at_) sample.AddAt(at);
    }
    repeated_at_.clear();
    last_samples_.clear();
    for (const auto& pod : workload_.pods()) {
      for (const Container& container : pod->containers) {
        const v1::Container& object = workload_.pod_template().containers(container.index);
        const std::optional<Amounts> use = container.Measured(world_.now());
        if (!use || container.demand == nullptr || !IsRegular(object)) continue;
        last_samples_.push_back({&HistoryOf(object.name()), pod->object.meta().uid(), *use});
        last_samples_.back().AddAt(sampled);
      }
    }
  }

  void Learn(const v1::OomKill& kill) {
    const v1::Container& container = *FindNamed(kill.pod().containers(), kill.container());
    if (!IsRegular(container)) return;
    HistoryOf(container.name())
        .AddOomKill(kill.pod().meta().uid(),
                    {.at = absl::FromUnixSeconds(container.oom_kill().killed_unix_seconds()),
                     .request_bytes = Amounts::Of(InForce(container).requests()).memory});
  }

  // Upstream does this each minute. Between the steps of the demand, that finds something new only
  // after an event.
  void Update() {
    if (!MayHaveNews()) return;
    Recommend();
    if (vpa_.mode() == v1::UPDATE_MODE_INITIAL) return;
    int64_t live = 0;
    std::multimap<upstream::Priority, Pod*, std::greater<>> candidates;
    const Pod* last = nullptr;
    std::optional<upstream::Priority> priority;
    for (const auto& pod : workload_.pods()) {
      if (pod->node == nullptr) continue;
      ++live;
      if (last == nullptr || !upstream::HaveSamePriority(*last, *pod, world_.now()))
        priority = upstream::PriorityOf(pod->object, recommendation_, world_.now());
      last = pod.get();
      if (priority) candidates.emplace(*priority, pod.get());
    }
    if (candidates.empty() || live < (vpa_.has_min_replicas() ? vpa_.min_replicas() : kMinReplicas))
      return;
    int64_t room = upstream::Tolerance(workload_.is_job() ? live : workload_.replicas(),
                                       absl::c_count_if(workload_.pods(), [](const auto& pod) {
                                         return pod->object.phase() == v1::POD_PHASE_RUNNING;
                                       }));
    for (Pod* pod : std::views::values(candidates)) {
      if (room > 0 && pod->object.phase() == v1::POD_PHASE_RUNNING && Change(*pod)) --room;
    }
  }

 private:
  struct Sample {
    void AddAt(absl::Time sampled) const {
      history->AddCpu(pod_uid, use.cpu, sampled);
      if (use.memory > 0) history->AddMemory(pod_uid, use.memory, sampled);
    }

    forecast::ContainerHistory* history;
    std::string pod_uid;
    Amounts use;
  };

  bool MayHaveNews() const {
    return world_.IsFirstPollOfStep() || workload_.IsEventful(world_.now());
  }

  forecast::ContainerHistory& HistoryOf(const std::string& container) {
    const auto found = history_.find(container);
    if (found != history_.end()) return found->second;
    const forecast::Settings flags{.model = forecast::Model::kVpa, .memory = {}};
    const int64_t containers = absl::c_count_if(workload_.pod_template().containers(), IsRegular);
    return history_.emplace(container, forecast::SettingsFor(flags, vpa_, container, containers))
        .first->second;
  }

  void Recommend() {
    if (world_.now() >= forget_at_) {
      std::set<std::string> uids;
      for (const auto& pod : workload_.pods()) uids.insert(pod->object.meta().uid());
      for (auto& [name, history] : history_) history.ForgetPodsOtherThan(uids);
      forget_at_ = world_.now() + (60 * kMinute);
    }
    advice_ = forecast::Advise(history_, vpa_);
  }

  // Returns whether the pod was resized or evicted.
  bool Change(Pod& pod) {
    const v1::Pod& object = pod.object;
    const bool may_evict = vpa_.mode() != v1::UPDATE_MODE_IN_PLACE;
    if (may_evict && pod.resizing) {
      const Seconds deferred = object.resize_deferred_unix_seconds();
      if (!object.resize_infeasible() && !object.resize_fails() &&
          (deferred == 0 || world_.now() - deferred <= kLongestDeferral))
        return false;
    } else if (ResizesInPlace(vpa_)) {
      v1::Pod resized = upstream::Sized(object, recommendation_);
      if (!Resizes(object, resized)) return false;
      if (world_.Resize(pod, std::move(resized)).ok()) return true;
    }
    return may_evict && world_.Evict(pod, /*only_ask=*/false).ok();
  }

  World& world_;
  Controller& workload_;
  const v1::SizingPolicy& vpa_;
  forecast::WorkloadHistory history_;
  forecast::AdviceList advice_;
  const upstream::Recommendation recommendation_;
  Seconds forget_at_ = 0;
  std::vector<Sample> last_samples_;
  std::vector<absl::Time> repeated_at_;
};

class UpstreamVpa final : public Autoscaler {
 public:
  explicit UpstreamVpa(World& world) : world_(world) {
    std::multimap<ObjectKey, const v1::SizingPolicy*> by_target;
    for (const v1::SizingPolicy& vpa : world.scenario().vpas)
      by_target.emplace(ObjectKey{vpa.meta().namespace_(), vpa.target().name()}, &vpa);
    for (Controller& workload : world.workloads()) {
      const v1::Workload& object = workload.workload().object;
      const v1::SizingPolicy* first = nullptr;
      for (auto [at, end] = by_target.equal_range(KeyOf(object.meta())); at != end; ++at) {
        if (workloads::Targets(*at->second, workloads::RefOf(object)) &&
            (first == nullptr || workloads::Outranks(*at->second, *first)))
          first = at->second;
      }
      if (first != nullptr) by_workload_[&workload] = &vpas_.emplace_back(world, workload, *first);
    }
  }

  void Admit(Pod& pod) override {
    if (const Vpa* vpa = by_workload_[pod.owner]) vpa->Admit(pod);
  }

  void Poll() override {
    if (!world_.IsTimeToPoll()) return;
    for (Vpa& vpa : vpas_) {
      vpa.Measure(absl::FromUnixSeconds(world_.now() - kTick));
      vpa.Update();
    }
    world_.ReplaceEvicted();
  }

  void React() override {
    for (const v1::OomKill& kill : world_.TakeChanges().kills) {
      const Pod* pod = world_.FindPod(KeyOf(kill.pod().meta()));
      if (Vpa* vpa = pod == nullptr ? nullptr : by_workload_[pod->owner]) vpa->Learn(kill);
    }
  }

 private:
  World& world_;
  std::deque<Vpa> vpas_;
  std::map<const Controller*, Vpa*> by_workload_;
};

}  // namespace

std::unique_ptr<Autoscaler> MakeUpstreamVpa(World& world) {
  return std::make_unique<UpstreamVpa>(world);
}

}  // namespace snug::simulation
