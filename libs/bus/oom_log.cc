#include "libs/bus/oom_log.h"

#include <optional>

#include "libs/base/status.h"
#include "libs/bus/messages.h"
#include "libs/os/wakeup.h"
#include "libs/telemetry/log.h"

namespace snug::bus {

OomLog::OomLog(Connection& bus, const std::string& instance)
    : bus_(bus),
      stream_{.name = instance + "_oom", .subjects = instance + ".oom", .max_age = kKeptFor} {}

absl::Status OomLog::Append(const std::string& id, const v1::OomKill& kill) {
  SNUG_RETURN_IF_ERROR(bus_.CreateStream(stream_));
  return bus_.Store(stream_.subjects, kill.SerializeAsString(), id).status();
}

void OomLog::Follow(Registry& registry, const std::function<uint64_t()>& generation,
                    const std::function<void(const v1::OomKill&)>& on_kill,
                    const std::stop_token& stop) {
  const MalformedInput malformed(registry, "bus");
  const auto deliver = [&](absl::string_view payload) {
    if (v1::OomKill kill; Decode(payload, kill)) {
      on_kill(kill);
    } else {
      malformed.Report("an OOM kill", Invalid("not an OomKill"));
    }
  };
  std::optional<std::pair<uint64_t, uint64_t>> following;
  absl::StatusOr<Subscription> consumer;
  do {
    const std::pair wanted(bus_.Session(), generation());
    if (following == wanted || !bus_.Health().ok()) continue;
    consumer = Subscription();
    const absl::Status created = bus_.CreateStream(stream_);
    consumer = created.ok() ? bus_.Replay(stream_.name, deliver) : created;
    if (consumer.ok()) {
      following = wanted;
    } else {
      log::Warning("cannot read OOM kills", {consumer.status()});
    }
  } while (os::Sleep(absl::Seconds(1), stop));
}

}  // namespace snug::bus
