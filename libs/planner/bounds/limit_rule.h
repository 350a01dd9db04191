#pragma once

#include <optional>
#include <string>

#include "libs/planner/inputs.h"

namespace snug::planner {

// A request is a forecast, and may be risked. A limit is its owner's guard, and so has a rule of
// its own: it is never below the template's, and rises only on evidence and up to a bound. All of
// these require a policy.

// Whether Snug's own model, and a history of its own, stand behind the advice.
bool IsOwnAdvice(const v1::SizingPolicy& policy);

// Whether the limit keeps its ratio to the request instead.
bool KeepsRatio(const v1::Container& container, Resource resource, const PlanInputs& inputs);

// Nothing if the container has no limit, or one of zero.
std::optional<Quantity> TemplateLimit(const v1::Container& container, Resource resource);

// The limit that stands to `request` as the template's limit stands to its request.
Quantity LimitByRatio(const v1::Container& container, Resource resource, const Quantity& request);

struct LimitCap {
  Quantity most;
  Reason reason;
  // Names the setting that would lift it.
  std::string source;
  // The user has set it.
  bool is_stated = true;
};

// How far evidence may raise a limit. The rest also require that the container has one.
LimitCap BoundOnLimit(const v1::Container& container, Resource resource, const PlanInputs& inputs);

// How far use alone may raise it, without a kill: no further than where it was seen to fill limits.
LimitCap BoundOnUse(const v1::Container& container, Resource resource, const PlanInputs& inputs,
                    absl::Time now);

// Whether the container has a limit that the rule would never have given it.
bool IsPastBound(const v1::Container& container, Resource resource, const PlanInputs& inputs);

struct PastMemory {
  // Nothing if no sample has counted.
  std::optional<Quantity> peak;
  Quantity limit_floor;
};

// From the history, or from the VPA's status if the history has been lost. Nothing if neither
// knows.
std::optional<PastMemory> PastMemoryOf(const v1::Container& container, const PlanInputs& inputs,
                                       absl::Time now);

// The container's runtime, with the workload's `snug.dev/runtime` applied.
v1::RuntimeHint RuntimeOf(const v1::Container& container, const PlanInputs& inputs);

// Whether a runtime may have sized its heap by the memory limit at which the container started.
bool SizesHeapByLimit(const v1::RuntimeHint& runtime);

}  // namespace snug::planner
