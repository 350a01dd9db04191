#include "libs/runtime/cluster_clock.h"

#include <algorithm>
#include <vector>

#include "libs/apis/kinds.h"
#include "libs/base/backoff.h"
#include "libs/base/status.h"
#include "libs/os/wakeup.h"
#include "libs/telemetry/log.h"

namespace snug::runtime {
namespace {

constexpr absl::Duration kCheckEvery = absl::Minutes(1);

bool Agree(absl::Time a, absl::Time b) {
  return absl::AbsDuration(a - b) <= ClusterClock::kTolerance;
}

absl::Time TimeIn(Json field) {
  return ParseTimestamp(field.Text()).value_or(absl::InfinitePast());
}

// By the clock of its holder.
absl::Time RenewedAt(Json lease) { return TimeIn(lease["spec"]["renewTime"]); }

// By the clock of the API server.
absl::Time WrittenAt(Json lease) {
  absl::Time latest = TimeIn(lease["metadata"]["creationTimestamp"]);
  for (const Json entry : lease["metadata"]["managedFields"].Items())
    latest = std::max(latest, TimeIn(entry["time"]));
  return latest;
}

}  // namespace

ClusterClock::ClusterClock(const Clock& own, kube::Reader& reader, ObjectKey own_lease)
    : own_(own),
      reader_(reader),
      own_lease_(std::move(own_lease)),
      set_to_(own.Now()),
      set_at_(own.Monotonic()) {}

absl::Time ClusterClock::Now() const {
  const absl::Time own = own_.Now();
  const MutexLock lock(mutex_);
  const absl::Time expected = Expected();
  return Agree(own, expected) ? own : expected;
}

absl::Time ClusterClock::Expected() const { return set_to_ + (own_.Monotonic() - set_at_); }

absl::Status ClusterClock::Check(const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const Readings readings, Read(stop));
  if (!Agree(readings.own, readings.server)) {
    log::Warning(
        "this machine's clock differs from the API server's",
        {{"own", FormatSeconds(readings.own)}, {"server", FormatSeconds(readings.server)}});
  }
  Adjust(readings);
  return absl::OkStatus();
}

absl::StatusOr<ClusterClock::Readings> ClusterClock::Read(const std::stop_token& stop) const {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument list,
                        reader_.FetchIfExists(apis::kLease.Path({.ns = own_lease_.ns}), stop));
  const absl::Time own = own_.Now();
  const std::vector<Json> leases = list["items"].Items();
  const auto is_own = [this](Json lease) {
    return lease["metadata"]["name"].Text() == own_lease_.name;
  };
  const auto lease = std::ranges::find_if(leases, is_own);
  if (lease == leases.end() || !Agree(RenewedAt(*lease), own))
    return absl::UnavailableError("this replica's Lease has yet to be renewed");
  const absl::Time server = WrittenAt(*lease) + (own - RenewedAt(*lease));
  return Readings{.own = own,
                  .server = server,
                  .peer_backs_server = std::ranges::any_of(leases, [&](Json other) {
                    return !is_own(other) && Agree(RenewedAt(other), server);
                  })};
}

void ClusterClock::Adjust(const Readings& readings) {
  const auto& [own, server, peer_backs_server] = readings;
  const MutexLock lock(mutex_);
  const Instant at = own_.Monotonic();
  const bool agreed = Agree(own, server);
  absl::Time told = own;
  if (!agreed && confirmed_) {
    told = Expected();
  } else if (!agreed) {
    // Either may be wrong, and the earlier time lets nothing expire.
    told = peer_backs_server ? server : std::min(own, server);
  }
  // On one machine, both clocks go wrong together.
  if (checked_ && !Agree(told, Expected())) {
    disputed_since_ = disputed_since_.value_or(at);
    if (at - *disputed_since_ < kFollowAfter) return;
  }
  disputed_since_.reset();
  set_to_ = told;
  set_at_ = at;
  checked_ = true;
  confirmed_ = confirmed_ || agreed;
}

bool ClusterClock::AwaitFirstCheck(const std::stop_token& stop) {
  Backoff backoff(absl::Milliseconds(20), absl::Seconds(1));
  while (os::Sleep(backoff.Next(), stop)) {
    if (Check(stop).ok()) return true;
  }
  return false;
}

void ClusterClock::Run(const std::stop_token& stop) {
  while (os::Sleep(kCheckEvery, stop)) {
    if (const absl::Status status = Check(stop); !status.ok())
      log::Debug("cannot check the clock", {status});
  }
}

}  // namespace snug::runtime
