#pragma once

#include <map>
#include <string>

#include <absl/time/time.h>

#include "libs/base/object_key.h"
#include "snug/v1/usage.pb.h"

namespace snug::scaler {

// The latest memory use of each container, below which no limit may be set.
// No I/O.
class RecentMemory {
 public:
  static constexpr absl::Duration kFreshFor = absl::Minutes(3);

  void Record(const v1::Pod& pod, const v1::PodUsage& usage);
  void Forget(const ObjectKey& pod) { samples_.erase(pod); }

  // Bytes by container name; empty without a fresh sample of this very pod.
  std::map<std::string, int64_t> Of(const v1::Pod& pod, absl::Time now) const;

 private:
  struct Sample {
    absl::Time at;
    std::map<std::string, int64_t> bytes;
  };

  std::map<ObjectKey, Sample> samples_;
};

}  // namespace snug::scaler
