#include <absl/strings/str_cat.h>
#include <gtest/gtest.h>

#include "libs/resources/qos.h"
#include "libs/sizing/limit_ranges.h"
#include "libs/sizing/planner.h"
#include "libs/testing/builders.h"
#include "libs/testing/property.h"

namespace snug::test {
namespace {

// Few distinct values, so that ties between requests, limits and bounds are common.
Quantity AnyAmount(Resource resource) {
  const auto steps = OneOf<int64_t>({1, 50, 100, 250, 333, 1000, 4000});
  return FromAmount(resource, resource == Resource::kCpu ? steps : steps << 20);
}

QuantityMap AnyAmounts(int64_t one_in) {
  QuantityMap amounts;
  for (const Resource resource : kResources) {
    if (OneIn(one_in)) Set(amounts, NameOf(resource), AnyAmount(resource));
  }
  return amounts;
}

void AddAnyContainer(v1::Pod& pod, v1::SizingPolicy& policy, bool guaranteed) {
  const std::string name = absl::StrCat("c", pod.containers_size());
  v1::Container& container = AddContainer(pod, name, "-/-");
  for (const Resource resource : kResources) {
    if (!guaranteed && OneIn(5)) continue;
    Size size{.request = AnyAmount(resource)};
    if (guaranteed) size.limit = size.request;
    if (!guaranteed && OneIn(2)) size.limit = std::max(size.request.value(), AnyAmount(resource));
    SetSize(*container.mutable_resources(), resource, size);
    if (OneIn(10)) container.add_restarts_on_resize(NameOf(resource));
  }
  container.set_activity(
      OneOf({v1::ACTIVITY_UNSPECIFIED, v1::ACTIVITY_ASLEEP, v1::ACTIVITY_AWAKE}));
  *container.mutable_awake_requests() = AnyAmounts(3);

  AddAdvice(policy, name, Show(AnyAmounts(1)));
  v1::ContainerPolicy& rules = *policy.add_containers();
  rules.set_name(name);
  rules.set_leaves_limits(OneIn(3));
  rules.set_leaves_cpu(OneIn(8));
  *rules.mutable_min_allowed() = AnyAmounts(6);
  *rules.mutable_max_allowed() = AnyAmounts(6);
}

struct Scenario {
  v1::Pod pod;
  sizing::Surroundings around;
};

Scenario AnyScenario() {
  Scenario scenario{.pod = RunningPod("-/-")};
  scenario.pod.clear_containers();
  auto policy = std::make_shared<v1::SizingPolicy>();
  policy->set_mode(v1::UPDATE_MODE_IN_PLACE);
  const bool guaranteed = OneIn(4);
  for (int64_t left = Between(1, 3); left > 0; --left)
    AddAnyContainer(scenario.pod, *policy, guaranteed);

  sizing::Surroundings& around = scenario.around;
  around.stage = OneIn(3) ? sizing::Stage::kAdmission : sizing::Stage::kRunning;
  around.policy = policy;
  around.stale = OneIn(8);
  if (OneIn(2)) around.memory_in_use_bytes["c0"] = AnyAmount(Resource::kMemory).Units();
  if (OneIn(2)) {
    const std::string min = Show(AnyAmounts(3));
    const std::string max = Show(AnyAmounts(5));
    around.limit_ranges = {MakeLimitRange({.min = min,
                                           .max = max,
                                           .ratio = OneOf({"-/-", "-/-", "3/-", "-/1.1"}),
                                           .per_pod = OneIn(4)})};
  }
  return scenario;
}

TEST(PlannerPropertyTest, APlanIsValidAndNeedsNoSecondResize) {
  int resized = 0;
  EXPECT_TRUE(Holds(10000, [&] {
    const auto [pod, around] = AnyScenario();
    const sizing::Plan plan = PlanPod(pod, around, kNow);
    if (!plan.resizes) return;
    ++resized;
    const v1::Pod& planned = plan.pod.value();
    for (const v1::Container& container : pod.containers()) {
      RC_LOG() << container.name() << ": " << Show(container.resources()) << " "
               << v1::Activity_Name(container.activity()) << ", remembers "
               << Show(container.awake_requests()) << "\n";
    }
    RC_LOG() << "plan: " << plan.Explain() << "\n";

    RC_ASSERT(!sizing::FindViolation(planned, around.limit_ranges));
    if (around.stage == sizing::Stage::kRunning) RC_ASSERT(QosClassOf(planned) == QosClassOf(pod));
    for (int i = 0; i < pod.containers_size(); ++i) {
      for (const Resource resource : kResources) {
        const Size before = SizeOf(pod.containers(i).resources(), resource);
        const Size after = SizeOf(planned.containers(i).resources(), resource);
        RC_ASSERT(!after.limit || after.request <= after.limit);
        RC_ASSERT(after.limit.has_value() == before.limit.has_value());
        RC_ASSERT(!before.request || after.request > Quantity());
      }
    }
    const sizing::Plan again = PlanPod(planned, around, kNow);
    RC_LOG() << "again: " << again.Explain() << "\n";
    RC_ASSERT(!again.resizes);
  }));
  EXPECT_GT(resized, 3000);
}

}  // namespace
}  // namespace snug::test
