#pragma once

#include <functional>
#include <stop_token>
#include <string>

#include "libs/bus/connection.h"
#include "libs/telemetry/metrics.h"
#include "snug/v1/usage.pb.h"

namespace snug::bus {

// OOM kills have an append-only stream, since a pod's tombstone would hide its last state.
class OomLog {
 public:
  static constexpr absl::Duration kKeptFor = absl::Hours(1);

  OomLog(Connection& bus, const std::string& instance);

  // Makes the stream if it is missing. Only the watcher may.
  absl::Status Open();
  // Appending a kill again, from any replica, stores it once. `id` tells kills apart.
  absl::Status Append(const std::string& id, absl::string_view encoded_kill);

  // Delivers all that is kept, then new kills, until `stop`. It starts over after a reconnect or a
  // silence, and whenever `generation` changes, so `on_kill` must tolerate repeats.
  void Follow(Registry& registry, const std::function<uint64_t()>& generation,
              const std::function<void(const v1::OomKill&)>& on_kill, const std::stop_token& stop);

 private:
  Connection& bus_;
  const StreamConfig stream_;
};

}  // namespace snug::bus
