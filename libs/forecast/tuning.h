#pragma once

#include "libs/forecast/pricing.h"

namespace snug::forecast {

// The constants behind the advice for pods that are resized in place. `snug-fit` searches for them.
struct Tuning {
  Pricing cpu;
  Pricing memory;
  // A change has to save this much, times the growth for each change that the last day has had.
  double least_saving = 0;
  double least_saving_growth = 1;
  // The share of that saving that a rise of CPU needs.
  double rise_share = 1;
  // What a saving of memory is worth beside one of CPU.
  double memory_weight = 1;
  // What CPU's blur gains once the day's changes are spent, as a target must then last longer.
  double busy_blur = 0;
};

}  // namespace snug::forecast
