#include "libs/planner/gates/owner_conduct.h"

#include <absl/strings/str_cat.h>

#include "libs/base/hash.h"
#include "libs/resources/update_mode.h"
#include "libs/workloads/custom_owners.h"

namespace snug::planner {

Verdict UndoneByOwner(const PlanContext& context, const Draft& /*draft*/) {
  const v1::OwnerConduct& conduct = context.inputs.Record().owner();
  if (!IsOn(context.policy())) return kGo;
  if (const absl::Time until = LeftAloneUntil(conduct, context.settings()); context.now < until) {
    return HoldBack(
        Scope::kPolicy, Reason::kUndoneByOwner,
        absl::StrCat(conduct.why(), ", so Snug leaves its pods alone ",
                     until == absl::InfiniteFuture() ? "" : "for a week, or ",
                     "until SizingRecord ", context.inputs.Record().meta().name(), " is deleted"),
        until);
  }
  // Another resize would hide that from the record.
  if (WasReverted(context.pod, conduct.watched()))
    return HoldBack(Scope::kPolicy, Reason::kOnTrial, "somebody has just changed the pod's size");
  return kGo;
}

Verdict AwaitOwner(const PlanContext& context, const Draft& /*draft*/) {
  const v1::OwnerConduct& conduct = context.inputs.Record().owner();
  const v1::WatchedPod& watched = conduct.watched();
  // New pods may come in a crowd, each of which the owner would replace.
  const bool awaits_new =
      !context.running() && watched.at_creation() && conduct.kept_new_unix_seconds() == 0;
  if (!workloads::IsCustom(context.pod.meta().controller()) || context.inputs.ignore_waits ||
      conduct.tolerated_unix_seconds() != 0 || watched.pod_uid() == context.pod.meta().uid() ||
      (!awaits_new && IsWatchFree(conduct, context.settings(), context.now)))
    return kGo;
  const absl::Time until = watched.gone_unix_seconds() != 0
                               ? absl::FromUnixSeconds(watched.gone_unix_seconds()) +
                                     FromProto(context.settings().start_timeout())
                               : absl::FromUnixSeconds(std::max(watched.since_unix_seconds(),
                                                                watched.sized_unix_seconds())) +
                                     FromProto(context.settings().canary_window());
  // A pod whose resize is refused may have to be evicted, for a new pod that gets the size.
  constexpr absl::Duration kLongestResize = absl::Seconds(10);
  const bool refused = watched.sized_unix_seconds() == 0 && watched.gone_unix_seconds() == 0 &&
                       Since(watched.since_unix_seconds(), context.now) >= kLongestResize;
  if (context.now >= until || (refused && !context.running())) return kGo;
  // Even a rescue waits, as the owner may answer it by replacing every pod at once.
  return HoldBack(Scope::kPolicy, Reason::kOnTrial,
                  watched.pod_name() + " shows first whether its owner lets a resize stand", until);
}

// An operator may have been upgraded in a week. A second try costs a pod too, so there is no third.
absl::Time LeftAloneUntil(const v1::OwnerConduct& conduct, const v1::Settings& settings) {
  if (conduct.verdicts() == 0) return absl::InfinitePast();
  if (conduct.verdicts() > 1) return absl::InfiniteFuture();
  return absl::FromUnixSeconds(conduct.judged_unix_seconds()) +
         7 * FromProto(settings.retry_delay());
}

bool IsWatchFree(const v1::OwnerConduct& conduct, const v1::Settings& settings, absl::Time now) {
  const v1::WatchedPod& watched = conduct.watched();
  if (!conduct.has_watched()) return true;
  if (watched.gone_unix_seconds() != 0) return false;
  // A resize in place shows more, unless the owner is already in doubt.
  if (watched.at_creation() && (conduct.undid_unix_seconds() == 0 ||
                                conduct.kept_new_unix_seconds() > watched.sized_unix_seconds()))
    return true;
  // Its resize may have been refused.
  if (watched.sized_unix_seconds() == 0)
    return Since(watched.since_unix_seconds(), now) >= FromProto(settings.canary_window());
  // The record must first have taken in that it stood.
  return conduct.tolerated_unix_seconds() > watched.sized_unix_seconds();
}

// Each change to a pod's spec adds one to its generation.
bool WasReverted(const v1::Pod& pod, const v1::WatchedPod& watched) {
  return !watched.pod_uid().empty() && watched.pod_uid() == pod.meta().uid() &&
         pod.meta().generation() > watched.generation() && HashOfSizes(pod) != watched.size();
}

uint64_t HashOfSizes(const v1::Pod& pod) {
  std::string text;
  const auto add = [&](const v1::Requirements& sizes) {
    for (const Resource resource : kResources) {
      const Size size = SizeOf(sizes, resource);
      for (const std::optional<Quantity>& amount : {size.request, size.limit})
        absl::StrAppend(&text, ToAmount(resource, amount.value_or(Quantity())), " ");
    }
  };
  add(pod.pod_resources());
  for (const v1::Container& container : pod.containers()) add(container.resources());
  return StableHash(text);
}

}  // namespace snug::planner
