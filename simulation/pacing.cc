#include "simulation/pacing.h"

#include <algorithm>
#include <map>
#include <memory>

namespace snug::simulation {
namespace {

constexpr absl::Duration kLongestWait = absl::Hours(6);
constexpr absl::Duration kShortestResync = absl::Minutes(5);
// More than any change takes.
constexpr int kMostWritesInATick = 30;

class Pacer {
 public:
  Pacer(World& world, const ApiServer& api, runtime::Reconcile reconcile)
      : world_(world), api_(api), reconcile_(std::move(reconcile)) {}

  absl::StatusOr<runtime::Requeue> Reconcile(const ObjectKey& key, const std::stop_token& stop) {
    if (std::exchange(tick_, world_.now()) != world_.now()) writes_.clear();
    if (const auto found = writes_.find(key);
        found != writes_.end() && found->second >= kMostWritesInATick) {
      if (const Pod* pod = world_.FindPod(key)) world_.NoteUnrest(*pod);
      return absl::Seconds(kTick);
    }
    const int64_t before = api_.writes();
    absl::StatusOr<runtime::Requeue> asked = reconcile_(key, stop);
    const bool wrote = api_.writes() != before;
    if (wrote) ++writes_[key];
    if (!asked.ok()) return asked;
    if (!wrote && *asked != runtime::kNever) return Stretched(key, *asked);
    idle_.erase(key);
    return asked;
  }

 private:
  struct Idle {
    Seconds since = 0;
    // If the key is a pod's.
    std::string version;
  };

  runtime::Requeue Stretched(const ObjectKey& key, runtime::Requeue asked) {
    const Pod* pod = world_.FindPod(key);
    // No event tells such a pod that a node has room.
    if (pod != nullptr && pod->node == nullptr) return asked;
    const Idle now{world_.now(), pod == nullptr ? "" : pod->object.meta().resource_version()};
    Idle& idle = idle_.try_emplace(key, now).first->second;
    if (idle.version != now.version) idle = now;
    absl::Duration wait = absl::Seconds(now.since - idle.since) / 2;
    // The times that matter most to a pod are its record's, whose changes are events.
    if (pod != nullptr && asked >= absl::Minutes(1)) wait = std::max(4 * wait, kShortestResync);
    return std::max(asked, std::min(wait, kLongestWait));
  }

  World& world_;
  const ApiServer& api_;
  const runtime::Reconcile reconcile_;
  std::map<ObjectKey, Idle> idle_;
  // The passes that have written in that tick.
  Seconds tick_ = 0;
  std::map<ObjectKey, int> writes_;
};

}  // namespace

runtime::Reconcile Paced(World& world, const ApiServer& api, runtime::Reconcile reconcile) {
  return std::bind_front(&Pacer::Reconcile,
                         std::make_shared<Pacer>(world, api, std::move(reconcile)));
}

}  // namespace snug::simulation
