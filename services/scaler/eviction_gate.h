#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include <absl/time/time.h>

#include "snug/v1/pod.pb.h"

namespace snug::scaler {

// Lets a workload's pods be evicted one at a time, each once the one before has been replaced by a
// pod that is ready and has the wanted size. No I/O.
class EvictionGate {
 public:
  // An eviction is remembered for this long, so a webhook that is down costs one pod per period.
  static constexpr absl::Duration kMemory = absl::Minutes(10);

  struct Sibling {
    const v1::Pod* pod;
    bool due;  // Its plan is an eviction too.
  };

  struct Wait {
    std::string why;
    bool lasting = false;
  };

  // Nothing means that `pod` may go now, and it is then counted as gone. `siblings` are all pods of
  // the workload, `pod` included; `wanted` identifies the sizes that the policy wants.
  std::optional<Wait> Admit(const std::string& policy_uid, uint64_t wanted, const v1::Pod& pod,
                            const std::vector<Sibling>& siblings, absl::Time now);
  // The eviction that Admit allowed has not happened.
  void Cancel(const std::string& policy_uid) { latest_.erase(policy_uid); }

 private:
  struct Eviction {
    absl::Time at;
    uint64_t wanted = 0;
    // Of the pods that were there then.
    std::vector<std::string> uids;
    std::string evicted_uid;
  };

  std::map<std::string, Eviction> latest_;
};

}  // namespace snug::scaler
