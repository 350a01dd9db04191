#include "simulation/controller.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/apis/enrolment.h"
#include "libs/apis/placement.h"
#include "libs/resources/containers.h"
#include "libs/workloads/kinds.h"
#include "simulation/world.h"

namespace snug::simulation {
namespace {

// A pod that waits for a new node has one sooner.
constexpr Seconds kLongWait = 5 * kMinute;
// Within this time of its start, an HPA distrusts the CPU of a pod that is not ready.
constexpr Seconds kCpuInitialization = 5 * kMinute;
// Without it, a pod's name could be taken for that of a StatefulSet's.
constexpr absl::string_view kGeneratedName = "-p";
constexpr const char* kTemplateHash = "sim";

bool Is(const Workload& workload, const workloads::WorkloadKind& kind) {
  return workloads::Is(workloads::RefOf(workload.object), kind);
}

bool IsSizedBy(const Workload& workload, const Scenario& scenario) {
  const v1::ObjectMeta& own = workload.object.meta();
  const char* key = apis::kSizeByAnnotation;
  return workload.object.enrolment().contains(key) ||
         absl::c_any_of(scenario.namespaces,
                        [&](const v1::Namespace& ns) {
                          return ns.meta().name() == own.namespace_() &&
                                 ns.enrolment().contains(key);
                        }) ||
         absl::c_any_of(scenario.vpas, [&](const v1::SizingPolicy& vpa) {
           return !vpa.annotations().empty() && vpa.annotations().contains(key) &&
                  vpa.target().name() == own.name();
         });
}

// Within 5%, as use that a limit cuts off is recorded.
bool IsAt(double amount, int64_t limit) {
  return std::abs(amount - static_cast<double>(limit)) < 0.05 * static_cast<double>(limit);
}

int64_t WholeAmount(double amount) { return static_cast<int64_t>(std::ceil(amount - 1e-6)); }

}  // namespace

Controller::Controller(World& world, const Workload& workload)
    : world_(world),
      workload_(workload),
      is_daemon_set_(Is(workload, workloads::kDaemonSet)),
      is_job_(Is(workload, workloads::kJob) || Is(workload, workloads::kCronJob)),
      has_groups_(is_daemon_set_ || IsSizedBy(workload, world.scenario())),
      leaks_(workload.behaviour.leak_bytes_per_hour > 0),
      template_(workload.pod_template),
      meter_(world.scenario()),
      replicas_(is_daemon_set_ ? 0 : workload.object.replicas()) {
  v1::ObjectMeta& meta = *template_.mutable_meta();
  meta.set_namespace_(workload.object.meta().namespace_());
  meta.clear_controller();
  if (workload.object.kind() != apis::kPod.name)
    *meta.mutable_controller() = workloads::RefOf(workload.object);
  if (Is(workload, workloads::kDeployment)) {
    (*meta.mutable_labels())["pod-template-hash"] = kTemplateHash;
    *meta.mutable_controller() = workloads::Ref(
        workloads::kReplicaSet, absl::StrCat(workload.object.meta().name(), "-", kTemplateHash));
  }
  if (!workload.custom.links.empty()) *meta.mutable_controller() = workload.custom.links.front();
  template_.clear_node_name();
  template_ = world.admission().WithDefaults(std::move(template_));
  for (const Pool& pool : world.scenario().pools)
    may_use_.push_back(Allows(template_.placement(), pool.node));
}

bool Controller::MayBeDrained() const {
  return !is_job_ && template_.meta().has_controller() && template_.do_not_disrupt().empty();
}

void Controller::CountDrain(const Pod& pod, Seconds now) {
  meter_.Count(&Totals::drains, now);
  for (const Container& container : pod.containers) {
    if (container.behaviour == nullptr || container.limit.memory == 0) continue;
    meter_.Add(
        &Totals::limits_drained,
        static_cast<double>(container.use.memory) / static_cast<double>(container.limit.memory),
        now);
  }
}

void Controller::Disturb(Seconds now) {
  busy_ = true;
  disturbed_at_ = now;
}

bool Controller::IsEventful(Seconds now) const {
  // A change takes two ticks to show. Snug asks each minute, and believes a limit at the second
  // time.
  return now - disturbed_at_ < (2 * kTick) + (near_cpu_limit_ ? 2 * kMinute : kMinute);
}

void Controller::SetReplicas(int64_t replicas) {
  if (std::exchange(replicas_, replicas) == replicas) return;
  busy_ = true;
  world_.NoteReplicas(*this);
}

void Controller::Autoscale(Seconds now) {
  if (!workload_.hpa || !present_ || replicas_ == 0) return;
  const Hpa& hpa = *workload_.hpa;
  // Two ticks after the last step, the metrics have shown all of it.
  if (busy_ || now - stepped_at_ <= 2 * kTick) desired_ = Desired(hpa, now);
  SetReplicas(hpa_history_.Next(hpa, replicas_, desired_, absl::FromUnixSeconds(now)));
}

// The most that any metric asks for. One that fails keeps the others from scaling in.
std::optional<int64_t> Controller::Desired(const Hpa& hpa, Seconds now) {
  std::optional<int64_t> most;
  bool failed = false;
  for (const Hpa::Metric& metric : hpa.metrics) {
    metrics_.clear();
    for (const auto& pod : pods_) metrics_.push_back(MetricOf(*pod, metric, now));
    const std::optional<int64_t> desired = DesiredReplicas(hpa, metric, replicas_, metrics_);
    failed = failed || !desired;
    most = std::max(most, desired);
  }
  return failed && most < replicas_ ? std::nullopt : most;
}

PodMetric Controller::MetricOf(const Pod& pod, const Hpa::Metric& metric, Seconds now) {
  const v1::Pod& object = pod.object;
  PodMetric result{.unready = object.phase() == v1::POD_PHASE_PENDING, .use = 0, .request = 0};
  bool measured = false;
  for (const Container& container : pod.containers) {
    if (!metric.container.empty() && object.containers(container.index).name() != metric.container)
      continue;
    const std::optional<Amounts> use = container.Measured(now);
    const int64_t request = container.request[metric.resource];
    result.use =
        use && result.use ? std::optional(*result.use + (*use)[metric.resource]) : std::nullopt;
    result.request =
        request > 0 && result.request ? std::optional(*result.request + request) : std::nullopt;
    measured = measured || container.demand != nullptr;
  }
  if (!measured) result.use.reset();
  if (object.has_pod_resources() && metric.container.empty()) {
    if (const auto request = Find(object.pod_resources().requests(), NameOf(metric.resource)))
      result.request = ToAmount(metric.resource, *request);
  }
  if (metric.resource != Resource::kCpu || !result.use) return result;
  const Seconds changed = object.ready_unix_seconds();
  result.unready = now - object.started_unix_seconds() < kCpuInitialization
                       ? !object.ready() || now - changed < 2 * kTick
                       : !object.ready() && changed == object.started_unix_seconds();
  return result;
}

void Controller::Step(Moment at) {
  busy_ = false;
  stepped_at_ = at.now;
  BeginOrEnd(at);
  if (workload_.custom.replaces_sized_pods) ReplaceSizedPod(at.now);
  if (present_) is_daemon_set_ ? CoverNodes(at.now) : KeepReplicas(at.now);
  for (const auto& pod : pods_) {
    if (pod->IsFinished()) continue;
    if (pod->node != nullptr && pod->node->ready_at <= at.now) RunKubelet(*pod, at);
    busy_ = busy_ || !pod->object.ready() || pod->resizing;
  }
  SpreadDemand(at);
}

// A finished run's pods stay until the next begins.
void Controller::BeginOrEnd(Moment at) {
  const bool present = workload_.present.empty() || workload_.present[at.step];
  if (std::exchange(present_, present) == present) return;
  run_since_ = at.now;
  failures_ = missing_ = create_at_ = 0;
  if (!present && is_job_) {
    for (const auto& pod : pods_) {
      if (pod->object.ready()) pod->object.set_succeeded_unix_seconds(at.now);
      world_.Finish(*pod);
    }
    return;
  }
  while (!pods_.empty()) world_.Delete(*pods_.back());
}

// One at a time, and never in the tick that created it.
void Controller::ReplaceSizedPod(Seconds now) {
  const auto sized = absl::c_find_if(pods_, [&](const auto& pod) {
    return pod->object.meta().created_unix_seconds() < now && Resizes(template_, pod->object);
  });
  if (sized == pods_.end()) return;
  // For the pod, it is the same as a drain.
  CountDrain(**sized, now);
  world_.NoteReplaced(**sized);
  world_.Delete(**sized);
}

void Controller::KeepReplicas(Seconds now) {
  int64_t live = absl::c_count_if(pods_, [](const auto& pod) { return !pod->IsFinished(); });
  const int64_t wanted = is_job_ && failures_ > workload_.backoff_limit ? 0 : replicas_;
  for (; live > wanted; --live)
    is_job_ ? world_.Finish(LeastUseful()) : world_.Delete(LeastUseful());
  while (live < wanted && Create(nullptr, now)) ++live;
  if (missing_ == 0) missing_since_ = now;
  missing_ = wanted - live;
  busy_ = busy_ || missing_ > 0;
}

void Controller::CoverNodes(Seconds now) {
  int64_t wanted = 0;
  for (size_t pool = 0; pool < may_use_.size(); ++pool)
    wanted += may_use_[pool] ? world_.nodes().CountOf(pool) : 0;
  SetReplicas(wanted);
  if (std::ssize(pods_) < wanted) {
    for (Node& node : world_.nodes().all()) Cover(node, now);
  }
  if (missing_ == 0) missing_since_ = now;
  missing_ = wanted - std::ssize(pods_);
  busy_ = busy_ || missing_ > 0;
}

void Controller::Cover(Node& node, Seconds now) {
  if (present_ && may_use_[node.pool] &&
      absl::c_none_of(pods_, [&](const auto& pod) { return pod->only_node == &node; }))
    Create(&node, now);
}

bool Controller::Create(Node* only_node, Seconds now) {
  if (now < create_at_) return false;
  std::unique_ptr<Pod> pod = NewPod(only_node, now);
  if (!world_.Create(*pod)) {
    create_at_ = now + kMinute;
    return false;
  }
  pods_.push_back(std::move(pod));
  return true;
}

std::unique_ptr<Pod> Controller::NewPod(Node* only_node, Seconds now) {
  auto pod = std::make_unique<Pod>(Pod{.object = template_, .owner = this, .only_node = only_node});
  std::vector<bool> taken(pods_.size() + 1);
  for (const auto& other : pods_) {
    if (!other->IsFinished() && other->ordinal < std::ssize(taken))
      taken[static_cast<size_t>(other->ordinal)] = true;
  }
  pod->ordinal = absl::c_find(taken, false) - taken.begin();

  const std::string& name = workload_.object.meta().name();
  const int64_t serial = world_.NextSerial();
  v1::ObjectMeta& meta = *pod->object.mutable_meta();
  meta.set_name(Is(workload_, workloads::kStatefulSet)
                    ? absl::StrCat(name, "-", pod->ordinal)
                    : absl::StrCat(name, kGeneratedName, serial));
  meta.set_uid(absl::StrCat("pod-", serial));
  meta.set_generation(1);
  meta.set_created_unix_seconds(now);
  if (Is(workload_, workloads::kCronJob))
    *meta.mutable_controller() =
        workloads::Ref(workloads::kJob, absl::StrCat(name, "-", run_since_ / kMinute));
  if (only_node != nullptr) {
    v1::Placement& placement = *pod->object.mutable_placement();
    placement.clear_terms();
    *placement.add_terms()->add_fields() =
        apis::Requirement("metadata.name", "In", {only_node->object.meta().name()});
  }

  const Behaviour* behaviour = &workload_.behaviour;
  for (int index = 0; index < template_.containers_size(); ++index) {
    const v1::Container& container = template_.containers(index);
    if (!IsLongLived(container)) continue;
    const auto demand = workload_.demand.find(container.name());
    pod->containers.push_back(
        {.index = index,
         .demand = demand == workload_.demand.end() ? nullptr : &demand->second,
         .behaviour = IsRegular(container) ? std::exchange(behaviour, nullptr) : nullptr});
  }
  return pod;
}

// As a ReplicaSet ranks them, or the last of a StatefulSet.
Pod& Controller::LeastUseful() const {
  const bool by_ordinal = Is(workload_, workloads::kStatefulSet);
  std::map<const Node*, int64_t> pods_on;
  for (const auto& pod : pods_) pods_on[pod->node] += pod->IsFinished() ? 0 : 1;
  return **std::ranges::max_element(pods_, {}, [&](const auto& pod) {
    return std::tuple(!pod->IsFinished(), by_ordinal ? pod->ordinal : 0, pod->node == nullptr,
                      !pod->object.ready(), pods_on[pod->node], pod->object.ready_unix_seconds(),
                      pod->ordinal);
  });
}

void Controller::Forget(const Pod& pod) {
  std::erase_if(pods_, [address = &pod](const auto& each) { return each.get() == address; });
}

void Controller::RunKubelet(Pod& pod, Moment at) {
  const KubeletStep step = StepPod(pod, workload_, at);
  if (!step.changed) return;
  const bool fails =
      !workload_.restarts_containers && (!step.oom_killed.empty() || step.failed_starts > 0);
  if (fails) pod.object.set_phase(v1::POD_PHASE_FINISHED);
  world_.NoteKubeletStep(pod, step);
  if (!fails) return;
  world_.Finish(pod);
  // A Job waits 10 s before its first retry, and twice as long each time, up to six minutes.
  create_at_ = at.now + std::min(Seconds{10} << std::min<int64_t>(failures_++, 6), 6 * kMinute);
}

void Controller::SpreadDemand(Moment at) {
  const int64_t ready =
      absl::c_count_if(pods_, [](const auto& pod) { return pod->object.ready(); });
  const double pods_per_demand = workload_.behaviour.cores_per_pod ? static_cast<double>(ready) : 1;
  // A Job's pods do not take over the work of one that has yet to run.
  const auto sharing = static_cast<double>(is_job_ ? std::max(ready, replicas_) : ready);
  Meter::Rates rates;
  if (present_) {
    for (const auto& [name, demand] : workload_.demand)
      rates.cpu.demand += demand.cores[at.step] * pods_per_demand;
  }
  const double served = ready == 0 ? 0 : static_cast<double>(ready) / sharing;
  rates.unserved_cores = rates.cpu.demand * (1 - served);
  // The others do not take over what only the first pod does.
  const double first_only = ready > 0 ? CoresOfMissingFirstPod(at) : 0;
  rates.cpu.demand += first_only;
  rates.unserved_cores += first_only;
  if (at.now - missing_since_ >= kLongWait) rates.pending_pods = static_cast<double>(missing_);
  const bool was_near = std::exchange(near_cpu_limit_, false);
  for (const auto& pod : pods_) {
    if (pod->node != nullptr) {
      Serve(*pod, pod->object.ready() ? pods_per_demand / sharing : 0, at, rates);
    } else if (!pod->IsFinished() &&
               at.now - pod->object.meta().created_unix_seconds() >= kLongWait) {
      ++rates.pending_pods;
    }
  }
  if (near_cpu_limit_ && !was_near) disturbed_at_ = at.now;
  // A container without a limit has made the sum infinite.
  for (double* limit : {&rates.cpu.limit, &rates.memory.limit})
    *limit = std::isinf(*limit) ? 0 : *limit;
  meter_.Set(rates, at.now);
}

double Controller::CoresOfMissingFirstPod(Moment at) const {
  const Behaviour& behaviour = workload_.behaviour;
  if (behaviour.share_of_others == 1 || behaviour.cores_per_pod ||
      absl::c_any_of(pods_, [](auto& pod) { return pod->ordinal == 0 && pod->object.ready(); }))
    return 0;
  const v1::Container& main = *absl::c_find_if(template_.containers(), IsRegular);
  return workload_.demand.at(main.name()).cores[at.step] * (1 - behaviour.share_of_others) /
         static_cast<double>(replicas_);
}

void Controller::Serve(Pod& pod, double share, Moment at, Meter::Rates& rates) {
  constexpr double kNone = std::numeric_limits<double>::infinity();
  ++rates.pods;
  rates.started_pods += pod.object.phase() == v1::POD_PHASE_RUNNING ? 1 : 0;
  rates.cpu.request += static_cast<double>(pod.allocated.cpu) / 1000;
  rates.memory.request += static_cast<double>(pod.allocated.memory);
  for (Container& container : pod.containers) {
    const Amounts limit = container.limit;
    const double most_cores = limit.cpu > 0 ? static_cast<double>(limit.cpu) / 1000 : kNone;
    const double most_bytes = limit.memory > 0 ? static_cast<double>(limit.memory) : kNone;
    const double even = container.demand == nullptr ? 0 : container.demand->cores[at.step] * share;
    const double cores = even * pod.ShareOfDemand(container);
    rates.cpu.demand -= even - cores;
    const double bytes = WantedBytes(pod, container, at);
    rates.cpu.limit += most_cores;
    rates.memory.limit += most_bytes;
    rates.memory.demand += bytes;
    rates.throttled_cores += std::max(cores - most_cores, 0.0);
    rates.at_cpu_limit = rates.at_cpu_limit || IsAt(cores * 1000, limit.cpu);
    rates.at_memory_limit = rates.at_memory_limit || IsAt(bytes, limit.memory);
    near_cpu_limit_ = near_cpu_limit_ || container.IsAtCpuLimit(WholeAmount(1000 * cores));

    Amounts use;
    if (container.running_since != 0) {
      use = {.cpu = WholeAmount(1000 * std::min(cores + StartingCores(container), most_cores)),
             .memory = WholeAmount(std::min(bytes, most_bytes))};
    }
    if (use == container.use) continue;
    container.earlier_use = std::exchange(container.use, use);
    container.use_since = at.now;
  }
}

}  // namespace snug::simulation
