#include "services/watcher/custom_workloads.h"

#include <algorithm>
#include <utility>

#include "libs/bus/messages.h"
#include "libs/workloads/custom_owners.h"
#include "libs/workloads/stored_names.h"

namespace snug::watcher {
namespace {

using workloads::CustomReference;

constexpr absl::Duration kVpaInterval = absl::Seconds(30);
constexpr absl::Duration kOwnerInterval = absl::Minutes(1);
// A selector hardly ever changes.
constexpr absl::Duration kHpaInterval = absl::Minutes(2);
// However much --time-scale shortens those.
constexpr absl::Duration kShortestInterval = absl::Seconds(2);
// A namespace's objects are read no more often than this in all.
constexpr absl::Duration kSpacing = absl::Milliseconds(200);
// A workload is often applied a moment after its autoscaler. Each further failure doubles this.
constexpr absl::Duration kRetry = absl::Seconds(5);
constexpr int kMostDoublings = 5;
// A reference costs nothing to make, so those that lead nowhere are spaced wider.
constexpr absl::Duration kFailureSpacing = absl::Seconds(1);
// A link in the middle of a chain stays known for this long, so that it leads the pod that replaces
// its last one to the top.
constexpr absl::Duration kLinger = absl::Minutes(10);

std::optional<CustomReference> OwnerOf(const CustomWorkloads::Read& read) {
  return read.workload ? workloads::CustomControllerOf(read.workload->meta()) : std::nullopt;
}

std::string Published(const CustomWorkloads::Read& read,
                      const std::vector<v1::ObjectRef>& possible_owners) {
  if (!read.workload) return "";
  v1::Workload workload = *read.workload;
  workload.mutable_meta()->clear_resource_version();
  // Or each step that an HPA takes would have the whole namespace planned again.
  if (!read.of_vpa) workload.clear_replicas();
  if (workload.forbidden() && read.is_owner)
    workload.mutable_possible_owners()->Add(possible_owners.begin(), possible_owners.end());
  return bus::Encode(workload);
}

}  // namespace

std::vector<ObjectKey> CustomWorkloads::Follow(const Named& named, Instant now) {
  Pass pass{.now = now};
  const auto add_all = [&](const std::vector<CustomReference>& targets, bool Read::* role) {
    std::vector<Read*> added;
    for (const CustomReference& target : targets) {
      added.push_back(Add(target, !has_followed_, pass));
      if (role != nullptr) pass.reads.at(target.Key()).*role = true;
    }
    return added;
  };
  AddOwnersOf(add_all(named.owners, &Read::is_owner), pass);
  AddOwnersOf(add_all(named.by_vpas, &Read::of_vpa), pass);
  add_all(named.by_hpas, nullptr);
  for (auto& [key, read] : reads_) {
    if (!read.is_owner || !OwnerOf(read) || now - read.named_at >= kLinger) continue;
    read.of_vpa = false;
    pass.reads[key] = std::move(read);
  }

  reads_ = std::move(pass.reads);
  has_followed_ = true;
  has_listed_ = has_listed_ || std::ranges::all_of(reads_, [](const auto& each) {
                  return each.second.tried || !each.second.awaited;
                });
  counts_.clear();
  for (const auto& [key, read] : reads_) ++counts_[key.ns];
  return std::move(pass.due);
}

CustomWorkloads::Read* CustomWorkloads::Add(const CustomReference& target, bool awaited,
                                            Pass& pass) {
  const auto [at, is_first] = pass.reads.try_emplace(target.Key());
  if (!is_first) return nullptr;
  Read& read = at->second;
  const auto known = reads_.extract(at->first);
  if (known) read = std::move(known.mapped());
  if (!known || read.target.api_version != target.api_version ||
      (!target.uid.empty() && read.target.uid != target.uid))
    pass.due.push_back(at->first);
  read.target = target;
  read.is_owner = read.of_vpa = false;
  read.awaited = read.awaited || (awaited && !known);
  read.named_at = pass.now;
  return &read;
}

// Level by level, so that a link counts at its least depth.
void CustomWorkloads::AddOwnersOf(std::vector<Read*> level, Pass& pass) {
  for (int depth = 1; depth <= workloads::kMostCustomOwners && !level.empty(); ++depth) {
    for (const Read* owned : std::exchange(level, {})) {
      const std::optional<CustomReference> owner =
          owned == nullptr ? std::nullopt : OwnerOf(*owned);
      if (!owner) continue;
      level.push_back(Add(*owner, owned->awaited && !has_listed_, pass));
      pass.reads.at(owner->Key()).is_owner = true;
    }
  }
}

const CustomWorkloads::Read* CustomWorkloads::Find(const ObjectKey& key) const {
  const auto found = reads_.find(key);
  return found == reads_.end() ? nullptr : &found->second;
}

CustomWorkloads::Noted CustomWorkloads::Note(const ObjectKey& key,
                                             absl::StatusOr<v1::Workload> result) {
  Read& read = reads_.at(key);
  const absl::Status status = result.status();
  const std::string before = Published(read, {});
  if (workloads::IsAnswer(status))
    read.workload = status.ok() ? *std::move(result) : workloads::Missing(read.target, status);
  const bool is_first = !std::exchange(read.tried, true);
  Noted noted{.changed = is_first || Published(read, {}) != before, .again = IntervalOf(read)};
  read.failures = status.ok() ? 0 : std::min(read.failures, kMostDoublings) + 1;
  if (status.ok()) return noted;
  noted.again = std::max(std::min(noted.again, kRetry * (1 << (read.failures - 1))),
                         kSpacing * counts_.at(key.ns));
  // A target that has never been read is no victim of a passing outage.
  if (workloads::IsAnswer(status) || (!read.workload && read.failures > kMostDoublings)) {
    const int64_t failing =
        std::count_if(reads_.lower_bound({.ns = key.ns}), reads_.lower_bound({.ns = key.ns + '\0'}),
                      [](const auto& each) { return each.second.failures > 0; });
    noted.again = std::max(noted.again, kFailureSpacing * failing);
  }
  return noted;
}

std::optional<std::map<ObjectKey, std::string>> CustomWorkloads::List() const {
  if (!has_listed_) return std::nullopt;
  std::map<ObjectKey, std::string> list;
  std::map<std::string, std::vector<v1::ObjectRef>> possible;
  for (const auto& [key, read] : reads_) {
    if (!read.workload) continue;
    if (!possible.contains(key.ns)) possible[key.ns] = PossibleOwnersIn(key.ns);
    const std::string& encoded = list[key] = Published(read, possible[key.ns]);
    if (read.of_vpa)
      list.try_emplace({.ns = key.ns, .name = workloads::UngroupedScaleName(read.target.ref)},
                       encoded);
  }
  return list;
}

absl::Duration CustomWorkloads::IntervalOf(const Read& read) const {
  absl::Duration interval = read.is_owner ? kOwnerInterval : kHpaInterval;
  if (read.of_vpa) interval = kVpaInterval;
  return std::max(
      {interval / time_scale_, kShortestInterval, kSpacing * counts_.at(read.target.ns)});
}

std::vector<v1::ObjectRef> CustomWorkloads::PossibleOwnersIn(const std::string& ns) const {
  std::vector<v1::ObjectRef> possible;
  for (auto at = reads_.lower_bound({.ns = ns}); at != reads_.end() && at->first.ns == ns; ++at) {
    const Read& read = at->second;
    if (read.of_vpa && !read.is_owner && read.workload)
      workloads::AddIfPossibleOwner(*read.workload, possible);
  }
  return possible;
}

}  // namespace snug::watcher
