#include "services/watcher/oom_reporter.h"

#include <absl/time/clock.h>

namespace snug::watcher {
namespace {

bool IsTooOld(absl::Time killed) { return absl::Now() - killed > bus::OomLog::kKeptFor; }

}  // namespace

OomReporter::OomReporter(runtime::Service& service)
    : log_(service.bus(), service.options().instance),
      kills_(service.registry().Counter("snug_oom_kills_total", "OOM kills published.").Add({})) {}

void OomReporter::Observe(const v1::Pod& pod) {
  for (const v1::Container& container : pod.containers()) {
    const int64_t killed = container.evicted_at_bytes() > 0
                               ? pod.evicted_unix_seconds()
                               : container.oom_kill().killed_unix_seconds();
    if (IsTooOld(absl::FromUnixSeconds(killed))) continue;
    const std::string id = absl::StrCat(pod.meta().uid(), "/", container.name(), "/", killed);
    const std::scoped_lock lock(mutex_);
    if (!seen_.emplace(id, absl::FromUnixSeconds(killed)).second) continue;
    v1::OomKill& kill = unsent_[id];
    *kill.mutable_pod() = pod;
    kill.set_container(container.name());
    kill.set_evicted_at_bytes(container.evicted_at_bytes());
    wakeup_.Notify();
  }
}

void OomReporter::Run(const std::stop_token& stop) {
  for (bool failed = false; wakeup_.WaitFor(failed ? absl::Seconds(1) : absl::Minutes(1), stop);) {
    std::unique_lock lock(mutex_);
    std::erase_if(seen_, [](const auto& seen) { return IsTooOld(seen.second); });
    std::erase_if(unsent_, [this](const auto& unsent) { return !seen_.contains(unsent.first); });
    failed = false;
    while (!unsent_.empty() && !failed && !stop.stop_requested()) {
      auto kill = unsent_.extract(unsent_.begin());
      lock.unlock();
      failed = !log_.Append(kill.key(), kill.mapped()).ok();
      lock.lock();
      if (failed) {
        unsent_.insert(std::move(kill));
      } else {
        kills_.Increment();
      }
    }
  }
}

}  // namespace snug::watcher
