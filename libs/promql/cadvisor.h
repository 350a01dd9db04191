#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "libs/base/object_key.h"
#include "libs/forecast/sample.h"
#include "libs/promql/client.h"
#include "snug/v1/usage.pb.h"

// Containers' usage, from the metrics that Prometheus scrapes from the kubelet's cAdvisor.
namespace snug::promql {

struct Workload {
  std::string ns;
  // The group plays no part here. A namesake, such as OpenKruise's StatefulSet, names its pods as
  // the built-in kind does.
  std::string kind;
  std::string name;

  friend bool operator==(const Workload&, const Workload&) = default;
};

// Matches the names that the workload's controller gives to pods. Of a pod that is long gone,
// nothing else tells whose it was.
std::string PodNamePattern(const Workload& workload);

// Reads past usage in small queries, one at a time. Not thread-safe.
class PastUsage {
 public:
  static constexpr absl::Duration kStep = absl::Minutes(5);

  // `pause` is the least time between two queries.
  PastUsage(Client& client, absl::Duration step, absl::Duration pause)
      : client_(client), step_(step), pause_(pause) {}

  // Adds, by container name, the use of the busiest pod in each step after `start` and up to `end`.
  // A query that is too large for the server is halved.
  absl::Status Read(const Workload& workload, absl::Time start, absl::Time end,
                    forecast::Recording& recording, const std::stop_token& stop);

 private:
  static constexpr int64_t kMostSteps = 288;

  absl::Status ReadSteps(const Workload& workload, absl::Time first, absl::Time last,
                         forecast::Recording& recording, const std::stop_token& stop);
  absl::StatusOr<std::vector<apis::PrometheusSeries>> Ask(const Client::Query& query,
                                                          const std::stop_token& stop);

  Client& client_;
  const absl::Duration step_;
  const absl::Duration pause_;
  Instant next_query_;
  Workload workload_;
  int64_t steps_per_query_ = kMostSteps;
};

// The present usage of all pods.
absl::StatusOr<std::map<ObjectKey, v1::PodUsage>> PresentUsage(Client& client, absl::Time now,
                                                               const std::stop_token& stop);

// By pod and container, for those that are throttled, wait for a CPU or have had a process killed.
// Only those three fields are set.
using Harm = std::map<std::pair<ObjectKey, std::string>, v1::ContainerUsage>;
inline constexpr absl::Duration kHarmWindow = absl::Minutes(2);

absl::StatusOr<Harm> PresentHarm(Client& client, absl::Time now, absl::Duration window,
                                 const std::stop_token& stop);
void AddHarm(const Harm& harm, const std::string& ns, v1::PodUsage& usage);

}  // namespace snug::promql
