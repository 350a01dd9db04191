#include "tools/worlds/workloads.h"

#include <algorithm>
#include <array>
#include <numbers>

#include <absl/strings/str_cat.h>

#include "libs/apis/enrolment.h"
#include "libs/apis/placement.h"
#include "libs/cluster_state/enrolment.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"
#include "libs/workloads/kinds.h"

namespace snug::worlds {
namespace {

using simulation::Demand;
using simulation::Scenario;
using simulation::Workload;

constexpr double kMi = 1 << 20;
constexpr double kMostCores = 2.5;
constexpr double kMostBytes = 10'240 * kMi;

const char* NameOf(Shape shape) {
  constexpr std::array<const char*, kShapes> kNames{
      "steady", "daily", "bursty", "growing", "leaking", "heap", "slow", "job", "daemon"};
  return kNames.at(static_cast<size_t>(shape));
}

Quantity Rounded(Resource resource, double amount) {
  const bool cpu = resource == Resource::kCpu;
  const auto steps = static_cast<int64_t>(std::ceil(cpu ? amount * 100 : amount / kMi));
  return FromAmount(resource, steps * (cpu ? 10 : 1 << 20));
}

class Maker {
 public:
  Maker(Shape shape, const std::string& ns, Dice& dice, Scenario& scenario)
      : shape_(shape),
        dice_(dice),
        scenario_(scenario),
        workload_(scenario.workloads.emplace_back()) {
    v1::ObjectMeta& meta = *workload_.object.mutable_meta();
    meta.set_namespace_(ns);
    meta.set_name(absl::StrCat(NameOf(shape), scenario.workloads.size()));
    meta.set_uid(meta.name());
  }

  void Make() {
    ChooseKind();
    AddApp();
    if (dice_.Chance(0.25)) AddSidecar();
    ChooseHabits();
    if (shape_ <= Shape::kGrowing && dice_.Chance(shape_ == Shape::kSteady ? 0.2 : 0.45)) AddHpa();
    if (shape_ != Shape::kJob && dice_.Chance(0.25)) AddDisruptionBudget();
    if (!workload_.hpa && shape_ != Shape::kJob) ChooseUnevenness();
    if (shape_ <= Shape::kGrowing && dice_.Chance(0.06)) AddPodLevelRequests();
    AddVpa();
    for (const v1::Container& container : workload_.pod_template.containers()) {
      v1::TemplateContainer& written = *workload_.object.mutable_pod_template()->add_containers();
      *written.mutable_requests() = container.resources().requests();
      *written.mutable_limits() = container.resources().limits();
    }
  }

 private:
  const std::string& name() const { return workload_.object.meta().name(); }
  size_t steps() const { return static_cast<size_t>(scenario_.steps); }
  size_t StepsIn(double hours) const {
    return static_cast<size_t>(absl::FDivDuration(absl::Hours(hours), scenario_.step));
  }

  void ChooseKind() {
    const apis::Kind* kind = dice_.Chance(0.3) ? &workloads::kStatefulSet : &workloads::kDeployment;
    if (shape_ == Shape::kJob) kind = &workloads::kCronJob;
    if (shape_ == Shape::kDaemon) kind = &workloads::kDaemonSet;
    v1::Workload& object = workload_.object;
    object.set_kind(std::string(kind->name));
    object.set_group(std::string(kind->Group()));
    object.set_replicas(shape_ == Shape::kDaemon ? 1
                                                 : dice_.Whole(1, shape_ == Shape::kJob ? 2 : 5));
    workload_.behaviour.cores_per_pod = shape_ == Shape::kDaemon;
    if (kind == &workloads::kDeployment) object.set_surge((object.replicas() + 3) / 4);
    if (shape_ != Shape::kJob) *object.add_selector() = apis::Requirement("app", "In", {name()});
    (*workload_.pod_template.mutable_meta()->mutable_labels())["app"] = name();
  }

