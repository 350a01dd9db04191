#include "services/watcher/node_counter.h"

#include <utility>

#include "libs/bus/messages.h"

namespace snug::watcher {
namespace {

void Count(const std::string& encoded_pod, NodeLedger& ledger) {
  if (const auto pod = bus::DecodeInArena(v1::Pod::default_instance(), encoded_pod))
    ledger.Put(*std::static_pointer_cast<const v1::Pod>(pod));
}

}  // namespace

void NodeCounter::Replace(const std::map<ObjectKey, std::string>& pods) {
  const MutexLock lock(mutex_);
  ledger_.Clear();
  for (const auto& [key, pod] : pods) Count(pod, ledger_);
  std::map<ObjectKey, std::string> nodes;
  for (const std::string& node : ledger_.TakeChanged()) {
    if (const auto usage = ledger_.UsageOf(node)) nodes[{.name = node}] = bus::Encode(*usage);
  }
  publisher_.Replace(std::move(nodes));
}

void NodeCounter::Update(const ObjectKey& key, const std::optional<std::string>& pod) {
  const MutexLock lock(mutex_);
  if (pod) {
    Count(*pod, ledger_);
  } else {
    ledger_.Erase(key);
  }
  if (ledger_.HasChanges()) wakeup_.Notify();
}

void NodeCounter::Run(const std::stop_token& stop) {
  // Each message lists all of a node's pods, so a burst of changes should make one.
  constexpr absl::Duration kGatherFor = absl::Milliseconds(50);
  while (wakeup_.WaitUntil(Instant::Never(), stop) && os::Sleep(kGatherFor, stop)) {
    const MutexLock lock(mutex_);
    for (const std::string& node : ledger_.TakeChanged()) {
      const std::optional<v1::NodeUsage> usage = ledger_.UsageOf(node);
      publisher_.Update({.name = node}, usage ? std::optional(bus::Encode(*usage)) : std::nullopt);
    }
  }
}

}  // namespace snug::watcher
