#include "simulation/kubelet.h"

#include <algorithm>

#include <absl/algorithm/container.h>

#include "libs/resources/pod_totals.h"

namespace snug::simulation {
namespace {

// The first restart comes at once. A run of ten minutes forgives the earlier ones.
constexpr Seconds kFirstBackOff = 10;
constexpr Seconds kLongestBackOff = 5 * kMinute;
constexpr Seconds kForgivenAfter = 10 * kMinute;
constexpr double kMostStartingCores = 2;

class Kubelet {
 public:
  Kubelet(Pod& pod, const Workload& workload, Moment at)
      : pod_(pod), workload_(workload), at_(at) {}

  KubeletStep Step() {
    if (pod_.object.phase() == v1::POD_PHASE_PENDING) {
      StartPod();
    } else if (pod_.resizing) {
      Resize();
    }
    for (Container& container : pod_.containers) Live(container);
    if (const bool ready = absl::c_all_of(pod_.containers, std::mem_fn(&Container::ready));
        ready != pod_.object.ready()) {
      pod_.object.set_ready(ready);
      pod_.object.set_ready_unix_seconds(at_.now);
      step_.changed = true;
    }
    return std::move(step_);
  }

 private:
  v1::Container& ObjectOf(const Container& container) {
    step_.changed = true;
    return *pod_.object.mutable_containers(container.index);
  }

  void StartPod() {
    pod_.object.set_phase(v1::POD_PHASE_RUNNING);
    pod_.object.set_started_unix_seconds(at_.now);
    pod_.object.set_ready_unix_seconds(at_.now);
    Apply();
    for (Container& container : pod_.containers) Start(container);
  }

  void Resize() {
    const Node& node = *pod_.node;
    ResourceList requests = TotalRequests(pod_.object);
    AddTo(requests, FromProto(pod_.object.overhead()));
    const Amounts wanted = Amounts::Of(requests);
    const bool infeasible = !wanted.FitsIn(node.allocatable);
    const bool deferred =
        !infeasible && !(wanted - pod_.allocated).FitsIn(node.allocatable - node.allocated);
    // A kubelet does not lower a memory limit below use.
    const bool fails = !infeasible && !deferred && absl::c_any_of(pod_.containers, [&](auto& each) {
      const int64_t limit =
          Amounts::Of(pod_.object.containers(each.index).resources().limits()).memory;
      return limit > 0 && limit != each.limit.memory && each.running_since != 0 &&
             each.use.memory > limit;
    });
    ShowObstacle(infeasible, deferred, fails);
    if (!infeasible && !deferred && !fails) Apply();
  }

  void ShowObstacle(bool infeasible, bool deferred, bool fails) {
    v1::Pod& object = pod_.object;
    if (infeasible == object.resize_infeasible() && fails == object.resize_fails() &&
        deferred == (object.resize_deferred_unix_seconds() != 0))
      return;
    object.set_resize_infeasible(infeasible);
    object.set_resize_deferred_unix_seconds(deferred ? at_.now : 0);
    object.set_resize_fails(fails);
    object.set_resizing_unix_seconds(fails ? at_.now : 0);
    step_.changed = step_.resized = true;
  }

  void Apply() {
    for (Container& container : pod_.containers) {
      const v1::Container& object = pod_.object.containers(container.index);
      // A container without a limit of its own may take all of the pod's.
      ResourceList limits = FromProto(object.resources().limits());
      limits.merge(FromProto(pod_.object.pod_resources().limits()));
      container.limit = Amounts::Of(limits);
      const bool restarts = absl::c_any_of(kResources, [&](Resource resource) {
        return RestartsFor(object, resource) &&
               SizeOf(object.resources(), resource) != SizeOf(object.in_force(), resource);
      });
      if (!restarts || container.running_since == 0) continue;
      ObjectOf(container).clear_oom_kill();
      Restart(container);
    }
    for (v1::Container& object : *pod_.object.mutable_containers()) {
      *object.mutable_in_force() = object.resources();
      *object.mutable_allocated() = object.resources().requests();
    }
    pod_.resizing = false;
    step_.changed = step_.resized = true;
  }

