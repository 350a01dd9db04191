#include "tools/sandbox/demo_nodes.h"

#include <absl/algorithm/container.h>
#include <absl/time/clock.h>

#include "libs/base/status.h"
#include "libs/resources/pod_totals.h"
#include "libs/resources/selector.h"
#include "tools/sandbox/simulator.h"

namespace snug::sandbox {
namespace {

// The scheduler has had its chance by then.
constexpr absl::Duration kPatience = absl::Seconds(3);
constexpr int kMostTries = 3;
constexpr int64_t kMostNodes = 500;

bool Fits(const ResourceList& requests, const ResourceList& room) {
  return absl::c_all_of(
      requests, [&](const auto& each) { return each.second <= FindOrZero(room, each.first); });
}

}  // namespace

int64_t NodeAdder::NodesWanted(const PodList& pods, const v1::Node& like, absl::Time now) {
  const ResourceList empty = FromProto(like.allocatable());
  PodList waiting;
  for (const auto& pod : pods) {
    const ResourceList requests = ChargedRequests(*pod);
    if (!pod->node_name().empty() || pod->phase() != v1::POD_PHASE_PENDING ||
        !Fits(requests, empty) || !Allows(pod->placement(), like))
      continue;
    // Pods that are made together get their nodes together.
    if (planner::Since(pod->meta().created_unix_seconds(), now) < kPatience) return 0;
    waiting.push_back(pod);
  }
  std::vector<ResourceList> rooms;
  for (const auto& pod : waiting) {
    if (++tries_[pod->meta().uid()] > kMostTries) continue;
    const ResourceList requests = ChargedRequests(*pod);
    auto room = absl::c_find_if(rooms, std::bind_front(Fits, std::cref(requests)));
    if (room == rooms.end()) room = rooms.insert(room, empty);
    for (const auto& [name, amount] : requests) (*room)[name] = (*room)[name] - amount;
  }
  return std::ssize(rooms);
}

absl::StatusOr<int64_t> NodeAdder::AddFor(const Snapshot& snapshot, kube::Client& client) {
  const ObjectList<v1::Node> nodes = snapshot.cluster->ListAll<v1::Node>(apis::kNode);
  if (nodes.empty() || Instant::Now() < next_) return 0;
  const int64_t more =
      std::min<int64_t>(NodesWanted(snapshot.cluster->Pods(), *nodes.front(), absl::Now()),
                        kMostNodes - std::ssize(nodes));
  for (int64_t added = 0; added < more; ++added)
    SNUG_RETURN_IF_ERROR(RegisterNode(client, std::ssize(nodes) + added));
  if (more > 0) next_ = Instant::Now() + 2 * kPatience;
  return std::max<int64_t>(more, 0);
}

}  // namespace snug::sandbox
