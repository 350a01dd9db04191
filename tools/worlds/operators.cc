#include "tools/worlds/operators.h"

#include <absl/strings/str_cat.h>

#include "libs/workloads/kinds.h"

namespace snug::worlds {
namespace {

constexpr const char* kGroup = "example.com";

void HandOver(simulation::Workload& workload, Dice& dice, simulation::Scenario& scenario) {
  const v1::ObjectRef before = workloads::RefOf(workload.object);
  workload.object.set_group(kGroup);
  workload.object.set_kind("Cluster");
  workload.object.clear_surge();
  // An HPA needs the scale subresource.
  workload.custom.has_scale = dice.Chance(0.5) || workload.hpa;
  workload.custom.replaces_sized_pods = dice.Chance(0.3);
  for (int64_t links = dice.Whole(0, 2); links > 0; --links) {
    workload.custom.links.push_back(
        workloads::Ref("PodSet", absl::StrCat("set", links, "-of-", before.name()), kGroup));
  }
  const auto retarget = [&](auto& autoscalers) {
    for (auto& each : autoscalers) {
      if (workloads::IsSame(each.target(), before))
        *each.mutable_target() = workloads::RefOf(workload.object);
    }
  };
  retarget(scenario.vpas);
  retarget(scenario.hpas);
}

}  // namespace

void HandSomeToOperators(Dice& dice, simulation::Scenario& scenario) {
  for (simulation::Workload& workload : scenario.workloads) {
    const v1::ObjectRef ref = workloads::RefOf(workload.object);
    if ((Is(ref, workloads::kDeployment) || Is(ref, workloads::kStatefulSet)) && dice.Chance(0.25))
      HandOver(workload, dice, scenario);
  }
}

}  // namespace snug::worlds
