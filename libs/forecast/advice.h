#pragma once

#include <map>
#include <string>

#include "libs/forecast/container_history.h"
#include "snug/v1/policy.pb.h"

namespace snug::forecast {

// By container name.
using WorkloadHistory = std::map<std::string, ContainerHistory>;
using AdviceList = google::protobuf::RepeatedPtrField<v1::ContainerAdvice>;

// Advice for each container that has history and is not switched off, sorted by name.
AdviceList Advise(const WorkloadHistory& history, const v1::SizingPolicy& policy,
                  const Settings& settings);

}  // namespace snug::forecast
