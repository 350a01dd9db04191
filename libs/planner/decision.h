#pragma once

#include <optional>
#include <string>
#include <vector>

#include "libs/planner/inputs.h"

namespace snug::planner {

// One sentence of an explanation. It is for people: code asks the facts of a decision instead.
struct Remark {
  Reason reason;
  std::string container;  // Empty if it concerns the whole pod.
  std::string detail;
  // Unset if it concerns both, or no size.
  std::optional<Resource> resource;

  std::string ToString() const { return container.empty() ? detail : container + ": " + detail; }
};
using Remarks = std::vector<Remark>;
using Shrinks = google::protobuf::RepeatedPtrField<v1::Shrink>;

class AwaitedSet {
 public:
  void Add(Awaited awaited) { bits_ |= BitOf(awaited); }
  void Add(AwaitedSet others) { bits_ |= others.bits_; }
  bool Has(Awaited awaited) const { return (bits_ & BitOf(awaited)) != 0; }
  template <typename... Each>
  bool HasNothingBut(Each... awaited) const {
    return (bits_ & ~(BitOf(awaited) | ...)) == 0;
  }
  bool empty() const { return bits_ == 0; }

 private:
  static unsigned BitOf(Awaited awaited) { return 1U << static_cast<unsigned>(awaited); }

  unsigned bits_ = 0;
};

struct Decision {
  // The pod as it should be, with what its annotations must remember. Unset: leave it alone.
  std::optional<v1::Pod> pod;
  // Whether any request or limit differs. If not, only annotations do.
  bool resizes = false;
  // Whether the resize restarts a container that is serving.
  bool restarts = false;
  // Whether the pod should make way for a new one.
  bool evicts = false;
  // Whether the resize is a wake-up, a rescue, a rollback or a revert.
  bool urgent = false;
  // If there are any, the pod is the first to try them, and that must be recorded beforehand.
  Shrinks canary;
  // The group whose advice the pod follows; empty for the workload's.
  std::string pod_group;
  // Whether an obstacle keeps the pod from changing at all, which its owner should hear of.
  bool blocked = false;
  // What the rest of the change waits for, and when the first of its holds ends by itself.
  AwaitedSet awaits;
  absl::Time held_until = absl::InfiniteFuture();
  // The first annotation or recommendation that is invalid.
  std::optional<Remark> invalid;

  // The change if there is one, else the first obstacle, else why there is nothing to do.
  Reason reason = Reason::kNoPolicy;
  Remarks remarks;

  bool ChangesSize() const { return resizes || evicts; }
  // Such a decision needs a restart permit.
  bool Disrupts() const { return restarts || evicts; }
  // A bound that is applied twice remarks twice, and a reader needs to hear it once.
  Remarks DistinctRemarks() const;
  // Those in one line.
  std::string Explain() const;
};

// The time since a stored moment.
inline absl::Duration Since(int64_t unix_seconds, absl::Time now) {
  return now - absl::FromUnixSeconds(unix_seconds);
}

}  // namespace snug::planner
