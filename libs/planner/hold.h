#pragma once

#include <algorithm>
#include <optional>

#include "libs/planner/decision.h"

namespace snug::planner {

// What a gate holds back. Whatever a scope does not name goes ahead.
enum class Scope : uint8_t {
  // No request or limit gets smaller, but for the end of a boost and for sleep.
  kShrinks,
  // The same, but only where that would restart a container or evict the pod.
  kDisruptiveShrinks,
  // No start-up boost begins.
  kBoost,
  // The pod does not follow its advice now. Rescues and rollbacks pass, and a boost still ends at
  // the advised size.
  kAdvice,
  // The advised sizes cannot be had, not even at the end of a boost.
  kAdvisedSizes,
  // The pod's autoscaler changes nothing. Sleep, wake-up and revert pass.
  kPolicy,
  // No target applies. The actions still run, so the pod may still be evicted.
  kTargets,
  // The pod is left alone.
  kPod,
};

struct Hold {
  Scope scope;
  Remarks why;
  // When it ends by itself, if that is known.
  absl::Time until = absl::InfiniteFuture();
  // A hold on shrinks may let a sleeper remember a smaller size, as that harms nobody.
  bool spares_sleepers = false;
};

// A gate's answer.
using Verdict = std::optional<Hold>;
inline constexpr std::nullopt_t kGo = std::nullopt;

inline Hold HoldBack(Scope scope, Reason reason, std::string detail,
                     absl::Time until = absl::InfiniteFuture()) {
  return {.scope = scope, .why = {{reason, "", std::move(detail)}}, .until = until};
}

// Of several holds on one scope, the first is the one that is explained.
class Holds {
 public:
  void Add(Hold hold) { holds_.push_back(std::move(hold)); }
  // Null if the scope is not held.
  const Hold* On(Scope scope) const {
    const auto found = std::ranges::find(holds_, scope, &Hold::scope);
    return found == holds_.end() ? nullptr : &*found;
  }
  bool Has(Scope scope) const { return On(scope) != nullptr; }
  absl::Time FirstEnd() const {
    return holds_.empty() ? absl::InfiniteFuture()
                          : std::ranges::min_element(holds_, {}, &Hold::until)->until;
  }

 private:
  std::vector<Hold> holds_;
};

}  // namespace snug::planner
