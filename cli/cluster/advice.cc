#include "cli/cluster/advice.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/cluster_state/enrolment.h"
#include "libs/planner/bounds/limit_range.h"
#include "libs/resources/conditions.h"
#include "libs/resources/first_size.h"
#include "libs/resources/update_mode.h"
#include "libs/workloads/custom_owners.h"

namespace snug::cli {
namespace {

constexpr const char* kLowConfidence = "LowConfidence";

bool IsWrittenBySnug(const v1::SizingPolicy& policy, const Installation& installation) {
  const bool writes = (installation.found || !installation.hidden.ok()) && !installation.dry_run;
  return policy.recommender() == "snug" ||
         (writes && policy.recommender() == installation.recommender_name);
}

v1::PolicyStatus StatusFrom(const v1::UsageSummary& history) {
  v1::PolicyStatus status;
  for (const v1::ContainerSummary& container : history.containers()) {
    if (container.target().empty()) continue;
    v1::ContainerAdvice& advice = *status.add_advice();
    advice.set_name(container.name());
    for (QuantityMap* each : {advice.mutable_target(), advice.mutable_uncapped_target(),
                              advice.mutable_lower_bound(), advice.mutable_upper_bound()})
      *each = container.target();
  }
  if (absl::c_any_of(history.containers(), std::mem_fn(&v1::ContainerSummary::thin))) {
    v1::Condition& condition = *status.add_conditions();
    condition.set_type(kLowConfidence);
    condition.set_status("True");
  }
  if (!status.advice().empty()) {
    v1::Condition& provided = *status.add_conditions();
    provided.set_type("RecommendationProvided");
    provided.set_status("True");
    provided.set_reason(kOwnAdviceReason);
  }
  return status;
}

v1::SizingPolicy RulesFor(const Workload& workload, const ClusterSnapshot& snapshot) {
  if (workload.policy) return *workload.policy;
  const workloads::WorkloadLookup lookup = snapshot.view().policies().WorkloadsIn(workload.ns);
  const auto known = workloads::WithInherited(lookup(workload.ref), lookup);
  v1::Workload object = known ? *known : v1::Workload();
  object.set_group(workload.ref.group());
  object.set_kind(workload.ref.kind());
  object.mutable_meta()->set_namespace_(workload.ns);
  object.mutable_meta()->set_name(workload.ref.name());
  return cluster_state::EnrolledPolicy(snapshot.NamespaceOf(workload.ns), object);
}

}  // namespace

std::optional<int64_t> Advice::Hours() const {
  if (!history || history->containers().empty()) return std::nullopt;
  return std::ranges::min(history->containers(), {}, &v1::ContainerSummary::hours_sampled)
      .hours_sampled();
}

bool Advice::IsThin() const {
  return absl::c_any_of(if_on->status().conditions(), [](const v1::Condition& each) {
    return each.type() == kLowConfidence && each.status() == "True";
  });
}

const v1::ContainerSummary* Advice::SummaryOf(const std::string& container) const {
  return history ? FindNamed(history->containers(), container) : nullptr;
}

Advice AdviceOn(const Workload& workload, const ClusterSnapshot& snapshot) {
  Advice advice{.history = snapshot.view().HistoryOf(workload.ns, workload.ref)};
  Policy own;
  for (const Policy& policy : workload.policies) {
    Policy& first = IsWrittenBySnug(*policy, snapshot.installation()) ? own : advice.other;
    if (!first && !policy->status().advice().empty()) first = policy;
  }

  auto policy = std::make_shared<v1::SizingPolicy>(RulesFor(workload, snapshot));
  if (policy->has_katalyst()) {
    advice.source = policy->katalyst().sizes().empty() ? "" : NameOfPolicy(*policy);
  } else if (own && !snapshot.histories_replaced()) {
    advice.source = "Snug";
    *policy->mutable_status() = own->status();
  } else if (advice.history && !advice.history->containers().empty()) {
    advice.source = snapshot.histories_replaced() ? "Prometheus" : "Snug";
    *policy->mutable_status() = StatusFrom(*advice.history);
  } else if (advice.other) {
    advice.source = NameOfPolicy(*advice.other);
    *policy->mutable_status() = std::exchange(advice.other, nullptr)->status();
  } else {
    policy->clear_status();
  }
  advice.if_on = savings::IfOn(std::move(policy));
  return advice;
}

bool HasOptedOut(const Workload& workload, const ClusterSnapshot& snapshot) {
  if (workload.policy) return false;
  const workloads::WorkloadLookup lookup = snapshot.view().policies().WorkloadsIn(workload.ns);
  const auto known = workloads::WithInherited(lookup(workload.ref), lookup);
  const apis::EnrolmentAnnotations& nearest = known && known->enrolment().contains(apis::kModeLabel)
                                                  ? known->enrolment()
                                                  : snapshot.NamespaceOf(workload.ns).enrolment();
  return nearest.contains(apis::kModeLabel) && nearest.at(apis::kModeLabel) == "off";
}

std::string NameOfPolicy(const v1::SizingPolicy& policy) {
  return absl::StrCat(
      (policy.has_katalyst() ? apis::kKatalystVpa : apis::kVerticalPodAutoscaler).name, " ",
      policy.meta().name());
}

NewPod NewPodFrom(v1::Pod pod_template, Policy policy, const ClusterSnapshot& snapshot) {
  planner::PlanInputs inputs = snapshot.view().InputsForNewPod(pod_template, std::move(policy));
  // What is free on the nodes just now says nothing of what a template should ask for.
  inputs.headroom = [all = std::move(inputs.headroom)](const planner::Growth& growth) {
    planner::Ceilings ceilings = all(growth);
    std::erase_if(ceilings, [](const planner::Ceiling& each) {
      return each.reason == planner::Reason::kNodeFull;
    });
    return ceilings;
  };
  return {.pod = planner::AsCreated(std::move(pod_template), inputs.limit_ranges),
          .inputs = std::move(inputs)};
}

v1::Pod PodAsWritten(const Workload& workload, const ClusterSnapshot& snapshot) {
  v1::Pod pod;
  if (!workload.pods.empty()) {
    pod = WithFirstSizes(**std::ranges::max_element(
        workload.pods, {}, [](const auto& each) { return each->meta().created_unix_seconds(); }));
  }
  if (!workload.pod_template) return pod;
  // The template may have changed since that pod was made.
  v1::Pod written = NewPodFrom(*workload.pod_template, nullptr, snapshot).pod;
  for (const v1::Container& container : pod.containers()) {
    if (FindNamed(written.containers(), container.name()) == nullptr)
      *written.add_containers() = container;
  }
  return written;
}

std::string WhatIsMalformed(const Workload& workload, const ClusterSnapshot& snapshot) {
  const auto object = snapshot.view().policies().WorkloadsIn(workload.ns)(workload.ref);
  if (object && !object->meta().problem().empty() && workloads::IsBuiltIn(workload.ref))
    return absl::StrCat(workload.name().ToString(), " is malformed: ", object->meta().problem());
  if (workload.policy && IsOn(*workload.policy)) return "";
  for (const Policy& policy : workload.policies) {
    if (!policy->meta().problem().empty())
      return absl::StrCat(NameOfPolicy(*policy), " is malformed: ", policy->meta().problem());
  }
  return "";
}

}  // namespace snug::cli
