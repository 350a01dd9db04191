#include "cli/report/pools.h"

#include <ranges>

#include "libs/apis/fields.h"
#include "libs/apis/placement.h"
#include "libs/resources/pod_totals.h"

namespace snug::cli {
namespace {

using Budgets = std::multimap<std::string, const Budget*>;

// As Cluster Autoscaler sees it, with its default flags.
std::string WhyStays(const v1::Pod& pod, const ClusterSnapshot& snapshot, const Budgets& budgets) {
  if (!pod.do_not_disrupt().empty()) return "it is marked " + pod.do_not_disrupt();

  bool has_budget = false;
  const auto [first, last] = budgets.equal_range(pod.meta().namespace_());
  for (const auto& [ns, budget] : std::ranges::subrange(first, last)) {
    if (!MeetsAll(pod.meta(), budget->selector)) continue;
    if (!budget->allows_disruption)
      return "PodDisruptionBudget " + budget->key.name + " allows no disruption";
    has_budget = true;
  }
  if (snapshot.IsSafeToEvict(pod)) return "";
  if (!pod.meta().has_controller()) return "no controller would replace it";
  if (snapshot.HasLocalStorage(pod)) return "it has a hostPath or emptyDir volume";
  return pod.meta().namespace_() == "kube-system" && !has_budget
             ? "it is in kube-system, and has no PodDisruptionBudget"
             : "";
}

savings::PlacedPod Placed(const v1::Pod& pod, std::string why_stays) {
  const v1::ObjectRef& owner = pod.meta().controller();
  const Amounts charged = Amounts::Of(ToProto(ChargedRequests(pod)));
  return {.key = KeyOf(pod.meta()),
          .requests = {charged.cores, charged.bytes},
          .is_daemon =
              IsOrIsNamedAfter(owner, workloads::kDaemonSet) || owner.kind() == apis::kNode.name,
          .placement = &pod.placement(),
          .why_stays = std::move(why_stays)};
}

}  // namespace

std::optional<Budget> BudgetFromJson(Json object) {
  const Json selector = object["spec"]["selector"];
  if (!selector) return std::nullopt;
  Budget budget{.key = KeyOf(apis::ReadMeta(object)),
                .allows_disruption = object["status"]["disruptionsAllowed"].Int() > 0};
  apis::RequireLabels(selector["matchLabels"], budget.selector);
  apis::RequireExpressions(selector["matchExpressions"], budget.selector);
  return budget;
}

std::vector<PoolRow> PoolRowsOf(const ClusterSnapshot& snapshot,
                                const std::vector<WorkloadRow>& workloads,
                                const std::vector<Budget>& budgets) {
  Budgets by_namespace;
  for (const Budget& budget : budgets) by_namespace.emplace(budget.key.ns, &budget);
  const PodList pods = snapshot.Pods();
  std::map<std::string, std::vector<savings::PlacedPod>> by_node;
  for (const auto& pod : pods) {
    if (!pod->meta().deleting() && pod->phase() != v1::POD_PHASE_FINISHED)
      by_node[pod->node_name()].push_back(Placed(*pod, WhyStays(*pod, snapshot, by_namespace)));
  }
  std::vector<savings::LoadedNode> nodes;
  for (const auto& node : snapshot.ListAll<v1::Node>(apis::kNode))
    nodes.push_back({node, std::move(by_node[node->meta().name()])});
  std::vector<savings::NodePool> now = savings::PoolsOf(nodes);

  std::map<ObjectKey, Amounts> falls;
  for (const WorkloadRow& row : workloads) {
    for (const auto& [pod, fall] : row.falls) falls[{row.ns, pod}] = fall;
  }
  for (savings::LoadedNode& node : nodes) {
    for (savings::PlacedPod& pod : node.pods) {
      pod.requests.cores -= falls[pod.key].cores;
      pod.requests.bytes -= falls[pod.key].bytes;
    }
  }
  std::vector<PoolRow> rows;
  for (savings::NodePool& after : savings::PoolsOf(std::move(nodes)))
    rows.push_back({std::move(now.at(rows.size())), std::move(after)});
  return rows;
}

}  // namespace snug::cli
