#include "libs/kube/discovery.h"

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>

#include "libs/base/status.h"

namespace snug::kube {
namespace {

// The kind's own entry, as opposed to those of its subresources.
Json EntryOf(const JsonDocument& list, absl::string_view kind) {
  for (const Json resource : list["resources"].Items()) {
    if (resource["kind"].Text() == kind && !absl::StrContains(resource["name"].Text(), '/'))
      return resource;
  }
  return {};
}

}  // namespace

absl::StatusOr<bool> Discovery::HasSubresource(const apis::Kind& kind,
                                               absl::string_view subresource,
                                               const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument list, Resources(kind, stop));
  const std::string name = absl::StrCat(kind.plural, "/", subresource);
  return absl::c_any_of(list["resources"].Items(),
                        [&](Json resource) { return resource["name"].Text() == name; });
}

absl::StatusOr<std::string> Discovery::PluralOf(const std::string& api_version,
                                                const std::string& kind,
                                                const std::stop_token& stop) {
  SNUG_ASSIGN_OR_RETURN(const JsonDocument list,
                        Resources({.api_version = api_version, .name = kind}, stop));
  if (!EntryOf(list, kind)["namespaced"].Bool()) return Invalid(kind, " is not namespaced");
  return EntryOf(list, kind)["name"].String();
}

absl::StatusOr<JsonDocument> Discovery::Resources(const apis::Kind& kind,
                                                  const std::stop_token& stop) {
  constexpr absl::Duration kKeepFor = absl::Seconds(30);
  // Any number of objects may name a kind that is missing, and it may come at any moment.
  constexpr absl::Duration kKeepLackFor = absl::Seconds(1);
  const std::string path = kind.GroupPath();
  MutexLock lock(mutex_);
  Group group = groups_[path];
  lock.Unlock();

  const bool serves = group.list.ok() && EntryOf(*group.list, kind.name);
  if (Instant::Now() - group.fetched >= (serves ? kKeepFor : kKeepLackFor)) {
    // Without the lock, as one group's server may hang.
    group.list = Annotate(client_.Fetch({.path = path, .stop = stop}), "discovery");
    group.fetched = Instant::Now();
    lock.Lock();
    std::erase_if(
        groups_, [&](const auto& each) { return group.fetched - each.second.fetched >= kKeepFor; });
    if (!stop.stop_requested()) groups_[path] = group;
    lock.Unlock();
  }
  if (group.list.ok() && !EntryOf(*group.list, kind.name))
    return absl::NotFoundError(absl::StrCat("the cluster does not serve ", kind.name));
  return std::move(group.list);
}

}  // namespace snug::kube
