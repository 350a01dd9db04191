#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <utility>

#include "libs/promql/client.h"
#include "libs/promql/known_cluster.h"
#include "snug/v1/usage.pb.h"

// What cAdvisor's metrics say of all of this cluster's containers now. The error is
// FailedPrecondition if its series cannot be told from another cluster's.
namespace snug::promql {

// It is asked only if the server has series, and gets the nodes that those name.
using AskCluster = std::function<absl::StatusOr<KnownCluster>(const std::set<std::string>& nodes)>;

template <typename Values>
struct Present {
  Values values;
  // Which pods are left out, as two have had the same name in the last minutes. Empty if none is.
  std::string left_out;
};

// Each has the time of the pod's last sample.
using Usage = std::map<ObjectKey, v1::PodUsage>;

absl::StatusOr<Present<Usage>> PresentUsage(Client& client, const AskCluster& ask_cluster,
                                            absl::Time now, const std::stop_token& stop);

// By pod and container, for those that are throttled, wait for a CPU or have had a process killed.
// Only those three fields are set.
using Harm = std::map<std::pair<ObjectKey, std::string>, v1::ContainerUsage>;
inline constexpr absl::Duration kHarmWindow = absl::Minutes(2);

absl::StatusOr<Present<Harm>> PresentHarm(Client& client, const AskCluster& ask_cluster,
                                          absl::Time now, absl::Duration window,
                                          const std::stop_token& stop);
void AddHarm(const Harm& harm, const std::string& ns, v1::PodUsage& usage);

}  // namespace snug::promql
