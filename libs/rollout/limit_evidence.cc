#include "libs/rollout/limit_evidence.h"

#include <algorithm>

#include "absl/algorithm/container.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/resources/containers.h"

namespace snug::rollout {
namespace {

std::optional<LimitEvidence> Throttling(const ObservedPod& observed_pod,
                                        const v1::Container& container, const Quantity& limit,
                                        absl::Time now) {
  // A pod that is unready for longer has some other reason.
  constexpr absl::Duration kLongestStartUp = absl::Minutes(10);
  const v1::Pod& pod = *observed_pod.pod;
  const Signs signs = SignsOf(observed_pod.signs, container);
  // Many programs take all that they get while they start. A boost is the answer to that.
  const bool starting =
      container.boosted() ||
      (!pod.ready() && planner::Since(container.running_unix_seconds(), now) < kLongestStartUp);
  if (!observed_pod.IsAlive() || starting || !signs.NeedsHigherLimit() || signs.cpu_limit != limit)
    return std::nullopt;
  return LimitEvidence{.pod = pod,
                       .limit = limit,
                       .unix_seconds = absl::ToUnixSeconds(now),
                       .use_was_near = signs.SitsAtLimit(),
                       .had_it_from_start = true};
}

bool WasNear(const Quantity& limit, const Signs& signs, const v1::Container& container,
             const Observed& observed) {
  if (signs.memory_bytes) return IsNear(*signs.memory_bytes, limit);
  const planner::PlanInputs& inputs = observed.inputs;
  if (const auto past = planner::PastMemoryOf(container, inputs, observed.now); past && past->peak)
    return IsNear(past->peak->Units(), limit);
  // Somebody else has measured it.
  const v1::ContainerAdvice* advice = FindNamed(inputs.policy->status().advice(), container.name());
  return advice == nullptr || !advice->target().contains("memory") ||
         IsNear(FromProto(advice->target().at("memory")).Units(), limit);
}

// By now the live pod may show a limit that was raised since.
bool HasCopyFromKill(const ObservedPod& pod, const v1::Container& container,
                     const Observed& observed) {
  return !pod.at_kill && absl::c_any_of(observed.pods, [&](const ObservedPod& other) {
    if (!other.at_kill || other.pod->meta().uid() != pod.pod->meta().uid()) return false;
    const v1::Container* same = FindNamed(other.pod->containers(), container.name());
    return same != nullptr &&
           same->oom_kill().killed_unix_seconds() == container.oom_kill().killed_unix_seconds();
  });
}

}  // namespace

std::optional<LimitEvidence> EvidenceAgainstLimit(const ObservedPod& pod,
                                                  const v1::Container& container, Resource resource,
                                                  const Observed& observed) {
  const std::optional<Quantity> limit = LimitInForce(container, resource);
  if (!limit) return std::nullopt;
  if (resource == Resource::kCpu)
    return observed.scales_out ? std::nullopt : Throttling(pod, container, *limit, observed.now);

  const Signs signs = SignsOf(pod.signs, container);
  const bool killed = planner::WasJustKilled(container, observed.now);
  if (killed ? HasCopyFromKill(pod, container, observed) : !signs.HadOomEvent() || pod.at_kill)
    return std::nullopt;
  // If the container lives on, it was a child process that was killed.
  const int64_t at =
      killed ? container.oom_kill().killed_unix_seconds() : absl::ToUnixSeconds(signs.oom_event);
  const int64_t started =
      killed ? container.oom_kill().started_unix_seconds() : container.running_unix_seconds();
  LimitEvidence evidence{.pod = *pod.pod,
                         .limit = *limit,
                         .unix_seconds = at,
                         .use_was_near = WasNear(*limit, signs, container, observed),
                         .had_it_from_start = !killed || pod.pod->meta().generation() <= 1};
  if (started > 0) evidence.lived_seconds = std::max<int64_t>(at - started, 0);
  return evidence;
}

}  // namespace snug::rollout
