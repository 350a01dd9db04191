#pragma once

#include <stop_token>
#include <string>

#include <nlohmann/json_fwd.hpp>

#include "libs/kube/reflector.h"
#include "libs/runtime/bus_contact.h"
#include "libs/runtime/claims.h"
#include "libs/runtime/service.h"

namespace snug::runtime {

inline constexpr absl::Duration kLeaseDuration = absl::Seconds(15);

// What matters of a Lease.
struct Lease {
  std::string name;
  std::string uid;
  std::string resource_version;
  Claims claims;
  BusState bus = BusState::kLost;

  static Lease FromJson(Json object);
  friend bool operator==(const Lease&, const Lease&) = default;
};

// The API calls on one service's Leases: one for each replica, and one more that holds the claims.
class Leases {
 public:
  explicit Leases(Service& service);

  const std::string& own_name() const { return own_name_; }
  const std::string& claims_name() const { return claims_name_; }
  kube::Reflector::Source Source() const;

  // Goes on this replica's Lease with its next write.
  void SetBusState(BusState state);
  // Replaces what an earlier process of the same identity left. Returns the new UID.
  absl::StatusOr<std::string> CreateOwn(const std::stop_token& stop);
  absl::Status RenewOwn(const std::string& uid, const std::stop_token& stop);
  // Only if it still has the UID and version in `lease`, as far as those are set.
  absl::Status Delete(const Lease& lease, const std::stop_token& stop);

  absl::StatusOr<Lease> ReadClaims(const std::stop_token& stop);
  // Compare-and-swap. An empty version creates the Lease.
  absl::Status WriteClaims(const Claims& claims, const std::string& over_version,
                           const std::stop_token& stop);

 private:
  absl::StatusOr<JsonDocument> Send(const char* method, const std::string& name,
                                    const nlohmann::json& body, const std::stop_token& stop);
  nlohmann::json Metadata(const std::string& name) const;

  Service& service_;
  const std::string own_name_;
  const std::string claims_name_;
};

}  // namespace snug::runtime
