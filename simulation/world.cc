#include "simulation/world.h"

#include <algorithm>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/resources/containers.h"

namespace snug::simulation {
namespace {

using Kind = Happening::Kind;

// A percentage rounds up.
int64_t Resolve(const DisruptionBudget::Count& count, int64_t replicas) {
  return count.percent ? ((count.value * replicas) + 99) / 100 : count.value;
}

}  // namespace

World::World(const Scenario& scenario, Hooks hooks)
    : scenario_(scenario),
      hooks_(std::move(hooks)),
      start_(absl::ToUnixSeconds(scenario.start)),
      step_(absl::ToInt64Seconds(scenario.step)),
      end_(absl::ToUnixSeconds(scenario.End())),
      now_(start_ - kTick),
      admission_(scenario),
      nodes_(scenario) {
  std::multimap<std::string, const DisruptionBudget*> budgets_by_namespace;
  for (const DisruptionBudget& budget : scenario.disruption_budgets)
    budgets_by_namespace.emplace(budget.ns, &budget);
  for (const Workload& workload : scenario.workloads) {
    Controller& controller = controllers_.emplace_back(*this, workload);
    const v1::Pod& pod = controller.pod_template();
    for (auto [at, end] = budgets_by_namespace.equal_range(pod.meta().namespace_()); at != end;
         ++at) {
      if (!MeetsAll(pod.meta(), at->second->selector)) continue;
      budgets_.emplace(&controller, at->second);
      budgeted_.emplace(at->second, &controller);
    }
    if (!controller.is_daemon_set()) continue;
    daemon_sets_.push_back(&controller);
    daemon_templates_.emplace_back(Pod{.object = pod, .owner = &controller}).CountRequests();
  }
  outcome_.interval = IntervalOf(scenario);
  outcome_.node_hours.resize(scenario.pools.size());
}

bool World::Advance() {
  now_ += kTick;
  return now_ < end_;
}

Moment World::ThisMoment() const {
  return {.now = now_, .step = static_cast<size_t>((now_ - start_) / step_)};
}

void World::Step() {
  const bool new_step = (now_ - start_) % step_ == 0;
  const Moment at = ThisMoment();
  for (Controller& controller : controllers_) {
    controller.Autoscale(now_);
    if (new_step || controller.IsBusy(now_)) controller.Step(at);
  }
  if (now_ == start_) {
    for (size_t pool = 0; pool < scenario_.pools.size(); ++pool) {
      while (nodes_.CountOf(pool) < scenario_.pools[pool].min_nodes) AddNode(pool);
    }
  }
  if (std::exchange(worth_scheduling_, false)) Schedule();
  if ((now_ - start_) % kMinute == kMinute - kTick) {
    ScaleDown();
    MeterNodes();
  }
  // By then, an HPA has answered the step's demand.
  if ((now_ - start_) % step_ == step_ - kTick) {
    for (const Node& node : nodes_.all())
      MeterContention(node, absl::ToDoubleHours(scenario_.step), now_);
  }
}

Outcome World::Finish() {
  for (Controller& controller : controllers_) {
    WorkloadOutcome& outcome = outcome_.workloads.emplace_back(controller.meter().Finish());
    outcome_.totals += outcome.totals;
    for (const auto& pod : controller.pods()) {
      if (pod->node == nullptr) continue;
      auto& sizes = outcome.final_pods.emplace_back();
      for (const v1::Container& container : pod->object.containers())
        sizes[container.name()] =
            container.has_in_force() ? container.in_force() : container.resources();
    }
  }
  return std::move(outcome_);
}

Pod* World::FindPod(const ObjectKey& key) const {
  const auto found = pods_.find(key);
  return found == pods_.end() ? nullptr : found->second;
}

void World::Tell(Kind kind, const Pod& pod, const std::string& detail) const {
  if (hooks_.observe) hooks_.observe(*this, {kind, pod.owner, &pod, detail});
}

void World::NoteChange(Pod& pod) {
  pod.object.mutable_meta()->set_resource_version(absl::StrCat(++serial_));
  pod.changed_at = now_;
  pod.owner->Disturb(now_);
  changes_.pods.insert(KeyOf(pod.object.meta()));
}

void World::NoteEvent(Pod& pod, const std::string& reason, const std::string& message,
                      bool warning) {
  pod.owner->meter().CountEvent(reason, message, warning, now_);
  if (hooks_.observe) Tell(Kind::kEvent, pod, absl::StrCat(reason, ": ", message));
}

void World::NoteReplicas(const Controller& workload) {
  changes_.replicas[workload.workload().Name()] = &workload;
  if (hooks_.observe)
    hooks_.observe(*this,
                   {Kind::kScaled, &workload, nullptr, absl::StrCat("to ", workload.replicas())});
}

void World::NoteKubeletStep(Pod& pod, const KubeletStep& step) {
  if (step.resized) Recount(pod);
  NoteChange(pod);
  if (step.resized && pod.resizing) Tell(Kind::kResizeStuck, pod);
  for (int i = 0; i < step.failed_starts; ++i) {
    pod.owner->meter().Count(&Totals::failed_starts, now_);
    Tell(Kind::kFailedStart, pod);
  }
  for (const int index : step.oom_killed) {
    v1::OomKill& kill = changes_.kills.emplace_back();
    *kill.mutable_pod() = pod.Published();
    kill.set_container(pod.object.containers(index).name());
    pod.owner->meter().Count(&Totals::oom_kills, now_);
    Tell(Kind::kOomKilled, pod, kill.container());
  }
}

void World::Recount(Pod& pod) {
  admission_.Recharge(pod);
  const Amounts charged = pod.charged;
  const Amounts allocated = pod.allocated;
  pod.CountRequests();
  if (pod.node != nullptr) {
    pod.node->charged = pod.node->charged + pod.charged - charged;
    pod.node->allocated = pod.node->allocated + pod.allocated - allocated;
  }
  worth_scheduling_ = worth_scheduling_ || (!unscheduled_.empty() && charged != pod.charged);
}

bool World::Create(Pod& pod) {
  if (hooks_.admit) hooks_.admit(pod);
  if (const absl::Status admitted = admission_.CheckNew(pod.object); !admitted.ok()) {
    pod.owner->meter().NoteObstacle(std::string(admitted.message()));
    Tell(Kind::kRefused, pod, std::string(admitted.message()));
    return false;
  }
  pod.object.set_phase(v1::POD_PHASE_PENDING);
  pods_[KeyOf(pod.object.meta())] = &pod;
  Recount(pod);
  NoteChange(pod);
  Tell(Kind::kCreated, pod);
  // A DaemonSet's pod goes before all others, as its priority would let it.
  if (Node* node = pod.only_node == nullptr ? nullptr : nodes_.BestFor(pod, now_)) {
    Bind(pod, *node);
  } else {
    unscheduled_.push_back(&pod);
    worth_scheduling_ = true;
  }
  return true;
}

void World::Finish(Pod& pod) {
  pod.object.set_phase(v1::POD_PHASE_FINISHED);
  pod.object.set_ready(false);
  for (v1::Container& container : *pod.object.mutable_containers())
    container.set_running_unix_seconds(0);
  for (Container& container : pod.containers) container.running_since = 0;
  Recount(pod);
  std::erase(pod.node == nullptr ? unscheduled_ : pod.node->pods, &pod);
  pod.node = nullptr;
  worth_scheduling_ = true;
  NoteChange(pod);
}

void World::Delete(Pod& pod) {
  Finish(pod);
  pods_.erase(KeyOf(pod.object.meta()));
  pod.owner->Forget(pod);
}

absl::Status World::Resize(Pod& pod, v1::Pod resized) {
  if (absl::Status allowed = admission_.CheckResize(pod, resized); !allowed.ok()) {
    Tell(Kind::kResizeRefused, pod, std::string(allowed.message()));
    return allowed;
  }
  if (!Resizes(pod.object, resized)) return absl::OkStatus();
  pod.object = std::move(resized);
  pod.object.mutable_meta()->set_generation(pod.object.meta().generation() + 1);
  pod.resizing = pod.object.phase() == v1::POD_PHASE_RUNNING;
  Recount(pod);
  NoteChange(pod);
  pod.owner->meter().Count(&Totals::resizes, now_);
  Tell(Kind::kResized, pod);
  return absl::OkStatus();
}

absl::Status World::Evict(Pod& pod, bool only_ask) {
  if (absl::Status allowed = CheckBudgets(pod); !allowed.ok() || only_ask) return allowed;
  pod.owner->meter().Count(&Totals::evictions, now_);
  Tell(Kind::kEvicted, pod);
  short_of_pods_.push_back(pod.owner);
  Delete(pod);
  return absl::OkStatus();
}

void World::ReplaceEvicted() {
  if (short_of_pods_.empty()) return;
  for (Controller* controller : std::exchange(short_of_pods_, {})) controller->Step(ThisMoment());
  Schedule();
}

absl::Status World::CheckBudgets(const Pod& pod) const {
  const size_t count = budgets_.count(pod.owner);
  if (count == 0 || pod.object.phase() != v1::POD_PHASE_RUNNING) return absl::OkStatus();
  if (count > 1) return absl::InternalError("This pod has more than one PodDisruptionBudget");
  const DisruptionBudget& budget = *budgets_.find(pod.owner)->second;
  int64_t expected = 0;
  int64_t healthy = 0;
  for (auto [at, end] = budgeted_.equal_range(&budget); at != end; ++at) {
    expected += at->second->replicas();
    healthy +=
        absl::c_count_if(at->second->pods(), [](const auto& each) { return each->object.ready(); });
  }
  int64_t wanted = 0;
  if (budget.min_available) wanted = Resolve(*budget.min_available, expected);
  if (budget.max_unavailable) wanted = expected - Resolve(*budget.max_unavailable, expected);
  if (healthy - (pod.object.ready() ? 1 : 0) >= wanted) return absl::OkStatus();
  return absl::ResourceExhaustedError(
      absl::StrCat("the eviction would violate the disruption budget ", budget.name));
}

}  // namespace snug::simulation
