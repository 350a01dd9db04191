#pragma once

#include "libs/runtime/options.h"
#include "libs/settings/settings.h"

// The flags that fill the planner's settings. The message must outlive the parsing.
namespace snug::runtime {

void AddMaxNodeSizeFlag(Flags& flags, v1::Settings& settings);
// The scaler and the mutator take these alike, that one among them.
void AddAdmissionFlags(Flags& flags, v1::Settings& settings);
// These concern running pods only.
void AddScalerFlags(Flags& flags, v1::Settings& settings);

// With what the flags of every service say, such as --time-scale and --apis.
std::shared_ptr<const v1::Settings> SettingsInForce(v1::Settings settings, const Options& options);

}  // namespace snug::runtime