  // Most people ask for too much, and some for too little.
  void ChooseSizes(v1::Container& container, double cores, double bytes) {
    const bool guaranteed = dice_.Chance(0.2);
    const bool best_effort = !guaranteed && !needs_limits() && dice_.Chance(0.05);
    for (const Resource resource : kResources) {
      const bool cpu = resource == Resource::kCpu;
      const double slack = dice_.Chance(0.15) ? dice_.Between(0.5, 1) : dice_.Scale(1.1, 6);
      const double request = std::min((cpu ? cores : bytes) * slack, cpu ? kMostCores : kMostBytes);
      Size size{.request = Rounded(resource, request)};
      if (guaranteed || needs_limits() || dice_.Chance(cpu ? 0.5 : 0.8))
        size.limit = Rounded(resource, guaranteed ? request : request * dice_.Scale(1, 4));
      if (!best_effort) SetSize(*container.mutable_resources(), resource, size);
    }
  }

  bool needs_limits() const { return shape_ == Shape::kLeaking || shape_ == Shape::kHeap; }

  void AddApp() {
    const double small = shape_ == Shape::kDaemon ? 0.15 : 1;
    cores_ = dice_.Scale(0.02, 1.2) * small;
    bytes_ = dice_.Scale(60, 2500) * small * kMi;
    v1::Container& app = *workload_.pod_template.add_containers();
    app.set_name("app");
    ChooseSizes(app, cores_, bytes_);
    if (dice_.Chance(0.08)) app.add_restarts_on_resize("memory");

    Demand& demand = workload_.demand["app"];
    demand.cores.assign(steps(), cores_ * static_cast<double>(workload_.object.replicas()));
    demand.bytes.assign(steps(), bytes_);
    if (shape_ == Shape::kSteady) return;
    if (shape_ == Shape::kDaily || shape_ == Shape::kSlow) AddDailyCycle(demand);
    if (shape_ == Shape::kBursty) AddBursts(demand);
    if (shape_ == Shape::kGrowing) AddGrowth(demand);
    const double noise = dice_.Between(0, 0.2);
    for (double& cores : demand.cores) cores *= dice_.Between(1 - noise, 1 + noise);
    for (double& bytes : demand.bytes) bytes *= dice_.Between(1 - (noise / 10), 1 + (noise / 10));
  }

  void AddDailyCycle(Demand& demand) {
    const double depth = dice_.Between(0.3, 0.9);
    const double phase = dice_.Between(0, 1);
    for (size_t step = 0; step < steps(); ++step) {
      const double days = static_cast<double>(step) / static_cast<double>(StepsIn(24));
      const double wave = depth * std::sin(2 * std::numbers::pi * (days + phase));
      demand.cores[step] *= 1 + wave;
      demand.bytes[step] *= 1 + (wave / 6);
    }
  }

  void AddBursts(Demand& demand) {
    const double chance = 1 / static_cast<double>(StepsIn(dice_.Scale(3, 40)));
    for (size_t step = 0; step < steps(); ++step) {
      if (!dice_.Chance(chance)) continue;
      const double cpu = dice_.Scale(2, 8);
      const double memory = dice_.Between(1, 2.2);
      for (const size_t end = std::min(steps(), step + StepsIn(dice_.Scale(0.1, 1.5))); step < end;
           ++step) {
        demand.cores[step] *= cpu;
        demand.bytes[step] *= memory;
      }
    }
  }

  void AddGrowth(Demand& demand) {
    const double from = dice_.Between(0.3, 0.8) * static_cast<double>(steps());
    const auto ramp = static_cast<double>(StepsIn(dice_.Scale(0.1, 12)));
    const double cpu = dice_.Scale(1.5, 5);
    const double memory = dice_.Scale(1, 3);
    for (size_t step = 0; step < steps(); ++step) {
      const double done = std::clamp((static_cast<double>(step) - from) / ramp, 0.0, 1.0);
      demand.cores[step] *= std::pow(cpu, done);
      demand.bytes[step] *= std::pow(memory, done);
    }
  }