  void Live(Container& container) {
    if (container.running_since == 0) {
      if (at_.now < container.restart_at || !workload_.restarts_containers) return;
      Restart(container);
    }
    const Seconds age = at_.now - container.running_since;
    // A container that starts with too little takes a tick to fill it. A real kubelet is quicker to
    // resize than that, and so reports the two apart.
    if (container.limit.memory > 0 &&
        WantedBytes(pod_, container, at_) > static_cast<double>(container.limit.memory)) {
      if (age > 0 && (!step_.resized || container.ready)) Kill(container);
    } else if (!container.ready) {
      Probe(container, age);
    }
  }

  void Probe(Container& container, Seconds age) {
    const Behaviour* behaviour = container.behaviour;
    if (age > 0) container.start_work_done += StartingCores(container) * kTick;
    const bool worked =
        behaviour == nullptr || container.start_work_done >= behaviour->start_core_seconds;
    container.ready = worked && absl::Seconds(age) >= workload_.start_time;
    if (worked || absl::Seconds(age) < behaviour->start_deadline) return;
    ObjectOf(container).clear_oom_kill();
    ++step_.failed_starts;
    End(container);
  }

  void Kill(Container& container) {
    v1::KilledRun& run = *ObjectOf(container).mutable_oom_kill();
    run.set_started_unix_seconds(container.running_since);
    run.set_killed_unix_seconds(at_.now);
    step_.oom_killed.push_back(container.index);
    End(container);
  }

  void End(Container& container) {
    if (at_.now - container.running_since >= kForgivenAfter) container.back_off = 0;
    v1::Container& object = ObjectOf(container);
    object.set_running_unix_seconds(0);
    if (container.back_off > 0) object.set_crashed_unix_seconds(at_.now);
    container.restart_at = at_.now + container.back_off;
    container.back_off = std::clamp(2 * container.back_off, kFirstBackOff, kLongestBackOff);
    container.running_since = 0;
    container.ready = false;
  }

  void Restart(Container& container) {
    v1::Container& object = ObjectOf(container);
    object.set_restart_count(object.restart_count() + 1);
    Start(container);
  }

  void Start(Container& container) {
    v1::Container& object = ObjectOf(container);
    object.set_running_unix_seconds(at_.now);
    object.set_crashed_unix_seconds(0);
    container.running_since = at_.now;
    container.ready = false;
    container.start_work_done = 0;
    container.memory_limit_at_start = container.limit.memory;
  }

  Pod& pod_;
  const Workload& workload_;
  const Moment at_;
  KubeletStep step_;
};

}  // namespace

KubeletStep StepPod(Pod& pod, const Workload& workload, Moment at) {
  return Kubelet(pod, workload, at).Step();
}

double WantedBytes(const Pod& pod, const Container& container, Moment at) {
  if (container.demand == nullptr) return 0;
  const double bytes = container.demand->bytes[at.step] * pod.ShareOfDemand(container);
  if (container.behaviour == nullptr) return bytes;
  const Behaviour& behaviour = *container.behaviour;
  const bool leaks =
      container.running_since != 0 && (pod.ordinal == 0 || !behaviour.only_first_replica_leaks);
  const double hours = leaks ? static_cast<double>(at.now - container.running_since) / 3600 : 0;
  return std::max(bytes + (behaviour.leak_bytes_per_hour * hours),
                  behaviour.heap_share * static_cast<double>(container.memory_limit_at_start));
}

double StartingCores(const Container& container) {
  if (container.ready || container.behaviour == nullptr ||
      container.start_work_done >= container.behaviour->start_core_seconds)
    return 0;
  const double limit = static_cast<double>(container.limit.cpu) / 1000;
  return limit > 0 ? std::min(limit, kMostStartingCores) : kMostStartingCores;
}

}  // namespace snug::simulation
