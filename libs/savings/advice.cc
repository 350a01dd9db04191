#include "libs/savings/advice.h"

#include <absl/algorithm/container.h>
#include <absl/strings/str_cat.h>

#include "libs/apis/enrolment.h"
#include "libs/cluster_state/enrolment.h"
#include "libs/resources/conditions.h"
#include "libs/savings/outlook.h"
#include "libs/workloads/custom_owners.h"

namespace snug::savings {
namespace {

constexpr const char* kLowConfidence = "LowConfidence";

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

v1::SizingPolicy RulesFor(const AdvisedWorkload& workload, const v1::Namespace& ns,
                          const cluster_state::PolicyView& policies) {
  if (workload.policy) return *workload.policy;
  const workloads::WorkloadLookup lookup = policies.WorkloadsIn(workload.ns);
  const auto known = workloads::WithInherited(lookup(workload.ref), lookup);
  v1::Workload object = known ? *known : v1::Workload();
  object.set_group(workload.ref.group());
  object.set_kind(workload.ref.kind());
  object.mutable_meta()->set_namespace_(workload.ns);
  object.mutable_meta()->set_name(workload.ref.name());
  return cluster_state::EnrolledPolicy(ns, object);
}

}  // namespace

std::optional<v1::ObjectRef> WorkloadOfPod(const v1::ObjectMeta& pod,
                                           const cluster_state::PolicyView& policies) {
  const workloads::WorkloadLookup lookup = policies.WorkloadsIn(pod.namespace_());
  if (const Policy policy = policies.GoverningPolicyOf(pod)) {
    for (const v1::ObjectRef& target : workloads::TargetsOf(pod, lookup)) {
      if (workloads::Targets(*policy, target)) return target;
    }
  }
  return workloads::WorkloadOf(pod, lookup);
}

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

Advice AdviceOn(const AdvisedWorkload& workload, const v1::Namespace& ns,
                const cluster_state::ClusterView& view, const AdviceSources& sources) {
  Advice advice{.history = view.HistoryOf(workload.ns, workload.ref)};
  Policy own;
  for (const Policy& policy : workload.policies) {
    const bool is_snugs =
        policy->recommender() == "snug" || policy->recommender() == sources.recommender_name;
    Policy& first = is_snugs ? own : advice.other;
    if (!first && !policy->status().advice().empty()) first = policy;
  }

  auto policy = std::make_shared<v1::SizingPolicy>(RulesFor(workload, ns, view.policies()));
  if (policy->has_katalyst()) {
    advice.source = policy->katalyst().sizes().empty() ? "" : NameOfPolicy(*policy);
  } else if (own && !sources.histories_replaced) {
    advice.source = "Snug";
    *policy->mutable_status() = own->status();
  } else if (advice.history && !advice.history->containers().empty()) {
    advice.source = sources.histories_replaced ? "Prometheus" : "Snug";
    *policy->mutable_status() = StatusFrom(*advice.history);
  } else if (advice.other) {
    advice.source = NameOfPolicy(*advice.other);
    *policy->mutable_status() = std::exchange(advice.other, nullptr)->status();
  } else {
    policy->clear_status();
  }
  advice.if_on = IfOn(std::move(policy));
  return advice;
}

bool HasOptedOut(const AdvisedWorkload& workload, const v1::Namespace& ns,
                 const cluster_state::PolicyView& policies) {
  if (workload.policy) return false;
  const workloads::WorkloadLookup lookup = policies.WorkloadsIn(workload.ns);
  const auto known = workloads::WithInherited(lookup(workload.ref), lookup);
  const apis::EnrolmentAnnotations& nearest =
      known && known->enrolment().contains(apis::kModeLabel) ? known->enrolment() : ns.enrolment();
  return nearest.contains(apis::kModeLabel) && nearest.at(apis::kModeLabel) == "off";
}

std::string NameOfPolicy(const v1::SizingPolicy& policy) {
  return absl::StrCat(
      (policy.has_katalyst() ? apis::kKatalystVpa : apis::kVerticalPodAutoscaler).name, " ",
      policy.meta().name());
}

}  // namespace snug::savings
