#include "libs/kube/writer.h"

#include <absl/strings/str_cat.h>

#include "libs/base/hash.h"
#include "libs/resources/containers.h"
#include "libs/telemetry/log.h"

namespace snug::kube {

bool Writer::Record(const apis::Kind& kind, const v1::ObjectMeta& object, const Event& event,
                    const std::stop_token& stop) {
  if (IsRepeat(object, event)) return false;
  if (event.warning) {
    log::Warning(
        "warning",
        {{"object", KeyOf(object).ToString()}, {"reason", event.reason}, {"why", event.message}});
  }
  if (dry_run()) return true;
  const absl::Status status = CreateEvent(kind, object, event, stop);
  if (!status.ok() && !stop.stop_requested()) {
    log::Warning("could not record an Event", {{"object", KeyOf(object).ToString()}, status});
  }
  return true;
}

bool Writer::RecordIfMalformed(const apis::Kind& kind, const v1::ObjectMeta& object,
                               const std::stop_token& stop) {
  if (object.problem().empty()) return false;
  Record(kind, object,
         {.warning = true,
          .reason = "Malformed",
          .message = object.problem(),
          .quiet_for = kEventLifetime},
         stop);
  return true;
}

bool Writer::IsRepeat(const v1::ObjectMeta& object, const Event& event) {
  if (event.quiet_for == absl::ZeroDuration()) return false;
  const Instant now = clock_.Monotonic();
  const MutexLock lock(mutex_);
  if (now >= next_sweep_) {
    std::erase_if(quiet_until_, [&](const auto& entry) { return entry.second <= now; });
    next_sweep_ = now + absl::Minutes(1);
  }
  Instant& until = quiet_until_[StableHash(absl::StrCat(object.uid(), event.reason))];
  if (now < until) return true;
  until = now + event.quiet_for;
  return false;
}

}  // namespace snug::kube
