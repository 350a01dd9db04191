#include "services/recommender/vpa/status.h"

#include <algorithm>
#include <cmath>
#include <map>

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/base/status.h"
#include "libs/cluster_state/pod_groups.h"
#include "libs/resources/conditions.h"
#include "libs/resources/container_policy.h"
#include "libs/workloads/custom_owners.h"

namespace snug::recommender {
namespace {

constexpr double kBoundTolerance = 0.1;
constexpr const char* kProvided = "RecommendationProvided";

// Gives `advice` the stored values of each controlled resource that it lacks.
void FillGaps(const v1::ContainerAdvice& stored, const v1::ContainerPolicy& policy,
              bool without_memory, v1::ContainerAdvice& advice) {
  advice.set_name(stored.name());
  for (const Resource resource : kResources) {
    const std::string& name = NameOf(resource);
    if (advice.target().contains(name) || !Controls(policy, resource)) continue;
    if (resource == Resource::kMemory && without_memory) continue;
    Set(*advice.mutable_target(), name, Find(stored.target(), name));
    Set(*advice.mutable_lower_bound(), name, Find(stored.lower_bound(), name));
    Set(*advice.mutable_upper_bound(), name, Find(stored.upper_bound(), name));
    Set(*advice.mutable_uncapped_target(), name, Find(stored.uncapped_target(), name));
  }
}

forecast::AdviceList NextAdvice(const v1::SizingPolicy& policy, const Findings& findings) {
  std::map<std::string, v1::ContainerAdvice> by_name;
  for (const v1::ContainerAdvice& advice : findings.advice) by_name[advice.name()] = advice;
  for (const v1::ContainerAdvice& stored : policy.status().advice()) {
    const v1::ContainerPolicy& container_policy = PolicyFor(policy, stored.name());
    const bool removed =
        !findings.containers.empty() && !findings.containers.contains(stored.name());
    if (removed || container_policy.off()) continue;
    const bool without_memory = findings.without_memory.contains(stored.name());
    v1::ContainerAdvice& advice = by_name[stored.name()];
    FillGaps(stored, container_policy, without_memory, advice);
    if (without_memory && advice.target().empty()) by_name.erase(stored.name());
  }
  forecast::AdviceList list;
  for (auto& [name, advice] : by_name) list.Add(std::move(advice));
  return list;
}

// The mark decides the rule for limits, so it stays with the advice even if the history is lost.
bool IsOwnAdvice(const v1::SizingPolicy& policy, const Findings& findings) {
  if (findings.basis != Basis::kUnknown) return findings.basis == Basis::kOwnHistory;
  return absl::c_any_of(policy.status().conditions(), [](const v1::Condition& each) {
    return each.type() == kProvided && each.reason() == kOwnAdviceReason;
  });
}

std::string FetchingMessage(const Findings& findings) {
  if (!findings.fetching) return "";
  if (findings.fetch_problem.empty()) return "Past usage is being loaded from Prometheus";
  return "Past usage will be asked for again: " + findings.fetch_problem;
}

ConditionList NextConditions(const v1::SizingPolicy& policy, const Findings& findings, bool advised,
                             absl::Time now) {
  Conditions conditions(policy.status().conditions(), now);
  conditions.Remove("ConfigDeprecated");
  const bool no_pods = findings.containers.empty();
  const std::string reason = no_pods ? "NoPodsMatched" : "";
  const std::string message = no_pods ? "No pods match this VPA object" : "";
  if (advised) {
    conditions.Set(kProvided, "True", IsOwnAdvice(policy, findings) ? kOwnAdviceReason : "", "");
  } else {
    conditions.Set(kProvided, "False", reason, message);
  }
  conditions.RaiseOrRemove("NoPodsMatched", reason, message);
  conditions.RaiseOrRemove("ConfigUnsupported", "", findings.unsupported);
  conditions.RaiseOrRemove(workloads::kOwnerUnreadable, "Forbidden", findings.unreadable_owner);
  if (findings.low_confidence) {
    conditions.RaiseOrRemove(
        "LowConfidence", findings.lacks_only_a_working_day ? kNoWorkingDayReason : "ShortHistory",
        *findings.low_confidence);
  }
  // The first pod to come back is told apart by what was there before.
  if (!no_pods) cluster_state::NoteTemplates(findings.templates, conditions);
  conditions.RaiseOrRemove("NoGroups", "SizedAlike", findings.no_groups);
  conditions.RaiseOrRemove("FetchingHistory", "Prometheus", FetchingMessage(findings));
  conditions.RaiseOrRemove("HistoryUnreadable", "HistoryUnreadable", findings.unreadable);
  conditions.RaiseOrRemove("MaxAllowedTooLow", "OOMKilledAtCap", findings.killed_at_cap);
  conditions.RaiseOrRemove("UseFillsLimit", findings.fill_cause, findings.fills_limit);
  conditions.RaiseOrRemove(apis::kMemoryPeakCondition, "BoundsLimit",
                           apis::PeaksMessage(findings.peaks, policy.target()));
  const absl::Status profile = policy.profile().empty()
                                   ? absl::OkStatus()
                                   : forecast::ParseProfile(policy.profile()).status();
  conditions.RaiseOrRemove("UnknownProfile", "UnknownProfile",
                           std::string(Annotate(profile, "snug.dev/profile").message()));
  return conditions.List();
}

bool AreClose(const QuantityMap& stored, const QuantityMap& next) {
  return stored.size() == next.size() && absl::c_all_of(next, [&](const auto& entry) {
           const std::optional<Quantity> before = Find(stored, entry.first);
           return before && std::abs((FromProto(entry.second) - *before).ToDouble()) <=
                                kBoundTolerance * before->ToDouble();
         });
}

bool WillDo(const v1::PolicyStatus& stored, const v1::PolicyStatus& next) {
  const auto same_advice = [](const v1::ContainerAdvice& a, const v1::ContainerAdvice& b) {
    return a.name() == b.name() && FromProto(a.target()) == FromProto(b.target()) &&
           FromProto(a.uncapped_target()) == FromProto(b.uncapped_target()) &&
           AreClose(a.lower_bound(), b.lower_bound()) && AreClose(a.upper_bound(), b.upper_bound());
  };
  // An older CRD drops `observedGeneration`, and writing it again would never end.
  const bool observed = stored.observed_generation() == 0 ||
                        stored.observed_generation() == next.observed_generation();
  return observed && absl::c_equal(stored.advice(), next.advice(), same_advice) &&
         SameConditions(stored.conditions(), next.conditions());
}

}  // namespace

std::string WhyUnsupported(const v1::ObjectRef& target, const workloads::WorkloadLookup& lookup) {
  const std::shared_ptr<const v1::Workload> workload = lookup(target);
  // A custom target is unknown only until the watcher has asked for it.
  if (!workload && !workloads::IsBuiltIn(target)) return "";
  if (!workload)
    return absl::StrCat("Cannot read targetRef: there is no ", target.kind(), " ", target.name());
  if (!workload->meta().problem().empty())
    return "Cannot read targetRef: " + workload->meta().problem();
  return "";
}

std::optional<v1::PolicyStatus> NextStatus(const v1::SizingPolicy& policy, const Findings& findings,
                                           absl::Time now) {
  v1::PolicyStatus next;
  next.set_observed_generation(policy.meta().generation());
  *next.mutable_advice() = NextAdvice(policy, findings);
  *next.mutable_conditions() = NextConditions(policy, findings, !next.advice().empty(), now);
  if (WillDo(policy.status(), next)) return std::nullopt;
  return next;
}

}  // namespace snug::recommender
