#include "libs/bus/decisions.h"

#include <absl/time/clock.h>

#include "libs/bus/subjects.h"

namespace snug::bus {

void DecisionSender::Send(absl::string_view kind, const v1::ObjectMeta& object,
                          absl::string_view reason, std::string message) {
  constexpr size_t kMostUnsent = 1000;
  v1::Decision decision;
  decision.set_decided_unix_millis(absl::ToUnixMillis(absl::Now()));
  decision.set_service(service_);
  decision.set_namespace_(object.namespace_());
  decision.mutable_object()->set_kind(std::string(kind));
  decision.mutable_object()->set_name(object.name());
  if (object.name().empty()) *decision.mutable_object() = object.controller();
  decision.set_reason(std::string(reason));
  decision.set_message(std::move(message));
  decision.set_dry_run(dry_run_);
  const MutexLock lock(mutex_);
  if (unsent_.size() < kMostUnsent && !object.namespace_().empty())
    unsent_.push_back(std::move(decision));
  wakeup_.Notify();
}

void DecisionSender::Run(const std::stop_token& stop) {
  // In a burst, waking this thread and the server for each decision costs more than making it.
  constexpr absl::Duration kGathering = absl::Milliseconds(20);
  while (wakeup_.WaitUntil(Instant::Never(), stop)) {
    MutexLock lock(mutex_);
    const std::vector<v1::Decision> decisions = std::exchange(unsent_, {});
    lock.Unlock();
    for (const v1::Decision& decision : decisions) {
      bus_.Publish(DecisionSubject(instance_, decision.namespace_()), decision.SerializeAsString())
          .IgnoreError();
    }
    os::Sleep(kGathering, stop);
  }
}

}  // namespace snug::bus
