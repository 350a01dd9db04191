#pragma once

#include "libs/planner/draft.h"

namespace snug::planner {

// What every step is given.
struct PlanContext {
  const v1::Pod& pod;
  const PlanInputs& inputs;
  absl::Time now;

  // False at admission.
  bool running() const { return inputs.trigger == Trigger::kRunning; }
  const v1::Settings& settings() const { return *inputs.settings; }
  // Only for a step that is listed under a policy.
  const v1::SizingPolicy& policy() const { return *inputs.policy; }
};

// Says whether a step applies.
using Condition = bool (*)(const PlanContext&, const Draft&);
using GateFunction = Verdict (*)(const PlanContext&, const Draft&);
using EditFunction = void (*)(const PlanContext&, Draft&);

struct Step {
  enum class Kind : uint8_t { kTarget, kBound, kGate, kAction };

  Kind kind;
  Condition applies;
  // A gate has the first, and every other kind the second.
  GateFunction ask = nullptr;
  EditFunction edit = nullptr;
};

// Says what sizes the pod should have.
constexpr Step Target(Condition applies, EditFunction edit) {
  return {.kind = Step::Kind::kTarget, .applies = applies, .edit = edit};
}
// Brings the draft within what is allowed.
constexpr Step Bound(Condition applies, EditFunction edit) {
  return {.kind = Step::Kind::kBound, .applies = applies, .edit = edit};
}
// Answers "go", or "hold this, for this reason, until then".
constexpr Step Gate(Condition applies, GateFunction ask) {
  return {.kind = Step::Kind::kGate, .applies = applies, .ask = ask};
}
// Decides how the pod gets its sizes, and what goes with that.
constexpr Step Action(Condition applies, EditFunction edit) {
  return {.kind = Step::Kind::kAction, .applies = applies, .edit = edit};
}

}  // namespace snug::planner
