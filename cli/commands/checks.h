#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/cluster/installation.h"

// What `status` makes of the cluster's answers. No I/O.
namespace snug::cli {

enum class Verdict : uint8_t { kOk, kWarning, kUnknown, kFailed };

struct Check {
  std::string name;
  Verdict verdict = Verdict::kOk;
  std::string finding;
  // Empty only if it is OK.
  std::string cure;
};

// Of the services that keep Leases. `earlier` tells a replica that renews its Lease from one that
// has stopped, however wrong this machine's clock is.
std::vector<Check> CheckServices(const Installation& installation, const Installation& earlier,
                                 absl::Time now);

// `answer` is what the API server said to a probe. `registered` is NotFound without the webhook's
// configuration.
Check CheckWebhook(const absl::Status& answer, const absl::Status& registered,
                   const Installation& installation);

// `metrics_api` is what it said to this user's own request for usage.
Check CheckMetrics(const absl::Status& metrics_api, const Installation& installation);
// Of Prometheus as a source of history, throttling and kills.
Check CheckPrometheus(const Installation& installation);
Check CheckResize(const Installation& installation);
Check CheckControls(const Installation& installation, absl::Time now);

// A controller that changes pods' resources too, or advises on them.
struct Rival {
  // Such as "deployment/vpa-updater -n kube-system".
  std::string name;
  bool changes_pods = false;
};

// `object` is a Deployment, a DaemonSet or a MutatingWebhookConfiguration.
std::optional<Rival> RivalIn(absl::string_view kind, Json object);
Check CheckRivals(const std::vector<Rival>& rivals, const absl::Status& search,
                  const Installation& installation);

}  // namespace snug::cli
