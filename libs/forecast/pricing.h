#pragma once

#include <optional>
#include <span>

#include "libs/forecast/hourly_usage.h"

namespace snug::forecast {

// How one resource's coming use is forecast, and what its risks cost. docs/model.md has the method.
struct Pricing {
  // An hour that ended `age` hours ago weighs (1 + age) ^ -fade.
  double fade = 1;
  // The weight of the last minutes together, and the minutes in which a sample's share halves.
  double recent_weight = 0;
  double recent_half_life = 1;
  // The weight of the hour that came next on each earlier day, and the hours in which the weight of
  // those after it halves.
  double daily_weight = 0;
  double ahead_half_life = 1;
  // How much of the difference between today and that day is expected to last.
  double carry_over = 0;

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

// What was used, oldest first.
struct Past {
  std::span<const Hour> hours;
  std::span<const Hour> minutes;
};

// The request, no lower than `lowest`, whose reservation and risk cost least in the time after
// `past`. Nothing if no hour has a sample of the resource.
std::optional<Offer> Price(const Past& past, Resource resource, const Pricing& pricing,
                           Level lowest, Level held);

}  // namespace snug::forecast
