#pragma once

#include <string>

#include "libs/planner/decision.h"
#include "libs/planner/inputs.h"
#include "libs/resources/containers.h"

namespace snug::planner {

// What in a workload's record still counts. An entry that has had its time does nothing, even if
// no scaler has removed it yet.

using Rescues = google::protobuf::RepeatedPtrField<v1::Rescue>;

inline const Rescues& RaisesOf(const v1::SizingRecord& record, Resource resource) {
  return resource == Resource::kCpu ? record.cpu_raises() : record.rescues();
}

inline bool IsCurrent(const v1::Rescue& rescue, const v1::Settings& settings, absl::Time now) {
  return Since(rescue.killed_unix_seconds(), now) < FromProto(settings.longest_rescue());
}

inline bool IsCurrent(const v1::Rollback& rollback, const v1::Settings& settings, absl::Time now) {
  return Since(rollback.rolled_back_unix_seconds(), now) <
         FromProto(rollback.restores_limit() ? settings.longest_rescue() : settings.retry_delay());
}

inline bool IsCurrent(const v1::Fill& fill, const v1::Settings& settings, absl::Time now) {
  return Since(fill.seen_unix_seconds(), now) < FromProto(settings.longest_rescue());
}

// The raise of one pod, or with an empty UID that of all. Null if there is none.
inline const v1::Rescue* FindRaise(const v1::SizingRecord& record, const std::string& container,
                                   Resource resource, const std::string& pod_uid,
                                   const v1::Settings& settings, absl::Time now) {
  for (const v1::Rescue& raise : RaisesOf(record, resource)) {
    if (raise.name() == container && raise.pod_uid() == pod_uid && IsCurrent(raise, settings, now))
      return &raise;
  }
  return nullptr;
}

inline const v1::Rescue* FindRaise(const std::string& container, Resource resource,
                                   const std::string& pod_uid, const PlanInputs& inputs,
                                   absl::Time now) {
  return FindRaise(inputs.Record(), container, resource, pod_uid, *inputs.settings, now);
}

// Null unless the container's memory use has been found to fill each raised limit.
inline const v1::Fill* FillVerdict(const std::string& container, const PlanInputs& inputs,
                                   absl::Time now) {
  const v1::Fill* fill = FindNamed(inputs.Record().fills(), container);
  const bool stands = fill != nullptr && fill->cause() != v1::FILL_CAUSE_UNSPECIFIED &&
                      IsCurrent(*fill, *inputs.settings, now);
  return stands ? fill : nullptr;
}

// Whether raises after kills have cured nothing, so that none spreads to other pods.
inline bool RaisesAreInVain(const std::string& container, const PlanInputs& inputs,
                            absl::Time now) {
  const v1::Fill* fill = FillVerdict(container, inputs, now);
  return fill != nullptr && fill->taken_back();
}

// A kubelet raises a pod's own cgroup only while the container runs, which this one never does.
inline bool FailsInPlace(const v1::Rescue& rescue) {
  return rescue.dies_at_once() && rescue.brief_runs() >= 2;
}

// From its own pod. A raise that cured nothing stays for a while, so that its owner can answer the
// warning. One that never took effect there is still tried on new pods.
inline bool IsTakenBack(const v1::Rescue& rescue, const v1::Settings& settings, absl::Time now) {
  const absl::Duration stay = FromProto(settings.shortest_rescue());
  if (rescue.gave_up_unix_seconds() != 0) return Since(rescue.gave_up_unix_seconds(), now) >= stay;
  return FailsInPlace(rescue) &&
         absl::Seconds(rescue.killed_unix_seconds() - rescue.raised_unix_seconds()) >= stay;
}

}  // namespace snug::planner
