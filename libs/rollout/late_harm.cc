#include "libs/rollout/late_harm.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/first_size.h"
#include "libs/rollout/record_entries.h"

namespace snug::rollout {
namespace {

bool HasLoweredLimit(const v1::Container& container, Resource resource) {
  const std::optional<Quantity> limit = LimitInForce(container, resource);
  return limit && limit < planner::TemplateLimit(container, resource);
}

bool HasLoweredCpuRequest(const v1::Container& container) {
  return !IsLeftBySleep(container, Resource::kCpu) &&
         SizeOf(container.resources(), Resource::kCpu).request <
             FirstSize(container, Resource::kCpu).request;
}

bool IsCrashLooping(const v1::Container& container) {
  return container.crashed_unix_seconds() != 0 && !container.has_oom_kill();
}

struct Harm {
  // What to restore.
  Size size;
  const char* what;
};

std::optional<Harm> HarmOfLimit(const ObservedPod& pod, const v1::Container& container,
                                Resource resource, const Observed& observed) {
  if (!HasLoweredLimit(container, resource)) return std::nullopt;
  const Signs signs = SignsOf(pod.signs, container);
  const Size size{.limit = planner::TemplateLimit(container, resource)};
  if (resource == Resource::kCpu && signs.IsThrottled()) return Harm{size, "throttling"};
  if (resource == Resource::kMemory &&
      (planner::WasJustKilled(container, observed.now) || signs.HadOomEvent()))
    return Harm{size, "an OOM kill"};
  if (!pod.IsAlive()) return std::nullopt;
  // A probe that times out, and a heap that is too small, end a container without an OOM kill.
  if (IsCrashLooping(container)) return Harm{size, "a crash loop"};
  const int64_t unready_since =
      std::max(pod.pod->ready_unix_seconds(), pod.pod->started_unix_seconds());
  if (IsUnready(*pod.pod) && !container.has_oom_kill() && pod.pod->ready_unix_seconds() != 0 &&
      planner::Since(unready_since, observed.now) >= FromProto(observed.settings().start_timeout()))
    return Harm{size, "a long loss of readiness"};
  return std::nullopt;
}

// On a busy node, a container gets no more CPU than it requests.
std::optional<Harm> HarmOfCpuRequest(const ObservedPod& pod, const v1::Container& container) {
  if (!pod.IsAlive() || !HasLoweredCpuRequest(container)) return std::nullopt;
  const Size size{.request = FirstSize(container, Resource::kCpu).request};
  if (IsCrashLooping(container)) return Harm{size, "a crash loop"};
  if (SignsOf(pod.signs, container).IsWaitingForCpu()) return Harm{size, "CPU pressure"};
  return std::nullopt;
}

// Returns whether this is the first harm that the container's rollback answers.
bool Undo(const std::optional<Harm>& harm, const v1::Pod& pod, const v1::Container& container,
          Resource resource, const Observed& observed, v1::SizingRecord& record) {
  if (!harm || !Controls(PolicyFor(*observed.inputs.policy, container.name()), resource))
    return false;
  v1::Rollback& rollback = Named(*record.mutable_rollbacks(), container.name());
  if (!IsSmaller(SizeOf(rollback.least(), resource), harm->size) &&
      (rollback.restores_limit() || !harm->size.limit))
    return false;
  const bool is_news = rollback.why().empty();
  RaiseTo(*rollback.mutable_least(), resource, harm->size);
  if (is_news) rollback.set_why(absl::StrCat(harm->what, " in ", pod.meta().name()));
  rollback.set_rolled_back_unix_seconds(observed.Seconds());
  rollback.set_restores_limit(rollback.restores_limit() || harm->size.limit);
  return is_news;
}

}  // namespace

bool UndoLateHarm(const Observed& observed, v1::SizingRecord& record) {
  bool undone = false;
  for (const ObservedPod& pod : observed.pods) {
    for (const v1::Container& container : pod.pod->containers()) {
      if (!container.has_original() || !IsLongLived(container) || planner::HasSleeper(*pod.pod))
        continue;
      for (const Resource resource : kResources)
        undone |= Undo(HarmOfLimit(pod, container, resource, observed), *pod.pod, container,
                       resource, observed, record);
      undone |= Undo(HarmOfCpuRequest(pod, container), *pod.pod, container, Resource::kCpu,
                     observed, record);
    }
  }
  return undone;
}

bool MayBeHarmedByShrink(const v1::Pod& pod) {
  return !pod.ready() && absl::c_any_of(pod.containers(), [&](const v1::Container& container) {
    if (!container.has_original()) return false;
    const bool lowered =
        HasLoweredLimit(container, Resource::kCpu) || HasLoweredLimit(container, Resource::kMemory);
    return IsCrashLooping(container) ? lowered || HasLoweredCpuRequest(container)
                                     : lowered && IsUnready(pod);
  });
}

}  // namespace snug::rollout
