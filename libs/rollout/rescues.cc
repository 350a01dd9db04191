#include "libs/rollout/rescues.h"

#include "libs/planner/targets/oom_rescue.h"
#include "libs/planner/targets/zeropod.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/containers.h"
#include "libs/rollout/record_entries.h"

namespace snug::rollout {
namespace {

constexpr Resource kMemory = Resource::kMemory;

// The request that goes with `limit`, by the ratio that the planner keeps.
Quantity RequestAt(const Quantity& limit, const v1::Container& container) {
  Size base = SizeOf(container.original(), kMemory);
  if (!base.request || !base.limit) base = SizeOf(container.resources(), kMemory);
  if (!base.request || !base.limit || base.request >= base.limit) return limit;
  return Proportion(kMemory, *base.request, limit, *base.limit);
}

// Doubling starts from the limit in force, so kills that a cap causes do not add up.
void AnswerKill(const v1::Container& container, const v1::SizingPolicy& policy,
                v1::SizingRecord& record) {
  const v1::ContainerPolicy& rules = PolicyFor(policy, container.name());
  const std::optional<Quantity> limit = FindPositive(
      (container.has_in_force() ? container.in_force() : container.resources()).limits(),
      NameOf(kMemory));
  if (!limit || !IsLongLived(container) || !Controls(rules, kMemory) || rules.leaves_limits())
    return;
  v1::Rescue& rescue = Named(*record.mutable_rescues(), container.name());
  if (container.oom_kill().killed_unix_seconds() <= rescue.killed_unix_seconds()) return;
  const Quantity request = RequestAt(*limit, container);
  rescue.set_killed_unix_seconds(container.oom_kill().killed_unix_seconds());
  *rescue.mutable_from_limit() = ToProto(std::max(request, FromProto(rescue.from_limit())));
  const Quantity raised =
      std::min(*limit + *limit, planner::MostForRescue(container).value_or(*limit + *limit));
  RaiseTo(*rescue.mutable_least(), kMemory,
          {.request = Proportion(kMemory, request, raised, *limit), .limit = raised});
}

// Whether pods that follow the advice would stay well clear of the limit that killed.
bool AdviceTookIn(const v1::Rescue& rescue, const planner::PlanInputs& inputs) {
  constexpr double kClearance = 1.15;
  const v1::ContainerAdvice* advice = FindNamed(inputs.policy->status().advice(), rescue.name());
  if (advice == nullptr) return false;
  const std::optional<Quantity> target = std::max(Find(advice->target(), NameOf(kMemory)),
                                                  Find(advice->uncapped_target(), NameOf(kMemory)));
  return target && target->ToDouble() >= kClearance * FromProto(rescue.from_limit()).ToDouble();
}

}  // namespace

void UpdateRescues(const PodList& pods, const planner::PlanInputs& inputs, absl::Time now,
                   v1::SizingRecord& record) {
  for (const auto& pod : pods) {
    for (int i = 0; i < pod->containers_size(); ++i) {
      if (planner::WasJustKilled(pod->containers(i), now))
        AnswerKill(planner::WithWakingSizes(*pod).containers(i), *inputs.policy, record);
    }
  }
  for (v1::Rescue& rescue : *record.mutable_rescues()) {
    const absl::Duration age = planner::Since(rescue.killed_unix_seconds(), now);
    if (age >= FromProto(inputs.settings->longest_rescue()) ||
        (age >= FromProto(inputs.settings->shortest_rescue()) && AdviceTookIn(rescue, inputs)))
      rescue.clear_least();
  }
  // The kill stays in the pod's status, and must not be answered twice.
  EraseIf(*record.mutable_rescues(), [&](const v1::Rescue& rescue) {
    return rescue.least().limits().empty() &&
           planner::Since(rescue.killed_unix_seconds(), now) > 2 * planner::kFreshKill;
  });
}

}  // namespace snug::rollout
