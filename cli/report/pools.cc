#include "cli/report/pools.h"

#include <ranges>

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>

#include "cli/report/replacements.h"
#include "cli/simulate/cluster_details.h"
#include "libs/apis/fields.h"
#include "libs/apis/placement.h"
#include "libs/resources/pod_totals.h"

namespace snug::cli {
namespace {

bool KeepsDataOnItsNode(Json pod) {
  const Json marks = pod["metadata"]["annotations"];
  const std::set<absl::string_view> safe = absl::StrSplit(
      marks["cluster-autoscaler.kubernetes.io/safe-to-evict-local-volumes"].Text(), ',');
  return absl::c_any_of(pod["spec"]["volumes"].Items(), [&](Json volume) {
    return !safe.contains(volume["name"].Text()) &&
           (volume["hostPath"] ||
            (volume["emptyDir"] && volume["emptyDir"]["medium"].Text() != "Memory"));
  });
}

void SizeReplacement(Replacements& replacements, const std::optional<Policy>& promised,
                     savings::PlacedPod& placed) {
  if (!placed.is_daemon && placed.pod->meta().has_controller())
    placed.replacement = replacements.RequestsFor(*placed.pod, promised);
}

void KeepPromises(const std::vector<WorkloadRow>& workloads, Replacements& replacements,
                  std::vector<savings::LoadedNode>& nodes) {
  std::map<ObjectKey, const WorkloadRow*> rows;
  for (const WorkloadRow& row : workloads) {
    for (const auto& [pod, fall] : row.falls) rows[{row.ns, pod}] = &row;
  }
  for (savings::LoadedNode& node : nodes) {
    for (savings::PlacedPod& pod : node.pods) {
      const WorkloadRow* row = rows[KeyOf(pod.pod->meta())];
      if (row == nullptr || !row->if_on) continue;
      const Amounts& fall = row->falls.at(pod.pod->meta().name());
      pod.requests.cores -= fall.cores;
      pod.requests.bytes -= fall.bytes;
      SizeReplacement(replacements, row->if_on, pod);
    }
  }
}

}  // namespace

void NodePools::Add(const apis::Kind& kind, Json object) {
  const Json marks = object["metadata"]["annotations"];
  const ObjectKey key{object["metadata"]["namespace"].String(),
                      object["metadata"]["name"].String()};
  if (kind.name == apis::kPod.name) {
    pods_[key] = {savings::NeedsOf(object),
                  marks["cluster-autoscaler.kubernetes.io/safe-to-evict"].Text() == "true",
                  KeepsDataOnItsNode(object)};
  } else if (kind.name == apis::kNode.name) {
    for (const char* mark :
         {"cluster-autoscaler.kubernetes.io/scale-down-disabled", "karpenter.sh/do-not-disrupt"}) {
      if (marks[mark].Text() == "true")
        kept_nodes_[key.name] = absl::StrCat("the node is marked ", mark);
    }
  } else if (kind.name == apis::kNamespace.name) {
    apis::ReadLabels(object, namespaces_[key.name]);
  } else if (kind.name == kPersistentVolume.name) {
    // A released volume still names the claim that it once had.
    const Json claim = object["spec"]["claimRef"];
    if (object["status"]["phase"].Text() == "Bound")
      volumes_.emplace(ObjectKey{claim["namespace"].String(), claim["name"].String()}, object);
  } else if (kind.name == kDisruptionBudget.name) {
    AddBudget(key, object);
  } else if (!object["spec"]["template"]["spec"]["nodeName"].Text().empty()) {
    pinned_.insert({key.ns, absl::StrCat(kind.name, "/", key.name)});
  }
}

void NodePools::AddBudget(const ObjectKey& key, Json object) {
  const Json selector = object["spec"]["selector"];
  if (!selector) return;
  Budget budget{.name = key.name,
                .allows_disruption = object["status"]["disruptionsAllowed"].Int() > 0};
  apis::RequireLabels(selector["matchLabels"], budget.selector);
  apis::RequireExpressions(selector["matchExpressions"], budget.selector);
  budgets_.emplace(key.ns, std::move(budget));
}

// As Cluster Autoscaler sees it, with its default flags.
std::string NodePools::WhyNotEvicted(const v1::Pod& pod, const PodFacts& facts) const {
  constexpr std::array kReplicating{"ReplicaSet", "StatefulSet", "Job", "ReplicationController"};
  if (!pod.do_not_disrupt().empty()) return "it is marked " + pod.do_not_disrupt();
  const Budget* its_budget = nullptr;
  const auto [first, last] = budgets_.equal_range(pod.meta().namespace_());
  for (const auto& [ns, budget] : std::ranges::subrange(first, last)) {
    if (!MeetsAll(pod.meta(), budget.selector)) continue;
    if (!budget.allows_disruption)
      return "PodDisruptionBudget " + budget.name + " allows no disruption";
    if (its_budget != nullptr) {
      return absl::StrCat("the API server evicts no pod that has two PodDisruptionBudgets: ",
                          its_budget->name, " and ", budget.name);
    }
    its_budget = &budget;
  }
  if (facts.is_safe_to_evict) return "";
  if (!pod.meta().has_controller()) return "no controller would replace it";
  if (const std::string& kind = pod.meta().controller().kind();
      !absl::c_linear_search(kReplicating, kind))
    return "Cluster Autoscaler does not count on its " + kind + " to replace it";
  if (facts.has_local_storage) return "it has a hostPath or emptyDir volume";
  return pod.meta().namespace_() == "kube-system" && its_budget == nullptr
             ? "it is in kube-system, and has no PodDisruptionBudget"
             : "";
}

std::string NodePools::WhyStays(const v1::Pod& pod, const PodFacts& facts) const {
  const std::string& ns = pod.meta().namespace_();
  const v1::ObjectRef& owner = pod.meta().controller();
  if (std::string why = WhyNotEvicted(pod, facts); !why.empty()) return why;
  if (pinned_.contains({ns, absl::StrCat(owner.kind(), "/", owner.name())}))
    return "its template has a nodeName";
  if (facts.needs.has_resource_claim)
    return "it is not known which other nodes could meet its ResourceClaim";
  for (const std::string& claim : facts.needs.volume_claims) {
    if (!volumes_.contains({ns, claim}))
      return "it is not known where the volume of its claim " + claim + " can be used";
  }
  for (const std::string& claim : facts.needs.ephemeral_claims) {
    const auto volume = volumes_.find({ns, claim});
    if (volume == volumes_.end() || !volume->second.is_made_on_demand())
      return "it is not known whether a new pod would find a volume like that of its claim " +
             claim;
  }
  return "";
}

savings::PlacedPod NodePools::Placed(const v1::Pod& pod) const {
  const std::string& ns = pod.meta().namespace_();
  const v1::ObjectRef& owner = pod.meta().controller();
  const PodFacts& facts = pods_.at(KeyOf(pod.meta()));
  ResourceList charged = ChargedRequests(pod);
  savings::PlacedPod placed{.pod = &pod,
                            .needs = &facts.needs,
                            .requests = {charged["cpu"].ToDouble(), charged["memory"].ToDouble()},
                            .is_daemon = IsOrIsNamedAfter(owner, workloads::kDaemonSet) ||
                                         owner.kind() == apis::kNode.name,
                            .why_stays = WhyStays(pod, facts)};
  for (const auto& [name, amount] : charged) {
    if (name != "cpu" && name != "memory" && amount.IsPositive())
      placed.other_requests[name] = amount;
  }
  if (const auto found = namespaces_.find(ns); found != namespaces_.end())
    placed.its_namespace = &found->second;
  for (const std::string& claim : facts.needs.volume_claims) {
    if (const auto volume = volumes_.find({ns, claim}); volume != volumes_.end())
      placed.volumes.push_back(&volume->second);
  }
  return placed;
}

std::vector<PoolRow> NodePools::Rows(const ClusterSnapshot& snapshot,
                                     const std::vector<WorkloadRow>& workloads,
                                     absl::Time now) const {
  const PodList pods = snapshot.Pods();
  Replacements replacements(snapshot, now);
  std::map<std::string, std::vector<savings::PlacedPod>> by_node;
  for (const auto& pod : pods) {
    if (pod->meta().deleting() || pod->phase() == v1::POD_PHASE_FINISHED) continue;
    SizeReplacement(replacements, std::nullopt,
                    by_node[pod->node_name()].emplace_back(Placed(*pod)));
  }
  std::vector<savings::LoadedNode> nodes;
  for (const auto& node : snapshot.ListAll<v1::Node>(apis::kNode)) {
    const std::string& name = node->meta().name();
    nodes.push_back(
        {node, std::move(by_node[name]), kept_nodes_.contains(name) ? kept_nodes_.at(name) : ""});
  }
  std::vector<savings::NodePool> before = savings::PoolsOf(nodes);
  KeepPromises(workloads, replacements, nodes);
  std::vector<PoolRow> rows;
  for (savings::NodePool& after : savings::PoolsOf(nodes))
    rows.push_back({std::move(before.at(rows.size())), std::move(after)});
  return rows;
}

}  // namespace snug::cli
