#include "cli/report/pools.h"

#include <ranges>

#include <absl/algorithm/container.h>
#include <absl/strings/str_split.h>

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
      volumes_[{claim["namespace"].String(), claim["name"].String()}] = savings::ReachOf(object);
  } else if (kind.name == kDisruptionBudget.name) {
    AddBudget(key, object);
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
std::string NodePools::WhyStays(const v1::Pod& pod, const PodFacts& facts) const {
  if (!pod.do_not_disrupt().empty()) return "it is marked " + pod.do_not_disrupt();
  bool has_budget = false;
  const auto [first, last] = budgets_.equal_range(pod.meta().namespace_());
  for (const auto& [ns, budget] : std::ranges::subrange(first, last)) {
    if (!MeetsAll(pod.meta(), budget.selector)) continue;
    if (!budget.allows_disruption)
      return "PodDisruptionBudget " + budget.name + " allows no disruption";
    has_budget = true;
  }
  if (facts.is_safe_to_evict) return "";
  if (!pod.meta().has_controller()) return "no controller would replace it";
  if (facts.has_local_storage) return "it has a hostPath or emptyDir volume";
  return pod.meta().namespace_() == "kube-system" && !has_budget
             ? "it is in kube-system, and has no PodDisruptionBudget"
             : "";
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
  if (facts.needs.has_resource_claim && placed.why_stays.empty())
    placed.why_stays = "it is not known which other nodes could meet its ResourceClaim";
  for (const std::string& claim : facts.needs.volume_claims) {
    if (const auto volume = volumes_.find({ns, claim}); volume != volumes_.end()) {
      placed.volumes.push_back(&volume->second);
    } else if (placed.why_stays.empty()) {
      placed.why_stays = "it is not known where the volume of its claim " + claim + " can be used";
    }
  }
  return placed;
}

std::vector<PoolRow> NodePools::Rows(const ClusterSnapshot& snapshot,
                                     const std::vector<WorkloadRow>& workloads) const {
  const PodList pods = snapshot.Pods();
  std::map<std::string, std::vector<savings::PlacedPod>> by_node;
  for (const auto& pod : pods) {
    if (!pod->meta().deleting() && pod->phase() != v1::POD_PHASE_FINISHED)
      by_node[pod->node_name()].push_back(Placed(*pod));
  }
  std::vector<savings::LoadedNode> nodes;
  for (const auto& node : snapshot.ListAll<v1::Node>(apis::kNode)) {
    const std::string& name = node->meta().name();
    nodes.push_back(
        {node, std::move(by_node[name]), kept_nodes_.contains(name) ? kept_nodes_.at(name) : ""});
  }
  std::vector<savings::NodePool> now = savings::PoolsOf(nodes);

  std::map<ObjectKey, Amounts> falls;
  for (const WorkloadRow& row : workloads) {
    for (const auto& [pod, fall] : row.falls) falls[{row.ns, pod}] = fall;
  }
  for (savings::LoadedNode& node : nodes) {
    for (savings::PlacedPod& pod : node.pods) {
      const Amounts& fall = falls[KeyOf(pod.pod->meta())];
      pod.requests.cores -= fall.cores;
      pod.requests.bytes -= fall.bytes;
    }
  }
  std::vector<PoolRow> rows;
  for (savings::NodePool& after : savings::PoolsOf(nodes))
    rows.push_back({std::move(now.at(rows.size())), std::move(after)});
  return rows;
}

}  // namespace snug::cli
