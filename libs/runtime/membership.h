#pragma once

#include <functional>
#include <map>
#include <optional>

#include "libs/base/mutex.h"
#include "libs/os/wakeup.h"
#include "libs/runtime/leases.h"

namespace snug::runtime {

// Divides units of work among the replicas of a service, through Kubernetes alone. Thread-safe.
//
// A replica's claims last as long as its Lease object does. It deletes that when it stops; a peer
// deletes it when it has not changed for 15 s by the peer's own clock. The replica stops writing
// 10 s after its last renewal, so no clocks need to agree.
//
// A replica that has lost the bus while a peer has it keeps its Lease, but is given no share.
class Membership {
 public:
  // `on_change` gets the units held, on the thread of Run, and before any are given up.
  Membership(Service& service, Units units, std::function<void(const Units&)> on_change);

  void Run(const std::stop_token& stop);
  // Renews the Lease if that is due. Only for an `on_change` that takes long, and on its thread.
  void Renew(const std::stop_token& stop);

  bool MayWrite(const std::string& unit) const;
  // Also true while `on_change` gives the unit up, as no peer can take it before that returns.
  bool MayHandOver(const std::string& unit) const;
  // OK while the Lease is valid and the whole share is held.
  absl::Status Health() const;

  // Records and returns a number above every earlier epoch of a unit that this replica holds.
  absl::StatusOr<uint64_t> NextEpoch(const std::string& unit, const std::stop_token& stop);

 private:
  struct Seen {
    Lease lease;
    Instant changed_at;
  };

  void Observe(const std::string& name, const std::optional<std::string>& json)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);
  void ProbeBus(const std::stop_token& stop);
  // Returns when the next peer's Lease could expire.
  Instant ExpirePeers(const std::stop_token& stop);
  absl::Status Rebalance(const std::stop_token& stop);
  absl::Status RaiseEpochs(const std::stop_token& stop)
      ABSL_EXCLUSIVE_LOCKS_REQUIRED(writing_claims_);
  bool HasValidClaims() const ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Service& service_;
  Leases leases_;
  const Units units_;
  const std::function<void(const Units&)> on_change_;
  prometheus::Gauge& held_count_;
  prometheus::Counter& expired_;
  prometheus::Counter& failed_renewals_;
  os::Wakeup wakeup_;
  // Keeps this replica's own writes of the claims from conflicting with each other.
  Mutex writing_claims_;

  mutable Mutex mutex_;
  std::map<std::string, Seen> seen_ ABSL_GUARDED_BY(mutex_);
  BusContact contact_ ABSL_GUARDED_BY(mutex_);
  // As the last renewal said, or tried to.
  bool standing_aside_ ABSL_GUARDED_BY(mutex_) = false;
  std::string uid_ ABSL_GUARDED_BY(mutex_);
  Instant joined_at_ ABSL_GUARDED_BY(mutex_);
  Instant renew_at_ ABSL_GUARDED_BY(mutex_);
  Instant valid_until_ ABSL_GUARDED_BY(mutex_);
  absl::Status renewal_ ABSL_GUARDED_BY(mutex_);
  Units held_ ABSL_GUARDED_BY(mutex_);
  Units handing_over_ ABSL_GUARDED_BY(mutex_);
  // The UID under which both were claimed.
  std::string held_as_ ABSL_GUARDED_BY(mutex_);
  bool holds_share_ ABSL_GUARDED_BY(mutex_) = false;
  // The version of the claims that this replica last wrote over. The watch may still show it, and
  // gets until the next renewal to catch up.
  std::optional<std::string> overwritten_version_ ABSL_GUARDED_BY(mutex_);
  // By the units that wait for one. An epoch is set and taken only under `writing_claims_` too.
  std::map<std::string, std::optional<uint64_t>> new_epochs_ ABSL_GUARDED_BY(mutex_);
};

}  // namespace snug::runtime
