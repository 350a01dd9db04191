#include "libs/cluster_state/pod_groups.h"

#include <algorithm>
#include <array>
#include <span>

#include <absl/algorithm/container.h>
#include <absl/strings/match.h>
#include <absl/strings/numbers.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include "libs/apis/memory_peaks.h"
#include "libs/resources/containers.h"
#include "libs/resources/first_size.h"
#include "libs/workloads/kinds.h"

namespace snug::cluster_state {
namespace {

constexpr absl::string_view kOfNode = "node:";
constexpr absl::string_view kOfPool = "pool:";
constexpr absl::string_view kOfOrdinal = "ordinal:";
constexpr absl::string_view kOfTemplate = "template:";

constexpr const char* kUnlikePods = "UnlikePods";

constexpr std::array kPoolLabels{"karpenter.sh/nodepool",
                                 "karpenter.sh/provisioner-name",
                                 "cloud.google.com/gke-nodepool",
                                 "eks.amazonaws.com/nodegroup",
                                 "alpha.eksctl.io/nodegroup-name",
                                 "kubernetes.azure.com/agentpool",
                                 "agentpool"};
constexpr std::array kTypeLabels{"node.kubernetes.io/instance-type",
                                 "beta.kubernetes.io/instance-type"};

std::string FirstLabel(const v1::Node& node, std::span<const char* const> keys) {
  for (const char* key : keys) {
    if (node.meta().labels().contains(key)) return node.meta().labels().at(key);
  }
  return "";
}

// Until it is scheduled, a DaemonSet's pod names its node only in its affinity.
std::string NodeOf(const v1::Pod& pod) {
  if (!pod.node_name().empty() || pod.placement().terms_size() != 1) return pod.node_name();
  for (const v1::LabelRequirement& field : pod.placement().terms(0).fields()) {
    if (field.operator_() == v1::LABEL_OPERATOR_IN && field.values_size() == 1)
      return field.values(0);
  }
  return "";
}

// The pods of a ReplicaSet end in digits too, now and then, but not right after their owner's name.
std::optional<uint32_t> OrdinalOf(const v1::ObjectMeta& pod) {
  constexpr size_t kRandomSuffix = 5;
  const size_t dash = pod.name().rfind('-');
  const std::string suffix = dash == std::string::npos ? "" : pod.name().substr(dash + 1);
  uint32_t ordinal = 0;
  if (suffix.size() >= kRandomSuffix || !absl::SimpleAtoi(suffix, &ordinal)) return std::nullopt;
  return ordinal;
}

std::vector<std::string> GroupsOfDaemon(const v1::Pod& pod, const NodeLookup& nodes) {
  const std::string name = NodeOf(pod);
  if (name.empty()) return {};
  std::vector<std::string> groups{absl::StrCat(kOfNode, name)};
  if (const auto node = nodes(name)) {
    std::string pool = NodePoolOf(*node);
    if (pool.empty()) pool = InstanceTypeOf(*node);
    if (!pool.empty()) groups.push_back(absl::StrCat(kOfPool, pool));
  }
  return groups;
}

std::string AlikeMessage(const std::string& group) { return "All pods are of " + group; }

// It has none but its own, which only grows its pods while it is thin.
void KeepOwnAdvice(const v1::UsageSummary& history, v1::PolicyStatus& status) {
  auto& advice = *status.mutable_advice();
  const auto unknown = std::ranges::remove_if(advice, [&](const v1::ContainerAdvice& each) {
    const auto* own = FindNamed(history.containers(), each.name());
    return own == nullptr || own->target().size() < each.target().size();
  });
  advice.erase(unknown.begin(), unknown.end());
  if (absl::c_none_of(history.containers(), std::mem_fn(&v1::ContainerSummary::thin))) return;
  v1::Condition& thin = *status.add_conditions();
  thin.set_type("LowConfidence");
  thin.set_status("True");
}

// The bounds keep their distance from the target.
void MoveTarget(const Quantity& target, Resource resource, v1::ContainerAdvice& advice) {
  const std::string& name = NameOf(resource);
  const std::optional<Quantity> before = FindPositive(advice.target(), name);
  if (!before) return;
  for (QuantityMap* bounds : {advice.mutable_lower_bound(), advice.mutable_upper_bound()}) {
    if (const std::optional<Quantity> bound = Find(*bounds, name))
      Set(*bounds, name, Proportion(resource, target, *bound, *before));
  }
  Set(*advice.mutable_target(), name, target);
  Set(*advice.mutable_uncapped_target(), name, target);
}

// `may_change_group` is the container if its pod can, as a failover would restart the new leader.
void MoveTargets(const v1::ContainerSummary& own, const v1::Container* may_change_group,
                 v1::ContainerAdvice& advice) {
  for (const Resource resource : kResources) {
    if (may_change_group != nullptr && RestartsFor(*may_change_group, resource)) continue;
    if (const std::optional<Quantity> target = FindPositive(own.target(), NameOf(resource)))
      MoveTarget(*target, resource, advice);
  }
}

}  // namespace

// A ReplicaSet's pods differ only during a rollout, and a run leaves too little to learn from.
std::string TemplateGroupOf(const v1::Pod& pod) {
  if (pod.runs_to_completion() || Is(pod.meta().controller(), workloads::kReplicaSet)) return "";
  const auto text = [](const auto& amount_of) {
    const auto of = [&](Resource resource) {
      return FromAmount(resource, ToAmount(resource, amount_of(resource))).ToString();
    };
    return absl::StrCat(of(Resource::kCpu), "/", of(Resource::kMemory));
  };
  const std::string limits =
      text([&](Resource each) { return FirstTotal(pod, each, &Size::limit); });
  return absl::StrCat(kOfTemplate,
                      text([&](Resource each) { return FirstTotal(pod, each, &Size::request); }),
                      limits == "0/0" ? "" : ",limits:" + limits);
}

void NoteTemplates(const std::set<std::string>& groups, Conditions& conditions) {
  if (groups.empty()) {
    conditions.Remove(kUnlikePods);
  } else if (groups.size() == 1) {
    conditions.Set(kUnlikePods, "False", "OneTemplate", AlikeMessage(*groups.begin()));
  } else {
    conditions.Set(kUnlikePods, "True", "SizedByTemplate",
                   "Pods of each template size follow advice of their own, and not this");
  }
}

std::string TemplateGroupUnder(const v1::SizingPolicy& policy, const v1::Pod& pod) {
  for (const v1::Condition& condition : policy.status().conditions()) {
    if (condition.type() != kUnlikePods) continue;
    std::string group = TemplateGroupOf(pod);
    if (condition.message() != AlikeMessage(group)) return group;
  }
  return "";
}

bool MayHaveGroups(const v1::ObjectMeta& pod, const std::string& size_by) {
  return size_by.empty() ? IsOrIsNamedAfter(pod.controller(), workloads::kDaemonSet)
                         : size_by != apis::kByWorkload;
}

std::vector<std::string> GroupsOf(const v1::Pod& pod, const std::string& size_by,
                                  const NodeLookup& nodes) {
  if (!MayHaveGroups(pod.meta(), size_by)) return {};
  if (size_by.empty()) return GroupsOfDaemon(pod, nodes);
  if (size_by == apis::kByOrdinal) {
    const std::optional<uint32_t> ordinal = OrdinalOf(pod.meta());
    if (!ordinal) return {};
    return {absl::StrCat(kOfOrdinal, *ordinal)};
  }
  const auto node = pod.meta().labels().contains(size_by) ? nullptr : nodes(NodeOf(pod));
  const auto& labels = (node ? node->meta() : pod.meta()).labels();
  if (!labels.contains(size_by)) return {};
  return {absl::StrCat(size_by, "=", labels.at(size_by))};
}

v1::ObjectRef TargetOfGroup(v1::ObjectRef workload, const std::string& group) {
  absl::StrAppend(workload.mutable_name(), "/", group);
  return workload;
}

GroupTarget GroupTarget::Parse(absl::string_view target_name) {
  const size_t slash = target_name.find('/');
  if (slash == absl::string_view::npos) return {.workload = std::string(target_name)};
  return {std::string(target_name.substr(0, slash)), std::string(target_name.substr(slash + 1))};
}

std::string GroupTarget::Node() const {
  absl::string_view node = group;
  return absl::ConsumePrefix(&node, kOfNode) ? std::string(node) : "";
}

bool GroupTarget::IsOfTemplate() const { return absl::StartsWith(group, kOfTemplate); }

std::string NodePoolOf(const v1::Node& node) { return FirstLabel(node, kPoolLabels); }
std::string InstanceTypeOf(const v1::Node& node) { return FirstLabel(node, kTypeLabels); }

bool FollowGroup(const v1::Pod& pod, const std::string& group,
                 std::shared_ptr<const v1::UsageSummary> history, planner::PlanInputs& inputs) {
  if (!history || history->expires_unix_seconds() == 0)
    history = std::make_shared<v1::UsageSummary>();
  const bool of_template = GroupTarget{.group = group}.IsOfTemplate();
  if (!of_template &&
      absl::c_all_of(history->containers(), std::mem_fn(&v1::ContainerSummary::thin)))
    return false;
  const bool stays_in_group =
      of_template || absl::StartsWith(group, kOfNode) || absl::StartsWith(group, kOfPool);
  const bool known_at_creation = stays_in_group || absl::StartsWith(group, kOfOrdinal);
  // Such a pod could get its size only by an eviction, which might not put it in the group.
  if (!known_at_creation && inputs.policy->mode() == v1::UPDATE_MODE_RECREATE) return false;

  auto policy = std::make_shared<v1::SizingPolicy>(*inputs.policy);
  v1::PolicyStatus& status = *policy->mutable_status();
  if (of_template) KeepOwnAdvice(*history, status);
  for (v1::ContainerAdvice& advice : *status.mutable_advice()) {
    const v1::ContainerSummary* own = FindNamed(history->containers(), advice.name());
    if (own == nullptr || (own->thin() && !of_template)) continue;
    MoveTargets(*own, known_at_creation ? nullptr : FindNamed(pod.containers(), advice.name()),
                advice);
  }
  if (stays_in_group) {
    inputs.history = std::move(history);
    for (v1::Condition& condition : *status.mutable_conditions()) {
      if (condition.type() == apis::kMemoryPeakCondition) condition.Clear();
    }
  }
  inputs.group = {.name = group,
                  .keeps_workloads_limits = !stays_in_group,
                  .known_at_creation = known_at_creation,
                  .workloads_policy = std::exchange(inputs.policy, std::move(policy))};
  return true;
}

}  // namespace snug::cluster_state
