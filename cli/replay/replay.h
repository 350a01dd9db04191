#pragma once

#include "libs/forecast/sample.h"
#include "libs/forecast/settings.h"

namespace snug::cli {

// Runs the recommender's model over each series, as over a pod of one container. Returns the target
// at each whole hour that a sample follows, and wherever Snug's model moves it in between. Each is
// made from the samples up to its time. Every sample must have both amounts.
forecast::Recording Replay(const forecast::Recording& usage, const forecast::Settings& settings);

}  // namespace snug::cli
