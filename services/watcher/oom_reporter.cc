#include "services/watcher/oom_reporter.h"

#include <absl/time/clock.h>

#include "libs/base/status.h"

namespace snug::watcher {
namespace {

bool IsTooOld(absl::Time killed) { return absl::Now() - killed > bus::OomLog::kKeptFor; }

}  // namespace

OomReporter::OomReporter(runtime::Service& service)
    : bus_(service.bus()),
      log_(service.bus(), service.options().instance),
      kills_(service.registry().Counter("snug_oom_kills_total", "OOM kills published.").Add({})) {}

void OomReporter::Observe(const v1::Pod& pod) {
  for (const v1::Container& container : pod.containers()) {
    const int64_t killed = container.evicted_at_bytes() > 0
                               ? pod.evicted_unix_seconds()
                               : container.oom_kill().killed_unix_seconds();
    if (IsTooOld(absl::FromUnixSeconds(killed))) continue;
    const std::string id = absl::StrCat(pod.meta().uid(), "/", container.name(), "/", killed);
    const MutexLock lock(mutex_);
    const auto [entry, is_new] = seen_.try_emplace(id, Kill{.at = absl::FromUnixSeconds(killed)});
    if (!is_new) continue;
    v1::OomKill& kill = entry->second.message;
    *kill.mutable_pod() = pod;
    kill.set_container(container.name());
    kill.set_evicted_at_bytes(container.evicted_at_bytes());
    unsent_.insert(id);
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
    PublishKills(/*send_all=*/reconnected);
    if (Instant::Now() >= open_until) {
      if (!log_.Open().ok()) continue;
      open_until = Instant::Now() + kReopenAfter;
    }
    if (!SendUnsent(stop).ok()) open_until = Instant();
  } while (wakeup_.WaitFor(absl::Seconds(1), stop));
}

void OomReporter::PublishKills(bool send_all) {
  const MutexLock lock(mutex_);
  std::erase_if(seen_, [](const auto& seen) { return IsTooOld(seen.second.at); });
  std::erase_if(unsent_, [this](const std::string& id) {
    mutex_.AssertHeld();
    return !seen_.contains(id);
  });
  if (!send_all) return;
  for (const auto& [id, kill] : seen_) unsent_.insert(id);
}

absl::Status OomReporter::SendUnsent(const std::stop_token& stop) {
  MutexLock lock(mutex_);
  while (!unsent_.empty() && !stop.stop_requested()) {
    const std::string id = *unsent_.begin();
    const v1::OomKill kill = seen_.at(id).message;
    lock.Unlock();
    SNUG_RETURN_IF_ERROR(log_.Append(id, kill));
    lock.Lock();
    unsent_.erase(id);
  }
  return absl::OkStatus();
}

}  // namespace snug::watcher
