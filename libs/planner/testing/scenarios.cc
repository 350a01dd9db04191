#include "libs/planner/testing/scenarios.h"

#include <absl/strings/str_cat.h>

#include "libs/resources/conditions.h"
#include "libs/resources/containers.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/qos.h"
#include "libs/testing/builders.h"

namespace snug::test {

std::string Scenario::ToString() const {
  std::string text = inputs.trigger == planner::Trigger::kAdmission ? "new pod\n" : "running pod\n";
  for (const v1::Container& each : pod.containers()) {
    absl::StrAppend(&text, each.name(), ": ", Show(each.resources()), " ",
                    v1::Activity_Name(each.activity()), " role ", each.role(), ", remembers ",
                    Show(each.awake_requests()), ", first ", Show(each.original()),
                    each.boosted() ? ", boosted\n" : "\n");
  }
  if (!inputs.policy) return text;
  for (const v1::ContainerAdvice& advice : inputs.policy->status().advice())
    absl::StrAppend(&text, advice.name(), " is advised ", Show(advice.target()), "\n");
  for (const v1::ContainerPolicy& rules : inputs.policy->containers())
    absl::StrAppend(&text, rules.name(), " may have ", Show(rules.min_allowed()), " to ",
                    Show(rules.max_allowed()), "\n");
  for (const auto& range : inputs.limit_ranges)
    absl::StrAppend(&text, range->ShortDebugString(), "\n");
  return text;
}

Scenario Scenarios::Next(const planner::LimitRanges& limit_ranges) {
  Scenario scenario{.pod = RunningPod("-/-")};
  planner::PlanInputs& inputs = scenario.inputs;
  const bool running = !OneIn(3);
  inputs.trigger = running ? planner::Trigger::kRunning : planner::Trigger::kAdmission;
  inputs.limit_ranges = limit_ranges;
  inputs.stale = running && OneIn(12);
  if (OneIn(12)) inputs.shrinking_stopped_until = absl::InfiniteFuture();
  inputs.cluster_lowers_memory_limits = !OneIn(8);
  inputs.may_restart = !OneIn(4);
  if (OneIn(10)) {
    inputs.paused = "the cluster";
    inputs.restore = OneOf({v1::RESTORE_UNSPECIFIED, v1::RESTORE_SLEEPERS, v1::RESTORE_ORIGINAL});
  }
  if (OneIn(10))
    inputs.other_owners = {{.resource = OneOf({Resource::kCpu, Resource::kMemory}),
                            .name = "an HPA",
                            .is_hpa = OneIn(2)}};
  if (inputs.other_owners.empty() && OneIn(6)) {
    inputs.other_owners = {{OneIn(3) ? "c0" : "", Resource::kCpu, "an HPA", /*is_hpa=*/true,
                            OneOf({30, 80, 200}), OneOf({1, 4})}};
    const int64_t mean = AnyAmount(Resource::kCpu).Millis() / OneOf({1, 10});
    if (running && !OneIn(5)) inputs.cpu_load = {{"c0", {mean * OneOf({1, 6}), mean}}};
  }
  if (OneIn(2)) inputs.memory_in_use_bytes["c0"] = AnyAmount(Resource::kMemory).Units();

  scenario.pod.clear_containers();
  const bool guaranteed = OneIn(4);
  if (OneIn(6))
    AddContainer(scenario.pod, OneOf({v1::CONTAINER_ROLE_SIDECAR, v1::CONTAINER_ROLE_INIT}),
                 guaranteed);
  for (int left = OneOf({1, 1, 2, 3}); left > 0; --left)
    AddContainer(scenario.pod, v1::CONTAINER_ROLE_UNSPECIFIED, guaranteed);

  auto policy = std::make_shared<v1::SizingPolicy>();
  policy->set_mode(
      OneIn(5) ? OneOf({v1::UPDATE_MODE_OFF, v1::UPDATE_MODE_INITIAL, v1::UPDATE_MODE_RECREATE})
               : OneOf({v1::UPDATE_MODE_IN_PLACE, v1::UPDATE_MODE_IN_PLACE_OR_RECREATE}));
  if (OneIn(5)) policy->set_limit_rule(v1::LIMIT_RULE_RAISE_ONLY);
  if (OneIn(3)) policy->mutable_status()->add_conditions()->set_reason(kOwnAdviceReason);
  inputs.limit_settings.max = AnyAmounts(8);
  inputs.limit_settings.burstable = OneIn(12);
  if (OneIn(6)) policy->mutable_boost()->set_factor(3);
  for (v1::Container& container : *scenario.pod.mutable_containers()) {
    AddState(container, running);
    if (running && (inputs.restore == v1::RESTORE_ORIGINAL || OneIn(6)) && IsLongLived(container))
      AddOriginal(container, guaranteed);
    AddRules(container.name(), *policy);
  }
  inputs.policy = policy;
  AddMemories(scenario);
  AddHeadroom(scenario);
  return scenario;
}

Scenario Scenarios::NextInTrouble() {
  Scenario scenario = Next();
  planner::PlanInputs& inputs = scenario.inputs;
  inputs.cluster_resizes = !OneIn(12);
  inputs.only_at_creation = OneIn(20);
  auto policy = std::make_shared<v1::SizingPolicy>(*inputs.policy);
  auto record = std::make_shared<v1::SizingRecord>(*inputs.record);
  DisturbPolicy(scenario.pod, *policy);
  if (inputs.trigger == planner::Trigger::kRunning) {
    DisturbPod(scenario.pod);
    if (OneIn(3)) DisturbResize(scenario, *record);
  }
  if (record->has_canary()) {
    v1::Canary& canary = *record->mutable_canary();
    if (OneIn(2)) canary.set_pod_uid(scenario.pod.meta().uid());
    if (OneIn(2)) canary.set_passed_unix_seconds(absl::ToUnixSeconds(kNow));
    canary.add_shrinks()->set_name("c0");
    *canary.mutable_shrinks(0)->mutable_to() = Sizes(OneOf({"1m/1Mi", "250m/250Mi"}));
  }
  inputs.policy = OneIn(30) ? nullptr : policy;
  inputs.record = record;
  return scenario;
}

void Scenarios::DisturbPod(v1::Pod& pod) {
  const int64_t now = absl::ToUnixSeconds(kNow);
  pod.set_ready(!OneIn(6));
  pod.set_ready_unix_seconds(now - OneOf({0, 600}));
  pod.set_started_unix_seconds(now - OneOf({60, 100'000}));
  pod.set_fixed_size(OneIn(30));
  v1::ObjectMeta& meta = *pod.mutable_meta();
  meta.set_deleting(OneIn(40));
  meta.set_generation(OneOf({1, 2}));
  meta.set_created_unix_seconds(now - OneOf({60, 100'000}));
  if (OneIn(6)) meta.mutable_controller()->set_kind(OneOf({"Job", "StatefulSet"}));
  if (OneIn(10)) pod.set_phase(v1::POD_PHASE_PENDING);
  pod.set_node_name(pod.phase() == v1::POD_PHASE_PENDING && OneIn(2) ? "" : "node");
  if (OneIn(40)) pod.set_original_error("the original is unreadable");
  if (OneIn(40)) pod.set_sleep_error("the waking size is unreadable");
  if (OneIn(10)) pod.add_observed_containers("c0");
  const bool guaranteed = QosClassOf(pod) == QosClass::kGuaranteed;
  for (v1::Container& container : *pod.mutable_containers()) {
    if (IsLongLived(container) && OneIn(3)) AddOriginal(container, guaranteed);
    if (container.has_oom_kill() && OneIn(2)) container.set_crashed_unix_seconds(now);
  }
}

void Scenarios::DisturbResize(Scenario& scenario, v1::SizingRecord& record) {
  v1::Pod& pod = scenario.pod;
  const int64_t since = absl::ToUnixSeconds(kNow) - OneOf({1, 60, 10'000});
  const bool guaranteed = QosClassOf(pod) == QosClass::kGuaranteed;
  for (v1::Container& container : *pod.mutable_containers()) {
    v1::Container earlier = container;
    AddOriginal(earlier, guaranteed);
    *container.mutable_in_force() = earlier.original();
  }
  if (OneIn(2)) {
    pod.set_resize_deferred_unix_seconds(since);
  } else if (OneIn(2)) {
    pod.set_resize_infeasible(true);
  } else {
    pod.set_resizing_unix_seconds(since);
  }
  if (OneIn(2)) return;
  record.add_refused()->set_pod_uid(pod.meta().uid());
  record.mutable_refused(0)->set_refused_unix_seconds(absl::ToUnixSeconds(kNow));
  *record.mutable_refused(0)->mutable_requests() =
      OneIn(2) ? ToProto(TotalRequests(pod)) : AnyAmounts(1);
}

void Scenarios::DisturbPolicy(const v1::Pod& pod, v1::SizingPolicy& policy) {
  if (OneIn(4)) policy.set_mode(v1::UPDATE_MODE_RECREATE);
  if (policy.has_boost()) policy.mutable_boost()->set_seconds(OneOf({0, 60}));
  if (OneIn(12)) {
    v1::Condition& thin = *policy.mutable_status()->add_conditions();
    thin.set_type("LowConfidence");
    thin.set_status("True");
  }
  if (OneIn(10)) {
    policy.add_change_requirements()->add_resources(OneOf({"cpu", "memory"}));
    policy.mutable_change_requirements(0)->set_higher(OneIn(2));
  }
  if (!OneIn(5)) return;
  policy.mutable_katalyst()->set_pod_age(OneIn(8) ? v1::POD_AGE_OLDER : v1::POD_AGE_UNSPECIFIED);
  for (v1::ContainerPolicy& rules : *policy.mutable_containers()) {
    rules.set_may_restart(OneIn(2));
    if (OneIn(5)) continue;
    v1::ContainerSizing& sizing = *policy.mutable_katalyst()->add_sizes();
    sizing.set_container(rules.name());
    if (OneIn(8)) sizing.set_pod(pod.meta().name());
    *sizing.mutable_requests()->mutable_target() = AnyAmounts(2);
  }
}

planner::LimitRanges Scenarios::AnyLimitRanges() {
  planner::LimitRanges ranges;
  for (const bool per_pod : {false, true}) {
    if (!OneIn(3)) continue;
    ranges.push_back(MakeLimitRange({.min = OneOf({"-/-", "50m/-", "-/100Mi", "100m/50Mi"}),
                                     .max = OneOf({"-/-", "-/-", "4/-", "-/1000Mi", "1/4000Mi"}),
                                     .ratio = OneOf({"-/-", "-/-", "3/-", "-/1.1"}),
                                     .per_pod = per_pod}));
  }
  return ranges;
}

// Few distinct values, so that ties between requests, limits and bounds are common.
Quantity Scenarios::AnyAmount(Resource resource) {
  const auto steps = OneOf<int64_t>({1, 50, 100, 250, 333, 1000, 4000});
  return FromAmount(resource, resource == Resource::kCpu ? steps : steps << 20);
}

QuantityMap Scenarios::AnyAmounts(uint64_t one_in) {
  QuantityMap amounts;
  for (const Resource resource : kResources) {
    if (OneIn(one_in)) Set(amounts, NameOf(resource), AnyAmount(resource));
  }
  return amounts;
}

void Scenarios::AddContainer(v1::Pod& pod, v1::ContainerRole role, bool guaranteed) {
  v1::Container& container =
      test::AddContainer(pod, absl::StrCat("c", pod.containers_size()), "-/-", role);
  for (const Resource resource : kResources) {
    if (!guaranteed && OneIn(8)) continue;
    Size size{.request = AnyAmount(resource)};
    if (guaranteed) size.limit = size.request;
    if (!guaranteed && !OneIn(3)) size.limit = std::max(size.request.value(), AnyAmount(resource));
    if (!guaranteed && OneIn(12)) size.request = Quantity();
    if (size.request == Quantity() && size.limit && OneIn(2)) size.limit = Quantity();
    SetSize(*container.mutable_resources(), resource, size);
    if (IsLongLived(container) && OneIn(10)) container.add_restarts_on_resize(NameOf(resource));
  }
}

// Other amounts in the same fields, as a resize adds and removes none.
void Scenarios::AddOriginal(v1::Container& container, bool guaranteed) {
  for (const Resource resource : kResources) {
    Size size = SizeOf(container.resources(), resource);
    SetSize(*container.mutable_original(), resource, size);
    if (size.request <= Quantity()) continue;
    size.request = AnyAmount(resource);
    if (size.limit)
      size.limit = guaranteed ? size.request : std::max(size.request.value(), AnyAmount(resource));
    SetSize(*container.mutable_original(), resource, size);
  }
}

void Scenarios::AddState(v1::Container& container, bool running) {
  if (!running || !IsLongLived(container)) return;
  if (IsRegular(container) && OneIn(3)) {
    container.set_activity(OneOf({v1::ACTIVITY_ASLEEP, v1::ACTIVITY_AWAKE}));
    *container.mutable_awake_requests() = AnyAmounts(2);
  }
  if (OneIn(10)) container.mutable_oom_kill()->set_killed_unix_seconds(absl::ToUnixSeconds(kNow));
  if (OneIn(10) && FindPositive(container.resources().requests(), "cpu")) {
    container.set_boosted(true);
    *container.mutable_before_boost() =
        Sizes(container.resources().limits().contains("cpu") ? OneOf({"50m/- 50m/-", "50m/- 1/-"})
                                                             : "50m/-");
  }
}

void Scenarios::AddRules(const std::string& container, v1::SizingPolicy& policy) {
  const std::string target = Show(AnyAmounts(1));
  const bool loose = OneIn(6);
  if (!OneIn(10)) AddAdvice(policy, container, target, loose ? "1m/1Mi" : "", loose ? "2/2Gi" : "");
  v1::ContainerPolicy& rules = *policy.add_containers();
  rules.set_name(container);
  rules.set_leaves_limits(OneIn(4));
  rules.set_leaves_cpu(OneIn(8));
  *rules.mutable_min_allowed() = AnyAmounts(6);
  *rules.mutable_max_allowed() = AnyAmounts(6);
}

void Scenarios::AddMemories(Scenario& scenario) {
  auto record = std::make_shared<v1::SizingRecord>();
  if (OneIn(5)) {
    record->add_rescues()->set_name("c0");
    *record->mutable_rescues(0)->mutable_least() =
        Sizes(OneOf({"-/200Mi -/200Mi", "-/500Mi -/2000Mi"}));
  }
  if (OneIn(8)) {
    record->add_cpu_raises()->set_name("c0");
    *record->mutable_cpu_raises(0)->mutable_least() = Sizes(OneOf({"-/- 500m/-", "1/- 2/-"}));
  }
  for (auto* raises : {record->mutable_rescues(), record->mutable_cpu_raises()}) {
    for (v1::Rescue& raise : *raises) {
      raise.set_killed_unix_seconds(absl::ToUnixSeconds(kNow));
      raise.set_raised_unix_seconds(absl::ToUnixSeconds(kNow));
    }
  }
  if (OneIn(8)) {
    record->add_rollbacks()->set_name(OneOf({"c0", "c1"}));
    record->mutable_rollbacks(0)->set_rolled_back_unix_seconds(absl::ToUnixSeconds(kNow));
    *record->mutable_rollbacks(0)->mutable_least() =
        Sizes(OneOf({"250m/-", "1/333Mi 1/333Mi", "100m/- 4/-"}));
  }
  if (OneIn(8)) {
    record->mutable_canary()->set_pod_uid("another");
    record->mutable_canary()->set_started_unix_seconds(absl::ToUnixSeconds(kNow));
  }
  scenario.inputs.record = record;
  if (OneIn(4)) {
    auto history = std::make_shared<v1::UsageSummary>();
    history->add_containers()->set_name("c0");
    *history->mutable_containers(0)->mutable_memory_limit_floor() =
        ToProto(AnyAmount(Resource::kMemory));
    *history->mutable_containers(0)->mutable_peak() = AnyAmounts(2);
    scenario.inputs.history = history;
  }
}

void Scenarios::AddHeadroom(Scenario& scenario) {
  for (const Resource resource : kResources) {
    for (const bool of_limits : {false, true}) {
      if (OneIn(5))
        scenario.ceilings.push_back(
            {resource, of_limits, AnyAmount(resource), planner::Reason::kResourceQuota, "a quota"});
    }
  }
  if (OneIn(8)) {
    const Resource resource = OneOf({Resource::kCpu, Resource::kMemory});
    scenario.ceilings.push_back({.resource = resource,
                                 .of_limits = true,
                                 .most = AnyAmount(resource),
                                 .reason = planner::Reason::kNodeSize,
                                 .source = "a node",
                                 .per_container = true});
  }
  if (scenario.inputs.trigger == planner::Trigger::kRunning && OneIn(4)) {
    scenario.pod.set_node_name("node");
    scenario.inputs.room_on_node =
        [room = planner::NodeRoom{FromProto(Amounts("16/64Gi")), FromProto(AnyAmounts(1))}] {
          return room;
        };
    auto record = std::make_shared<v1::SizingRecord>(*scenario.inputs.record);
    if (OneIn(2)) record->add_starved()->set_pod_uid(scenario.pod.meta().uid());
    scenario.inputs.record = record;
  }
  if (OneIn(8)) scenario.inputs.can_be_placed = [](const v1::Pod&) { return false; };
  if (OneIn(12)) scenario.pod.set_do_not_disrupt("karpenter.sh/do-not-disrupt");
  scenario.inputs.headroom = [ceilings = scenario.ceilings](const planner::Growth&) {
    return ceilings;
  };
}

}  // namespace snug::test
