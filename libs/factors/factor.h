#pragma once

#include <optional>
#include <string>

#include <absl/status/statusor.h>
#include <absl/time/time.h>

#include "libs/base/json.h"
#include "libs/resources/conditions.h"
#include "libs/resources/quantity.h"
#include "snug/v1/factors.pb.h"

// From a query's result to a stored factor, and from a stored factor to a number.
namespace snug::factors {

// The status after a query. Without a usable result the old factor stays, and a condition says why.
// `confined` means that the query could not read all namespaces.
v1::ScaleFactorStatus NextStatus(const v1::ScaleFactor& factor,
                                 const absl::StatusOr<std::optional<double>>& peak, absl::Time now,
                                 bool confined = false);

// The factor at `path`, exactly as it is written. An error never quotes the value. A
// RecommendationScaleFactor whose query is failing has none, as its old one would compound.
absl::StatusOr<Quantity> ReadFactor(Json object, const std::string& path);

// With six decimals.
std::string FormatFactor(double factor);

// simplescale's conditions are in lower case, and are false when there is a message.
void SetOutcome(Conditions& conditions, const std::string& type, const std::string& failure);

}  // namespace snug::factors
