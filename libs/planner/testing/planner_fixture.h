#pragma once

#include <gmock/gmock.h>

#include "libs/planner/plan_pod.h"
#include "libs/testing/builders.h"

namespace snug::test {

using sizing::Reason;
using sizing::Stage;

// For tests: plans under one VPA in mode InPlace, with a record that the test may edit.
class PlannerFixture : public testing::Test {
 protected:
  const sizing::Surroundings& Around() {
    around.policy = std::make_shared<v1::SizingPolicy>(policy);
    around.record = std::make_shared<v1::SizingRecord>(record);
    return around;
  }

  sizing::Plan Plan(const v1::Pod& pod) { return PlanPod(pod, Around(), now); }

  // The first container's planned size, or the reason why it has none.
  std::string Planned(const v1::Pod& pod) {
    const sizing::Plan plan = Plan(pod);
    return plan.resizes ? Show(plan.pod.value().containers(0).resources())
                        : std::string(NameOf(plan.reason));
  }
  std::string Planned(absl::string_view sizes) { return Planned(RunningPod(sizes)); }

  v1::Pod Admitted(const v1::Pod& pod) {
    const Stage stage = std::exchange(around.stage, Stage::kAdmission);
    const v1::Pod admitted = Plan(pod).pod.value_or(pod);
    around.stage = stage;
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

  int64_t Seconds() const { return absl::ToUnixSeconds(now); }

  v1::SizingPolicy policy = Advising("296m/511772986");
  v1::SizingRecord record;
  sizing::Surroundings around;
  absl::Time now = kNow;
};

}  // namespace snug::test
