#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <string>

// Who works on what. A unit is a partition of the namespaces, or a kind. No I/O.
namespace snug::runtime {

using Units = std::set<std::string>;

struct Claim {
  // The UID of the holder's Lease, so a claim is void from the moment that Lease is deleted.
  std::string holder;
  // The latest epoch of a kind's stream. It outlasts holders.
  uint64_t epoch = 0;

  friend bool operator==(const Claim&, const Claim&) = default;
};
using Claims = std::map<std::string, Claim>;

// The live replicas: the name of each one's Lease, by that Lease's UID.
using Members = std::map<std::string, std::string>;

// Those that divide the work: all but the UIDs that stand `aside`, unless that leaves none.
Members TakersOf(const Members& members, const std::set<std::string>& aside);

// Shares differ by one unit at most, and a replica that joins or leaves moves only its own. Each
// keeps what it has claimed, up to its allowance; the rest goes by rendezvous hashing to those with
// room. That hashing alone can give one of three replicas half of so few units.
Units ShareOf(const std::string& self, const Members& members, const Units& units,
              const Claims& claims);

// Lets go of what is outside `share`, and takes what is in it and has no live holder.
Claims Settle(Claims claims, const std::string& self, const Units& share, const Members& members);

// The part of `share` that `self` has claimed.
Units HeldOf(const Claims& claims, const std::string& self, const Units& share);

// Text that cannot be read gives no claims, and every replica then claims its share anew.
Claims ParseClaims(const std::string& text);
std::string FormatClaims(const Claims& claims);

}  // namespace snug::runtime
