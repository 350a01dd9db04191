#pragma once

#include <functional>

#include "libs/base/status.h"
#include "libs/bus/connection.h"
#include "libs/bus/messages.h"
#include "libs/bus/subjects.h"
#include "libs/telemetry/metrics.h"
#include "snug/v1/usage.pb.h"

namespace snug::bus {

// Usage is not stored: a lost batch costs one sample, and the next poll brings another.
inline absl::StatusOr<Subscription> SubscribeToUsage(
    Connection& bus, Registry& registry, const std::string& instance,
    std::function<void(const v1::UsageBatch&)> on_batch) {
  return bus.Subscribe(UsageOfAnyNamespace(instance),
                       [malformed = MalformedInput(registry, "bus"),
                        on_batch = std::move(on_batch)](absl::string_view payload) {
                         if (v1::UsageBatch batch; Decode(payload, batch)) {
                           on_batch(batch);
                         } else {
                           malformed.Report("usage", Invalid("not a UsageBatch"));
                         }
                       });
}

}  // namespace snug::bus