  void AddSidecar() {
    v1::Container& proxy = *workload_.pod_template.add_containers();
    proxy.set_name("proxy");
    ChooseSizes(proxy, cores_ / 20, 40 * kMi);
    Demand& demand = workload_.demand["proxy"] = workload_.demand["app"];
    for (double& cores : demand.cores) cores /= 20;
    demand.bytes.assign(steps(), 40 * kMi);
    if (dice_.Chance(0.5)) return;
    proxy.set_role(v1::CONTAINER_ROLE_SIDECAR);
    workload_.pod_template.mutable_containers()->SwapElements(0, 1);
  }

  v1::Container& App() {
    return *std::ranges::find(*workload_.pod_template.mutable_containers(), "app",
                              &v1::Container::name);
  }
  double LimitOf(Resource resource) {
    return SizeOf(App().resources(), resource).limit.value_or(Quantity()).ToDouble();
  }

  void ChooseHabits() {
    simulation::Behaviour& behaviour = workload_.behaviour;
    workload_.start_time = absl::Seconds(dice_.Scale(10, shape_ == Shape::kSlow ? 240 : 60));
    if (dice_.Chance(0.08))
      workload_.pod_template.set_do_not_disrupt("karpenter.sh/do-not-disrupt");
    if (shape_ == Shape::kLeaking) {
      behaviour.leak_bytes_per_hour = LimitOf(Resource::kMemory) / dice_.Scale(1, 60);
      behaviour.only_first_replica_leaks = dice_.Chance(0.5);
    } else if (shape_ == Shape::kHeap) {
      behaviour.heap_share = dice_.Between(0.5, 0.92);
      if (dice_.Chance(0.5)) return;
      App().mutable_runtime()->set_kind(v1::RUNTIME_JVM);
      App().mutable_runtime()->set_heap_follows_limit(true);
    } else if (shape_ == Shape::kSlow) {
      const double limit = LimitOf(Resource::kCpu);
      const double seconds = dice_.Between(45, 240);
      behaviour.start_core_seconds = seconds * (limit > 0 ? std::min(limit, 2.0) : 1);
      behaviour.start_deadline = absl::Seconds(seconds * dice_.Between(1.4, 3));
    } else if (shape_ == Shape::kJob) {
      ChooseRuns();
    }
  }

  void ChooseRuns() {
    const size_t period = StepsIn(dice_.Scale(0.5, 12));
    const size_t length =
        1 + static_cast<size_t>(dice_.Between(0.05, 0.5) * static_cast<double>(period));
    workload_.restarts_containers = dice_.Chance(0.4);
    double size = 1;
    for (size_t step = 0; step < steps(); ++step) {
      if (step % period == 0) size = dice_.Scale(0.7, 1.5);
      workload_.present.push_back(step % period < length);
      workload_.demand["app"].bytes[step] *= size;
    }
  }

  void ChooseUnevenness() {
    const bool has_ordinals =
        workloads::Is(workloads::RefOf(workload_.object), workloads::kStatefulSet);
    if ((shape_ != Shape::kDaemon && !has_ordinals) || dice_.Chance(0.5)) return;
    workload_.behaviour.share_of_others = dice_.Between(0.05, 0.7);
    if (has_ordinals && dice_.Chance(0.8))
      (*workload_.object.mutable_enrolment())[apis::kSizeByAnnotation] = apis::kByOrdinal;
  }

  void AddPodLevelRequests() {
    v1::Pod& pod = workload_.pod_template;
    if (QosClassOf(pod) != QosClass::kBurstable) return;
    *pod.mutable_pod_resources()->mutable_requests() = ToProto(TotalRequests(pod));
  }

