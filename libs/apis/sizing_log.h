#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "libs/apis/kinds.h"
#include "libs/base/json.h"
#include "snug/v1/meta.pb.h"

// `snug.dev/v1alpha1` SizingLog: what has become of one workload's pods. It is for people, so no
// plan depends on it, and it is not on the bus.
namespace snug::apis {

inline constexpr Kind kSizingLog{"snug.dev/v1alpha1", "SizingLog", "sizinglogs"};

// A change that one pod has had, or several at about the same time.
struct LoggedChange {
  absl::Time at;
  std::string reason;
  std::string message;
  // Such as "InForce" or "Undone".
  std::string result;
  // A pod that has had it twice counts twice.
  int64_t count = 1;
  // The first few.
  std::vector<std::string> pods;
};

struct CpuAndMemory {
  double cores = 0;
  double bytes = 0;

  friend bool operator==(const CpuAndMemory&, const CpuAndMemory&) = default;
};

// The sums over a workload's running pods, or their means over some time.
struct SizeSums {
  double pods = 0;
  CpuAndMemory requests;
  // Zero if some container has none.
  CpuAndMemory limits;
  // What those pods requested before Snug changed them.
  CpuAndMemory templates;

  friend bool operator==(const SizeSums&, const SizeSums&) = default;
};

// It holds until the next.
struct LoggedSizes {
  absl::Time since;
  SizeSums sums;
};

struct SizingLog {
  v1::ObjectMeta meta;
  v1::ObjectRef target;
  // Both with the oldest first.
  std::vector<LoggedChange> changes;
  std::vector<LoggedSizes> sizes;
};

absl::StatusOr<SizingLog> SizingLogFromJson(Json object);

// The object with which a log is deleted.
struct LogOwner {
  std::string api_version;
  std::string kind;
  std::string name;
  std::string uid;
};

// A new object if `log.meta` has no UID, and else a merge patch of that version of it.
std::string SizingLogToJson(const SizingLog& log, const LogOwner& owner);

}  // namespace snug::apis
