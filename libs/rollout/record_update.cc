#include "libs/rollout/record_update.h"

#include "libs/planner/actions/resize.h"
#include "libs/planner/targets/oom_rescue.h"
#include "libs/resources/update_mode.h"
#include "libs/rollout/canary.h"
#include "libs/rollout/record_entries.h"
#include "libs/rollout/refusals.h"
#include "libs/rollout/rescues.h"

namespace snug::rollout {

RecordUpdate UpdateRecord(const Siblings& siblings, const PodList& killed,
                          const planner::PlanInputs& inputs, absl::Time now) {
  // These come first, as they show the limit at the kill, and count as gone for all else.
  PodList pods;
  for (const auto& pod : killed) {
    auto past = std::make_shared<v1::Pod>(*pod);
    past->mutable_meta()->set_deleting(true);
    pods.push_back(std::move(past));
  }
  pods.insert(pods.end(), siblings.pods.begin(), siblings.pods.end());

  RecordUpdate update{.record = inputs.Record()};
  if (IsOn(*inputs.policy) && !inputs.policy->has_katalyst()) {
    UpdateRescues(pods, inputs, now, update.record);
    JudgeCanary(pods, *inputs.settings, now, update);
  } else {
    update.record.clear_rescues();
    update.record.clear_canary();
  }
  if (!inputs.policy->has_katalyst()) UpdateRefusals(siblings.pods, inputs, now, update.record);
  EraseIf(*update.record.mutable_rollbacks(), [&](const v1::Rollback& rollback) {
    return planner::Since(rollback.rolled_back_unix_seconds(), now) >=
           FromProto(inputs.settings->retry_delay());
  });
  UpdateRound(*update.record.mutable_round(), siblings, inputs, now);
  // The pod that should have tried the size never got it.
  if (update.record.round().stopped_unix_seconds() != 0 && !update.record.canary().stays_ready())
    update.record.clear_canary();
  if (update.record.round().permits().empty()) update.record.clear_round();
  return update;
}

bool NeedsRecord(const v1::Pod& pod, const v1::Settings& settings, absl::Time now) {
  return planner::IsStuck(pod, settings, now) || planner::WasJustKilled(pod, now);
}

bool IsEmpty(const v1::SizingRecord& record) {
  return record.rescues().empty() && !record.has_canary() && record.rollbacks().empty() &&
         record.refused().empty() && !record.has_round();
}

}  // namespace snug::rollout
