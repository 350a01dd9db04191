#include "libs/forecast/tuning.h"

#include "libs/forecast/settings.h"

namespace snug::forecast {

// docs/model.md says how these were fitted, and what they score.
const Tuning kFittedTuning{.cpu = {.fade = 2.72,
                                   .recent_weight = 4.8,
                                   .recent_half_life = 15,
                                   .daily_weight = 0.32,
                                   .ahead_half_life = 0.5,
                                   .carry_over = 0.78,
                                   .blur = 0.012,
                                   .miss_price = 2.7,
                                   .shortfall_price = 2.5},
                           .memory = {.fade = 0.95,
                                      .daily_weight = 0.06,
                                      .ahead_half_life = 2,
                                      .carry_over = 0.4,
                                      .blur = 0.005,
                                      .jumpy_blur = 0.023,
                                      .leap_chance = 0.018,
                                      .miss_price = 80},
                           .least_saving = 0.014,
                           .least_saving_growth = 1.18,
                           .rise_share = 0.34,
                           .memory_weight = 0.1,
                           .busy_blur = 0.25};

}  // namespace snug::forecast