  void AddHpa() {
    simulation::Hpa& hpa = workload_.hpa.emplace();
    hpa.min_replicas = dice_.Whole(1, workload_.object.replicas());
    hpa.max_replicas = workload_.object.replicas() * dice_.Whole(2, 4);
    hpa.has_behavior = dice_.Chance(0.3);
    v1::HorizontalScaler& object = scenario_.hpas.emplace_back();
    *object.mutable_meta() = workload_.object.meta();
    object.set_min_replicas(hpa.min_replicas);
    object.set_max_replicas(hpa.max_replicas);
    *object.mutable_target() = workloads::RefOf(workload_.object);

    simulation::Hpa::Metric& metric = hpa.metrics.emplace_back();
    if (dice_.Chance(0.15)) metric.resource = Resource::kMemory;
    if (dice_.Chance(0.2)) metric.container = "app";
    if (metric.resource == Resource::kCpu && dice_.Chance(0.3)) {
      metric.average_value =
          static_cast<int64_t>(std::ceil(1000 * cores_ * dice_.Between(0.7, 1.5)));
      v1::ScalePoint& point = *object.add_scale_points();
      point.set_resource("cpu");
      point.set_container(metric.container);
      *point.mutable_value() = ToProto(Quantity::FromMillis(metric.average_value));
      return;
    }
    metric.utilization = dice_.Whole(40, 90);
    v1::Utilization& utilization = *object.add_utilizations();
    utilization.set_resource(snug::NameOf(metric.resource));
    utilization.set_container(metric.container);
    utilization.set_percent(metric.utilization);
  }

  void AddDisruptionBudget() {
    simulation::DisruptionBudget& budget = scenario_.disruption_budgets.emplace_back();
    budget.ns = workload_.object.meta().namespace_();
    budget.name = name();
    budget.selector = workload_.object.selector();
    (dice_.Chance(0.5) ? budget.max_unavailable : budget.min_available) = {.value = 1};
  }

  // By the label, or as people write them.
  void AddVpa() {
    auto& wishes = *workload_.object.mutable_enrolment();
    if (dice_.Chance(0.15)) wishes[apis::kQosAnnotation] = "burstable";
    v1::SizingPolicy& vpa =
        scenario_.vpas.emplace_back(cluster_state::EnrolledPolicy({}, workload_.object));
    constexpr std::array kModes{v1::UPDATE_MODE_IN_PLACE,
                                v1::UPDATE_MODE_IN_PLACE,
                                v1::UPDATE_MODE_IN_PLACE,
                                v1::UPDATE_MODE_IN_PLACE_OR_RECREATE,
                                v1::UPDATE_MODE_IN_PLACE_OR_RECREATE,
                                v1::UPDATE_MODE_INITIAL,
                                v1::UPDATE_MODE_RECREATE};
    vpa.set_mode(kModes.at(static_cast<size_t>(dice_.Whole(0, kModes.size() - 1))));
    if (vpa.mode() != v1::UPDATE_MODE_RECREATE && dice_.Chance(0.7)) return;
    vpa.set_enrolled(false);
    vpa.set_limit_rule(v1::LIMIT_RULE_UNSPECIFIED);
    v1::ContainerPolicy& bounds = *vpa.add_containers();
    bounds.set_name("app");
    for (const Resource resource : kResources) {
      const double need = resource == Resource::kCpu ? cores_ : bytes_;
      if (dice_.Chance(0.3))
        Set(*bounds.mutable_min_allowed(), snug::NameOf(resource),
            Rounded(resource, need * dice_.Between(0.3, 1.5)));
      if (dice_.Chance(0.3))
        Set(*bounds.mutable_max_allowed(), snug::NameOf(resource),
            Rounded(resource, need * dice_.Between(1.5, 6)));
    }
  }

  const Shape shape_;
  Dice& dice_;
  Scenario& scenario_;
  Workload& workload_;
  // What one pod's "app" usually needs.
  double cores_ = 0;
  double bytes_ = 0;
};

}  // namespace

bool HasShape(const Workload& workload, Shape shape) {
  return workload.object.meta().name().starts_with(NameOf(shape));
}

void AddWorkload(Shape shape, const std::string& ns, Dice& dice, Scenario& scenario) {
  Maker(shape, ns, dice, scenario).Make();
}

}  // namespace snug::worlds
