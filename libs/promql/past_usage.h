#pragma once

#include <functional>
#include <set>
#include <string>
#include <vector>

#include "libs/forecast/sample.h"
#include "libs/promql/client.h"
#include "libs/promql/ownership.h"
#include "libs/promql/sighting.h"

namespace snug::promql {

// Reads workloads' past usage from cAdvisor's metrics, in small queries, one at a time. Not
// thread-safe.
class PastUsage {
 public:
  static constexpr absl::Duration kStep = absl::Minutes(5);

  // One workload's series.
  struct Selection {
    // Empty if it has none.
    std::string matchers;
    bool of_job = false;
  };

  // Whose CPU a sample has. Its memory is always the busiest pod's.
  enum class Cpu : uint8_t { kOfBusiestPod, kOfAllPods };

  // `pause` is the least time between two queries.
  PastUsage(Client& client, absl::Duration step, absl::Duration pause, Cpu cpu = Cpu::kOfBusiestPod)
      : client_(client), step_(step), pause_(pause), cpu_(cpu) {}

  // Finds the series that are the workload's since that time. The error is FailedPrecondition if
  // they cannot be told from those of another workload or cluster. The kind may be "Pod".
  absl::StatusOr<Selection> Select(const Workload& workload, const KnownCluster& cluster,
                                   absl::Time since, absl::Time now, const std::stop_token& stop);

  // Adds, by container name, the use in each step after `start` and up to `end`.
  // A query that is too large for the server is halved.
  absl::Status Read(const Selection& selection, absl::Time start, absl::Time end,
                    forecast::Recording& recording, const std::stop_token& stop);

  // Both, for all the time up to now.
  absl::StatusOr<forecast::Recording> ReadAll(const Workload& workload, const KnownCluster& cluster,
                                              absl::Time since, absl::Time now);

 private:
  static constexpr int64_t kMostSteps = 288;
  using Visit = std::function<void(const apis::PrometheusLabels&)>;

  absl::StatusOr<std::set<Sighting>> Sight(const std::string& matchers, const NodeNames& nodes,
                                           absl::Time since, absl::Time now,
                                           const std::stop_token& stop);
  // Adds how the series of each node are labelled now.
  absl::Status AddWitnesses(const NodeNames& nodes, absl::Time now, std::set<Sighting>& sightings,
                            const std::stop_token& stop);
  absl::StatusOr<RecordedOwners> ReadOwners(const std::string& matchers, absl::Time since,
                                            absl::Time now, const std::stop_token& stop);
  absl::Status CheckLabelled(absl::Time now, const std::stop_token& stop);
  // A series may be visited more than once.
  absl::Status ForEachSeries(const std::string& selector, absl::Time start, absl::Time end,
                             const Visit& visit, const std::stop_token& stop);
  absl::Status ReadSteps(const Selection& selection, absl::Time first, absl::Time last,
                         forecast::Recording& recording, const std::stop_token& stop);
  absl::Status AwaitTurn(const std::stop_token& stop);

  Client& client_;
  const absl::Duration step_;
  const absl::Duration pause_;
  const Cpu cpu_;
  Instant next_query_;
  Instant labelled_until_;
  std::vector<Sighting> witnesses_;
  Instant witnesses_until_;
  int64_t steps_per_query_ = kMostSteps;
};

}  // namespace snug::promql
