#include "services/watcher/recent_kills.h"

#include <algorithm>
#include <functional>
#include <tuple>

#include "libs/resources/out_of_range.h"

namespace snug::watcher {
namespace {

size_t BytesOf(const RecentKills::Kill& kill) {
  constexpr size_t kInIndexes = 512;
  return kill.message.size() + kInIndexes;
}

// Zero if there is none.
int64_t KilledUnixSeconds(const v1::Pod& pod, const v1::Container& container) {
  return container.evicted_at_bytes() > 0 ? pod.evicted_unix_seconds()
                                          : container.oom_kill().killed_unix_seconds();
}

bool IsNewSince(const std::optional<v1::Pod>& earlier, const v1::Pod& pod, int container) {
  // A pod's containers never change their order.
  return earlier && earlier->meta().uid() == pod.meta().uid() &&
         container < earlier->containers_size() &&
         KilledUnixSeconds(*earlier, earlier->containers(container)) !=
             KilledUnixSeconds(pod, pod.containers(container));
}

}  // namespace

std::vector<KilledContainer> LatestKillsOf(const v1::Pod& pod, EarlierCopy earlier, absl::Time now,
                                           absl::Duration max_age) {
  std::vector<KilledContainer> kills;
  if (HasTooManyContainers(pod)) return kills;
  std::vector<int> dated_too_early;
  for (int i = 0; i < pod.containers_size(); ++i) {
    const int64_t seconds = KilledUnixSeconds(pod, pod.containers(i));
    if (seconds == 0) continue;
    if (const absl::Time at = absl::FromUnixSeconds(seconds); at >= now - max_age) {
      kills.push_back({.container = &pod.containers(i), .at = at});
    } else {
      dated_too_early.push_back(i);
    }
  }
  const std::optional<v1::Pod> before = dated_too_early.empty() ? std::nullopt : earlier();
  for (const int i : dated_too_early) {
    if (IsNewSince(before, pod, i)) kills.push_back({.container = &pod.containers(i), .at = now});
  }
  std::ranges::sort(kills, std::greater(), [](const KilledContainer& kill) {
    return std::tie(kill.at, kill.container->name());
  });
  kills.resize(std::min(kills.size(), kMostKillsOfAPod));
  return kills;
}

bool RecentKills::Has(const std::string& ns, const std::string& container_id, absl::Time at) const {
  const auto in = namespaces_.find(ns);
  if (in == namespaces_.end()) return false;
  const auto kill = in->second.by_container.find(container_id);
  return kill != in->second.by_container.end() && kill->second.at == at;
}

void RecentKills::Add(Kill kill) {
  Namespace& into = namespaces_[kill.ns];
  const std::string container_id = kill.container_id;
  Erase(into, container_id);
  into.bytes += BytesOf(kill);
  bytes_ += BytesOf(kill);
  into.unsent.emplace(kill.at, container_id);
  into.by_container.emplace(container_id, std::move(kill));

  while (bytes_ > most_bytes_) {
    Namespace& largest = std::ranges::max_element(namespaces_, {}, [](const auto& entry) {
                           return entry.second.bytes;
                         })->second;
    Erase(largest, (largest.sent.empty() ? largest.unsent : largest.sent).begin()->second);
  }
}

void RecentKills::ForgetBefore(absl::Time oldest) {
  for (auto& [name, each] : namespaces_) {
    for (const Order* order : {&each.sent, &each.unsent}) {
      while (!order->empty() && order->begin()->first < oldest) Erase(each, order->begin()->second);
    }
  }
  std::erase_if(namespaces_, [](const auto& entry) { return entry.second.by_container.empty(); });
}

std::optional<RecentKills::Kill> RecentKills::NextUnsent() {
  auto turn = namespaces_.upper_bound(last_turn_);
  for (size_t tried = 0; tried < namespaces_.size(); ++tried, ++turn) {
    if (turn == namespaces_.end()) turn = namespaces_.begin();
    const Namespace& each = turn->second;
    if (each.unsent.empty()) continue;
    last_turn_ = turn->first;
    return each.by_container.at(each.unsent.begin()->second);
  }
  return std::nullopt;
}

void RecentKills::MarkSent(const Kill& kill) {
  // It may have been replaced or pushed out while it was on its way.
  if (const auto in = namespaces_.find(kill.ns); in != namespaces_.end())
    in->second.sent.insert(in->second.unsent.extract({kill.at, kill.container_id}));
}

void RecentKills::MarkAllUnsent() {
  for (auto& [name, each] : namespaces_) each.unsent.merge(each.sent);
}

void RecentKills::Erase(Namespace& from, const std::string& container_id) {
  const auto node = from.by_container.extract(container_id);
  if (node.empty()) return;
  const Kill& kill = node.mapped();
  from.sent.erase({kill.at, kill.container_id});
  from.unsent.erase({kill.at, kill.container_id});
  from.bytes -= BytesOf(kill);
  bytes_ -= BytesOf(kill);
}

}  // namespace snug::watcher
