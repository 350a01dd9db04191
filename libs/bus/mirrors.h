#pragma once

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
          std::set<std::string> ignored_kinds)
      : bus_(bus),
        registry_(registry),
        instance_(std::move(instance)),
        ignored_kinds_(std::move(ignored_kinds)) {}

  // Only before Run. `on_change` is called only while Run or SetPartitions runs.
  template <typename T>
  Mirror<T> Add(const std::string& kind, OnChange on_change) {
    std::list<UntypedMirror>& list = ignored_kinds_.contains(kind) ? ignored_ : mirrors_;
    return Mirror<T>(list.emplace_back(bus_, &list == &ignored_ ? unexported_ : registry_,
                                       KindSubjects{instance_, kind}, T::default_instance(),
                                       std::move(on_change), wakeup_));
  }

  void SetPartitions(Partitions partitions);
  void Run(const std::stop_token& stop);

  // OK if every kind matches a fresh view of the watcher's; otherwise names one that does not.
  absl::Status InSync() const;
  // OK once every kind has had a complete copy, however old that is now.
  absl::Status EverSynced() const;

 private:
  absl::Status Check(bool (UntypedMirror::*holds)() const) const;

  Connection& bus_;
  Registry& registry_;
  const std::string instance_;
  const std::set<std::string> ignored_kinds_;
  Registry unexported_;
  os::Wakeup wakeup_;
  std::list<UntypedMirror> ignored_;
  std::list<UntypedMirror> mirrors_;
};

}  // namespace snug::bus
