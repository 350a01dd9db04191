#include "libs/runtime/membership.h"

#include <algorithm>
#include <thread>
#include <vector>

#include <absl/time/clock.h>

#include "libs/base/status.h"

namespace snug::runtime {
namespace {

constexpr absl::Duration kRenewEvery = absl::Seconds(5);
constexpr absl::Duration kValidFor = absl::Seconds(10);
constexpr absl::Duration kRetryAfter = absl::Milliseconds(500);

}  // namespace

Membership::Membership(Service& service, Units units, std::function<void(const Units&)> on_change)
    : service_(service),
      leases_(service),
      units_(std::move(units)),
      on_change_(std::move(on_change)),
      held_count_(service.registry()
                      .Gauge("snug_claims_held", "Partitions or kinds that this replica works on.")
                      .Add({})),
      expired_(service.registry()
                   .Counter("snug_peers_expired_total",
                            "Peers that this replica gave up on, as their Leases had expired.")
                   .Add({})),
      failed_renewals_(service.registry()
                           .Counter("snug_lease_renewal_failures_total",
                                    "Failed attempts to renew this replica's Lease.")
                           .Add({})),
      contact_(service.bus().Health().ok(), Instant::Now()) {}

void Membership::Run(const std::stop_token& stop) {
  const auto replace = [this](const kube::Reflector::Objects& objects) {
    const MutexLock lock(mutex_);
    for (const auto& [name, seen] : std::map(seen_)) {
      if (!objects.contains({service_.options().ns, name})) Observe(name, std::nullopt);
    }
    for (const auto& [key, json] : objects) Observe(key.name, json);
  };
  const auto update = [this](const ObjectKey& key, const std::optional<std::string>& json) {
    const MutexLock lock(mutex_);
    Observe(key.name, json);
  };
  kube::Reflector reflector(service_.client(), service_.registry(), leases_.Source(),
                            {.project = kube::KeepJson, .replace = replace, .update = update});
  const std::jthread watch([&] { reflector.Run(stop); });
  const std::jthread probe([&] { ProbeBus(stop); });

  for (Instant next; wakeup_.WaitUntil(next, stop);) {
    Renew(stop);
    next = ExpirePeers(stop);
    if (const absl::Status status = Rebalance(stop); !status.ok()) {
      if (!absl::IsAborted(status) && !stop.stop_requested())
        log::Warning("cannot write the claims", {status});
      next = std::min(next, Instant::Now() + kRetryAfter);
    }
    const MutexLock lock(mutex_);
    next = std::min(next, renew_at_);
  }

  MutexLock lock(mutex_);
  valid_until_ = Instant();
  const Lease own{.name = leases_.own_name(), .uid = uid_};
  lock.Unlock();
  if (const absl::Status status = leases_.Delete(own, {}); !status.ok()) {
    log::Warning("peers must wait for the Lease to expire", {status});
  }
}

void Membership::Observe(const std::string& name, const std::optional<std::string>& json) {
  const absl::StatusOr<JsonDocument> object = JsonDocument::Parse(json.value_or(""));
  if (object.ok()) {
    Lease lease = Lease::FromJson(object->root());
    // After a restore of etcd, one version can stand for two contents.
    if (Seen& seen = seen_[name]; seen.lease != lease) {
      if (name != leases_.own_name()) contact_.NotePeer(name, lease.bus, Instant::Now());
      seen = {std::move(lease), Instant::Now()};
    }
  } else {
    seen_.erase(name);
    contact_.NotePeer(name, BusState::kLost, Instant::Now());
    // Not at once after joining, or two processes of one identity would depose each other in a
    // loop.
    if (name == leases_.own_name()) renew_at_ = std::min(renew_at_, joined_at_ + kRenewEvery);
  }

  wakeup_.Notify();
}

void Membership::ProbeBus(const std::stop_token& stop) {
  do {
    if (!service_.bus().Answers()) continue;
    const MutexLock lock(mutex_);
    contact_.NoteAnswer(Instant::Now());
    if (standing_aside_) wakeup_.Notify();
  } while (os::Sleep(absl::Seconds(1), stop));
}

void Membership::Renew(const std::stop_token& stop) {
  const Instant started = Instant::Now();
  MutexLock lock(mutex_);
  const BusState bus = contact_.State(started);
  const bool aside = bus == BusState::kStandingAside;
  const bool is_news = std::exchange(standing_aside_, aside) != aside;
  if (started < renew_at_ && !is_news) return;
  std::string uid = uid_;
  lock.Unlock();

  if (is_news && aside) log::Warning("no answer from NATS; leaving the work to peers that have it");
  leases_.SetBusState(bus);
  absl::Status status = uid.empty() ? absl::NotFoundError("") : leases_.RenewOwn(uid, stop);
  if (absl::IsNotFound(status) || absl::IsAborted(status) || absl::IsFailedPrecondition(status)) {
    if (!uid.empty()) log::Warning("the Lease was taken away; joining again");
    const absl::StatusOr<std::string> created = leases_.CreateOwn(stop);
    status = created.status();
    uid = created.value_or("");
  }

  lock.Lock();
  if (std::exchange(uid_, uid) != uid) joined_at_ = started;
  overwritten_version_.reset();
  renewal_ = status;
  renew_at_ = started + (status.ok() ? kRenewEvery : kRetryAfter);
  if (!status.ok()) return failed_renewals_.Increment();
  if (started > valid_until_) {
    // Peers could not renew either if the API server was away, so they get their full time again.
    for (auto& [name, seen] : seen_) seen.changed_at = Instant::Now();
  }
  valid_until_ = started + kValidFor;
}

Instant Membership::ExpirePeers(const std::stop_token& stop) {
  const Instant now = Instant::Now();
  Instant next = Instant::Never();
  std::vector<Lease> expired;
  MutexLock lock(mutex_);
  for (const auto& [name, seen] : seen_) {
    if (now >= valid_until_ || name == leases_.own_name() || name == leases_.claims_name())
      continue;
    const Instant expiry = seen.changed_at + kLeaseDuration;
    if (expiry <= now) expired.push_back(seen.lease);
    next = std::min(next, std::max(expiry, now + kRetryAfter));
  }
  lock.Unlock();

  // The version makes this fail if the peer has renewed after all.
  for (const Lease& lease : expired) {
    if (!leases_.Delete(lease, stop).ok()) continue;
    log::Info("a peer's Lease expired", {{"lease", lease.name}});
    expired_.Increment();
    // Ahead of the watch, so that it is deleted and counted once.
    lock.Lock();
    if (const auto seen = seen_.find(lease.name);
        seen != seen_.end() && seen->second.lease.uid == lease.uid)
      seen_.erase(seen);
    lock.Unlock();
  }
  return next;
}

absl::Status Membership::Rebalance(const std::stop_token& stop) {
  MutexLock lock(mutex_);
  Members members;
  std::set<std::string> aside;
  Lease record;
  for (const auto& [name, seen] : seen_) {
    if (name == leases_.claims_name()) {
      record = seen.lease;
    } else {
      members[seen.lease.uid] = name;
      if (seen.lease.bus == BusState::kStandingAside) aside.insert(seen.lease.uid);
    }
  }
  const std::string self = uid_;
  const Members takers = TakersOf(members, aside);
  const Units share = ShareOf(self, takers, units_, record.claims);
  Units held = HeldOf(record.claims, self, share);
  // An outdated record may still show units that were let go of since.
  const bool outdated = overwritten_version_ == record.resource_version;
  if (outdated) {
    std::erase_if(held, [this](const std::string& unit) {
      mutex_.AssertHeld();
      return !held_.contains(unit);
    });
  }
  handing_over_ = HeldOf(record.claims, self, held_);
  const bool changed = std::exchange(held_, held) != held;
  const bool valid = Instant::Now() < valid_until_;
  held_as_ = self;
  lock.Unlock();

  if (changed) {
    log::Info("holding",
              {{"units", held.size()}, {"of", units_.size()}, {"replicas", members.size()}});
    held_count_.Set(static_cast<double>(held.size()));
    on_change_(held);
  }
  lock.Lock();
  handing_over_.clear();
  holds_share_ = takers.contains(self) && held == share;
  lock.Unlock();

  const Claims settled = Settle(record.claims, self, share, members);
  if (outdated || !valid || !members.contains(self) || settled == record.claims)
    return absl::OkStatus();
  const MutexLock writing(writing_claims_);
  SNUG_RETURN_IF_ERROR(leases_.WriteClaims(settled, record.resource_version, stop));
  lock.Lock();
  overwritten_version_ = record.resource_version;
  return absl::OkStatus();
}

bool Membership::MayWrite(const std::string& unit) const {
  const MutexLock lock(mutex_);
  return HasValidClaims() && held_.contains(unit);
}

bool Membership::MayHandOver(const std::string& unit) const {
  const MutexLock lock(mutex_);
  return HasValidClaims() && (held_.contains(unit) || handing_over_.contains(unit));
}

bool Membership::HasValidClaims() const {
  return held_as_ == uid_ && Instant::Now() < valid_until_;
}

absl::Status Membership::Health() const {
  const MutexLock lock(mutex_);
  if (Instant::Now() >= valid_until_) {
    return absl::UnavailableError(absl::StrCat("no valid Lease in namespace ",
                                               service_.options().ns, ": ",
                                               renewal_.ok() ? "joining" : renewal_.message()));
  }
  if (holds_share_) return absl::OkStatus();
  return absl::UnavailableError(standing_aside_
                                    ? "has left the work to its peers, as it had lost NATS"
                                    : "waiting for this replica's share of the work");
}

absl::StatusOr<uint64_t> Membership::NextEpoch(const std::string& unit,
                                               const std::stop_token& stop) {
  MutexLock lock(mutex_);
  const auto asked = new_epochs_.insert_or_assign(unit, std::nullopt).first;
  lock.Unlock();
  const MutexLock writing(writing_claims_);
  const absl::Status status = asked->second ? absl::OkStatus() : RaiseEpochs(stop);
  lock.Lock();
  const std::optional<uint64_t> epoch = new_epochs_.extract(asked).mapped();
  if (epoch) return *epoch;
  return status.ok() ? absl::AbortedError("another replica has claimed " + unit) : status;
}

// One write serves all who wait, as every kind does at the start.
absl::Status Membership::RaiseEpochs(const std::stop_token& stop) {
  constexpr int kMostAttempts = 10;
  for (int attempt = 1;; ++attempt) {
    SNUG_ASSIGN_OR_RETURN(Lease record, leases_.ReadClaims(stop));
    std::map<std::string, uint64_t> raised;
    MutexLock lock(mutex_);
    for (auto& [unit, claim] : record.claims) {
      const auto asked = new_epochs_.find(unit);
      if (asked == new_epochs_.end() || asked->second || claim.holder != uid_) continue;
      // The clock keeps epochs rising even if the record was deleted.
      raised[unit] = claim.epoch =
          std::max(claim.epoch + 1, static_cast<uint64_t>(absl::ToUnixSeconds(absl::Now())));
    }
    lock.Unlock();
    if (raised.empty()) return absl::OkStatus();
    const absl::Status status = leases_.WriteClaims(record.claims, record.resource_version, stop);
    if (absl::IsAborted(status) && attempt < kMostAttempts) continue;
    SNUG_RETURN_IF_ERROR(status);
    lock.Lock();
    for (const auto& [unit, epoch] : raised) new_epochs_.at(unit) = epoch;
    return absl::OkStatus();
  }
}

}  // namespace snug::runtime
