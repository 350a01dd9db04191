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

absl::StatusOr<int64_t> NodeAdder::AddFor(const Snapshot& snapshot, kube::Client& client) {
  const ObjectList<v1::Node> nodes = snapshot.cluster->ListAll<v1::Node>(apis::kNode);
  if (nodes.empty() || Instant::Now() < next_) return 0;
  const ResourceList empty = FromProto(nodes.front()->allocatable());
  std::vector<ResourceList> rooms;
  for (const auto& pod : snapshot.cluster->Pods()) {
    const ResourceList requests = ChargedRequests(*pod);
    if (!pod->node_name().empty() || pod->phase() != v1::POD_PHASE_PENDING ||
        planner::Since(pod->meta().created_unix_seconds(), absl::Now()) < kPatience ||
        !Fits(requests, empty) || !Allows(pod->placement(), *nodes.front()) ||
        ++tries_[pod->meta().uid()] > kMostTries)
      continue;
    auto room = absl::c_find_if(rooms, std::bind_front(Fits, std::cref(requests)));
    if (room == rooms.end()) room = rooms.insert(room, empty);
    for (const auto& [name, amount] : requests) (*room)[name] = (*room)[name] - amount;
  }
  const int64_t more = std::min<int64_t>(std::ssize(rooms), kMostNodes - std::ssize(nodes));
  for (int64_t added = 0; added < more; ++added)
    SNUG_RETURN_IF_ERROR(RegisterNode(client, std::ssize(nodes) + added));
  if (more > 0) next_ = Instant::Now() + 2 * kPatience;
  return std::max<int64_t>(more, 0);
}

}  // namespace snug::sandbox
