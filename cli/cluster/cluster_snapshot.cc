#include "cli/cluster/cluster_snapshot.h"

#include <absl/algorithm/container.h>
#include <absl/time/clock.h>

#include "libs/apis/elastic_quota.h"
#include "libs/apis/fields.h"
#include "libs/apis/katalyst.h"
#include "libs/apis/limit_range.h"
#include "libs/apis/placement.h"
#include "libs/apis/pod.h"
#include "libs/apis/pod_metrics.h"
#include "libs/apis/resource_quota.h"
#include "libs/apis/simplescale.h"
#include "libs/apis/sizing_record.h"
#include "libs/apis/stand_in.h"
#include "libs/apis/stored_name.h"
#include "libs/apis/usage_history.h"
#include "libs/apis/vpa.h"
#include "libs/apis/workload.h"
#include "libs/base/status.h"
#include "libs/resources/node_usage.h"
#include "libs/savings/advice.h"
#include "libs/savings/foresight.h"
#include "libs/workloads/custom_owners.h"
#include "libs/workloads/stored_names.h"

namespace snug::cli {
namespace {

using KindAndName = std::pair<std::string, std::string>;

KindAndName PairOf(const v1::ObjectRef& ref) { return {workloads::QualifiedKind(ref), ref.name()}; }

// A static pod's mirror belongs to its node.
bool Counts(const v1::Pod& pod) {
  const v1::ObjectRef& owner = pod.meta().controller();
  const bool is_mirror = owner.group().empty() && owner.kind() == apis::kNode.name;
  return !is_mirror && !pod.meta().deleting() && pod.phase() != v1::POD_PHASE_FINISHED;
}

// A pod that owns others is their workload.
bool IsBarePod(const Workload& workload) {
  return workload.ref.group().empty() && workload.ref.kind() == apis::kPod.name &&
         absl::c_all_of(workload.pods,
                        [&](const auto& pod) { return pod->meta().name() == workload.ref.name(); });
}

absl::Status ProblemOf(const v1::ObjectMeta& meta) {
  return meta.problem().empty() ? absl::OkStatus() : Invalid(meta.problem());
}

// Two custom kinds may differ only in their group.
using Found = std::map<std::pair<KindAndName, std::string>, Workload>;

// A VPA on its ReplicaSet or Job may have taken all the pods of a workload.
void DropDelegated(Found& found, const workloads::WorkloadLookup& lookup) {
  std::set<Found::key_type> tops;
  for (const auto& [key, workload] : found) {
    if (!workload.pods.empty() && workloads::IsBuiltIn(workload.ref))
      tops.emplace(PairOf(workloads::TopBuiltInOf(workload.ref, lookup)), "");
  }
  std::erase_if(found, [&](const auto& each) {
    return each.second.pods.empty() && tops.contains(each.first);
  });
}

}  // namespace

ClusterSnapshot::ClusterSnapshot(Installation installation)
    : installation_(std::move(installation)),
      view_(
          listing_, kSystemClock, [this] { return installation_.state; },
          std::make_shared<v1::Settings>(installation_.settings)),
      pods_(listing_.Add<v1::Pod>(apis::kPod.Id())),
      namespaces_(listing_.Add<v1::Namespace>(apis::kNamespace.Id())) {}

absl::Status ClusterSnapshot::Add(const apis::Kind& kind, Json object) {
  const std::string ns = object["metadata"]["namespace"].String();
  const auto is = [&](const apis::Kind& other) { return kind.name == other.name; };
  const auto put = [&](auto read) {
    auto message = apis::OrStandIn(std::move(read), object);
    absl::Status problem = ProblemOf(message.meta());
    listing_.Put(kind.Id(), std::move(message));
    return problem;
  };
  if (!settings::Serves(view_.settings(), kind.api) ||
      (is(apis::kVerticalPodAutoscaler) && !settings::ServesVpasIn(view_.settings(), ns)))
    return absl::OkStatus();
  if (is(apis::kPodMetrics)) {
    SNUG_ASSIGN_OR_RETURN(const v1::PodUsage usage, apis::UsageFromPodMetrics(object, absl::Now()));
    SetUsage({ns, usage.name()}, usage);
    return absl::OkStatus();
  }
  inhabited_.insert(ns);
  if (is(apis::kPod)) {
    SNUG_ASSIGN_OR_RETURN(v1::Pod pod, apis::PodFromJson(object));
    listing_.Put(kind.Id(), std::move(pod));
    return absl::OkStatus();
  }
  if (is(apis::kVerticalPodAutoscaler)) return put(apis::PolicyFromVpa(object));
  if (is(apis::kKatalystVpa)) return put(apis::PolicyFromKatalystVpa(object));
  if (is(apis::kUsageHistory)) {
    SetPast(ns, apis::ReadStoredTarget(object),
            apis::SavedHistoryFromJson(object).value_or(v1::SavedHistory()));
    return put(apis::UsageSummaryFromJson(object));
  }
  if (is(apis::kSizingRecord)) return put(apis::RecordFromJson(object));
  if (is(apis::kSimpleAutoScaler)) return put(apis::FieldScalerFromJson(object));
  if (is(apis::kHorizontalPodAutoscaler)) return put(apis::HorizontalScalerFromJson(object));
  if (is(apis::kLimitRange)) return put(apis::LimitRangeFromJson(object));
  if (is(apis::kResourceQuota)) return put(apis::ResourceQuotaFromJson(object));
  if (is(apis::kElasticQuotas[0])) return put(apis::ElasticQuotaFromJson(object));
  if (is(apis::kNode)) return put(apis::NodeFromJson(object));
  if (is(apis::kNamespace)) return put(apis::NamespaceFromJson(object));
  const workloads::WorkloadKind* workload_kind = workloads::FindKind(kind.Group(), kind.name);
  if (workload_kind == nullptr) return Invalid("a snapshot holds no ", kind.plural);
  return AddWorkload(*workload_kind, object);
}

absl::Status ClusterSnapshot::AddWorkload(const workloads::WorkloadKind& kind, Json object) {
  v1::Workload workload = apis::OrStandIn(workloads::FromJson(kind, object), object);
  absl::Status problem = ProblemOf(workload.meta());
  if (problem.ok() && !workloads::IsBuiltIn(workload.meta().controller())) {
    SNUG_ASSIGN_OR_RETURN(v1::Pod pod, apis::PodFromJson(PodTemplateOf(kind, object)));
    pod.mutable_meta()->set_namespace_(workload.meta().namespace_());
    *pod.mutable_meta()->mutable_controller() = workloads::RefOf(workload);
    Manifest& manifest = manifests_[workload.meta().uid()];
    manifest.pod_template = std::make_shared<v1::Pod>(std::move(pod));
    apis::ReadLabels(object, manifest.labels);
  }
  listing_.Put(kind.Id(), std::move(workload));
  return problem;
}

void ClusterSnapshot::AddCustom(v1::Workload workload) {
  const ObjectKey key{.ns = workload.meta().namespace_(),
                      .name = workloads::ScaleName(workloads::RefOf(workload))};
  listing_.Put(apis::kScale.Id(), key, std::move(workload));
}

void ClusterSnapshot::SetPast(const std::string& ns, const v1::ObjectRef& workload,
                              v1::SavedHistory past) {
  pasts_[{ns, workloads::UngroupedScaleName(workload)}] = std::move(past);
}

const v1::SavedHistory& ClusterSnapshot::PastOf(const Workload& workload) const {
  const auto past = pasts_.find({workload.ns, workloads::UngroupedScaleName(workload.ref)});
  return past == pasts_.end() ? v1::SavedHistory::default_instance() : past->second;
}

void ClusterSnapshot::ForgetPods() {
  listing_.Clear(apis::kPod.Id());
  usage_.clear();
  loads_.clear();
}

void ClusterSnapshot::CountPodsOnNodes() {
  NodeLedger ledger;
  for (const auto& pod : pods_.ListAll()) ledger.Put(*pod);
  for (const v1::Pod& pod : neighbours_) ledger.Put(pod);
  listing_.Clear(apis::kNodeUsage.Id());
  for (const std::string& node : ledger.TakeChanged()) {
    if (auto usage = ledger.UsageOf(node)) listing_.Put(apis::kNodeUsage.Id(), *std::move(usage));
  }
}

void ClusterSnapshot::ReplaceHistories(std::vector<v1::UsageSummary> histories) {
  listing_.Clear(apis::kUsageHistory.Id());
  std::set<ObjectKey> taken;
  for (v1::UsageSummary& history : histories) {
    v1::ObjectMeta& meta = *history.mutable_meta();
    meta.set_name(workloads::StoredName(apis::kUsageHistory, history.target()));
    if (!taken.insert(KeyOf(meta)).second)
      meta.set_name(workloads::TwinName(apis::kUsageHistory, history.target()));
    listing_.Put(apis::kUsageHistory.Id(), std::move(history));
  }
  histories_replaced_ = true;
}

std::vector<Workload> ClusterSnapshot::Workloads() const {
  std::vector<Workload> workloads = AllWorkloads();
  std::erase_if(workloads, [](const Workload& each) {
    return IsBarePod(each) || (Is(each.ref, workloads::kJob) && each.pods.empty());
  });
  return workloads;
}

std::vector<Workload> ClusterSnapshot::AllWorkloads() const {
  std::vector<Workload> workloads;
  for (const std::string& ns : inhabited_) AddWorkloadsIn(ns, workloads);
  return workloads;
}

void ClusterSnapshot::AddWorkloadsIn(const std::string& ns,
                                     std::vector<Workload>& workloads) const {
  const workloads::WorkloadLookup lookup = view_.policies().WorkloadsIn(ns);
  PolicyList policies = view_.policies().PoliciesIn(ns);
  std::ranges::sort(policies, [](auto& a, auto& b) { return workloads::Outranks(*a, *b); });
  std::map<KindAndName, PolicyList> by_target;
  for (const Policy& policy : policies) by_target[PairOf(policy->target())].push_back(policy);
  const auto workload_of = [&](const v1::ObjectMeta& pod) {
    return savings::WorkloadOfPod(pod, view_.policies());
  };

  Found found;
  const auto entry_for = [&](const v1::ObjectRef& ref) -> Workload& {
    return found[{PairOf(ref), workloads::IsBuiltIn(ref) ? "" : ref.group()}];
  };
  for (const auto& object : view_.policies().AllWorkloadsIn(ns)) {
    const v1::ObjectRef ref = workloads::RefOf(*object);
    const auto manifest = manifests_.find(object->meta().uid());
    if (manifest == manifests_.end()) continue;
    if (object->meta().has_controller() &&
        !workloads::IsSame(workload_of(manifest->second.pod_template->meta()).value_or(ref), ref))
      continue;
    Workload& workload = entry_for(ref);
    workload.ref = ref;
    workload.object = object;
    workload.pod_template = manifest->second.pod_template;
  }
  for (const auto& pod : pods_.List(ns)) {
    if (!Counts(*pod)) continue;
    const std::optional<v1::ObjectRef> ref = workload_of(pod->meta());
    const v1::ObjectRef own = workloads::Ref(apis::kPod, pod->meta().name());
    // Such a pod names the workload of those that it owns, and is not sized with them.
    if (!ref && lookup(own)) continue;
    Workload& workload = entry_for(ref.value_or(own));
    workload.ref = ref.value_or(own);
    workload.pods.push_back(pod);
  }

  DropDelegated(found, lookup);

  for (auto& [key, workload] : found) {
    workload.ns = ns;
    workload.policies = by_target[key.first];
    std::erase_if(workload.policies, [&ref = workload.ref](const Policy& policy) {
      return !workloads::Targets(*policy, ref);
    });
    if (!workload.pods.empty()) {
      workload.policy = workloads::GoverningPolicy(workload.pods.front()->meta(), policies, lookup);
    } else if (!workload.policies.empty()) {
      workload.policy = workload.policies.front();
    }
    workloads.push_back(std::move(workload));
  }
}

const v1::ObjectMeta& ClusterSnapshot::LabelsOf(const Workload& workload) const {
  return workload.object ? manifests_.at(workload.object->meta().uid()).labels
                         : workload.pods.front()->meta();
}

const v1::Namespace& ClusterSnapshot::NamespaceOf(const std::string& ns) const {
  const auto object = namespaces_.Find({.name = ns});
  return object ? *object : v1::Namespace::default_instance();
}

const v1::ContainerUsage* ClusterSnapshot::UsageOf(const v1::Pod& pod,
                                                   const std::string& container) const {
  const auto usage = usage_.find(KeyOf(pod.meta()));
  return usage == usage_.end() ? nullptr : FindNamed(usage->second.containers(), container);
}

std::optional<CpuLoad> ClusterSnapshot::CpuLoadUnder(const v1::SizingPolicy& policy) const {
  const std::string& ns = policy.meta().namespace_();
  const auto [load, is_new] = loads_.try_emplace({ns, PairOf(policy.target())});
  if (!is_new) return load->second;
  const auto usage_of = [this](const v1::Pod& pod) {
    const auto usage = usage_.find(KeyOf(pod.meta()));
    return usage == usage_.end() ? std::nullopt : std::optional(usage->second);
  };
  return load->second = CpuLoadOf(view_.headroom().PodsOf(ns, policy.target()), usage_of);
}

planner::PlanInputs ClusterSnapshot::InputsFor(const v1::Pod& pod,
                                               std::optional<Policy> policy) const {
  cluster_state::Observations observed;
  for (const v1::Container& container : pod.containers()) {
    const v1::ContainerUsage* usage = UsageOf(pod, container.name());
    if (usage != nullptr && usage->has_memory_bytes() &&
        container.activity() != v1::ACTIVITY_ASLEEP)
      observed.memory_in_use_bytes[container.name()] = usage->memory_bytes();
  }
  observed.cpu_load = std::bind_front(&ClusterSnapshot::CpuLoadUnder, this);
  return view_.InputsForRunningPod(pod, std::move(observed), std::move(policy));
}

planner::Decision ClusterSnapshot::Plan(const v1::Pod& pod, const planner::PlanInputs& inputs,
                                        absl::Time now) const {
  return savings::Foresee(pod, inputs, view_, now);
}

}  // namespace snug::cli
