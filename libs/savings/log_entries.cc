#include "libs/savings/log_entries.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <set>
#include <span>

#include <absl/algorithm/container.h>

#include "libs/planner/actions/resize.h"
#include "libs/planner/reason.h"
#include "libs/savings/in_force.h"

namespace snug::savings {
namespace {

using apis::LoggedChange;
using apis::LoggedSizes;
using apis::SizeSums;
using planner::Reason;

constexpr size_t kMostNamedPods = 3;
constexpr std::array kFigures{&SizeSums::requests, &SizeSums::limits, &SizeSums::templates};

bool IsLike(const LoggedChange& earlier, const LoggedChange& change, bool is_last) {
  // The other pods follow a canary within this time.
  constexpr absl::Duration kTogether = absl::Minutes(15);
  // New pods come all day, and so may a refusal. They would crowd out all else.
  return earlier.reason == change.reason && earlier.message == change.message &&
         earlier.result == change.result && (is_last || change.at - earlier.at <= kTogether);
}

void NoteUndoing(const LoggedChange& undo, std::vector<LoggedChange>& changes) {
  if (undo.reason != NameOf(Reason::kUndone) && undo.reason != NameOf(Reason::kTakenBack)) return;
  const auto undone =
      std::ranges::find_if(std::views::reverse(changes), [&](const LoggedChange& each) {
        return each.reason != undo.reason &&
               absl::c_find_first_of(each.pods, undo.pods) != each.pods.end();
      });
  if (undone != changes.rend()) undone->result = undo.reason;
}

std::string ResultFor(const std::string& name, const LoggedChange& change,
                      std::span<const LoggedChange> later, FindPod find) {
  const auto replaces = [&](const LoggedChange& each) {
    return each.reason != NameOf(Reason::kResizeRefused) && each.reason != kSizedAtCreation &&
           absl::c_linear_search(each.pods, name);
  };
  if (absl::c_any_of(later, replaces)) return "Superseded";
  const std::shared_ptr<const v1::Pod> pod = find(name);
  // A StatefulSet gives a new pod the old name.
  if (!pod || absl::FromUnixSeconds(pod->meta().created_unix_seconds()) > change.at)
    return "PodGone";
  return ResultOfResize(*pod).value_or(change.result);
}

// Of the entries that have an end, the two neighbours that last the shortest.
void MergeBriefest(std::vector<LoggedSizes>& sizes) {
  // Charts show only the last eight days.
  const absl::Time charted = sizes.back().since - absl::Hours(8 * 24);
  const auto cost = [&](size_t at) {
    return (sizes[at + 2].since - sizes[at].since) / (sizes[at + 2].since < charted ? 8 : 1);
  };
  size_t first = 0;
  for (size_t at = 1; at + 2 < sizes.size(); ++at) {
    if (cost(at) < cost(first)) first = at;
  }
  const absl::Duration both = sizes[first + 2].since - sizes[first].since;
  const double share = absl::FDivDuration(sizes[first + 2].since - sizes[first + 1].since,
                                          std::max(both, absl::Seconds(1)));
  SizeSums& mean = sizes[first].sums;
  const SizeSums& second = sizes[first + 1].sums;
  mean.pods = std::lerp(mean.pods, second.pods, share);
  for (const auto figure : kFigures) {
    for (const Resource resource : kResources)
      Of(mean.*figure, resource) =
          std::lerp(Of(mean.*figure, resource), Of(second.*figure, resource), share);
  }
  sizes.erase(sizes.begin() + static_cast<std::ptrdiff_t>(first) + 1);
}

}  // namespace

void AddChange(LoggedChange change, apis::SizingLog& log) {
  std::vector<LoggedChange>& changes = log.changes;
  NoteUndoing(change, changes);
  const auto like = std::ranges::find_if(
      std::views::reverse(changes),
      [&](const LoggedChange& each) { return IsLike(each, change, &each == &changes.back()); });
  if (like == changes.rend()) {
    changes.push_back(std::move(change));
    if (changes.size() > kMostLoggedChanges)
      changes.erase(changes.begin(), changes.end() - kMostLoggedChanges);
    return;
  }
  like->at = std::max(like->at, change.at);
  like->count += change.count;
  for (std::string& pod : change.pods) {
    if (like->pods.size() < kMostNamedPods && !absl::c_linear_search(like->pods, pod))
      like->pods.push_back(std::move(pod));
  }
}

std::optional<std::string> ResultOfResize(const v1::Pod& pod) {
  if (pod.resize_infeasible()) return "Infeasible";
  if (pod.resize_deferred_unix_seconds() != 0) return "Deferred";
  if (planner::IsResizing(pod) || Resizes(InForce(pod), pod)) return std::nullopt;
  return "InForce";
}

bool HasUnnamedPods(const LoggedChange& change) {
  return change.pods.size() == kMostNamedPods && change.count > std::ssize(change.pods);
}

bool IsOpen(const LoggedChange& change) {
  return change.result == "Deferred" || change.result == "Requested";
}

bool FollowUp(std::vector<LoggedChange>& changes, FindPod find,
              absl::FunctionRef<bool()> any_waits) {
  // Where the pods of one change differ, the first of these stands for all.
  constexpr std::array kResults{"Deferred", "Requested",  "Infeasible",
                                "InForce",  "Superseded", "PodGone"};
  bool has_changed = false;
  for (auto change = changes.begin(); change != changes.end(); ++change) {
    if (!IsOpen(*change)) continue;
    std::set<std::string> results;
    for (const std::string& name : change->pods)
      results.insert(ResultFor(name, *change, {std::next(change), changes.end()}, find));
    const auto* const result =
        absl::c_find_if(kResults, [&](const char* each) { return results.contains(each); });
    if (result == kResults.end() || *result == change->result) continue;
    const absl::string_view next = *result;
    if ((next == "InForce" || next == "PodGone") && HasUnnamedPods(*change) && any_waits())
      continue;
    change->result = *result;
    has_changed = true;
  }
  return has_changed;
}

bool AreAlike(const SizeSums& a, const SizeSums& b) {
  constexpr double kHalfAMilli = 0.0005;
  return std::abs(a.pods - b.pods) < kHalfAMilli &&
         absl::c_all_of(
             kFigures,
             [&](auto figure) {
               return std::abs((a.*figure).cores - (b.*figure).cores) < kHalfAMilli &&
                      std::abs((a.*figure).bytes - (b.*figure).bytes) < 1;
             });
}

void AddSizes(const LoggedSizes& sizes, apis::SizingLog& log) {
  std::vector<LoggedSizes>& all = log.sizes;
  // A write may be repeated, and the clock of another replica may be behind.
  while (!all.empty() && all.back().since >= sizes.since) all.pop_back();
  if (all.empty() || !AreAlike(all.back().sums, sizes.sums)) all.push_back(sizes);
  const auto kept = absl::c_find_if(
      all, [&](const LoggedSizes& each) { return each.since > sizes.since - kSavingsPeriod; });
  if (kept != all.begin()) all.erase(all.begin(), std::prev(kept));
  while (all.size() > kMostLoggedSizes) MergeBriefest(all);
}

apis::CpuAndMemory SavedHours(const apis::SizingLog& log, absl::Time end, absl::Time now) {
  apis::CpuAndMemory saved;
  for (size_t at = 0; at < log.sizes.size(); ++at) {
    const LoggedSizes& sizes = log.sizes[at];
    const absl::Time from = std::max(sizes.since, now - kSavingsPeriod);
    const absl::Time until =
        std::min(at + 1 < log.sizes.size() ? log.sizes[at + 1].since : end, now);
    if (until <= from) continue;
    for (const Resource resource : kResources) {
      Of(saved, resource) +=
          absl::ToDoubleHours(until - from) *
          (Of(sizes.sums.templates, resource) - Of(sizes.sums.requests, resource));
    }
  }
  return saved;
}

}  // namespace snug::savings
