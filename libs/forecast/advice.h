#pragma once

#include <map>
#include <string>

#include "libs/forecast/container_history.h"
#include "snug/v1/policy.pb.h"

namespace snug::forecast {

// By container name.
using WorkloadHistory = std::map<std::string, ContainerHistory>;
using AdviceList = google::protobuf::RepeatedPtrField<v1::ContainerAdvice>;

// The flags as a policy changes them for one container, with its share of the pod's minimum. A
// profile that does not exist counts as none.
Settings SettingsFor(const Settings& flags, const v1::SizingPolicy& policy,
                     const std::string& container, int64_t advised_containers);

// Advice for each container that has history and is not switched off, sorted by name.
AdviceList Advise(const WorkloadHistory& history, const v1::SizingPolicy& policy);

}  // namespace snug::forecast
