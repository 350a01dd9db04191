#include "cli/commands/explanation.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include "cli/cluster/advice.h"
#include "cli/commands/evidence.h"
#include "cli/output/terminal.h"
#include "cli/report/amounts.h"
#include "libs/apis/vpa.h"
#include "libs/planner/plan_pod.h"
#include "libs/planner/targets/advice.h"
#include "libs/resources/conditions.h"
#include "libs/resources/container_policy.h"
#include "libs/resources/update_mode.h"

namespace snug::cli {
namespace {

using Lines = std::vector<std::string>;
using planner::Reason;

Lines AutoscalerLines(const Workload& workload, const ClusterSnapshot& snapshot) {
  if (const std::string malformed = WhatIsMalformed(workload, snapshot); !malformed.empty())
    return {"none acts, as " + malformed};
  if (!workload.policy) return {"none; the label snug.dev/mode=recommend would give it one"};
  const v1::SizingPolicy& policy = *workload.policy;
  Lines lines = {
      absl::StrCat(NameOfPolicy(policy), ", in mode ", apis::VpaModeName(policy.mode()))};
  if (policy.limit_rule() == v1::LIMIT_RULE_RAISE_ONLY)
    lines.emplace_back("it lowers no limit (snug.dev/limits)");
  for (const Policy& other : workload.policies) {
    if (other != workload.policy) lines.push_back("it outranks " + NameOfPolicy(*other));
  }
  return lines;
}

std::string WhyBounded(const v1::SizingPolicy& policy, const std::string& container,
                       Resource resource, const Quantity& target) {
  const v1::ContainerAdvice* advice = FindNamed(policy.status().advice(), container);
  if (advice == nullptr) return "";
  const Quantity uncapped =
      Find(advice->uncapped_target(), NameOf(resource))
          .value_or(Find(advice->target(), NameOf(resource)).value_or(target));
  if (uncapped == target) return "";
  const bool has_max = PolicyFor(policy, container).max_allowed().contains(NameOf(resource));
  if (uncapped > target && !has_max)
    return absl::StrCat(NameOf(resource), " would be ", uncapped.ToString(),
                        " but for the recommender's cap");
  return absl::StrCat(NameOf(resource), " would be ", uncapped.ToString(), " but for ",
                      uncapped < target ? "minAllowed" : "maxAllowed", " in ",
                      policy.meta().name());
}

void AddAdviceLines(const v1::Container& container, const Advice& advice, Lines& lines) {
  const v1::SizingPolicy& policy = *advice.if_on;
  Lines targets;
  Lines bounds;
  for (const Resource resource : kResources) {
    const std::optional<Quantity> target = savings::AdvisedRequest(policy, container, resource);
    if (!target) continue;
    targets.push_back(absl::StrCat(NameOf(resource), " ", target->ToString()));
    if (const std::string why = WhyBounded(policy, container.name(), resource, *target);
        !why.empty())
      bounds.push_back(absl::StrCat(container.name(), ": ", why));
  }
  if (PolicyFor(policy, container.name()).off())
    targets = {absl::StrCat("none, as ", policy.meta().name(), " skips it")};
  std::string line = absl::StrCat(container.name(), ": ",
                                  targets.empty() ? "none yet" : absl::StrJoin(targets, ", "));
  if (const v1::ContainerSummary* summary = advice.SummaryOf(container.name())) {
    absl::StrAppend(&line, " (", Count(static_cast<size_t>(summary->hours_sampled()), "hour"),
                    " of history; peak ", Show(Amounts::Of(summary->peak())), ")");
  }
  lines.push_back(line);
  absl::c_move(bounds, std::back_inserter(lines));
}

Lines AdviceLines(const v1::Pod& pod, const Advice& advice) {
  if (advice.source.empty()) return {"none yet"};
  Lines lines;
  for (const v1::Container& container : pod.containers()) {
    if (IsLongLived(container)) AddAdviceLines(container, advice, lines);
  }
  if (advice.source != "Snug") lines.push_back("it comes from " + advice.source);
  if (absl::c_any_of(advice.if_on->status().conditions(), [](const v1::Condition& each) {
        return each.reason() == kNoWorkingDayReason;
      })) {
    lines.emplace_back("it has yet to see a working day, so only CPU under an HPA may shrink");
  } else if (advice.IsThin()) {
    lines.emplace_back("it rests on too little history, so it only grows pods");
  }
  return lines;
}

Lines SizeLines(const v1::Pod& pod) {
  Lines lines;
  if (pod.has_pod_resources()) lines.push_back("the pod: " + Describe(pod.pod_resources()));
  for (const v1::Container& container : pod.containers()) {
    if (IsLongLived(container))
      lines.push_back(absl::StrCat(container.name(), ": ", Describe(container.resources())));
  }
  return lines;
}

std::string ResultOf(const planner::Decision& decision, planner::Trigger trigger) {
  if (trigger == planner::Trigger::kAdmission)
    return decision.resizes ? "It is sized as it is created" : "It gets its template's size";
  if (decision.evicts) return "It is evicted, when its turn comes";
  if (!decision.resizes) {
    return decision.reason == Reason::kNearAdvice
               ? "It stays as it is, which is near enough to the advice"
               : "It stays as it is";
  }
  return absl::StrCat("It is resized in place",
                      decision.restarts ? ", which restarts a container" : "",
                      decision.canary.empty() ? "" : "; one pod tries that first");
}

Case CaseOf(std::string title, const v1::Pod& pod, const planner::Decision& decision,
            planner::Trigger trigger) {
  Case made;
  made.title = std::move(title);
  made.before = SizeLines(pod);
  if (decision.resizes && decision.pod) made.after = SizeLines(*decision.pod);
  made.remarks = decision.DistinctRemarks();
  made.reason = decision.reason;
  made.result = ResultOf(decision, trigger);
  return made;
}

bool FareAlike(const Case& a, const Case& b) {
  return a.title == b.title && a.before == b.before && a.result == b.result &&
         absl::c_equal(a.remarks, b.remarks,
                       [](auto& x, auto& y) { return x.ToString() == y.ToString(); });
}

// `condition` ends the title.
void AddPod(const v1::Pod& pod, const planner::PlanInputs& inputs, const std::string& condition,
            const ClusterSnapshot& snapshot, absl::Time now, std::vector<Case>& cases) {
  const planner::Decision decision = snapshot.Plan(pod, inputs, now);
  if (!condition.empty() && decision.reason == Reason::kPaused) return;
  Case added = CaseOf(condition, pod, decision, planner::Trigger::kRunning);
  auto same = absl::c_find_if(cases, [&](const Case& each) { return FareAlike(each, added); });
  if (same == cases.end()) {
    added.next = WhatComesNext(pod, inputs, decision, snapshot, now);
    same = cases.insert(same, std::move(added));
  }
  same->pods.push_back(pod.meta().name());
}

std::vector<Case> RunningCases(const PodList& pods, const Workload* workload,
                               const ClusterSnapshot& snapshot, absl::Time now) {
  std::vector<Case> cases;
  for (const auto& pod : pods) AddPod(*pod, snapshot.InputsFor(*pod), "", snapshot, now, cases);
  if (workload != nullptr) {
    const Advice advice = AdviceOn(*workload, snapshot);
    const bool on = workload->policy && workload->policy->mode() == advice.if_on->mode();
    for (const auto& pod : on || advice.source.empty() ? PodList() : pods) {
      AddPod(*pod, snapshot.InputsFor(*pod, advice.if_on), ", if the mode were InPlace", snapshot,
             now, cases);
    }
  }
  for (Case& each : cases) {
    const size_t more = each.pods.size() - 1;
    each.title = absl::StrCat("Pod ", each.pods.front(),
                              more > 0 ? absl::StrCat(" and ", more, " more") : "", each.title);
  }
  return cases;
}

Explanation Begin(const std::string& ns, Name subject, const v1::Pod& pod, const Workload* workload,
                  const ClusterSnapshot& snapshot) {
  Explanation explanation{.ns = ns, .subject = std::move(subject)};
  if (snapshot.installation().dry_run)
    explanation.facts.push_back({"Snug", {"runs with --dry-run, so it only logs what follows"}});
  if (workload == nullptr) return explanation;
  if (explanation.subject.kind == apis::kPod.name)
    explanation.facts.push_back({"Workload", {workload->name().ToString()}});
  explanation.facts.emplace_back("Autoscaler", AutoscalerLines(*workload, snapshot));
  explanation.facts.emplace_back("Advice", AdviceLines(pod, AdviceOn(*workload, snapshot)));
  explanation.facts.emplace_back("Evidence", EvidenceLines(pod, *workload, snapshot));
  return explanation;
}

}  // namespace

Explanation Explain(const Workload& workload, const ClusterSnapshot& snapshot, absl::Time now) {
  const v1::Pod& any = workload.pods.empty() ? *workload.pod_template : *workload.pods.front();
  Explanation explanation = Begin(workload.ns, workload.name(), any, &workload, snapshot);
  explanation.cases = RunningCases(workload.pods, &workload, snapshot, now);
  if (workload.pod_template && workload.policy && IsOn(*workload.policy)) {
    const auto [pod, inputs] = NewPodFrom(*workload.pod_template, workload.policy, snapshot);
    explanation.cases.push_back(
        CaseOf("A new pod", pod, PlanPod(pod, inputs, now), inputs.trigger));
  }
  return explanation;
}

Explanation Explain(const v1::Pod& pod, const Workload* workload, const ClusterSnapshot& snapshot,
                    absl::Time now) {
  Explanation explanation =
      Begin(pod.meta().namespace_(), {"Pod", pod.meta().name()}, pod, workload, snapshot);
  explanation.cases = RunningCases({std::make_shared<v1::Pod>(pod)}, workload, snapshot, now);
  return explanation;
}

}  // namespace snug::cli
