// What a Learner tells of its workload: the advice, and what belongs in conditions.

#include <algorithm>

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "libs/resources/conditions.h"
#include "libs/resources/container_policy.h"
#include "services/recommender/history/learner.h"

namespace snug::recommender {
namespace {

using forecast::ContainerHistory;

void NoteFills(const v1::SizingRecord& record, Findings& findings) {
  for (const v1::Fill& fill : record.fills()) {
    const std::string reason = NameOf(fill.cause());
    if (reason.empty()) continue;
    if (findings.fill_cause.empty()) findings.fill_cause = reason;
    absl::StrAppend(&findings.fills_limit, findings.fills_limit.empty() ? "" : "; ", fill.name(),
                    ": ", fill.why());
  }
}

bool HasEstimate(const ContainerHistory& container) {
  return container.EstimateFor(Resource::kCpu) || container.EstimateFor(Resource::kMemory);
}

bool IsCapped(const v1::ContainerAdvice& advice) {
  return Find(advice.target(), "memory") < Find(advice.uncapped_target(), "memory");
}

}  // namespace

Findings Learner::FindingsFor(const v1::SizingPolicy& policy, absl::Time now) const {
  const bool own_model = flags_.model == forecast::Model::kSnug;
  Findings findings{.basis = own_model ? Basis::kUnknown : Basis::kUpstreamModel,
                    .fetching = FetchedSince().has_value(),
                    .unreadable = unreadable_};
  NoteFills(Evidence().record, findings);
  if (!IsLoaded()) return findings;
  forecast::AdviceList all = forecast::Advise(history_, policy);
  findings.killed_at_cap = KilledAtCap(all, policy, now);
  std::vector<std::string> thin;
  for (v1::ContainerAdvice& advice : all) {
    const std::string name = advice.name();
    const ContainerHistory& container = history_.at(name);
    if (IsPresent(name) && IsThin(container, now)) thin.push_back(name);
    if (own_model && container.hours_sampled() > 0 && !container.EstimateFor(Resource::kMemory))
      findings.without_memory.insert(name);
    // It may have been killed before it was ever measured.
    if (HasEstimate(container)) findings.advice.Add(std::move(advice));
  }
  if (own_model && !findings.advice.empty()) findings.basis = Basis::kOwnHistory;
  if (!thin.empty()) {
    findings.lacks_only_a_working_day = std::ranges::none_of(
        thin, [&](const std::string& name) { return IsShort(history_.at(name), now); });
    findings.low_confidence =
        findings.lacks_only_a_working_day
            ? absl::StrCat("Under 24 hours from Monday to Friday for ", absl::StrJoin(thin, ", "),
                           ": only CPU under an HPA may shrink")
            : WhyThin(thin) + ": advice only grows pods";
  } else if (!findings.advice.empty() || !own_model) {
    findings.low_confidence = "";
  } else if (!policy.status().advice().empty()) {
    findings.low_confidence = "No history stands behind the stored advice: it only grows pods";
  }
  return findings;
}

std::string Learner::WhyThin(const std::vector<std::string>& names) const {
  const std::string list = absl::StrJoin(names, ", ");
  const ContainerHistory& first = history_.at(names.front());
  if (first.Lacks() == forecast::Lack::kAWeek)
    return absl::StrCat("Under a week of runs for ", list, ", whose memory limit may fall too");
  if (first.Lacks() == forecast::Lack::kHoursOrRuns && IsOfJob()) {
    return absl::StrCat("Only ", first.whole_runs(), " of ", forecast::kRunsToShrink,
                        " whole runs measured for ", list);
  }
  return "Under 24 hours of history for " + list;
}

std::string Learner::KilledAtCap(const forecast::AdviceList& list, const v1::SizingPolicy& policy,
                                 absl::Time now) const {
  const forecast::MemoryEvidence evidence{flags_.model, policy, limit_settings_, Evidence().record};
  // Such a kill does not show in the advice of Snug's model, and the cap forbids its rescue.
  const auto limit_is_capped = [&](const std::string& name) {
    int64_t limit = 0;
    if (const auto killed = killed_limits_.find(name); killed != killed_limits_.end()) {
      limit = killed->second;
    } else if (const auto present = present_.find(name); present != present_.end()) {
      limit = present->second.memory_limit;
    }
    const std::optional<int64_t> cap = evidence.Cap(name);
    // A cap may have been rounded down to whole MiB.
    return flags_.model == forecast::Model::kSnug && cap && limit > 0 &&
           limit > *cap - forecast::kMebibyte;
  };
  std::vector<std::string> names;
  bool at_limit = false;
  for (const v1::ContainerAdvice& advice : list) {
    const ContainerHistory& container = history_.at(advice.name());
    const forecast::Settings& settings = container.settings();
    if (now - container.last_kill() >= settings.memory_window * settings.window_count ||
        !Controls(PolicyFor(policy, advice.name()), Resource::kMemory))
      continue;
    const bool capped_limit = limit_is_capped(advice.name());
    if (capped_limit || IsCapped(advice)) names.push_back(advice.name());
    at_limit = at_limit || capped_limit;
  }
  if (names.empty()) return "";
  const bool annotated =
      limit_settings_.max.contains("memory") &&
      evidence.Cap(names.front()) == FromProto(limit_settings_.max.at("memory")).Units();
  return absl::StrCat("The cap on memory causes OOM kills of ", absl::StrJoin(names, ", "),
                      ": raise ", annotated ? apis::kMaxMemoryAnnotation : "maxAllowed",
                      at_limit ? " above the memory limit" : " to the uncappedTarget");
}

forecast::AdviceList Learner::AdviceThatOnlyGrowsWhileThin(const v1::SizingPolicy& policy,
                                                           absl::Time now) const {
  forecast::AdviceList list = FindingsFor(policy, now).advice;
  for (v1::ContainerAdvice& advice : list) {
    const auto present = present_.find(advice.name());
    if (present == present_.end() || !IsThin(history_.at(advice.name()), now)) continue;
    for (const auto& [name, request] : present->second.requests) {
      if (const std::optional<Quantity> target = Find(advice.uncapped_target(), name))
        Set(*advice.mutable_uncapped_target(), name, std::max(*target, request));
    }
  }
  return list;
}

}  // namespace snug::recommender
