// How a Learner deals with a saved history that has been replaced or lost behind its back.

#include <algorithm>

#include "libs/base/status.h"
#include "libs/resources/containers.h"
#include "services/recommender/history/learner.h"

namespace snug::recommender {

using forecast::ContainerHistory;

absl::StatusOr<forecast::WorkloadHistory> Learner::Open(const v1::SavedHistory& state) const {
  forecast::WorkloadHistory opened;
  for (const v1::SavedContainer& saved : state.containers()) {
    SNUG_ASSIGN_OR_RETURN(ContainerHistory container,
                          Annotate(ContainerHistory::Restore(saved, SettingsOf(saved.name())),
                                   "container " + saved.name()));
    opened.emplace(saved.name(), std::move(container));
  }
  return opened;
}

absl::Status Learner::TakeIn(const v1::SavedHistory& state, absl::Time now) {
  SNUG_ASSIGN_OR_RETURN(forecast::WorkloadHistory other, Open(state));
  for (auto& [name, container] : other) {
    if (now >= container.ExpiresAt()) continue;
    // Afterwards, mending it would take the live samples too.
    if (!container.memory_is_need() && templates_.contains(name))
      container.KeepOnlyNeed(TemplateLimit(name), now);
    ContainerHistory& own = HistoryOf(name);
    const int64_t hours = own.hours_sampled();
    own.Unite(std::move(container), now);
    if (own.hours_sampled() != hours) NoteUnsaved();
  }
  ++revision_;
  return absl::OkStatus();
}

// Only what a merge cannot lower counts, so two writers of one object come to rest.
void Learner::CompareWith(const v1::UsageSummary& stored, absl::Time now) {
  const v1::UsageSummary own = Summary(now);
  const auto is_lacking = [&](const v1::ContainerSummary& known) {
    const v1::ContainerSummary* saved = FindNamed(stored.containers(), known.name());
    return saved == nullptr || saved->hours_sampled() < known.hours_sampled() ||
           saved->last_kill_unix_seconds() < known.last_kill_unix_seconds() ||
           FromProto(saved->memory_limit_floor()) < FromProto(known.memory_limit_floor());
  };
  if (std::ranges::any_of(own.containers(), is_lacking)) NoteUnsaved();
}

void Learner::NoteUnsaved() {
  saved_gist_.reset();
  ++revision_;
}

void Learner::NoteSavedPeaks(const v1::UsageSummary& summary) {
  saved_peaks_.clear();
  for (const v1::ContainerSummary& container : summary.containers()) {
    if (const std::optional<Quantity> peak = Find(container.peak(), "memory"))
      saved_peaks_[container.name()] = peak->Units();
  }
}

apis::MemoryPeaks Learner::PeaksToNote(const v1::SizingPolicy& policy, absl::Time now) const {
  if (flags_.model != forecast::Model::kSnug) return {};
  const apis::MemoryPeaks noted = apis::PeaksNotedIn(policy);
  apis::MemoryPeaks peaks = noted;
  if (!IsLoaded()) return peaks;
  for (const auto& [name, container] : history_) {
    // A younger history has let no peak age out, so a higher one is from a history that was lost.
    // A restored backup lacks the latest hours, and is as young as its object.
    if (now - std::max(container.first_sample(), loaded_at_) >= flags_.hour * forecast::kHoursKept)
      peaks.erase(name);
    const auto saved = saved_peaks_.find(name);
    if (saved == saved_peaks_.end() || !container.memory_is_need()) continue;
    // Thin advice lowers no limit, and has a new peak every few minutes.
    if (noted.contains(name) || !container.IsThin() ||
        apis::LimitFloorAbove(saved->second) > TemplateLimit(name))
      peaks[name] = std::max(peaks[name], saved->second);
  }
  // No limit rests on the others.
  std::erase_if(peaks, [&](const auto& entry) {
    const auto& [name, bytes] = entry;
    if (templates_.empty()) return !noted.contains(name);
    const int64_t limit = TemplateLimit(name);
    return limit == 0 ||
           (!templates_.at(name).keeps_ratio && apis::LimitFloorAbove(bytes) <= limit);
  });
  return peaks;
}

}  // namespace snug::recommender
