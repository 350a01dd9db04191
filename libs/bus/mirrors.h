#pragma once

#include <atomic>
#include <list>
#include <set>
#include <stop_token>
#include <string>

#include "libs/bus/mirror.h"

namespace snug::bus {

// All the kinds that one service reads. It holds no partition until it is given some.
class Mirrors {
 public:
  // `ignored_kinds` stay empty, and do not count toward being in sync.
  Mirrors(Connection& bus, Registry& registry, std::string instance,
          std::set<std::string> ignored_kinds, Visibility is_visible)
      : bus_(bus),
        registry_(registry),
        instance_(std::move(instance)),
        ignored_kinds_(std::move(ignored_kinds)),
        is_visible_(std::move(is_visible)) {}

  // Only before Run. Asking for a kind again gives the same mirror. Either listener may be null,
  // and is called only while Run or SetPartitions runs. The second gets links in place of names.
  template <typename T>
  Mirror<T> Add(const std::string& kind, OnChange on_change = nullptr,
                OnChange on_link_change = nullptr) {
    UntypedMirror& mirror = Open(kind, SchemaOf<T>(), std::move(on_change));
    if (on_link_change) mirror.AddLinkListener(std::move(on_link_change));
    return Mirror<T>(mirror);
  }

  // The same, for a kind that every replica needs whole.
  template <typename T>
  Mirror<T> AddWhole(const std::string& kind, OnChange on_change = nullptr) {
    UntypedMirror& mirror = Open(kind, SchemaOf<T>(), std::move(on_change));
    mirror.CoverCluster();
    return Mirror<T>(mirror);
  }

  void SetPartitions(Partitions partitions);
  Partitions partitions() const { return partitions_.load(); }
  bool Hold(const std::string& ns) const { return partitions().test(PartitionOf(ns)); }
  void Run(const std::stop_token& stop);

  // OK if every kind matches a fresh view of the watcher's; otherwise names one that does not.
  absl::Status InSync() const;
  // OK once every kind has had a complete copy, however old that is now.
  absl::Status EverSynced() const;
  // The same for one namespace, since its partition was last given to this replica.
  bool Cover(const std::string& ns) const;

 private:
  template <typename T>
  static Schema SchemaOf() {
    return {.prototype = &T::default_instance(), .link_path = LinkPathOf<T>()};
  }

  UntypedMirror& Open(const std::string& kind, Schema schema, OnChange on_change);
  absl::Status Check(bool (UntypedMirror::*holds)() const) const;

  Connection& bus_;
  Registry& registry_;
  const std::string instance_;
  const std::set<std::string> ignored_kinds_;
  const Visibility is_visible_;
  Registry unexported_;
  os::Wakeup wakeup_;
  std::list<UntypedMirror> ignored_;
  std::list<UntypedMirror> mirrors_;
  std::atomic<uint64_t> partitions_ = 0;
};

}  // namespace snug::bus
