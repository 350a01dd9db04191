#include "services/scaler/pods/reporter.h"

#include <absl/strings/str_cat.h>

#include "libs/planner/targets/zeropod.h"
#include "libs/resources/whole_pod.h"
#include "libs/savings/log_entries.h"

namespace snug::scaler {
namespace {

planner::Remark FromTo(planner::Reason reason, const v1::Container& container,
                       const v1::Requirements& from) {
  return {reason, container.name(),
          absl::StrCat("from ", Describe(from), " to ", Describe(container.resources()))};
}

// An explanation begins with the size that was wanted, which a bound may then have cut.
std::string WhatWasDone(const v1::Pod& pod, const planner::Decision& decision) {
  if (!decision.resizes || !decision.pod ||
      (decision.remarks.size() == 1 && IsChange(decision.remarks.front().reason)))
    return decision.Explain();
  planner::Decision done;
  const auto add = [&](const v1::Container& container, const v1::Requirements& from) {
    if (!SameSizes(from, container.resources()))
      done.remarks.push_back(FromTo(decision.reason, container, from));
  };
  if (pod.has_pod_resources())
    add(AsOneContainer(*decision.pod).containers(0), pod.pod_resources());
  for (int i = 0; i < pod.containers_size(); ++i)
    add(decision.pod->containers(i), pod.containers(i).resources());
  return absl::StrCat(done.Explain(), ". The steps: ", decision.Explain());
}

}  // namespace

Reporter::Reporter(const Context& context)
    : context_(context),
      started_(context.clock.Now()),
      resizes_(context.registry.Counter(
          "snug_resizes_total", "Resizes and evictions that the API server accepted, by reason.")),
      obstacles_(context.registry.Counter(
          "snug_obstacles_total", "Warnings of what keeps a pod from changing, by reason.")) {}

void Reporter::Change(const v1::Pod& pod, const planner::Decision& decision,
                      const std::stop_token& stop) const {
  const std::string reason(NameOf(decision.reason));
  kube::Writer& writer = context_.writer;
  context_.send_decision(apis::kPod.name, pod.meta(), reason, decision.Explain());
  if (writer.dry_run()) return;
  resizes_.Add({{"reason", reason}}).Increment();
  context_.log_change(pod, reason, WhatWasDone(pod, decision));
  writer.Record(apis::kPod, pod.meta(), {.reason = reason, .message = decision.Explain()}, stop);
}

void Reporter::Obstacle(const v1::Pod& pod, const planner::Remark& why,
                        const std::stop_token& stop) const {
  const kube::Event event{.warning = true,
                          .reason = std::string(NameOf(why.reason)),
                          .message = why.ToString(),
                          .quiet_for = kube::kEventLifetime};
  if (!context_.writer.Record(apis::kPod, pod.meta(), event, stop)) return;
  obstacles_.Add({{"reason", event.reason}}).Increment();
  context_.send_decision(apis::kPod.name, pod.meta(), event.reason, event.message);
  if (why.reason == planner::Reason::kResizeRefused)
    context_.log_change(pod, event.reason, event.message);
}

void Reporter::Admission(const v1::Pod& pod, absl::Time now, const std::stop_token& stop) const {
  constexpr absl::Duration kNew = absl::Minutes(5);
  const absl::Time created = absl::FromUnixSeconds(pod.meta().created_unix_seconds());
  if (pod.meta().generation() > 1 || pod.resized_in_place() || planner::HasSleeper(pod) ||
      created + absl::Seconds(1) < started_ || now - created > kNew)
    return;
  planner::Decision decision;
  const std::optional<v1::Pod> whole =
      pod.has_pod_original() ? std::optional(AsOneContainer(pod)) : std::nullopt;
  for (const v1::Container& container : (whole ? *whole : pod).containers()) {
    if (!container.has_original() || SameSizes(container.original(), container.resources()))
      continue;
    decision.remarks.push_back(FromTo(planner::Reason::kAdvised, container, container.original()));
    if (container.boosted()) decision.remarks.back().detail += ", boosted for its start-up";
  }
  if (decision.remarks.empty()) return;
  const kube::Event event{
      .reason = savings::kSizedAtCreation, .message = decision.Explain(), .quiet_for = kNew};
  if (context_.writer.Record(apis::kPod, pod.meta(), event, stop))
    context_.log_change(pod, event.reason, event.message);
}

}  // namespace snug::scaler
