#pragma once

#include "services/scaler/context.h"

namespace snug::scaler {

// Tells of changes and lasting obstacles: as an Event on the pod, as a decision, and in a count.
class Reporter {
 public:
  explicit Reporter(const Context& context);

  void Change(const v1::Pod& pod, const planner::Decision& decision,
              const std::stop_token& stop) const;
  // Once an hour for each pod and reason.
  void Obstacle(const v1::Pod& pod, const planner::Remark& why, const std::stop_token& stop) const;
  // The mutator has no pod yet to attach an Event to, so this does it for a pod that has just come.
  void Admission(const v1::Pod& pod, absl::Time now, const std::stop_token& stop) const;

 private:
  const Context& context_;
  const absl::Time started_;
  Counters& resizes_;
  Counters& obstacles_;
};

}  // namespace snug::scaler
