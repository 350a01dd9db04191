#pragma once

#include <gmock/gmock.h>

#include "libs/planner/plan_pod.h"
#include "libs/testing/builders.h"

namespace snug::test {

using planner::Reason;
using planner::Trigger;

// For tests: plans under one VPA in mode InPlace, with a record that the test may edit.
class PlannerFixture : public testing::Test {
 protected:
  const planner::PlanInputs& Inputs() {
    inputs.policy = std::make_shared<v1::SizingPolicy>(policy);
    inputs.record = std::make_shared<v1::SizingRecord>(record);
    return inputs;
  }

  planner::Decision Plan(const v1::Pod& pod) { return PlanPod(pod, Inputs(), now); }

  // The first container's planned size, or the reason why it has none.
  std::string Planned(const v1::Pod& pod) {
    const planner::Decision decision = Plan(pod);
    return decision.resizes ? Show(decision.pod.value().containers(0).resources())
                            : std::string(NameOf(decision.reason));
  }
  std::string Planned(absl::string_view sizes) { return Planned(RunningPod(sizes)); }

  v1::Pod Admitted(const v1::Pod& pod) {
    const Trigger trigger = std::exchange(inputs.trigger, Trigger::kAdmission);
    const v1::Pod admitted = Plan(pod).pod.value_or(pod);
    inputs.trigger = trigger;
    return admitted;
  }
  std::string AdmittedSize(absl::string_view sizes) {
    return Show(Admitted(RunningPod(sizes)).containers(0).resources());
  }

  v1::ContainerPolicy& ForAll() {
    policy.add_containers()->set_name("*");
    return *policy.mutable_containers(0);
  }

  void Advise(absl::string_view target, absl::string_view lower = "",
              absl::string_view upper = "") {
    *policy.mutable_status() = Advising(target, lower, upper).status();
  }

  v1::Settings& Settings() {
    const auto copy = std::make_shared<v1::Settings>(*inputs.settings);
    inputs.settings = copy;
    return *copy;
  }

  // What the other pods leave of a node of 16 CPUs and 64Gi.
  void LeaveOnNode(absl::string_view left) {
    inputs.room_on_node = [room = planner::NodeRoom{FromProto(Amounts("16/64Gi")),
                                                    FromProto(Amounts(left))}] { return room; };
  }

  int64_t Seconds() const { return absl::ToUnixSeconds(now); }

  v1::SizingPolicy policy = Advising("296m/511772986");
  v1::SizingRecord record;
  planner::PlanInputs inputs;
  absl::Time now = kNow;
};

}  // namespace snug::test
