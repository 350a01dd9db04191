#include "services/watcher/oom_reporter.h"

#include <absl/time/clock.h>

#include "libs/base/status.h"

namespace snug::watcher {
namespace {

// Enough for about 10,000 containers.
constexpr size_t kMostBytes = size_t{16} << 20;

}  // namespace

OomReporter::OomReporter(runtime::Service& service)
    : bus_(service.bus()),
      log_(service.bus(), service.options().instance),
      kills_(service.registry().Counter("snug_oom_kills_total", "OOM kills published.").Add({})),
      recent_(kMostBytes) {}

void OomReporter::Observe(const v1::Pod& pod, EarlierCopy earlier) {
  for (const auto& [container, at] :
       LatestKillsOf(pod, earlier, absl::Now(), bus::OomLog::kKeptFor)) {
    const std::string& ns = pod.meta().namespace_();
    const std::string id = absl::StrCat(pod.meta().uid(), "/", container->name());
    const MutexLock lock(mutex_);
    if (recent_.Has(ns, id, at)) continue;
    v1::OomKill kill;
    *kill.mutable_pod() = pod;
    kill.set_container(container->name());
    kill.set_evicted_at_bytes(container->evicted_at_bytes());
    recent_.Add({.ns = ns, .container_id = id, .at = at, .message = kill.SerializeAsString()});
    kills_.Increment();
    wakeup_.Notify();
  }
}

void OomReporter::Run(const std::stop_token& stop) {
  // Opening again gives the stream the replicas for which there were no servers at first.
  constexpr absl::Duration kReopenAfter = absl::Seconds(30);
  Instant open_until;
  uint64_t session = 0;
  do {
    const uint64_t present = bus_.Session();
    const bool reconnected = std::exchange(session, present) != present;
    if (reconnected) open_until = Instant();
    Review(/*send_all_again=*/reconnected);
    if (Instant::Now() >= open_until) {
      if (!log_.Open().ok()) continue;
      open_until = Instant::Now() + kReopenAfter;
    }
    if (!SendUnsent(stop).ok()) open_until = Instant();
  } while (wakeup_.WaitFor(absl::Seconds(1), stop));
}

void OomReporter::Review(bool send_all_again) {
  const MutexLock lock(mutex_);
  recent_.ForgetBefore(absl::Now() - bus::OomLog::kKeptFor);
  if (send_all_again) recent_.MarkAllUnsent();
}

absl::Status OomReporter::SendUnsent(const std::stop_token& stop) {
  MutexLock lock(mutex_);
  while (!stop.stop_requested()) {
    const std::optional<RecentKills::Kill> kill = recent_.NextUnsent();
    if (!kill) break;
    lock.Unlock();
    SNUG_RETURN_IF_ERROR(log_.Append(
        absl::StrCat(kill->container_id, "/", absl::ToUnixSeconds(kill->at)), kill->message));
    lock.Lock();
    recent_.MarkSent(*kill);
  }
  return absl::OkStatus();
}

}  // namespace snug::watcher
