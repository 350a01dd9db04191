#pragma once

#include "libs/forecast/settings.h"
#include "libs/runtime/flags.h"

namespace snug::recommender {

// The model's parameters, under the names that upstream VPA gives them.
void AddModelFlags(runtime::Flags& flags, forecast::Settings& settings);

}  // namespace snug::recommender
