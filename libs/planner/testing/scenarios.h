#pragma once

#include <cstdint>
#include <random>

#include "libs/planner/decision.h"

// For tests: pods, policies and constraints drawn from a seed.
namespace snug::test {

struct Scenario {
  v1::Pod pod;
  planner::PlanInputs inputs;
  // What `inputs.headroom` gives.
  planner::Ceilings ceilings;

  std::string ToString() const;
};

class Scenarios {
 public:
  explicit Scenarios(uint64_t seed) : random_(seed) {}

  Scenario Next() { return Next(AnyLimitRanges()); }
  Scenario Next(const planner::LimitRanges& limit_ranges);
  // The same, but often in some trouble: pending, unready, in mid-resize, or under Katalyst.
  Scenario NextInTrouble();
  // Valid ones, or none.
  planner::LimitRanges AnyLimitRanges();

 private:
  bool OneIn(uint64_t n) { return random_() % n == 0; }
  template <typename T>
  T OneOf(std::initializer_list<T> choices) {
    return std::data(choices)[random_() % choices.size()];
  }

  Quantity AnyAmount(Resource resource);
  QuantityMap AnyAmounts(uint64_t one_in);
  void AddContainer(v1::Pod& pod, v1::ContainerRole role, bool guaranteed);
  void AddOriginal(v1::Container& container, bool guaranteed);
  void AddState(v1::Container& container, bool running);
  void AddRules(const std::string& container, v1::SizingPolicy& policy);
  void AddMemories(Scenario& scenario);
  void AddHeadroom(Scenario& scenario);
  void DisturbPod(v1::Pod& pod);
  void DisturbResize(Scenario& scenario, v1::SizingRecord& record);
  void DisturbPolicy(const v1::Pod& pod, v1::SizingPolicy& policy);

  std::mt19937_64 random_;
};

}  // namespace snug::test
