#include "libs/bus/oom_log.h"

#include <atomic>

#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/bus/subjects.h"
#include "libs/os/wakeup.h"
#include "libs/telemetry/log.h"

namespace snug::bus {

OomLog::OomLog(Connection& bus, const std::string& instance)
    : bus_(bus),
      stream_{.name = OomStream(instance),
              .subjects = instance + ".oom",
              .max_age = kKeptFor,
              .max_bytes = int64_t{256} << 20,
              .replicated = true} {}

absl::Status OomLog::Open() { return bus_.CreateStream(stream_); }

absl::Status OomLog::Append(const std::string& id, absl::string_view encoded_kill) {
  return bus_.Store(stream_.subjects, encoded_kill, id).status();
}

void OomLog::Follow(Registry& registry, const std::function<uint64_t()>& generation,
                    const std::function<void(const v1::OomKill&)>& on_kill,
                    const std::stop_token& stop) {
  const MalformedInput malformed(registry, "bus");
  // In a cluster, a consumer can go down with a server to which this client was not connected.
  const int64_t longest_silence = absl::ToInt64Seconds(3 * Connection::kHeartbeat);
  std::atomic<int> silent_seconds = 0;
  const auto deliver = [&](absl::string_view payload) {
    silent_seconds = 0;
    if (payload.empty()) return;
    if (v1::OomKill kill; Decode(payload, kill)) {
      on_kill(kill);
    } else {
      malformed.Report("an OOM kill", Invalid("not an OomKill"));
    }
  };
  std::pair<uint64_t, uint64_t> following;
  absl::StatusOr<Subscription> consumer = absl::CancelledError("not begun");
  do {
    const std::pair wanted(bus_.Session(), generation());
    if (consumer.ok() && consumer->HasBacklog()) silent_seconds = 0;
    const bool is_current =
        consumer.ok() && following == wanted && ++silent_seconds <= longest_silence;
    if (is_current || !bus_.Health().ok()) continue;
    const absl::Status before = consumer.status();
    consumer = Subscription();
    consumer = bus_.Replay(stream_.name, deliver, /*heartbeats=*/true);
    silent_seconds = 0;
    following = wanted;
    if (!consumer.ok() && consumer.status() != before)
      log::Warning("cannot read OOM kills", {consumer.status()});
  } while (os::Sleep(absl::Seconds(1), stop));
}

}  // namespace snug::bus
