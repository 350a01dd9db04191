#pragma once

#include <optional>
#include <span>

#include "libs/forecast/hourly_usage.h"

namespace snug::forecast {

// How one resource's coming use is forecast, and what its risks cost. docs/model.md has the method.
struct Pricing {
  // An hour that ended `age` hours ago weighs (1 + age) ^ -fade.
  double fade = 1;
  // The weight of the hour that came next on each earlier day; the hours after it weigh less.
  double daily_weight = 0.06;

  // Any level may be passed by a little. This is the mean excess, as a logarithm: of a flat series,
  // and what a jumpy one adds.
  double blur = 0;
  double jumpy_blur = 0;
  // The chance that a jumpy series passes a level by far.
  double leap_chance = 0;

  // A request costs its size over the mean use. These are the prices of use above it: of its
  // chance, and of its expected size over the mean use.
  double miss_price = 0;
  double shortfall_price = 0;
};

struct Offer {
  Level cheapest = kUnknown;
  // How much less it costs than the level that is held; infinite if that is too low or unknown.
  double saving = 0;
};

// The request, no lower than `lowest`, whose reservation and risk cost least in the hours after
// the last of `hours`. Nothing if the resource was never sampled.
std::optional<Offer> Price(std::span<const Hour> hours, Resource resource, const Pricing& pricing,
                           Level lowest, Level held);

}  // namespace snug::forecast
