#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <absl/functional/function_ref.h>
#include <absl/time/time.h>

#include "snug/v1/pod.pb.h"

namespace snug::watcher {

struct KilledContainer {
  const v1::Container* container;
  absl::Time at;
};

// Each report carries its whole pod, so reporting them all would cost the square of the pod's size.
inline constexpr size_t kMostKillsOfAPod = 16;

// The pod as this watcher last saw it, if it did.
using EarlierCopy = absl::FunctionRef<std::optional<v1::Pod>()>;

// The latest kills and evictions for memory that the pod's status shows, the latest first. One that
// is dated before `now - max_age` counts only if the earlier copy lacks it. A clock is then wrong,
// and the kill is dated `now`.
std::vector<KilledContainer> LatestKillsOf(const v1::Pod& pod, EarlierCopy earlier, absl::Time now,
                                           absl::Duration max_age);

// The latest OOM kill of each container, and which of them the bus has yet to get. No I/O.
//
// When it is full, the namespace that takes the most room loses its oldest kill, and one that has
// been sent goes first. Namespaces also take turns at being sent.
class RecentKills {
 public:
  struct Kill {
    std::string ns;
    // Unique in the cluster.
    std::string container_id;
    absl::Time at;
    std::string message;
  };

  explicit RecentKills(size_t most_bytes) : most_bytes_(most_bytes) {}

  bool Has(const std::string& ns, const std::string& container_id, absl::Time at) const;
  // Takes the place of the container's earlier kill.
  void Add(Kill kill);
  void ForgetBefore(absl::Time oldest);

  // The oldest unsent kill of the namespace whose turn it is.
  std::optional<Kill> NextUnsent();
  void MarkSent(const Kill& kill);
  void MarkAllUnsent();

  // With an estimate for the indexes.
  size_t bytes() const { return bytes_; }

 private:
  // Containers, by the time of their kill.
  using Order = std::set<std::pair<absl::Time, std::string>>;

  struct Namespace {
    std::map<std::string, Kill> by_container;
    Order sent;
    Order unsent;
    size_t bytes = 0;
  };

  void Erase(Namespace& from, const std::string& container_id);

  const size_t most_bytes_;
  size_t bytes_ = 0;
  std::map<std::string, Namespace> namespaces_;
  std::string last_turn_;
};

}  // namespace snug::watcher
