#include "libs/runtime/claims.h"

#include <algorithm>

#include <absl/strings/str_cat.h>
#include <nlohmann/json.hpp>

#include "libs/apis/fields.h"
#include "libs/base/hash.h"

namespace snug::runtime {

Units ShareOf(const std::string& self, const Members& members, const Units& units) {
  Units share;
  if (!members.contains(self)) return share;
  for (const std::string& unit : units) {
    const auto weight = [&](const auto& member) {
      return StableHash(absl::StrCat(member.second, "/", unit));
    };
    if (std::ranges::max_element(members, {}, weight)->first == self) share.insert(unit);
  }
  return share;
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
