#pragma once

#include <map>
#include <string>

#include <absl/time/time.h>

#include "libs/base/json.h"
#include "snug/v1/meta.pb.h"

// What an installation of Snug keeps in its Leases, for itself and for `kubectl snug`.
namespace snug::apis {

// On the Lease "<instance>-controls". The stops are apart from the budget state, so that an
// operator can remove them.
inline constexpr const char* kStopAnnotation = "snug.dev/shrinking-stopped-until";
inline constexpr const char* kNamespaceStopsAnnotation = "snug.dev/shrinking-stopped-in";
inline constexpr const char* kUninstallingAnnotation = "snug.dev/uninstalling";

inline std::string ControlsName(const std::string& instance) { return instance + "-controls"; }

// What holds for the whole cluster.
struct ClusterState {
  bool paused = false;
  v1::Restore restore = v1::RESTORE_UNSPECIFIED;
  absl::Time frozen_until = absl::UnixEpoch();
  // No workload is enrolled any more.
  bool uninstalling = false;
  absl::Time shrinking_stopped_until = absl::UnixEpoch();
  // The same, by namespace.
  std::map<std::string, absl::Time> shrinking_stopped_in;
  bool resizes = true;
  bool lowers_memory_limits = true;
  bool resizes_pod_level = false;

  friend bool operator==(const ClusterState&, const ClusterState&) = default;
};

// Of an object whose values are timestamps. One that cannot be read is long past.
std::map<std::string, absl::Time> ReadTimes(Json object);
std::map<std::string, absl::Time> ReadNamespaceStops(Json lease);

// Each sets its part of the state: from that Lease, and from the answer to /version.
void ReadControls(Json lease, ClusterState& state);
void ReadVersion(Json version, ClusterState& state);

// What a replica says of itself, in annotations of its own Lease.
inline constexpr const char* kUnreadyAnnotation = "snug.dev/unready";
inline constexpr const char* kDryRunAnnotation = "snug.dev/dry-run";
// Of the watcher that polls: where usage comes from, and why the last poll failed.
inline constexpr const char* kUsageSourceAnnotation = "snug.dev/usage-source";
inline constexpr const char* kUsageErrorAnnotation = "snug.dev/usage-error";
// Why it gets no throttling or kills from Prometheus.
inline constexpr const char* kHarmErrorAnnotation = "snug.dev/harm-error";
// Why the recommender's last query for past usage failed.
inline constexpr const char* kHistoryErrorAnnotation = "snug.dev/history-error";
// Of the recommender, for a watcher that has no Prometheus of its own.
inline constexpr const char* kPrometheusAnnotation = "snug.dev/prometheus-url";
inline constexpr const char* kPrometheusInsecureAnnotation = "snug.dev/prometheus-insecure";
inline constexpr const char* kRecommenderNameAnnotation = "snug.dev/recommender-name";
inline constexpr const char* kSettingsAnnotation = "snug.dev/settings";

}  // namespace snug::apis
