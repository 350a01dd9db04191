#include "libs/planner/bounds/memory_in_use.h"

namespace snug::planner {
namespace {

constexpr int64_t kMemoryHeadroomPercent = 15;

}  // namespace

std::optional<Quantity> SafeMemoryLimit(const std::string& container, const PlanInputs& inputs) {
  const auto use = inputs.memory_in_use_bytes.find(container);
  if (use == inputs.memory_in_use_bytes.end()) return std::nullopt;
  return FromAmount(Resource::kMemory,
                    Saturate(absl::int128(use->second) * (100 + kMemoryHeadroomPercent) / 100));
}

}  // namespace snug::planner
