#include "libs/bus/mirrors.h"

#include <algorithm>

#include "libs/base/status.h"

namespace snug::bus {

UntypedMirror& Mirrors::Open(const std::string& kind, Schema schema, OnChange on_change) {
  const bool ignored = ignored_kinds_.contains(kind);
  std::list<UntypedMirror>& list = ignored ? ignored_ : mirrors_;
  auto mirror = std::ranges::find(list, kind, &UntypedMirror::kind);
  if (mirror == list.end())
    mirror = list.emplace(list.end(), bus_, ignored ? unexported_ : registry_,
                          KindSubjects{instance_, kind}, std::move(schema), is_visible_, wakeup_);
  if (on_change) mirror->AddListener(std::move(on_change));
  return *mirror;
}

void Mirrors::SetPartitions(Partitions partitions) {
  // No partition may count as held while its objects go.
  partitions_ &= partitions.to_ullong();
  for (UntypedMirror& mirror : mirrors_) mirror.SetPartitions(partitions);
  partitions_ = partitions.to_ullong();
  wakeup_.Notify();
}

void Mirrors::Run(const std::stop_token& stop) {
  do {
    std::optional<Instant> pinged = Instant::Now();
    if (!bus_.Ping().ok()) pinged.reset();
    for (UntypedMirror& mirror : mirrors_) {
      if (!stop.stop_requested()) mirror.Step(pinged);
    }
  } while (wakeup_.WaitFor(absl::Milliseconds(InSync().ok() ? 1000 : 250), stop));
  for (UntypedMirror& mirror : mirrors_) mirror.Close();
}

absl::Status Mirrors::InSync() const {
  SNUG_RETURN_IF_ERROR(bus_.Health());
  return Check(&UntypedMirror::InSync);
}

absl::Status Mirrors::EverSynced() const { return Check(&UntypedMirror::EverSynced); }

bool Mirrors::Cover(const std::string& ns) const {
  return std::ranges::all_of(mirrors_,
                             [&](const UntypedMirror& mirror) { return mirror.Covers(ns); });
}

absl::Status Mirrors::Check(bool (UntypedMirror::*holds)() const) const {
  for (const UntypedMirror& mirror : mirrors_) {
    if ((mirror.*holds)()) continue;
    SNUG_RETURN_IF_ERROR(bus_.Health());
    return absl::UnavailableError("not in sync with the watcher on " + mirror.kind());
  }
  return absl::OkStatus();
}

}  // namespace snug::bus
