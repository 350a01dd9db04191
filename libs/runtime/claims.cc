#include "libs/runtime/claims.h"

#include <algorithm>
#include <functional>
#include <vector>

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/hash.h"

namespace snug::runtime {

namespace {

struct Replica {
  uint64_t WeightOf(const std::string& unit) const {
    return StableHash(absl::StrCat(name, "/", unit));
  }

  std::string uid;
  std::string name;
  std::vector<std::string> units;
  size_t allowance = 0;
};

// With what they have claimed, those that have the most first.
std::vector<Replica> ReplicasOf(const Members& members, const Units& units, const Claims& claims) {
  std::vector<Replica> replicas;
  for (const auto& [uid, name] : members) {
    Replica& replica = replicas.emplace_back(Replica{.uid = uid, .name = name});
    for (const auto& [unit, claim] : claims) {
      if (claim.holder == uid && units.contains(unit)) replica.units.push_back(unit);
    }
  }
  std::ranges::sort(replicas, std::greater(), [](const Replica& replica) {
    return std::pair(replica.units.size(), replica.name);
  });
  return replicas;
}

}  // namespace

Members TakersOf(const Members& members, const std::set<std::string>& aside) {
  Members takers = members;
  for (const std::string& uid : aside) takers.erase(uid);
  return takers.empty() ? members : takers;
}

Units ShareOf(const std::string& self, const Members& members, const Units& units,
              const Claims& claims) {
  if (!members.contains(self)) return {};
  std::vector<Replica> replicas = ReplicasOf(members, units, claims);
  Units free = units;
  for (size_t rank = 0; Replica& replica : replicas) {
    replica.allowance =
        (units.size() / replicas.size()) + (rank++ < units.size() % replicas.size() ? 1 : 0);
    std::ranges::sort(replica.units, std::greater(), std::bind_front(&Replica::WeightOf, &replica));
    replica.units.resize(std::min(replica.units.size(), replica.allowance));
    for (const std::string& unit : replica.units) free.erase(unit);
  }
  for (const std::string& unit : free) {
    std::ranges::max_element(replicas, {}, [&](const Replica& replica) {
      return std::pair(replica.units.size() < replica.allowance, replica.WeightOf(unit));
    })->units.push_back(unit);
  }
  const std::vector<std::string>& share = std::ranges::find(replicas, self, &Replica::uid)->units;
  return {share.begin(), share.end()};
}

Claims Settle(Claims claims, const std::string& self, const Units& share, const Members& members) {
  for (auto& [unit, claim] : claims) {
    if (claim.holder == self && !share.contains(unit)) claim.holder.clear();
  }
  for (const std::string& unit : share) {
    if (Claim& claim = claims[unit]; !members.contains(claim.holder)) claim.holder = self;
  }
  return claims;
}

Units HeldOf(const Claims& claims, const std::string& self, const Units& share) {
  Units held;
  for (const auto& [unit, claim] : claims) {
    if (claim.holder == self && share.contains(unit)) held.insert(unit);
  }
  return held;
}

Claims ParseClaims(const std::string& text) {
  Claims claims;
  const absl::StatusOr<JsonDocument> document = JsonDocument::Parse(text);
  if (!document.ok()) return claims;
  for (const auto& [unit, claim] : document->root().Members()) {
    claims[std::string(unit)] = {
        .holder = claim["holder"].String(),
        .epoch = static_cast<uint64_t>(std::max<int64_t>(claim["epoch"].Int(), 0))};
  }
  return claims;
}

std::string FormatClaims(const Claims& claims) {
  nlohmann::json document = nlohmann::json::object();
  for (const auto& [unit, claim] : claims) {
    document[unit]["holder"] = claim.holder;
    if (claim.epoch != 0) document[unit]["epoch"] = claim.epoch;
  }
  return apis::Serialize(document);
}

}  // namespace snug::runtime
