#include "simulation/pacing.h"

#include <algorithm>
#include <map>
#include <memory>

namespace snug::simulation {
namespace {

constexpr absl::Duration kLongestWait = absl::Hours(6);
constexpr absl::Duration kShortestResync = absl::Minutes(5);

struct Idle {
  Seconds since = 0;
  // If the key is a pod's.
  std::string version;
};

}  // namespace

runtime::Reconcile Paced(const World& world, const ApiServer& api, runtime::Reconcile reconcile) {
  return
      [&world, &api, reconcile = std::move(reconcile),
       idle_keys = std::make_shared<std::map<ObjectKey, Idle>>()](
          const ObjectKey& key, const std::stop_token& stop) -> absl::StatusOr<runtime::Requeue> {
        const int64_t writes = api.writes();
        absl::StatusOr<runtime::Requeue> asked = reconcile(key, stop);
        if (!asked.ok()) return asked;
        if (*asked == runtime::kNever || api.writes() != writes) {
          idle_keys->erase(key);
          return asked;
        }
        const Pod* pod = world.FindPod(key);
        // No event tells such a pod that a node has room.
        if (pod != nullptr && pod->node == nullptr) return asked;
        const Idle now{world.now(), pod == nullptr ? "" : pod->object.meta().resource_version()};
        Idle& idle = idle_keys->try_emplace(key, now).first->second;
        if (idle.version != now.version) idle = now;
        absl::Duration wait = absl::Seconds(now.since - idle.since) / 2;
        // The times that matter most to a pod are its record's, whose changes are events.
        if (pod != nullptr && *asked >= absl::Minutes(1))
          wait = std::max(4 * wait, kShortestResync);
        return std::max(*asked, std::min(wait, kLongestWait));
      };
}

}  // namespace snug::simulation
