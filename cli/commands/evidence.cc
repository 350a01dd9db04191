#include "cli/commands/evidence.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "cli/cluster/advice.h"
#include "cli/cluster/past_hours.h"
#include "cli/report/amounts.h"
#include "libs/planner/bounds/limit_rule.h"
#include "libs/resources/containers.h"

namespace snug::cli {
namespace {

using Lines = std::vector<std::string>;

std::string At(int64_t unix_seconds) { return FormatSeconds(absl::FromUnixSeconds(unix_seconds)); }

void AddPeaks(const v1::SavedContainer* past, Lines& lines) {
  if (past == nullptr) return;
  for (const Resource resource : kResources) {
    const std::vector<PastHour> hours = PastHoursOf(*past, resource);
    const auto peak = std::ranges::max_element(hours.rbegin(), hours.rend(), {}, &PastHour::amount);
    if (peak == hours.rend()) continue;
    lines.push_back(absl::StrCat(NameOf(resource), " peaked at ", Show(resource, peak->amount),
                                 " in the hour up to ", FormatSeconds(peak->end)));
  }
}

void AddHarm(const std::string& name, const Workload& workload, const Advice& advice,
             const v1::SizingRecord& record, Lines& lines) {
  const v1::ContainerSummary* summary = advice.SummaryOf(name);
  int64_t killed = summary == nullptr ? 0 : summary->last_kill_unix_seconds();
  for (const auto& pod : workload.pods) {
    if (const v1::Container* container = FindNamed(pod->containers(), name))
      killed = std::max(killed, container->oom_kill().killed_unix_seconds());
  }
  const v1::Rescue* rescue = FindNamed(record.rescues(), name);
  if (rescue != nullptr) killed = std::max(killed, rescue->killed_unix_seconds());
  if (killed > 0) {
    lines.push_back(absl::StrCat(
        "was last OOM-killed at ", At(killed),
        rescue == nullptr
            ? ""
            : "; a limit of " + FromProto(rescue->from_limit()).ToString() + " proved too low"));
  }
  const v1::Rescue* raise = FindNamed(record.cpu_raises(), name);
  if (raise != nullptr) {
    lines.push_back(absl::StrCat("was last throttled at ", At(raise->killed_unix_seconds()),
                                 ", with a limit of ", FromProto(raise->from_limit()).ToString()));
  }
  if (killed <= 0 && raise == nullptr) lines.emplace_back("no OOM kill or throttling is on record");
  if (const v1::Rollback* undo = FindNamed(record.rollbacks(), name))
    lines.push_back(absl::StrCat("a shrink was undone at ", At(undo->rolled_back_unix_seconds()),
                                 ": ", undo->why()));
  if (const v1::Fill* fill = FindNamed(record.fills(), name);
      fill != nullptr && !fill->why().empty())
    lines.push_back(fill->why());
}

void AddScalePoints(const v1::Container& container, const planner::PlanInputs& inputs,
                    Lines& lines) {
  for (const planner::OtherOwner& hpa : inputs.other_owners) {
    const std::optional<Quantity> request = SizeOf(container.resources(), hpa.resource).request;
    if (!hpa.Has(container, hpa.resource) || hpa.percent <= 0 || !request) continue;
    lines.push_back(absl::StrCat(
        hpa.name, " adds a pod above ", NameOf(hpa.resource), " ",
        Show(hpa.resource, request->ToDouble() * static_cast<double>(hpa.percent) / 100),
        ", which is ", hpa.percent, "% of the request"));
  }
  for (const v1::ScalePoint& point : inputs.scale_points) {
    if (!point.container().empty() && point.container() != container.name()) continue;
    lines.push_back(absl::StrCat("an HPA adds a pod above ", point.resource(), " ",
                                 FromProto(point.value()).ToString(),
                                 point.container().empty() ? " for each pod" : ""));
  }
}

void AddRuntime(const v1::RuntimeHint& hint, Lines& lines) {
  constexpr std::array kNames{"", "the JVM", "Go", "Node.js", ".NET"};
  if (hint.kind() == v1::RUNTIME_UNSPECIFIED) return;
  std::string heap = hint.heap_follows_limit() ? "follows its memory limit" : "is not known";
  if (hint.heap_bytes() > 0)
    heap = "is fixed at " + Show(Resource::kMemory, static_cast<double>(hint.heap_bytes()));
  lines.push_back(absl::StrCat("runs on ", kNames.at(static_cast<size_t>(hint.kind())),
                               hint.stated() ? ", as snug.dev/runtime says" : "", ", and its heap ",
                               heap));
}

// Several waits may have to end, and the decision has only the first. The windows are left
// out, as they hold only some changes.
absl::Time EndOfWaits(const planner::Decision& decision, const planner::PlanInputs& inputs,
                      absl::Time now) {
  const apis::LimitSettings& settings = inputs.limit_settings;
  absl::Time end = std::max(now, inputs.frozen_until);
  if (decision.held_until != absl::InfiniteFuture() &&
      decision.held_until != settings.restart_window.At(now).opens)
    end = std::max(end, decision.held_until);
  return end;
}

std::string WhyNothingComes(const planner::Decision& present, const planner::Decision& eventual,
                            bool may_ever_shrink) {
  using planner::Reason;
  using planner::Remark;
  const auto window = std::ranges::find(eventual.remarks, Reason::kOutsideWindow, &Remark::reason);
  if (window != eventual.remarks.end()) return "Nothing, as " + window->detail;
  for (const Remark& remark : eventual.remarks) {
    if (IsObstacle(remark.reason) &&
        std::ranges::count(present.remarks, remark.reason, &Remark::reason) == 0)
      return "Nothing, even after that wait: " + remark.ToString();
  }
  return may_ever_shrink &&
                 std::ranges::count(present.remarks, Reason::kLowConfidence, &Remark::reason) > 0
             ? "It may shrink once its history has a whole working day"
             : "Nothing, until its use or its settings change";
}

}  // namespace

Lines EvidenceLines(const v1::Pod& pod, const Workload& workload, const ClusterSnapshot& snapshot) {
  const Advice advice = AdviceOn(workload, snapshot);
  const planner::PlanInputs inputs = snapshot.InputsFor(pod, advice.if_on);
  Lines all;
  for (const v1::Container& container : pod.containers()) {
    if (!IsLongLived(container)) continue;
    Lines lines;
    AddPeaks(FindNamed(snapshot.PastOf(workload).containers(), container.name()), lines);
    AddHarm(container.name(), workload, advice, inputs.Record(), lines);
    AddScalePoints(container, inputs, lines);
    AddRuntime(planner::RuntimeOf(container, inputs), lines);
    for (const std::string& line : lines) all.push_back(absl::StrCat(container.name(), ": ", line));
  }
  return all;
}

std::string WhatComesNext(const v1::Pod& pod, planner::PlanInputs inputs,
                          const planner::Decision& decision, const ClusterSnapshot& snapshot,
                          absl::Time now) {
  if (decision.ChangesSize()) return "";
  const TimeWindows& shrinks = inputs.limit_settings.shrink_window;
  const TimeWindows& restarts = inputs.limit_settings.restart_window;
  absl::Time earliest = EndOfWaits(decision, inputs, now);
  inputs.ignore_waits = true;
  inputs.shrinking_stopped_until = inputs.frozen_until = absl::UnixEpoch();
  planner::Decision eventual = snapshot.Plan(pod, inputs, now);
  if (!eventual.ChangesSize())
    return WhyNothingComes(decision, eventual, shrinks.At(now).opens != absl::InfiniteFuture());
  // What can do without a window that is then closed comes first.
  const auto waits_for = [&](TimeWindows apis::LimitSettings::* window) {
    if (earliest == absl::InfiniteFuture() || (inputs.limit_settings.*window).IsOpen(earliest))
      return false;
    planner::PlanInputs closed = inputs;
    closed.limit_settings.*window = TimeWindows::Never();
    planner::Decision sooner = snapshot.Plan(pod, closed, now);
    if (!sooner.ChangesSize()) return true;
    eventual = std::move(sooner);
    return false;
  };
  if (waits_for(&apis::LimitSettings::shrink_window)) earliest = shrinks.At(earliest).opens;
  if (eventual.Disrupts() && waits_for(&apis::LimitSettings::restart_window))
    earliest = restarts.FirstOpenWith(shrinks, earliest);
  Lines changes;
  for (const planner::Remark& remark : eventual.DistinctRemarks()) {
    if (IsChange(remark.reason)) changes.push_back(remark.ToString());
  }
  const bool is_known = earliest > now && earliest != absl::InfiniteFuture();
  return absl::StrCat(
      is_known ? "At " + FormatSeconds(earliest) + " or later" : "Once that wait is over", ", ",
      absl::StrJoin(changes, "; "));
}

}  // namespace snug::cli
