#include "libs/kube/discovery.h"

#include "libs/base/status.h"

namespace snug::kube {

absl::StatusOr<bool> Discovery::HasSubresource(const apis::Kind& kind,
                                               absl::string_view subresource,
                                               const std::stop_token& stop) {
  constexpr absl::Duration kKeepFor = absl::Seconds(10);
  const std::scoped_lock lock(mutex_);
  Group& group = groups_[kind.GroupPath()];
  if (Instant::Now() >= group.good_until || !group.resources.contains(std::string(kind.plural))) {
    SNUG_ASSIGN_OR_RETURN(
        const JsonDocument list,
        Annotate(client_.Fetch({.path = kind.GroupPath(), .stop = stop}), "discovery"));
    group = {.good_until = Instant::Now() + kKeepFor};
    for (const Json resource : list["resources"].Items())
      group.resources.insert(resource["name"].String());
  }
  if (!group.resources.contains(std::string(kind.plural))) {
    return absl::NotFoundError(absl::StrCat("discovery does not list ", kind.plural));
  }
  return group.resources.contains(absl::StrCat(kind.plural, "/", subresource));
}

}  // namespace snug::kube
